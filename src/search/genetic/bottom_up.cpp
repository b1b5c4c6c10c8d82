#include "search/genetic/bottom_up.h"

#include "search/genetic/explore.h"
#include "search/genetic/jobs.h"
#include "search/genetic/menu.h"

#include <algorithm>
#include <cmath>
#include <deque>
#include <thread>

namespace heddle::search::genetic {
namespace {

using model::NodeId;
using model::RegionId;
using SpaceMaker = std::unique_ptr<Space> (*)(const Site&);

/// The regions of one program share the effort of this many that each take all of its time.
constexpr double mostWeight = 8;
/// Menus are finer than the front that is returned, since their errors add up.
constexpr double finerResolution = 0.1;
/// Sizes as multiples of the number of solutions, for a node that takes all the time.
constexpr double menuSize = 2.5, nestSize = 1;
constexpr double leastMenuSize = 24;
/// A job that only joins menus, beside a search of weight 1.
constexpr double joiningWeight = 0.02;

std::vector<SpaceMaker> spacesOf(const model::Region& region, const Machine& machine) {
  const Settings& settings = machine.settings;
  if (machine.mostCores < 2 || region.parts.empty() || !settings.strategies.contains(region.strategy))
    return {};
  if (!hasThreads(region.strategy)) return {loopSpace};
  if (region.strategy == plan::Strategy::Tasks && region.parts.size() > 1) return {tasksSpace};
  if (region.strategy != plan::Strategy::Pipeline) return {};
  if (!settings.mapping) return {dealtSpace, stagedSpace};
  return {settings.mapping == plan::Mapping::Dealt ? dealtSpace : stagedSpace};
}

bool nests(SpaceMaker maker) { return maker == stagedSpace || maker == tasksSpace; }

struct NodeState {
  bool sharesCores = false; ///< It may run inside a task or a stage, beside others.
  std::vector<Menu> menus;  ///< For each core. Empty if no region lies in the node or under it.
  std::vector<JobId> jobs;  ///< That make the menus.
  std::vector<const Harvest*> harvests;
};

class BottomUp {
public:
  BottomUp(const model::TaskGraph& graph, const Machine& machine)
      : graph_(graph), machine_(machine), settings_(machine.settings), states_(graph.nodes.size()) {
    for (NodeId node = 0; node < graph.nodes.size(); ++node) survey(node);
    for (NodeId node = graph.nodes.size(); node-- > 0;) addJobs(node);
  }

  Findings run(const std::function<void(double)>& onProgress) {
    runJobs(jobs_, settings_.threads > 0 ? settings_.threads : std::thread::hardware_concurrency(),
            onProgress);
    Findings findings{.statistics = {.nodes = graph_.nodes.size()}};
    for (std::size_t core = 0; core < machine_.cores.size(); ++core)
      findings.menus.push_back(isPlain(0) ? sequential(graph_.nodes[0].seconds, core)
                                          : states_[0].menus[core]);
    for (const Harvest& harvest : harvests_) {
      findings.samples.insert(findings.samples.end(), harvest.samples.begin(), harvest.samples.end());
      findings.statistics.populations += harvest.statistics.populations;
      findings.statistics.individuals += harvest.statistics.individuals;
      findings.statistics.mutations += harvest.statistics.mutations;
      findings.statistics.crossovers += harvest.statistics.crossovers;
    }
    return findings;
  }

private:
  /// Sums the regions' importance, and marks the children that may share the cores.
  void survey(NodeId id) {
    const model::Node& node = graph_.nodes[id];
    for (const NodeId child : node.children) states_[child].sharesCores = states_[id].sharesCores;
    for (const RegionId region : node.regions) {
      const std::vector<SpaceMaker> makers = spacesOf(graph_.regions[region], machine_);
      if (!makers.empty()) totalImportance_ += importance(node.seconds);
      if (!hasRoomToNest() || std::ranges::none_of(makers, nests)) continue;
      for (const model::Part& part : graph_.regions[region].parts)
        for (const NodeId inner : part.inner) states_[inner].sharesCores = true;
    }
  }

  void addJobs(NodeId id) {
    NodeState& state = states_[id];
    std::vector<JobId> below;
    for (const NodeId child : graph_.nodes[id].children)
      below.insert(below.end(), states_[child].jobs.begin(), states_[child].jobs.end());
    std::vector<JobId> needs = below;
    for (const RegionId region : graph_.nodes[id].regions)
      for (const SpaceMaker maker : spacesOf(graph_.regions[region], machine_)) {
        Harvest& harvest = harvests_.emplace_back();
        state.harvests.push_back(&harvest);
        const Random random(settings_.seed, 2 * region + nests(maker));
        needs.push_back(add({[=, this, &harvest] { harvest = search(id, region, maker, random); },
                             nests(maker) ? below : std::vector<JobId>{}, joiningWeight + weightOf(id)}));
      }
    if (needs.empty()) return;
    state.menus.resize(machine_.cores.size());
    for (std::size_t core = 0; core < state.menus.size(); ++core)
      state.jobs.push_back(
          add({[=, this, &state] { state.menus[core] = menuOf(id, core); }, needs, joiningWeight}));
  }

  JobId add(Job job) {
    jobs_.push_back(std::move(job));
    return jobs_.size() - 1;
  }

  Harvest search(NodeId node, RegionId id, SpaceMaker maker, Random random) const {
    const model::Region& region = graph_.regions[id];
    std::vector<Nest> inside(region.parts.size());
    if (nests(maker) && hasRoomToNest())
      std::ranges::transform(region.parts, inside.begin(),
                             [&](const model::Part& part) { return nestOf(part); });
    return explore(*maker({machine_, id, region, inside}), axesOf(node),
                   grainOf(graph_.nodes[node].seconds, menuSize),
                   {settings_.method, settings_.effort * weightOf(node)}, random);
  }

  Nest nestOf(const model::Part& part) const {
    Nest nest;
    for (const NodeId node : part.inner) nest.seconds += graph_.nodes[node].seconds;
    if (std::ranges::all_of(part.inner, [&](NodeId node) { return isPlain(node); })) return nest;
    const auto cores = [](const Option& option) { return option.outcome.cost.cores; };
    for (std::size_t core = 0; core < machine_.cores.size(); ++core) {
      Menu menu = inTurn(part.inner, nest.seconds, core, sharingAxes_);
      std::erase_if(menu, [&](const Option& option) { return cores(option) >= machine_.mostCores; });
      menu = trimmed(std::move(menu), sharingAxes_, grainOf(nest.seconds, nestSize));
      std::ranges::stable_sort(menu, {}, [&](const Option& option) {
        return std::pair(cores(option), -option.outcome.cost.seconds);
      });
      nest.menus.push_back(std::move(menu));
    }
    return nest;
  }

  Menu menuOf(NodeId id, std::size_t core) const {
    const model::Node& node = graph_.nodes[id];
    Menu menu = inTurn(node.children, node.seconds, core, axesOf(id));
    if (states_[id].harvests.empty()) return menu;
    const Outcome surroundings = machine_.sequential(0, machine_.cores[core]);
    for (const Harvest* harvest : states_[id].harvests)
      for (const Option& option : harvest->front)
        menu.push_back({inSequence(surroundings, option.outcome), option.layouts});
    return trimmed(std::move(menu), axesOf(id), grainOf(node.seconds, menuSize));
  }

  /// For code of so many seconds that holds the nodes. The lightest come first, while the menus are short.
  Menu inTurn(std::vector<NodeId> nodes, double seconds, std::size_t core, const Axes& axes) const {
    std::erase_if(nodes, [&](NodeId node) { return isPlain(node); });
    std::ranges::stable_sort(nodes, {}, [&](NodeId node) { return graph_.nodes[node].seconds; });
    for (const NodeId node : nodes) seconds -= graph_.nodes[node].seconds;
    seconds = std::max(seconds, 0.0);
    Menu menu = sequential(seconds, core);
    for (const NodeId node : nodes) {
      seconds += graph_.nodes[node].seconds;
      menu = inSequence(menu, states_[node].menus[core], axes, grainOf(seconds, menuSize));
    }
    return menu;
  }

  Menu sequential(double seconds, std::size_t core) const {
    return {{machine_.sequential(seconds, machine_.cores[core])}};
  }

  bool isPlain(NodeId node) const { return states_[node].menus.empty(); }
  /// A region of two threads, and another thread beside it.
  bool hasRoomToNest() const { return machine_.mostCores > 2; }
  const Axes& axesOf(NodeId node) const { return states_[node].sharesCores ? sharingAxes_ : axes_; }

  /// More than the share of the time, since light code matters once the heavy code is parallel.
  double importance(double seconds) const {
    const double whole = graph_.nodes[0].seconds;
    return whole > 0 ? std::sqrt(std::clamp(seconds / whole, 0.0, 1.0)) : 0;
  }

  double weightOf(NodeId node) const {
    return importance(graph_.nodes[node].seconds) / std::max(1.0, totalImportance_ / mostWeight);
  }

  Grain grainOf(double seconds, double size) const {
    const double solutions = std::clamp(static_cast<double>(settings_.mostSolutions), 40.0, 1e9);
    return {static_cast<std::size_t>(std::max(leastMenuSize, size * solutions * importance(seconds))),
            finerResolution * settings_.resolution};
  }

  const model::TaskGraph& graph_;
  const Machine& machine_;
  const Settings& settings_;
  const Axes axes_{settings_.objectives};
  const Axes sharingAxes_ = Axes::forSharing(settings_.objectives, machine_.platform);
  double totalImportance_ = 0;
  std::vector<NodeState> states_;
  std::deque<Harvest> harvests_;
  std::vector<Job> jobs_;
};

} // namespace

Findings searchBottomUp(const model::TaskGraph& graph, const Machine& machine,
                        const std::function<void(double)>& onProgress) {
  return BottomUp(graph, machine).run(onProgress);
}

} // namespace heddle::search::genetic

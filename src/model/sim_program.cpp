#include "model/sim_program.h"

#include "model/objectives.h"
#include "model/run.h"

#include <fmt/ranges.h>

namespace heddle::model::sim {
namespace {

/// A thread is taken to be on the core where it works longest.
void addTo(Usage& usage, std::size_t thread, const ThreadUse& use, double factor) {
  if (thread >= usage.threads.size()) usage.threads.resize(thread + 1);
  ThreadUse& sum = usage.threads[thread];
  if (busySeconds(use.seconds) * factor >= busySeconds(sum.seconds)) sum.core = use.core;
  addScaled(sum.seconds, use.seconds, factor);
}

void append(Usage& usage, const Usage& next) {
  usage.seconds += next.seconds;
  usage.joules += next.joules;
  usage.bytes += next.bytes;
  for (std::size_t thread = 0; thread < next.threads.size(); ++thread)
    addTo(usage, thread, next.threads[thread], 1);
}

Usage sequentialUsage(double profiledSeconds, Core core, const Platform& platform) {
  const Cost cost = sequentialCost(profiledSeconds, core, platform);
  ThreadUse caller{core};
  during(caller.seconds, Activity::Working) = cost.seconds;
  return {cost.seconds, cost.joules, 0, {caller}};
}

Usage usageOfReplay(const Replay& replay) {
  Usage usage{replay.tally.seconds, joulesOf(replay), replay.tally.bytes};
  for (int thread = 0; thread < replay.setup.team; ++thread)
    usage.threads.push_back({replay.setup.layout.threads[thread], replay.tally.threads[thread]});
  return usage;
}

Demand demandOf(double ownSeconds, const Usage& nested) {
  Demand demand{std::max(ownSeconds, 0.0), nested.seconds};
  for (const ThreadUse& thread : nested.threads)
    demand.nestedBusySeconds[thread.core.kind] += busySeconds(thread.seconds);
  return demand;
}

/// Puts `share` of what nested regions do in the place of the thread's work on them.
void substitute(Usage& usage, int thread, int firstHelper, const Usage& inner, double share, double watts) {
  ActivitySeconds& seconds = usage.threads[thread].seconds;
  during(seconds, Activity::Working) -= share * inner.seconds;
  addScaled(seconds, inner.threads.front().seconds, share);
  usage.joules += share * (inner.joules - inner.seconds * watts);
  for (std::size_t i = 1; i < inner.threads.size(); ++i)
    addTo(usage, firstHelper + i - 1, inner.threads[i], share);
}

/// `nested` has what is nested in each part.
void addNested(Usage& usage, Section& section, std::span<const Usage> nested) {
  const Setup& setup = section.replay.setup;
  for (const Usage& inner : nested) usage.bytes += inner.bytes;
  for (int thread = 0; thread < setup.team; ++thread) {
    const int firstHelper = section.firstHelpers.emplace_back(int(usage.threads.size()));
    const Core core = setup.layout.threads[thread];
    for (int stage = 0; stage < setup.stageCount(); ++stage) {
      const double worked = section.replay.tally.work[thread][stage];
      const double whole = setup.stages[stage].demand.secondsAt(setup.platform.speed(core));
      for (const std::size_t part : setup.stages[stage].parts)
        if (worked > 0 && nested[part].seconds > 0)
          substitute(usage, thread, firstHelper, nested[part], worked / whole,
                     setup.platform.activeWatts(core));
    }
  }
}

} // namespace

Program::Program(const TaskGraph& graph, const Scenario& scenario, const Platform& platform, Effort effort)
    : graph_(graph), platform_(platform), effort_(effort), layouts_(graph.nodes.size()),
      hasRegions_(graph.nodes.size()) {
  for (const Layout& layout : scenario.layouts) {
    const Region& region = graph.regions[layout.region];
    if (region.runs <= 0 || region.iterations <= 0) continue;
    layouts_[region.node] = &layout;
    ++regionCount_;
    regionSeconds_ += graph.nodes[region.node].seconds;
  }
  for (NodeId node = graph.nodes.size(); node-- > 0;)
    hasRegions_[node] =
        layouts_[node] != nullptr ||
        std::ranges::any_of(graph.nodes[node].children, [&](NodeId id) { return hasRegions(id); });
  evaluate(0, scenario.main, false);
}

double Program::ownSeconds(NodeId node) const {
  double seconds = graph_.nodes[node].seconds;
  for (const NodeId child : graph_.nodes[node].children) seconds -= graph_.nodes[child].seconds;
  return std::max(seconds, 0.0);
}

/// Half of the effort is shared evenly among the regions, and half by their time.
Effort Program::effortFor(NodeId node) const {
  const double byTime = regionSeconds_ > 0 ? graph_.nodes[node].seconds / regionSeconds_ : 0;
  return {effort_.jobs * (1 / regionCount_ + byTime) / 2, effort_.keepsTraces};
}

const Usage& Program::evaluate(NodeId node, Core core, bool isNested) {
  Usage usage = layouts_[node] != nullptr ? evaluateRegion(*layouts_[node], isNested)
                                          : evaluateChildren(node, core, isNested);
  return usages_[node] = std::move(usage);
}

Usage Program::evaluateChildren(NodeId node, Core core, bool isNested) {
  Usage usage;
  double sequential = ownSeconds(node);
  for (const NodeId child : graph_.nodes[node].children) {
    if (hasRegions(child))
      append(usage, evaluate(child, core, isNested));
    else
      sequential += graph_.nodes[child].seconds;
  }
  append(usage, sequentialUsage(sequential, core, platform_));
  return usage;
}

Usage Program::evaluateRegion(const Layout& layout, bool isNested) {
  const Region& region = graph_.regions[layout.region];
  std::vector<std::vector<NodeId>> nested(region.parts.size());
  std::vector<Usage> inner(region.parts.size());
  std::vector<Demand> demands;
  for (std::size_t part = 0; part < region.parts.size(); ++part) {
    const Core core = layout.threads[threadsOf(region, layout, part).firstThread];
    double rest = region.parts[part].seconds;
    for (const NodeId node : region.parts[part].inner) {
      if (!hasRegions(node)) continue;
      nested[part].push_back(node);
      append(inner[part], evaluate(node, core, true));
      rest -= graph_.nodes[node].seconds;
    }
    demands.push_back(demandOf(rest, inner[part]));
  }
  Section fresh{replayRegion(region, layout, platform_, demands, effortFor(region.node), isNested),
                std::move(nested),
                {},
                isNested};
  Section& section = sections_.emplace(region.node, std::move(fresh)).first->second;
  Usage usage = usageOfReplay(section.replay);
  addNested(usage, section, inner);
  return usage;
}

std::string stageName(const Setup& setup, int stage) {
  constexpr std::size_t mostNames = 4;
  std::vector<std::string> names;
  const auto& parts = setup.stages[stage].parts;
  for (const std::size_t part : parts)
    if (!setup.region.parts[part].isTestOnly || parts.size() == 1)
      names.push_back(setup.region.parts[part].name);
  if (names.size() <= mostNames) return fmt::to_string(fmt::join(names, " + "));
  const auto longest =
      std::ranges::max(parts, {}, [&](std::size_t i) { return setup.region.parts[i].seconds; });
  return fmt::format("{} + {} more", setup.region.parts[longest].name, names.size() - 1);
}

} // namespace heddle::model::sim

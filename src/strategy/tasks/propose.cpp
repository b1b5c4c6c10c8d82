// Finds groups from the top of the block down. A group starts at a statement that holds work, and ends where
// the most work is taken off its longest task.
#include "ir/walk.h"
#include "plan/place.h"
#include "strategy/tasks/cost.h"
#include "strategy/tasks/graph.h"
#include "strategy/tasks/recursion.h"
#include "strategy/tasks/tasks.h"

#include <algorithm>
#include <fmt/format.h>
#include <numeric>

namespace heddle::strategy::tasks {
namespace {

constexpr std::size_t longestGroup = 32;
/// Operations that the second largest task must do to repay waking a thread.
constexpr double leastWork = 100'000;
/// The same for a typical run, where the program tests the real sizes first.
constexpr double leastOpenWork = 1000;
/// The least that the second largest task may be of the largest.
constexpr double leastShare = 0.25;

/// For each statement of a group, the first statement of its task.
class Components {
public:
  explicit Components(Position first) : first_(first) {}

  void append() { leaders_.push_back(first_ + leaders_.size()); }
  Position leader(Position position) const { return leaders_[position - first_]; }
  void join(Position a, Position b) {
    const auto [kept, dropped] = std::minmax({leader(a), leader(b)});
    std::ranges::replace(leaders_, dropped, kept);
  }

  Group group() const {
    std::map<Position, std::vector<Position>> members;
    Group group{first_, first_ + leaders_.size() - 1};
    for (Position position = group.first; position <= group.last; ++position)
      members[leader(position)].push_back(position);
    for (auto& entry : members) group.tasks.push_back(std::move(entry.second));
    return group;
  }

private:
  Position first_;
  std::vector<Position> leaders_;
};

bool holdsWork(const ir::Stmt& stmt, bool countsLibrary) {
  bool found = false;
  ir::forEachStmt(stmt, [&](const ir::Stmt& part) {
    found |= part.isLoop() && (!part.condition() || part.condition()->constant != 0);
  });
  if (found) return true;
  ir::forEachExpr(stmt, [&](const ir::Expr& expr) {
    if (expr.kind != ir::ExprKind::Call) return;
    const ir::Function* callee = ir::directCallee(expr);
    found |= countsLibrary || !callee || callee->body;
  });
  return found;
}

class Finder {
public:
  Finder(Graph& graph, bool force) : graph_(graph), force_(force) {
    for (const ir::Stmt* stmt : graph.block.stmts) works_.push_back(holdsWork(*stmt, force));
  }

  Finder(Graph& graph, const Weigh& weigh) : graph_(graph), force_(false) {
    for (const ir::Stmt* stmt : graph.block.stmts) works_.push_back(measured_.emplace_back(weigh(*stmt)) > 0);
  }

  /// How many of the statements hold work.
  std::ptrdiff_t workers() const { return std::ranges::count(works_, true); }

  std::vector<Group> find() {
    std::vector<Group> groups;
    for (Position first = 0; first < works_.size(); ++first) {
      std::optional<Group> group = works_[first] ? bestFrom(first) : std::nullopt;
      if (!group) continue;
      first = group->last;
      groups.push_back(std::move(*group));
    }
    return groups;
  }

private:
  /// The last statement that could be in a group with `first`.
  Position reach(Position first) {
    Position last = std::min(first + longestGroup, works_.size()) - 1;
    while (!works_[last]) --last;
    Position found = first;
    for (Position position = first; last > first && position <= last && !graph_.barrier(position); ++position)
      if (works_[position]) found = position;
    return found;
  }

  std::optional<Group> bestFrom(Position first) {
    std::optional<Group> best;
    double bestGain = 0;
    Components components(first);
    for (Position last = first, end = reach(first); last <= end; ++last) {
      components.append();
      for (Position earlier = first; earlier < last; ++earlier)
        if (components.leader(earlier) != components.leader(last) && graph_.tie(earlier, last))
          components.join(earlier, last);
      if (!works_[last]) continue;
      Group group = complete(components);
      const double gain = gainOf(group);
      if (gain <= bestGain || graph_.check(group)) continue;
      bestGain = gain;
      best = std::move(group);
    }
    return best;
  }

  bool works(const std::vector<Position>& task) const {
    return std::ranges::any_of(task, [&](Position position) { return works_[position]; });
  }

  /// Ends the group here. A task with no work joins that of the statement before it.
  Group complete(Components components) {
    const Group loose = components.group();
    if (std::ranges::count_if(loose.tasks, [&](const auto& task) { return works(task); }) > 1)
      for (const Tie& tie : graph_.finalTies(loose.first, loose.last))
        components.join(tie.earlier, tie.later);
    for (const std::vector<Position>& task : components.group().tasks)
      if (!works(task)) components.join(task.front() - 1, task.front());
    return components.group();
  }

  const Cost& cost(Position position) {
    return costs_.try_emplace(position, graph_.facts, graph_.build, graph_.function, graph_.at(position))
        .first->second;
  }

  struct Weight {
    double operations = 0;
    bool isOpen = false;

    bool isEnough() const { return operations >= (isOpen ? leastOpenWork : leastWork); }
  };

  Weight weigh(const std::vector<Position>& task) {
    Weight weight;
    for (const Position position : task) {
      if (!works_[position]) continue;
      weight.operations += cost(position).typical();
      weight.isOpen |= cost(position).isOpen();
    }
    return weight;
  }

  double measuredGainOf(const Group& group) const {
    double sum = 0, longest = 0;
    for (const std::vector<Position>& task : group.tasks) {
      double seconds = 0;
      for (const Position position : task) seconds += measured_[position];
      sum += seconds;
      longest = std::max(longest, seconds);
    }
    return sum - longest;
  }

  /// The work that runs beside the largest task, or 0 if the group does not pay.
  double gainOf(const Group& group) {
    if (!measured_.empty()) return measuredGainOf(group);
    if (force_ || group.tasks.size() < 2) return double(group.tasks.size() - 1);
    std::vector<Weight> weights;
    weights.reserve(group.tasks.size());
    for (const std::vector<Position>& task : group.tasks) weights.push_back(weigh(task));
    // A slight task at either end is better left out of the group.
    if (!weights.front().isEnough() || !weights[group.taskOf(group.last)].isEnough()) return 0;
    std::ranges::sort(weights, std::greater{}, &Weight::operations);
    if (!weights[1].isEnough() || weights[1].operations < leastShare * weights[0].operations) return 0;
    return std::accumulate(weights.begin() + 1, weights.end(), 0.0,
                           [](double sum, const Weight& weight) { return sum + weight.operations; });
  }

  Graph& graph_;
  const bool force_;
  std::vector<bool> works_;
  std::vector<double> measured_; ///< Empty without a profile.
  std::map<Position, Cost> costs_;
};

plan::Section sectionFor(const Graph& graph, const Group& group, bool force) {
  plan::Section section{.block = plan::placeOf(graph.function, graph.block),
                        .strategy = plan::Strategy::Tasks,
                        .forced = force};
  for (const std::vector<Position>& task : group.tasks) {
    plan::Thread thread{.name = fmt::format("task{}", section.threads.size() + 1)};
    for (const Position position : task)
      thread.includes.push_back(plan::placeOf(graph.function, graph.at(position)));
    section.threads.push_back(std::move(thread));
  }
  return section;
}

} // namespace

std::vector<plan::Section> propose(const analysis::Facts& facts, const ir::Builder& build,
                                   const ir::Function& function, const ir::Stmt& block, bool force) {
  if (block.kind != ir::StmtKind::Block || block.stmts.size() < 2 || !function.whyFixed.empty()) return {};
  Graph graph(facts, build, function, block);
  Finder finder(graph, force);
  if (finder.workers() < 2 || (!force && isTestedAtEveryLevel(facts, function))) return {};
  std::vector<plan::Section> sections;
  for (const Group& group : finder.find()) sections.push_back(sectionFor(graph, group, force));
  return sections;
}

std::vector<plan::Section> propose(const analysis::Facts& facts, const ir::Builder& build,
                                   const ir::Function& function, const ir::Stmt& block, const Weigh& weigh) {
  if (block.kind != ir::StmtKind::Block || !function.whyFixed.empty() ||
      isTestedAtEveryLevel(facts, function))
    return {};
  Graph graph(facts, build, function, block);
  std::vector<plan::Section> sections;
  for (const Group& group : Finder(graph, weigh).find()) sections.push_back(sectionFor(graph, group, false));
  return sections;
}

} // namespace heddle::strategy::tasks

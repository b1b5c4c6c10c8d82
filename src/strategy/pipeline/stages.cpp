#include "strategy/pipeline/stages.h"

#include "ir/walk.h"
#include "model/estimate.h"
#include "plan/place.h"

#include <algorithm>
#include <fmt/format.h>

namespace heddle::strategy::pipeline {
namespace {

/// A stage with less than this share of an iteration joins a neighbour.
constexpr double lightShare = 0.04;
constexpr std::size_t maxStages = 12;

struct Run {
  int first = 0;
  int last = 0;
  bool isOrdered = false;
  double cost = 0;
  bool hasWork = false; ///< It holds a call or a loop.
};

void join(std::vector<Run>& runs, std::size_t left) {
  const Run &a = runs[left], &b = runs[left + 1];
  runs[left] = {a.first, b.last, a.isOrdered || b.isOrdered, a.cost + b.cost, a.hasWork || b.hasWork};
  runs.erase(runs.begin() + std::ptrdiff_t(left) + 1);
}

/// The finest cut: tied steps together, and free neighbours together.
std::vector<Run> finestRuns(const Stream& stream, const Order& order) {
  std::map<int, double> costs = model::partCosts(*order.loop);
  costs[0] += costs[stream.endingNumber()];
  std::vector<Run> runs;
  for (int step = 0; step < stream.endingNumber(); ++step) {
    runs.push_back({step, step, order.areTied(step, step), costs[step],
                    step > 0 && holdsWork(*stream.steps[step].stmt)});
    const bool joins = step > 0 && (order.areTied(step - 1, step) ||
                                    (!runs.back().isOrdered && !runs[runs.size() - 2].isOrdered));
    if (joins) join(runs, runs.size() - 2);
  }
  return runs;
}

/// Joins the lightest run that `isLight` to its lighter ordered neighbour, as long as there is one. A light
/// ordered run between free ones stays: it would take their freedom.
void absorb(std::vector<Run>& runs, const std::function<bool(const Run&)>& isLight) {
  for (;;) {
    std::optional<std::size_t> best;
    const auto cost = [&](std::size_t left) { return runs[left].cost + runs[left + 1].cost; };
    for (std::size_t left = 0; left + 1 < runs.size(); ++left) {
      const Run &a = runs[left], &b = runs[left + 1];
      const bool may = (isLight(a) && b.isOrdered) || (isLight(b) && a.isOrdered) || runs.size() > maxStages;
      if (may && (!best || cost(left) < cost(*best))) best = left;
    }
    if (!best) return;
    join(runs, *best);
  }
}

const plan::Range* rangeOf(const plan::Thread& thread) {
  return thread.ranges.empty() ? nullptr : &thread.ranges.front();
}

class Cutter {
public:
  Cutter(const ir::Program& program, const Stream& stream, const Order& order, const plan::Section& section)
      : stream_(stream), order_(order), section_(section) {
    for (std::size_t thread = 0; thread < section.threads.size(); ++thread)
      for (const plan::Place& place : section.threads[thread].includes) {
        const plan::Found found = plan::find(program, place);
        const ir::Node* node = found.call ? static_cast<const ir::Node*>(found.call) : found.stmt;
        const auto isNamed = [&](const Step& step) {
          return std::ranges::count(step.names, node, &decltype(step.names)::value_type::second) > 0;
        };
        if (std::ranges::none_of(stream.steps, isNamed))
          plan::fail(place.written,
                     "this is not a part of the section's loop that can go to a thread by itself");
        includes_[node].push_back(thread);
      }
  }

  Cut run() {
    const std::vector<std::vector<std::size_t>> owners = assign();
    for (int step = 0; step < stream_.endingNumber(); ++step) {
      if (step == 0 || owners[step] != cut_.stages.back().threads)
        cut_.stages.push_back({step, step, step == 0, owners[step]});
      cut_.stages.back().last = step;
    }
    if (cut_.stages.size() > 30) plan::fail(section_.written, "it has more than 30 stages");
    for (const Tie& tie : order_.ties) check(tie);
    for (const plan::LoopSync& sync : section_.syncs) addSync(sync);
    for (const Skew& skew : order_.skews) check(skew);
    for (const Reduction& reduction : order_.reductions)
      if (!cut_.keepsInOrder(*reduction.steps.begin(), *reduction.steps.rbegin()))
        cut_.spread.push_back(reduction);
    return std::move(cut_);
  }

private:
  bool isReplicated(const std::vector<std::size_t>& threads) const {
    return std::ranges::any_of(threads,
                               [&](std::size_t thread) { return section_.threads[thread].replicas != 1; });
  }

  /// Each statement that a split leaves in one step names it, so all must name the same threads.
  void checkTogether(const Step& step) const {
    const ir::Node* earlier = nullptr;
    for (const auto& [function, node] : step.names) {
      if (node == step.splitLoop) return;
      if (!includes_.contains(node)) continue;
      if (earlier && includes_.at(earlier) != includes_.at(node))
        plan::fail(
            section_.written,
            fmt::format("{}:{} and line {} must be in one thread: their loop cannot be split between them",
                        node->location.file->path, std::min(earlier->location.line, node->location.line),
                        std::max(earlier->location.line, node->location.line)));
      earlier = node;
    }
  }

  std::vector<std::size_t> ownersOf(const Step& step) const {
    if (step.splitLoop) checkTogether(step);
    for (const auto& name : step.names) {
      const auto found = includes_.find(name.second);
      if (found == includes_.end()) continue;
      // A statement that several threads want for all iterations is done once, and its results are sent on.
      const auto whole = std::ranges::find_if(
          found->second, [&](std::size_t thread) { return !rangeOf(section_.threads[thread]); });
      return whole != found->second.end() ? std::vector{*whole} : found->second;
    }
    return {};
  }

  /// Glue goes with the step that it is tied to, or else with the next one. The test may stand alone.
  std::vector<std::vector<std::size_t>> assign() const {
    const int count = stream_.endingNumber();
    std::vector<std::vector<std::size_t>> owners(count);
    for (int step = 1; step < count; ++step) {
      const Step& own = stream_.steps[step];
      if (!own.isGlue) owners[step] = ownersOf(own);
      if (own.isGlue || !owners[step].empty()) continue;
      const ir::Location& at = own.names.front().second->location;
      plan::fail(section_.written,
                 fmt::format("no thread includes the statement at {}:{}", at.file->path, at.line));
    }
    std::vector<bool> followsTest(count, true);
    for (int step = 1; step < count; ++step) {
      const bool isTied = order_.areTied(step - 1, step);
      followsTest[step] = followsTest[step - 1] && isTied && owners[step].empty();
      if (owners[step].empty() && isTied) owners[step] = owners[step - 1];
    }
    for (int step = count - 2; step >= 0; --step) {
      const std::vector<std::size_t>& next = owners[step + 1];
      const bool isFree = next.size() != 1 || isReplicated(next) || rangeOf(section_.threads[next[0]]);
      if (owners[step].empty() && (!followsTest[step] || !isFree || order_.areTied(step, step + 1)))
        owners[step] = next;
    }
    for (int step = 1; step < count; ++step)
      if (owners[step].empty() && !followsTest[step]) owners[step] = owners[step - 1];
    return owners;
  }

  std::string nameOf(const Stage& stage) const {
    return stage.threads.empty() ? "the loop's test"
                                 : fmt::format("thread '{}'", section_.threads[stage.threads[0]].name);
  }

  ir::Location whereIs(const Stage& stage) const {
    return stage.threads.empty() ? section_.written : section_.threads[stage.threads[0]].written;
  }

  void check(const Tie& tie) {
    Stage &first = cut_.stages[cut_.stageOf(tie.first)], &last = cut_.stages[cut_.stageOf(tie.last)];
    const std::string what =
        tie.name.find(' ') == std::string::npos || tie.name.find('\'') != std::string::npos
            ? "'" + tie.name + "'"
            : tie.name;
    if (&first != &last)
      plan::fail(whereIs(last), fmt::format("a dependence through {} leads back from {} to {} in a later "
                                            "iteration, so they must be one thread, "
                                            "with all the statements between",
                                            what, nameOf(last), nameOf(first)));
    if (isReplicated(first.threads))
      plan::fail(whereIs(first),
                 fmt::format("{} cannot be replicated: its iterations depend on each other through {}",
                             nameOf(first), what));
    if (tie.first == 0 && !first.threads.empty() && rangeOf(section_.threads[first.threads[0]]))
      plan::fail(whereIs(first),
                 fmt::format("{} cannot have a range: it decides, through {}, which iterations there are",
                             nameOf(first), what));
    first.isOrdered = true;
  }

  std::pair<int, int> stagesOf(const std::string& thread) const {
    std::vector<int> found;
    for (int stage = 0; stage < std::ssize(cut_.stages); ++stage)
      for (const std::size_t each : cut_.stages[stage].threads)
        if (section_.threads[each].name == thread) found.push_back(stage);
    return found.empty() ? std::pair(-1, -1) : std::pair(found.front(), found.back());
  }

  void addSync(const plan::LoopSync& sync) {
    const auto [aheadFirst, aheadLast] = stagesOf(sync.ahead);
    const auto [behindFirst, behindLast] = stagesOf(sync.behind);
    if (aheadFirst < 0 || behindFirst < 0)
      plan::fail(sync.written, "one of these threads has no statement of its own");
    if (sync.most < 0 || sync.least > (aheadLast < behindFirst ? 1 : 0))
      plan::fail(sync.written,
                 "a thread would have to wait for something that the sequential program does later");
    cut_.syncs.push_back({aheadFirst, behindLast, sync.most + 1});
    cut_.syncs.push_back({behindFirst, aheadLast, std::max<std::int64_t>(1 - sync.least, 1)});
  }

  void check(const Skew& skew) {
    const int earlier = cut_.stageOf(skew.earlier), later = cut_.stageOf(skew.later);
    const auto covers = [&](const Sync& sync) {
      return sync.stage <= later && sync.after >= earlier && sync.distance <= skew.distance;
    };
    if (std::ranges::any_of(cut_.syncs, covers)) return;
    if (earlier <= later && !isReplicated(cut_.stages[earlier].threads)) {
      cut_.stages[earlier].isOrdered = true;
      return;
    }
    plan::fail(
        skew.shared->written,
        fmt::format(
            "{} may touch '{}' where {} did {} iteration(s) before, and no loopsync keeps them that close",
            nameOf(cut_.stages[later]), skew.shared->variable, nameOf(cut_.stages[earlier]), skew.distance));
  }

  const Stream& stream_;
  const Order& order_;
  const plan::Section& section_;
  std::map<const ir::Node*, std::vector<std::size_t>> includes_;
  Cut cut_;
};

} // namespace

bool holdsWork(const ir::Stmt& stmt) {
  bool found = !analysis::loopsIn(stmt).empty();
  ir::forEachExpr(stmt, [&](const ir::Expr& expr) { found |= expr.kind == ir::ExprKind::Call; });
  return found;
}

int Cut::stageOf(int step) const {
  const auto found = std::ranges::find_if(stages, [&](const Stage& stage) { return step <= stage.last; });
  return found == stages.end() ? 0 : int(found - stages.begin());
}

bool Cut::keepsInOrder(int first, int last) const {
  return stageOf(first) == stageOf(last) && stages[stageOf(first)].isOrdered;
}

Proposal proposeThreads(const Stream& stream, const Order& order, bool force) {
  std::vector<Run> runs = finestRuns(stream, order);
  Proposal proposal;
  for (const Run& run : runs) proposal.iteration += run.cost;
  absorb(runs,
         [&](const Run& run) { return force ? !run.hasWork : run.cost < lightShare * proposal.iteration; });
  double slowest = 0;
  for (const Run& run : runs) {
    slowest = std::max(slowest, run.isOrdered ? run.cost : 0);
    plan::Thread thread{.name = fmt::format("stage{}", proposal.threads.size() + 1)};
    if (!run.isOrdered) thread.replicas.reset();
    for (int number = run.first; number <= run.last; ++number) {
      const Step& step = stream.steps[number];
      if (!step.isGlue)
        thread.includes.push_back(step.call ? plan::placeOf(*step.function, *step.call)
                                            : plan::placeOf(*step.function, *step.named));
    }
    if (!thread.includes.empty()) proposal.threads.push_back(std::move(thread));
  }
  const auto isUncut = [&](const Opened& call) {
    return std::ranges::any_of(
        runs, [&](const Run& run) { return run.first <= call.first && call.last <= run.last; });
  };
  for (const Opened& call : stream.opened) {
    const auto hides = [&](const Opened& outer) {
      return outer.function != call.function && outer.first <= call.first && call.last <= outer.last &&
             isUncut(outer);
    };
    if (isUncut(call) && std::ranges::none_of(stream.opened, hides))
      proposal.kernels.push_back(plan::placeOf(*call.function, *call.call));
  }
  proposal.gain = proposal.iteration / std::max(slowest, 1.0);
  const auto working = std::ranges::count(runs, true, &Run::hasWork);
  const bool replicates =
      std::ranges::any_of(runs, [](const Run& run) { return !run.isOrdered && run.hasWork; });
  if (working < 2 && !replicates) proposal.threads.clear();
  return proposal;
}

Cut cutBy(const ir::Program& program, const Stream& stream, const Order& order,
          const plan::Section& section) {
  return Cutter(program, stream, order, section).run();
}

} // namespace heddle::strategy::pipeline

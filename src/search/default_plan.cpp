// Callers come before callees, and outer statements before inner ones. Nests become affine regions where that
// gains, and any other loop becomes a parallel loop if it can, or else an irregular one. Pipelines and tasks
// go where parallel loops further in would leave too much undone, which a first pass without them finds out.
// Last, tasks go around parallel loops and pipelines where they would win even if those never found a spare
// core.
#include "search/default_plan.h"

#include "ir/walk.h"
#include "plan/place.h"
#include "search/affine_planner.h"
#include "search/call_context.h"
#include "search/irregular_choice.h"
#include "strategy/loop/loop.h"
#include "strategy/tasks/tasks.h"

#include <algorithm>
#include <fmt/format.h>
#include <ranges>

namespace heddle::search {
namespace {

using analysis::Loop;
using analysis::Reason;
using analysis::Refusal;
using plan::Strategy;

/// The least that a pipeline's slowest ordered stage must leave to gain.
constexpr double leastGain = 1.3;
/// Operations in an iteration that repay its token and its calls.
constexpr double leastIteration = 100;
constexpr double leastStream = 400'000;
/// Operations in one run of a parallel loop from which it scales well.
constexpr double scalingLoop = 150'000;
/// Strategies are compared by what they give on this many cores.
constexpr double cores = 2;

/// Whether a second pass, with pipelines and tasks, follows the first.
bool hasTwoPasses(const Options& options) { return !options.force && options.backend == Backend::Threads; }

/// Why loops are not irregular ones, whatever else the plan holds.
using Uninspected = std::map<const ir::Stmt*, Refusal>;

class Planner {
public:
  /// With `innerLoops`, the parallel loops of a first pass, it also considers pipelines and tasks.
  Planner(const analysis::Facts& facts, const ir::Builder& build, const Options& options, LoopChoice& loops,
          AffineChoice& nests, Uninspected& uninspected, const std::set<const ir::Stmt*>* innerLoops)
      : realizer(facts, build, options.backend), facts_(facts), build_(build), options_(options),
        loops_(loops), uninspected_(uninspected), innerLoops_(innerLoops), context_(facts),
        affine_(nests, realizer, context_, !innerLoops && hasTwoPasses(options)) {
    for (const ir::Function* function : context_.callersFirst()) planFunction(*function);
    for (const plan::Section& section : std::views::reverse(aroundLoops_)) tryAroundLoops(section);
  }

  Realizer realizer;

  /// An affine region's outermost loops count among them.
  std::set<const ir::Stmt*> parallelLoops() const {
    std::set<const ir::Stmt*> loops = realizer.parallelLoops();
    loops.insert(affine_.loops().begin(), affine_.loops().end());
    return loops;
  }

private:
  bool considers(Strategy strategy) const {
    if (options_.force) return options_.force == strategy;
    if (strategy == Strategy::Affine || strategy == Strategy::Irregular)
      return options_.backend == Backend::Threads;
    return strategy == Strategy::Loop || innerLoops_ != nullptr;
  }

  void planFunction(const ir::Function& function) {
    const auto dismiss = [&](const Refusal& refusal) { realizer.dismiss(function, *function.body, refusal); };
    if (hasOwnThreads(facts_.program))
      return dismiss({Reason::Excluded, "the program is built with OpenMP pragmas of its own"});
    if (!context_.isReachable(function)) return dismiss({Reason::Unreachable, "nothing calls its function"});
    if (const ir::Stmt* parallel = context_.parallelCaller(function)) return dismiss(insideRegion(*parallel));
    if (const std::optional<Refusal>& large = facts_.pastLimit(function)) return dismiss(*large);
    dismiss({Reason::CannotMove, "it is part of an expression"});
    planIn(function, *function.body, context_.loopDepth(function));
  }

  void planIn(const ir::Function& function, const ir::Stmt& stmt, int depth) {
    if (realizer.isTaken(stmt) || affine_.loops().contains(&stmt)) return;
    if (stmt.isLoop() && planLoop({&function, &stmt}, depth)) return context_.markParallel(stmt.body(), stmt);
    planTasks(function, stmt);
    const bool repeats = stmt.isLoop() && !(stmt.condition() && stmt.condition()->constant == 0);
    depth += repeats ? 1 : 0;
    for (std::size_t child = 0; child < stmt.stmts.size(); ++child) {
      if (!stmt.stmts[child]) continue;
      if (considers(Strategy::Affine)) affine_.planFrom(function, stmt, child, depth);
      planIn(function, *stmt.stmts[child], depth);
    }
  }

  bool planLoop(const Loop& loop, int depth) {
    std::vector<Refusal> refusals;
    bool mayStream = considers(Strategy::Pipeline);
    if (const std::optional<Refusal> excluded = loops_.exclusion(*loop.stmt)) {
      refusals = {*excluded};
      mayStream = false;
    } else if (considers(Strategy::Loop)) {
      const Candidate& candidate = loops_.study(loop, depth, !realizer.isUnderCopies(*loop.function));
      if (tryLoop(loop, candidate, depth, refusals)) return true;
      if (considers(Strategy::Irregular) && mayBeIrregular(candidate) && tryIrregular(loop, depth, refusals))
        return true;
      mayStream &= !candidate.isSmall && refusals.front().reason != Reason::InnerIsBetter;
    } else if (considers(Strategy::Irregular) && tryIrregular(loop, depth, refusals)) {
      return true;
    }
    if (refusals.empty() && options_.force == Strategy::Affine)
      refusals = {
          affine_.whyNot(*loop.stmt).value_or(Refusal{Reason::Excluded, "'skip' names a loop in it"})};
    std::optional<Refusal> unstreamed;
    if (mayStream && tryPipeline(loop, unstreamed)) return true;
    if (refusals.empty())
      refusals = {unstreamed.value_or(Refusal{Reason::Excluded, "'force' names another strategy"})};
    else if (unstreamed && hasParts(*loop.stmt) &&
             std::ranges::count(refusals, unstreamed->message, &Refusal::message) == 0)
      refusals.push_back({unstreamed->reason, "as a pipeline, " + unstreamed->message, unstreamed->culprit,
                          unstreamed->evidence});
    realizer.refuse(loop, refusals);
    return false;
  }

  bool tryLoop(const Loop& loop, const Candidate& candidate, int depth, std::vector<Refusal>& refusals) {
    refusals = candidate.refusals;
    if (refusals.empty() && !options_.force &&
        loops_.isInnerBetter(loop, candidate, depth, !realizer.isUnderCopies(*loop.function)))
      refusals = {{Reason::InnerIsBetter, "the loops inside it share their work more evenly"}};
    if (!refusals.empty()) return false;
    try {
      realizer.addLoop(*candidate.facts, candidate.estimate,
                       {.block = plan::placeOf(*loop.function, *loop.stmt),
                        .forced = options_.force.has_value(),
                        .schedule = strategy::loop::proposeSchedule(candidate.estimate),
                        .reassociate = candidate.facts->regroupsFloats});
      return true;
    } catch (const transform::Declined& declined) {
      refusals = {declined.refusal};
      return false;
    }
  }

  /// Returns why not, if it cannot.
  std::optional<Refusal> addIrregular(const Loop& loop, int depth) {
    if (const auto known = uninspected_.find(loop.stmt); known != uninspected_.end()) return known->second;
    const plan::Section section{.block = plan::placeOf(*loop.function, *loop.stmt),
                                .strategy = Strategy::Irregular,
                                .forced = options_.force.has_value()};
    std::unique_ptr<strategy::irregular::Study> study;
    try {
      study = strategy::irregular::study(facts_, build_, loop, section);
      if (const auto why = section.forced ? std::nullopt : whyNotInspected(facts_, *study, loops_, depth))
        return uninspected_[loop.stmt] = *why;
      realizer.addIrregular(*study, section);
      return std::nullopt;
    } catch (const transform::Declined& declined) {
      if (!study) uninspected_[loop.stmt] = declined.refusal;
      return declined.refusal;
    }
  }

  /// Adds to `refusals` only what the loop strategy has not said.
  bool tryIrregular(const Loop& loop, int depth, std::vector<Refusal>& refusals) {
    const std::optional<Refusal> why = addIrregular(loop, depth);
    if (!why) return true;
    if (refusals.empty())
      refusals = {*why};
    else if (why->reason == Reason::CannotMove || why->reason == Reason::TooSmall)
      refusals.push_back({why->reason, "as an irregular loop, " + why->message, why->culprit, why->evidence});
    return false;
  }

  /// Whether its body could hold two stages' worth of work.
  static bool hasParts(const ir::Stmt& loop) {
    bool calls = false;
    ir::forEachExpr(loop.body(), [&](const ir::Expr& expr) { calls |= expr.kind == ir::ExprKind::Call; });
    return calls || analysis::loopsIn(loop.body()).size() > 1;
  }

  std::optional<Refusal> whyNotWorthIt(strategy::pipeline::Study& study,
                                       const strategy::pipeline::Proposal& proposal) const {
    if (proposal.threads.empty()) return tiedIntoOne(study.order);
    if (options_.force) return std::nullopt;
    analysis::LoopFacts& loop = *study.order.loop;
    const model::Estimate estimate = model::estimate(loop);
    const double trips = loop.trace.trips ? estimate.mostTrips.value_or(1e9) : 1e9;
    const double iteration = estimate.typicalIteration();
    if (iteration < leastIteration || trips < 4 || trips * iteration < leastStream)
      return Refusal{Reason::TooSmall, "it does too little"};
    const double byLoops = 1 / (1 - model::shareIn(loop, *innerLoops_, scalingLoop) * (1 - 1 / cores));
    // Where costs depend on data, the runtime's own timing of the stages is the better judge.
    const double gain = 1 + (proposal.gain - 1) * (estimate.isGuess ? 4 : 1);
    if (gain < leastGain)
      return Refusal{
          Reason::Dependence,
          fmt::format("about {:.0f}% of its work would be in one ordered stage", 100 / proposal.gain)};
    if (byLoops > 0.85 * std::min(gain, cores))
      return Refusal{Reason::InnerIsBetter, "it would gain no more than the parallel loops inside it"};
    return std::nullopt;
  }

  bool tryPipeline(const Loop& loop, std::optional<Refusal>& why) {
    why = {Reason::TooSmall, "its body has no two calls or loops to make stages of"};
    if (!hasParts(*loop.stmt)) return false;
    for (const bool rewrites : {true, false}) try {
        plan::Section section{.block = plan::placeOf(*loop.function, *loop.stmt),
                              .strategy = Strategy::Pipeline,
                              .forced = options_.force.has_value(),
                              .mapping = options_.mapping.value_or(plan::Mapping::Dealt)};
        strategy::pipeline::Study study =
            strategy::pipeline::study(facts_, build_, loop, section, rewrites, true);
        strategy::pipeline::Proposal proposal = proposeThreads(study.stream, study.order, section.forced);
        why = whyNotWorthIt(study, proposal);
        if (why) return false;
        if (!proposal.kernels.empty()) {
          section.kernels = proposal.kernels;
          study = strategy::pipeline::study(facts_, build_, loop, section, rewrites);
          proposal = proposeThreads(study.stream, study.order, section.forced);
          why = whyNotWorthIt(study, proposal);
          if (why) return false;
        }
        section.threads = std::move(proposal.threads);
        realizer.addPipeline(study, section);
        return true;
      } catch (const transform::Declined& declined) {
        why = declined.refusal;
        if (why->reason != Reason::CannotMove) return false;
      }
    return false;
  }

  bool leadsToParallelLoop(const ir::Stmt& stmt) const {
    const auto holdsOne = [&](const ir::Stmt& code) {
      return std::ranges::any_of(analysis::loopsIn(code),
                                 [&](const ir::Stmt* loop) { return innerLoops_->contains(loop); });
    };
    return holdsOne(stmt) ||
           facts_.effects.reaches(stmt, [&](const ir::Function& f) { return holdsOne(*f.body); });
  }

  void planTasks(const ir::Function& function, const ir::Stmt& block) {
    if (block.kind != ir::StmtKind::Block || !considers(Strategy::Tasks) || !options_.only.empty()) return;
    for (const plan::Section& section :
         strategy::tasks::propose(facts_, build_, function, block, options_.force.has_value())) {
      const Territory territory = territoryOf(facts_.program, section);
      if (std::ranges::any_of(territory.moved, [&](const ir::Stmt* stmt) { return holdsSkipped(*stmt); }))
        continue;
      if (!options_.force && std::ranges::any_of(territory.moved, [&](const ir::Stmt* stmt) {
            return leadsToParallelLoop(*stmt);
          })) {
        aroundLoops_.push_back(section);
        continue;
      }
      const std::vector<const ir::Stmt*> statements = tryTasks(section);
      for (const ir::Stmt* stmt : statements) context_.markParallel(*stmt, *statements.front());
    }
  }

  bool holdsSkipped(const ir::Stmt& stmt) const {
    return std::ranges::any_of(analysis::loopsIn(stmt),
                               [&](const ir::Stmt* loop) { return loops_.exclusion(*loop).has_value(); });
  }

  /// Returns the statements that the tasks took, if any.
  std::vector<const ir::Stmt*> tryTasks(const plan::Section& section) {
    try {
      std::vector<const ir::Stmt*> statements = realizer.addTasks(section);
      tasks_.push_back(territoryOf(facts_.program, section));
      return statements;
    } catch (const transform::Declined&) {
      return {};
    }
  }

  void tryAroundLoops(const plan::Section& section) {
    const Territory territory = territoryOf(facts_.program, section);
    const auto isInside = [&](const Territory& other) { return territory.leadsTo(facts_, other); };
    if (std::ranges::none_of(tasks_, isInside) &&
        strategy::tasks::outrunsLoops(facts_, build_, *territory.function, tasksOf(facts_.program, section),
                                      parallelLoops()))
      tryTasks(section);
  }

  const analysis::Facts& facts_;
  const ir::Builder& build_;
  const Options& options_;
  LoopChoice& loops_;
  Uninspected& uninspected_;
  const std::set<const ir::Stmt*>* innerLoops_;
  CallContext context_;
  AffinePlanner affine_;
  std::vector<Territory> tasks_;
  std::vector<plan::Section>
      aroundLoops_; ///< Tasks that hold parallel loops, and so wait until all else is planned.
};

} // namespace

Outcome planByEstimates(const analysis::Facts& facts, const ir::Builder& build, const Options& options) {
  LoopChoice loops(facts, options);
  AffineChoice nests(facts, build, options, loops);
  Uninspected uninspected;
  Planner first(facts, build, options, loops, nests, uninspected, nullptr);
  if (!hasTwoPasses(options)) return first.realizer.finish();
  const std::set<const ir::Stmt*> innerLoops = first.parallelLoops();
  return Planner(facts, build, options, loops, nests, uninspected, &innerLoops).realizer.finish();
}

} // namespace heddle::search

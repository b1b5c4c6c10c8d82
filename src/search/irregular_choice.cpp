#include "search/irregular_choice.h"

#include "analysis/points_to_world.h"

#include <algorithm>

namespace heddle::search {
namespace {

using analysis::Reason;
using analysis::Refusal;

/// Operations in an iteration that repay an inspection in a single execution. The runtime has the same limit.
constexpr double heavyIteration = 2000;

} // namespace

bool mayBeIrregular(const Candidate& candidate) {
  return !candidate.isSmall && std::ranges::all_of(candidate.refusals, [](const Refusal& refusal) {
    return refusal.reason == Reason::Dependence || refusal.reason == Reason::FloatReduction ||
           refusal.reason == Reason::MayAlias || refusal.reason == Reason::LiveScratch;
  }) && !candidate.refusals.empty();
}

std::optional<Refusal> whyNotInspected(const analysis::Facts& facts, const strategy::irregular::Study& study,
                                       LoopChoice& loops, int depth) {
  const analysis::Loop& loop = study.loop->loop;
  if (!study.scatter && study.slice.loads.empty()) return Refusal{Reason::Excluded, "it has no index array"};
  // A function's depth is that of its shallowest call, so another call may well be in a loop.
  const bool mayRepeat = depth > 0 || (study.scatter && facts.effects.callers(*loop.function).size() > 1);
  if (!mayRepeat && study.estimate.typicalIteration() < heavyIteration &&
      analysis::isClosed(facts.program, facts.library))
    return Refusal{Reason::TooSmall, "it does not run often enough to repay an inspection"};
  // An inner loop whose bounds come from data is mostly a short row.
  const auto isParallel = [&](const ir::Stmt* inner) {
    return loops.study({loop.function, inner}, depth + 1, false).refusals.empty();
  };
  if (!study.estimate.isGuess && std::ranges::any_of(analysis::loopsIn(loop.stmt->body()), isParallel))
    return Refusal{Reason::InnerIsBetter, "a loop inside it is parallel without an inspection"};
  return std::nullopt;
}

} // namespace heddle::search

#include "search/loop_choice.h"

#include "ir/walk.h"
#include "search/selection.h"

#include <algorithm>
#include <fmt/format.h>

namespace heddle::search {
namespace {

using analysis::Loop;
using analysis::Reason;
using analysis::Refusal;

/// Operations that a loop must do to repay waking the threads.
constexpr double leastWork = 30'000;
/// A light loop inside this many others is short, or the program would never end.
constexpr int deepNest = 3;
constexpr double lightIteration = 60;
/// Fewer trips than this leave threads idle.
constexpr double fewTrips = 8;
/// Operations for which an inner loop is as good a region as the one around it.
constexpr double ampleWork = 400'000;

bool isBytePointerOrUnion(const ir::Type& type) {
  return type.size == 1 || type.isPointer() || (type.isRecord() && type.record->isUnion);
}

/// An arithmetic variable may hold the result of a computation.
bool isAtHand(const ir::Expr& value) {
  if (value.kind == ir::ExprKind::Cast) return isAtHand(value.operand(0));
  if (value.kind != ir::ExprKind::Load) return value.constant || value.type->isPointer();
  return value.operand(0).kind != ir::ExprKind::Variable || !value.type->isArithmetic();
}

/// Such loops keep a program's books. Most are short, so a test on entry slows them down, and the long ones
/// run at the speed of memory.
bool onlyCopiesOrClears(analysis::LoopFacts& facts) {
  const analysis::Trace& trace = facts.trace;
  const auto isData = [&](analysis::AtomId id) {
    const analysis::Atom& atom = facts.symbols[id];
    return atom.depth > 0 &&
           (atom.kind == analysis::AtomKind::Load || atom.kind == analysis::AtomKind::Unknown);
  };
  const auto isPlain = [&](const analysis::Access& access) {
    return !facts.symbols.any(access.offset, isData) &&
           (!access.isWrite ||
            (access.domain == trace.continues && isBytePointerOrUnion(*access.where->type)));
  };
  bool computes = false;
  ir::forEachExpr(facts.loop.stmt->body(), [&](const ir::Expr& expr) {
    if (expr.kind == ir::ExprKind::Assign)
      computes |= expr.op == ir::Op::None ? !isAtHand(expr.operand(1)) : !expr.operand(1).constant;
    computes |= expr.kind == ir::ExprKind::Call;
  });
  return !computes && trace.work.loops.empty() && std::ranges::all_of(trace.accesses, isPlain) &&
         std::ranges::any_of(trace.accesses, &analysis::Access::isWrite);
}

std::optional<Refusal> whyTooSmall(const Candidate& candidate, int depth, Backend backend) {
  const model::Estimate& estimate = candidate.estimate;
  if (estimate.mostTrips < 2.0 && estimate.mostTrips)
    return Refusal{Reason::TooSmall, "it makes at most one trip"};
  if (estimate.most() && *estimate.most() < leastWork)
    return Refusal{
        Reason::TooSmall,
        fmt::format("it does about {:.0f} operations at most, too few to repay threads", *estimate.most())};
  if (depth >= deepNest && estimate.typicalIteration() < lightIteration && !candidate.facts->trips.constant())
    return Refusal{Reason::TooSmall,
                   fmt::format("its iterations are light and it runs inside {} other loops", depth)};
  // Between distributed loops, a sequential one would draw their data to one rank.
  if (backend != Backend::Mpi && !candidate.facts->trips.constant() && onlyCopiesOrClears(*candidate.facts))
    return Refusal{Reason::TooSmall, "it only copies or clears bytes, pointers or unions"};
  if (!candidate.facts->guards.rows.empty() && estimate.typicalIteration() < lightIteration)
    return Refusal{Reason::TooSmall, "testing its rows would cost as much as running it"};
  return std::nullopt;
}

} // namespace

bool hasOwnThreads(const ir::Program& program) {
  return std::ranges::any_of(program.units,
                             [](const ir::Unit* unit) { return unit->usesOpenMp && unit->hasOpenMpPragmas; });
}

std::vector<const ir::Stmt*> outermostLoops(const ir::Stmt& stmt) {
  std::vector<const ir::Stmt*> all = analysis::loopsIn(stmt), outermost;
  for (std::size_t i = 0; i < all.size(); i += analysis::loopsIn(*all[i]).size()) outermost.push_back(all[i]);
  return outermost;
}

std::optional<Refusal> LoopChoice::exclusion(const ir::Stmt& loop) const {
  if (matches(options_.skip, loop.location)) return Refusal{Reason::Excluded, "'skip' names it"};
  if (!options_.only.empty() && !matches(options_.only, loop.location))
    return Refusal{Reason::Excluded, "'only' does not name it"};
  return std::nullopt;
}

Candidate& LoopChoice::study(const Loop& loop, int depth, bool mayRegroup) {
  // A sum in a callee follows the flags of the callee's own file.
  const auto isExact = [](const ir::Function& callee) { return !callee.unit->fastMath; };
  mayRegroup &= options_.reassociateAll ||
                (loop.function->unit->fastMath && !facts_.effects.reaches(*loop.stmt, isExact)) ||
                matches(options_.reassociate, loop.stmt->location);
  const auto [entry, isNew] = candidates_.try_emplace({loop.stmt, mayRegroup});
  Candidate& candidate = entry->second;
  if (!isNew) return candidate;
  if (const std::optional<Refusal> excluded = exclusion(*loop.stmt)) {
    candidate.refusals = {*excluded};
    return candidate;
  }
  candidate.facts = analysis::studyLoop(facts_, loop, mayRegroup);
  analysis::LoopFacts& facts = *candidate.facts;
  std::optional<Refusal> small;
  if (facts.trace.counter != analysis::AtomId::None) {
    candidate.estimate = model::estimate(facts);
    small = options_.force ? std::nullopt : whyTooSmall(candidate, depth, options_.backend);
    candidate.isSmall = small && !facts.trips.isZero();
  }
  if (facts.refusals.empty() && (!small || options_.explainAll))
    analysis::studyMemory(facts_, facts, mayRegroup);
  if (facts.refusals.empty() && !small && !options_.force)
    small = whyTooSmall(candidate, depth, options_.backend);
  candidate.refusals = facts.refusals;
  if (small && candidate.refusals.empty()) candidate.refusals = {*small};
  if (!candidate.refusals.empty()) candidate.facts.reset();
  return candidate;
}

/// An outer loop with few trips, or one that needs arrays summed, loses to large inner loops that need
/// neither.
bool LoopChoice::isInnerBetter(const Loop& loop, const Candidate& outer, int depth, bool mayRegroup) {
  const auto sumsMemory = [](const Candidate& candidate) {
    return std::ranges::any_of(candidate.facts->copies, [](const analysis::Copy& copy) {
      return copy.reduction != ir::Op::None && copy.extent;
    });
  };
  if (outer.estimate.mostTrips.value_or(fewTrips) >= fewTrips && !sumsMemory(outer)) return false;
  double covered = 0;
  for (const ir::Stmt* stmt : outermostLoops(loop.stmt->body())) {
    const Candidate& inner = study({loop.function, stmt}, depth + 1, mayRegroup);
    if (inner.refusals.empty() && !sumsMemory(inner) && inner.typicalWork() >= ampleWork &&
        inner.estimate.mostTrips.value_or(1e9) >
            outer.estimate.mostTrips.value_or(0) * (sumsMemory(outer) ? 0 : 1))
      covered += inner.typicalWork();
  }
  return covered > 0.9 * outer.estimate.typicalIteration();
}

} // namespace heddle::search

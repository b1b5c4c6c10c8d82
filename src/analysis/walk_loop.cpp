// The walker's loops: induction variables, trip counts, and the domain of the counter.
//
// A loop is walked twice. A rehearsal with placeholders for its variables shows which of them grow by a
// constant step. The real walk then gives those their values in iteration k.
#include "analysis/walker.h"
#include "ir/walk.h"

#include <algorithm>

namespace heddle::analysis {

/// Learns `i = k + 1` from the loop's own `init`. Guards run after it, so they must find k unchanged.
void Walker::bindStart(const ir::Stmt& init) {
  const Syntax& syntax = facts_.syntax(init);
  const auto bind = [&](const ir::Variable* variable, const ir::Expr* start) {
    if (!variable || !start || !trace.plain.contains(variable) || !variable->type->isInteger()) return;
    bool isSimple = !ir::hasSideEffects(*start);
    ir::forEachExpr(*start, [&](const ir::Expr& part) {
      const ir::Variable* input = ir::loadedVariable(part);
      if (part.kind == ir::ExprKind::Load)
        isSimple &= input && isPlain(*input) && !syntax.assigned.contains(input);
    });
    if (!isSimple) return;
    const Value known = value(*start);
    if (symbols_.depth(known.number) == 0) state_.variables[variable] = known;
  };
  std::map<const ir::Variable*, int> assignments;
  ir::forEachExpr(init, [&](const ir::Expr& expr) { ++assignments[ir::assignedVariable(expr)]; });
  const std::function<void(const ir::Expr&)> bindAll = [&](const ir::Expr& expr) {
    if (expr.kind == ir::ExprKind::Binary && expr.op == ir::Op::Comma)
      for (const ir::Expr* part : expr.operands) bindAll(*part);
    if (expr.kind == ir::ExprKind::Assign && expr.op == ir::Op::None &&
        assignments[ir::assignedVariable(expr)] == 1)
      bind(ir::assignedVariable(expr), &expr.operand(1));
  };
  if (init.kind == ir::StmtKind::Expression) bindAll(*init.exprs[0]);
  for (std::size_t i = 0; i < init.variables.size(); ++i)
    if (assignments[init.variables[i]] == 0) bind(init.variables[i], init.exprs[i]);
}

/// Walks from the top of an iteration to the top of the next.
void Walker::iterate(const ir::Stmt& loop, const std::function<void(const Cond&)>& onCondition) {
  const bool testsFirst = loop.kind != ir::StmtKind::DoWhile;
  onCondition(testsFirst && loop.condition() ? condition(*loop.condition()) : Cond());
  std::vector<Cond> path = state_.path;
  std::vector<State> continues;
  {
    const Override sink(continues_, &continues);
    if (&loop == loop_.stmt)
      walkBody(loop.body());
    else
      walk(loop.body());
  }
  for (State& other : continues) {
    if (state_.isReached)
      join(state_, other, unknownCondition());
    else
      state_ = std::move(other);
  }
  const Syntax& body = facts_.syntax(loop.body());
  if (body.breaks || body.leaves || !parts_.exits.empty()) path.push_back(unknownCondition());
  state_.path = std::move(path);
  const auto finish = [&] {
    if (loop.step()) discard(*loop.step());
    if (!testsFirst) condition(*loop.condition());
  };
  // The loop itself stands for the end of its iteration.
  if (state_.isReached && (&loop != loop_.stmt || !asPart(loop, finish))) finish();
}

/// Cells are taken to outlast a loop until its walk shows a write to them. A rehearsal does not walk it.
void Walker::clobberLoop(const ir::Stmt& loop, const VariableSet& keepBase) {
  clobberNamed(loop, keepBase);
  if (&loop == loop_.stmt)
    for (const ir::Variable* variable : parts_.restarted) state_.variables[variable] = unknownFor(*variable);
  if (isRehearsal_) forget(facts_.effects.of(loop).writes);
  std::erase_if(state_.cells, [&](const auto& cell) {
    return corrections_.cells.contains({&loop, cell.first.first, cell.first.second});
  });
}

Walker::Recurrences Walker::findRecurrences(const ir::Stmt& loop) {
  Work ignored;
  const Override work(work_, &ignored);
  const Override state(state_, state_);
  const Override returns(frames_.back().returns, {});
  clobberLoop(loop, {});
  const Override rehearsal(isRehearsal_, true);
  const auto start = state_.variables;
  iterate(loop, [](const Cond&) {});

  Recurrences found;
  const Syntax& syntax = facts_.syntax(loop);
  for (const ir::Variable* variable : syntax.assigned) {
    if (!isPlain(*variable) || !isFollowed(*variable->type) || syntax.declared.contains(variable) ||
        frames_.back().untracked.contains(variable) || !state_.isReached ||
        parts_.restarted.contains(variable))
      continue;
    const Value &before = start.at(variable), now = read(*variable);
    if (now.base != before.base) continue;
    if (variable->type->isPointer()) found.keepBase.insert(variable);
    Poly step = now.number - before.number;
    if (variable->type->isInteger() && symbols_.depth(step) >= depth())
      step = symbols_.modulo(step, variable->type->bits);
    if (symbols_.depth(step) < depth() && variable->type->kind != ir::TypeKind::Bool)
      found.inductions.push_back({variable, step});
    // A signed variable that wrapped on the way is not one that `after` can follow.
    if (variable->type->isInteger() && !wraps(*variable->type) && step != now.number - before.number)
      std::erase_if(found.inductions, [&](const Induction& other) { return other.variable == variable; });
  }
  if (region_ && state_.isReached && frames_.back().untracked.empty()) {
    VariableSet outer = syntax.assigned;
    std::erase_if(outer, [&](const ir::Variable* variable) { return syntax.declared.contains(variable); });
    found.rotation = findRotation(start, outer);
  }
  return found;
}

Value Walker::after(const Induction& induction, const Value& start, const Poly& iterations) {
  const ir::Type& type = *induction.variable->type;
  Value result = start;
  try {
    result.number = start.number + symbols_.multiply(iterations, induction.step);
    if (type.isInteger() && wraps(type)) result.number = symbols_.wrap(result.number, type);
    return result;
  } catch (const TooComplex&) {
    return unknownFor(*induction.variable);
  }
}

/// Takes the Wrap out of `Wrap(x0 + s*k) < bound` where the bound stops it before it can wrap.
Cond Walker::straighten(const Cond& literal, AtomId counter) {
  if (!literal.isLiteral() || literal.kind == Cond::Kind::Zero) return literal;
  for (const Poly::Term& term : literal.poly.terms()) {
    if (term.atoms.size() != 1 || std::abs(term.coefficient) != 1) continue;
    const AtomId id = term.atoms[0];
    const Atom& wrapped = symbols_[id];
    const std::int64_t step = wrapped.a.slope(counter).constant().value_or(0);
    const Poly rest = literal.poly.without(id), start = wrapped.a.without(counter);
    if (wrapped.kind != AtomKind::Wrap || step == 0 || symbols_.depth(rest) >= depth() ||
        symbols_.depth(start) >= depth())
      continue;
    const Poly bound = rest * -term.coefficient;
    const Interval limits = Interval::of(*wrapped.type);
    if (literal.kind == Cond::Kind::NonZero) {
      const Interval end = symbols_.range(bound);
      const bool reachable = end.isNonNegative() && (!limits.high || (end.high && *end.high <= *limits.high));
      if (std::abs(step) != 1 || wrapped.type->isSigned || !reachable) continue;
      return below(counter, symbols_.wrap((bound - start) * step, *wrapped.type));
    }
    if ((step > 0) != (term.coefficient < 0)) continue;
    const std::optional<std::int64_t> limit = step > 0 ? limits.high : limits.low;
    const Cond stopsInTime =
        !limit ? Cond()
               : symbols_.simplify(step > 0 ? atLeast(*limit, bound + step) : atLeast(bound + step, *limit));
    const bool loads =
        symbols_.any(stopsInTime, [&](AtomId atom) { return symbols_[atom].kind == AtomKind::Load; });
    if (!stopsInTime.isFalse() && symbols_.depth(stopsInTime) == 0 && !loads)
      trace.assumptions = trace.assumptions & stopsInTime;
    else if (!oblige(stopsInTime))
      continue;
    const Poly straight = symbols_.wrap(start, *wrapped.type) + Poly(counter) * step;
    for (auto& [variable, held] : state_.variables)
      if (held.number.asAtom() == id) held.number = straight;
    return Cond::literal(literal.kind, rest + straight * term.coefficient);
  }
  return literal;
}

Walker::Bounds Walker::solve(const Cond& condition, AtomId counter, bool mayLeave) {
  Bounds bounds{.isExact = true};
  Cond fixed;
  const std::vector<Cond> parts = condition.conjuncts();
  // If nothing else ends the loop, a valid program must get to its bound.
  const bool mustArrive = !mayLeave && parts.size() == 1;
  for (const Cond& original : parts) {
    Cond part = straighten(original, counter);
    if (symbols_.depth(part) < depth()) fixed = fixed & part;
    Poly slope = part.poly.slope(counter), start = part.poly.without(counter);
    const bool isLinear =
        !slope.isZero() && symbols_.depth(slope) < depth() && symbols_.depth(start) < depth();
    if (isLinear && part.kind == Cond::Kind::NonZero && slope.constant() && mustArrive) {
      part = below(0, *slope.constant() < 0 ? part.poly : -part.poly);
      slope = part.poly.slope(counter);
      start = part.poly.without(counter);
    }
    bounds.holds = bounds.holds & part;
    std::optional<Poly> trips;
    if (isLinear && part.kind == Cond::Kind::NonNegative) {
      if (slope.constant().value_or(0) < 0) {
        trips = symbols_.floor(start, -*slope.constant()) + 1;
      } else if (!slope.constant() && mustArrive) {
        bounds.holds = bounds.holds & atLeast(0, Poly(counter) * slope);
        trips = symbols_.select(below(slope, 0) & atLeast(start, 0), symbols_.quotient(start, -slope) + 1, 0);
      }
    }
    if (trips)
      bounds.trips = bounds.trips ? symbols_.min(*bounds.trips, *trips) : *trips;
    else
      bounds.isExact &= symbols_.depth(part) < depth();
  }
  if (bounds.trips && !isRehearsal_ && symbols_.depth(*bounds.trips) == 0)
    trace.innerTrips.push_back(*bounds.trips);
  if (bounds.trips) bounds.trips = symbols_.select(fixed, symbols_.max(*bounds.trips, 0), 0);
  bounds.isExact &= bounds.trips.has_value();
  return bounds;
}

void Walker::walkLoop(const ir::Stmt& loop) {
  const Syntax &syntax = facts_.syntax(loop), &body = facts_.syntax(loop.body());
  const bool mayLeave = body.breaks || body.leaves || (&loop == loop_.stmt && !parts_.exits.empty());
  // Variables get their values now, so that those from before the loop keep the depth that they have there.
  for (const ir::Variable* variable : syntax.assigned)
    if (isPlain(*variable) && !syntax.declared.contains(variable))
      state_.variables[variable] = read(*variable);
  const State before = snapshot();
  const AtomId counter =
      symbols_.fresh({.kind = AtomKind::Counter, .depth = int(counters_.size()) + 1, .range = {0, {}}});
  counters_.push_back(counter);
  const Recurrences recurrences = findRecurrences(loop);

  clobberLoop(loop, recurrences.keepBase);
  const Cells lasting = state_.cells;
  const std::size_t firstChange = changes_.size();
  for (const Induction& induction : recurrences.inductions)
    state_.variables[induction.variable] = after(induction, before.variables.at(induction.variable), counter);
  // The first test surely happens. Whether a later one does is known only once the bounds are.
  const Cond getsHere = equal(counter, 0) | unknownCondition();
  state_.path.push_back(getsHere);
  Bounds bounds;
  const auto enterBody = [&](const Cond& test) {
    bounds = solve(test, counter, mayLeave);
    if (!bounds.trips) unbounded_.insert(counter);
    state_.path.back() = bounds.isExact && !mayLeave ? bounds.holds : bounds.holds & getsHere;
  };
  Work::Repeat repeat{.counter = counter, .chance = chance_, .loop = &loop};
  {
    const Override work(work_, &repeat.body);
    const Override chance(chance_, 1);
    if (!isRehearsal_ && !recurrences.rotation.empty())
      iterateInPhases(loop, recurrences.rotation, before.variables, enterBody);
    else if (!isRehearsal_)
      iterate(loop, enterBody);
    else
      enterBody(loop.kind != ir::StmtKind::DoWhile && loop.condition() ? condition(*loop.condition())
                                                                       : Cond());
  }
  spend(lasting.size() * (changes_.size() - firstChange));
  for (const auto& cell : lasting)
    if (std::any_of(changes_.begin() + std::ptrdiff_t(firstChange), changes_.end(),
                    [&](const Change& change) { return change(cell); }))
      corrections_.cells.emplace(&loop, cell.first.first, cell.first.second);
  repeat.trips = bounds.trips;
  repeat.mayStopEarly = !bounds.isExact || mayLeave;
  const bool runsOnce = loop.kind == ir::StmtKind::DoWhile && loop.condition()->constant == 0;
  if (runsOnce) repeat = {counter, Poly(1), false, repeat.chance, std::move(repeat.body)};
  work_->loops.push_back(std::move(repeat));
  counters_.pop_back();
  if (isObserving()) {
    visit_->counter = counter;
    visit_->phases = std::max<int>(1, recurrences.rotation.size());
    if (bounds.isExact && !mayLeave) visit_->trips = bounds.trips;
  }

  if (&loop == loop_.stmt) {
    trace.counter = counter;
    trace.continues = bounds.holds;
    trace.inductions = recurrences.inductions;
    if (bounds.isExact && !mayLeave) trace.trips = bounds.trips;
    return;
  }
  state_ = before;
  clobberLoop(loop, recurrences.keepBase);
  if (body.leaves) state_.path.push_back(unknownCondition());
  if (!bounds.isExact || mayLeave) return;
  const bool testChanges = ir::hasSideEffects(*loop.condition());
  for (const Induction& induction : recurrences.inductions)
    state_.variables[induction.variable] =
        after(induction, before.variables.at(induction.variable), *bounds.trips);
  if (testChanges) condition(*loop.condition());
}

} // namespace heddle::analysis

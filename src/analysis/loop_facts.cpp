#include "analysis/loop_facts.h"

#include "analysis/blame.h"
#include "analysis/liveness.h"
#include "analysis/obstacles.h"
#include "ir/walk.h"

#include <algorithm>

namespace heddle::analysis {
namespace {

using Role = Scalar::Role;
using Cure = Dependence::Cure;

/// Gives each plain variable its role.
class ScalarStudy {
public:
  ScalarStudy(const Facts& facts, LoopFacts& result, bool mayReassociate)
      : facts_(facts), result_(result), loop_(result.loop), mayReassociate_(mayReassociate),
        carried_(liveIntoIteration(*loop_.stmt)),
        lasting_(liveIntoIteration(*loop_.stmt, result.trace.plain)) {}

  void run() {
    const VariableSet& assigned = facts_.syntax(*loop_.stmt).assigned;
    for (const ir::Variable* variable : result_.trace.plain) {
      if (!assigned.contains(variable))
        result_.scalars.push_back({variable});
      else if (carried_.contains(variable))
        studyCarried(*variable);
      else
        studyPrivate(*variable);
    }
    for (const Scalar& selected : result_.scalars)
      for (Scalar& scalar : result_.scalars)
        if (selected.selection.payload.contains(scalar.variable)) scalar.role = Role::Payload;
  }

private:
  void studyPrivate(const ir::Variable& variable) {
    const bool isLive = !variable.isLocal() || facts_.liveAfter(loop_).contains(&variable);
    result_.scalars.push_back({&variable, !isLive                        ? Role::Private
                                          : lasting_.contains(&variable) ? Role::LastIfSet
                                                                         : Role::Last});
    result_.dependences.push_back(edge(variable, Dependence::Kind::Output, Cure::Private));
  }

  void studyCarried(const ir::Variable& variable) {
    Scalar scalar{&variable};
    Dependence flow = edge(variable, Dependence::Kind::Flow, Cure::Reduction);
    const std::vector<Induction>& inductions = result_.trace.inductions;
    const auto induction = std::ranges::find(inductions, &variable, &Induction::variable);
    const std::optional<Accumulation> sum = asAccumulation(loop_, variable);
    const auto isUnseenByCallees = [&](const ir::Variable* other) {
      return other->isLocal() || result_.trace.plain.contains(other);
    };
    if (induction != inductions.end() && !whenLoadable(result_, induction->step).isFalse()) {
      scalar = {&variable, Role::Induction, induction->step};
      result_.guards.loadable = result_.guards.loadable & whenLoadable(result_, induction->step);
      flow.cure = Cure::Induction;
    } else if (sum && (variable.type->isInteger() || mayReassociate_)) {
      scalar = {.variable = &variable, .role = Role::Accumulated, .op = sum->op};
      result_.regroupsFloats |= variable.type->isFloat();
    } else if (const std::optional<Selection> selection = asSelection(facts_, loop_, variable);
               selection && std::ranges::all_of(selection->payload, isUnseenByCallees)) {
      scalar = {.variable = &variable, .role = Role::Selected, .selection = *selection};
    } else {
      flow.cure = Cure::None;
      result_.refusals.push_back(blame(sum ? Reason::FloatReduction : Reason::Dependence, flow, loop_));
    }
    result_.scalars.push_back(scalar);
    result_.dependences.push_back(flow);
  }

  /// From the variable's last assignment in an iteration to its first use.
  Dependence edge(const ir::Variable& variable, Dependence::Kind kind, Cure cure) const {
    Dependence found{kind, cure, {variable.name}, {variable.name}};
    const auto visit = [&](const ir::Expr& expr) {
      const bool assigns = ir::assignedVariable(expr) == &variable;
      if (assigns) found.from.location = expr.location;
      if (!found.to.location &&
          (ir::loadedVariable(expr) == &variable || (assigns && expr.op != ir::Op::None)))
        found.to.location = expr.location;
    };
    if (loop_.stmt->condition()) ir::forEachExpr(*loop_.stmt->condition(), visit);
    ir::forEachExpr(loop_.stmt->body(), visit);
    if (loop_.stmt->step()) ir::forEachExpr(*loop_.stmt->step(), visit);
    for (Dependence::End* end : {&found.from, &found.to})
      if (!end->location) end->location = loop_.stmt->location;
    return found;
  }

  const Facts& facts_;
  LoopFacts& result_;
  const Loop loop_;
  const bool mayReassociate_;
  const VariableSet carried_;
  const VariableSet lasting_; ///< Those that an iteration may leave as they were.
};

Refusal notCounted(const ir::Stmt& loop) {
  Refusal refusal{.reason = Reason::NotCounted,
                  .message = "its trip count is not known when it starts",
                  .remedy =
                      "compare a counter that takes even steps with a bound that the loop does not change"};
  if (loop.condition())
    refusal.evidence.push_back({loop.condition()->location, "this decides whether it goes on"});
  return refusal;
}

/// Finds out when the original loop surely loads the Load atoms in a value.
class LoadSafety {
public:
  LoadSafety(const LoopFacts& loop, bool makesATrip) : loop_(loop), symbols_(loop.symbols) {
    if (makesATrip && loop.makesATrip) given_ = loop.trace.continues.conjuncts();
  }

  Cond of(const Poly& poly) {
    Cond needed;
    for (const Poly::Term& term : poly.terms())
      for (const AtomId id : term.atoms) needed = needed & of(id);
    return needed;
  }

private:
  Cond of(const Cond& cond) {
    Cond needed;
    cond.forEachPoly([&](const Poly& poly) { needed = needed & of(poly); });
    return needed;
  }

  Cond of(AtomId id) {
    if (const auto found = known_.find(id); found != known_.end()) return found->second;
    known_[id] = Cond::of(false);
    const Atom& atom = symbols_[id];
    Cond needed = of(atom.a) & of(atom.b) & of(atom.condition);
    if (atom.kind == AtomKind::Load) needed = needed & of(Poly(atom.base)) & whenTouched(atom);
    return known_[id] = atom.depth > 0 ? Cond::of(false) : needed;
  }

  /// The part of a domain that surely holds in the first iteration of every loop.
  Cond atStart(const Cond& domain) const {
    return domain.map([&](const Cond& literal) {
      Poly first = literal.poly;
      for (const Poly::Term& term : literal.poly.terms())
        for (const AtomId id : term.atoms)
          if (symbols_[id].kind == AtomKind::Counter) first = first.without(id);
      return symbols_.depth(first) > 0 ? Cond::of(false)
                                       : symbols_.simplify(Cond::literal(literal.kind, first));
    });
  }

  /// An access to one member of a struct shows that all its members are there, but for a flexible last one.
  static bool vouchesFor(const Access& access, const Atom& load) {
    if (access.base != load.base || !access.isSure) return false;
    if (access.offset == load.a && access.size.constant() >= load.type->size) return true;
    const ir::Field* member = access.where->kind == ir::ExprKind::Member ? access.where->field : nullptr;
    const std::optional<std::int64_t> at = (load.a - access.offset).constant();
    if (!member || member->parent->isUnion || !at) return false;
    const ir::Field& last = member->parent->fields.back();
    const bool mayBeCut =
        last.type->isRecord() || (last.type->isArray() && last.type->count.value_or(0) <= 1);
    return *at + member->offset >= 0 &&
           *at + member->offset + *load.type->size <= last.offset + (mayBeCut ? 0 : last.size);
  }

  Cond whenTouched(const Atom& load) {
    const Atom& base = symbols_[load.base];
    const std::optional<std::int64_t> at = load.a.constant();
    if (base.kind == AtomKind::Address && !base.variable->isUnusual && at >= 0 &&
        *at + *load.type->size <= base.variable->type->size)
      return {};
    Cond best = Cond::of(false);
    for (const Access& access : loop_.trace.accesses) {
      if (!vouchesFor(access, load)) continue;
      Cond reached;
      for (const Cond& part : access.domain.conjuncts())
        if (const Cond first = atStart(part); std::ranges::count(given_, part) == 0)
          reached = reached & of(first) & first;
      if (best.isFalse() || (!reached.isFalse() && reached.conjuncts().size() < best.conjuncts().size()))
        best = reached;
      if (best.isTrue()) break;
    }
    return best;
  }

  const LoopFacts& loop_;
  const Symbols& symbols_;
  std::vector<Cond> given_;
  std::map<AtomId, Cond> known_;
};

} // namespace

Cond whenLoadable(const LoopFacts& loop, const Poly& poly, bool makesATrip) {
  return LoadSafety(loop, makesATrip).of(poly);
}

std::unique_ptr<LoopFacts> studyLoop(const Facts& facts, const Loop& loop, bool mayReassociate) {
  auto result = std::make_unique<LoopFacts>();
  result->loop = loop;
  result->refusals = findObstacles(facts, loop);
  if (!result->refusals.empty()) return result;
  try {
    result->trace = traceIteration(facts, loop, result->symbols);
    const std::optional<Poly>& trips = result->trace.trips;
    const Cond countable = trips ? whenLoadable(*result, *trips, false) : Cond::of(false);
    if (countable.isFalse())
      result->refusals.push_back(notCounted(*loop.stmt));
    else
      result->trips = result->symbols.select(countable, *trips, 0);
    result->guards.inputs = result->trace.assumptions;
    result->setsErrno = facts.effects.of(*loop.stmt).writes.contains(facts.pointsTo.object(Hidden::Errno));
    ScalarStudy(facts, *result, mayReassociate).run();
  } catch (const TooComplex& cause) {
    result->refusals.push_back(overBudget(cause));
  }
  return result;
}

} // namespace heddle::analysis

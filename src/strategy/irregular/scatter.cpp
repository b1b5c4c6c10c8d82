#include "strategy/irregular/scatter.h"

#include "ir/walk.h"
#include "strategy/irregular/conflicts.h"

#include <algorithm>
#include <fmt/ranges.h>

namespace heddle::strategy::irregular {
namespace {

using ir::ExprKind;
using ir::Op;
using Role = analysis::Scalar::Role;

/// What a record of the log can hold.
bool isNumber(const ir::Type& type) {
  return (type.kind == ir::TypeKind::Integer || type.isFloat()) && type.size <= 8 && !type.isAtomic &&
         !type.builtinName.empty() && (!type.isFloat() || type.size >= 4);
}

/// Whether a plain pointer to it means the same: it is in no union and no packed struct.
bool isAddressable(const ir::Expr& lvalue, std::int64_t alignment) {
  if (lvalue.kind == ExprKind::Member)
    return !lvalue.field->isBitField && !lvalue.field->parent->isUnion &&
           lvalue.field->offset % alignment == 0 && isAddressable(lvalue.operand(0), alignment) &&
           lvalue.operand(0).type->alignment >= alignment;
  if (lvalue.kind != ExprKind::Index && lvalue.kind != ExprKind::Deref)
    return lvalue.kind == ExprKind::Variable;
  const ir::Expr& pointer = lvalue.operand(0);
  return pointer.kind != ExprKind::Decay || isAddressable(pointer.operand(0), alignment);
}

/// Through a cast, one address may hold elements of different types, which a shared record would confuse.
bool castsPointer(const ir::Expr* lvalue) {
  bool found = false;
  ir::forEachExpr(*lvalue, [&](const ir::Expr& part) {
    found |= part.kind == ExprKind::Cast && !part.isImplicit && part.type->isPointer();
  });
  return found;
}

/// Adds to `lvalues` the target, and its second mention in `x = x op e`.
std::optional<Update> asUpdate(const ir::Stmt& stmt, std::vector<const ir::Expr*>& lvalues) {
  if (stmt.kind != ir::StmtKind::Expression) return std::nullopt;
  const ir::Expr& expr = *stmt.exprs[0];
  if (expr.kind != ExprKind::Assign && expr.kind != ExprKind::Increment) return std::nullopt;
  Update update{expr.operands[0], expr.op, expr.kind == ExprKind::Assign ? expr.operands[1] : nullptr};
  lvalues.push_back(update.target);
  if (update.op == Op::None) {
    const ir::Expr& sum = ir::withoutImplicitCasts(expr.operand(1));
    if (sum.kind != ExprKind::Binary || ir::hasSideEffects(*update.target)) return std::nullopt;
    const ir::Expr& left = ir::withoutImplicitCasts(sum.operand(0));
    if (left.kind != ExprKind::Load || !ir::sameExpr(left.operand(0), *update.target)) return std::nullopt;
    update = {update.target, sum.op, sum.operands[1]};
    lvalues.push_back(left.operands[0]);
  }
  constexpr std::array operators{Op::Add, Op::Subtract, Op::Multiply, Op::BitAnd, Op::BitOr, Op::BitXor};
  const ir::Type& type = *update.target->type;
  const bool suits = std::ranges::count(operators, update.op) > 0 && isNumber(type) &&
                     (!update.value || isNumber(*update.value->type)) && type.alignment >= *type.size &&
                     isAddressable(*update.target, type.alignment) &&
                     std::ranges::none_of(lvalues, castsPointer);
  return suits ? std::optional(update) : std::nullopt;
}

/// Leaves out the statements in statement expressions, whose values may be used.
void forEachStatement(const ir::Stmt& stmt, const ir::StmtVisitor& visit) {
  visit(stmt);
  for (const ir::Stmt* child : stmt.stmts)
    if (child && child != stmt.init()) forEachStatement(*child, visit);
}

void checkHeader(const analysis::LoopFacts& loop) {
  const ir::Stmt& stmt = *loop.loop.stmt;
  if (stmt.kind == ir::StmtKind::DoWhile || ir::hasSideEffects(*stmt.condition()))
    transform::cannotMove("its test does more than compare", stmt.location);
  if (loop.setsErrno) transform::cannotMove("it may set errno, which the program may read", stmt.location);
  for (const analysis::Scalar& scalar : loop.scalars)
    if (scalar.role == Role::Selected || (scalar.role == Role::Induction && !scalar.step.constant()))
      transform::cannotMove(fmt::format("it leaves a result in '{}'", scalar.variable->name),
                            scalar.variable->location);
}

/// The variables that the loop assigns, and for which its analysis has found no cure.
analysis::VariableSet sumsOf(const analysis::Facts& facts, const analysis::LoopFacts& loop) {
  analysis::VariableSet sums;
  for (const analysis::Scalar& scalar : loop.scalars)
    if (scalar.role == Role::Input && facts.syntax(*loop.loop.stmt).assigned.contains(scalar.variable))
      sums.insert(scalar.variable);
  return sums;
}

void listUpdates(const Study& study, Scatter& scatter) {
  const ir::Stmt& loop = *study.loop->loop.stmt;
  std::set<const ir::Expr*> open;
  for (const Contested& each : study.contested) open.insert(each.where);
  const auto noteSum = [&](const ir::Expr& expr) {
    if (expr.variable && scatter.sums.contains(expr.variable)) open.insert(&expr);
  };
  ir::forEachExpr(loop, noteSum);
  if (loop.init()) ir::forEachExpr(*loop.init(), [&](const ir::Expr& expr) { open.erase(&expr); });
  forEachStatement(loop.body(), [&](const ir::Stmt& stmt) {
    std::vector<const ir::Expr*> lvalues;
    const std::optional<Update> update = asUpdate(stmt, lvalues);
    if (!update || !open.contains(update->target)) return;
    scatter.updates[&stmt] = *update;
    for (const ir::Expr* lvalue : lvalues) open.erase(lvalue);
  });
  ir::forEachExpr(loop, [&](const ir::Expr& expr) {
    if (open.contains(&expr))
      transform::cannotMove(fmt::format("it does more than update '{}'", analysis::nameFor(expr)),
                            expr.location);
  });
  if (!open.empty()) transform::cannotMove("it is no scatter", loop.location);
}

/// An update that is put off must not outlive its target. Nor may its own iteration read the target by
/// another name, which a guard allows when two pointers are equal.
void checkTargets(const analysis::LoopFacts& loop, const Scatter& scatter) {
  for (const analysis::Access& access : loop.trace.accesses) {
    const auto isIt = [&](const auto& entry) { return entry.second.target == access.where; };
    if (std::ranges::none_of(scatter.updates, isIt)) continue;
    if (loop.aliased.contains(access.base))
      transform::cannotMove(fmt::format("it may reach '{}' through another pointer", access.name),
                            access.where->location);
    const analysis::Atom& base = loop.symbols[access.base];
    if (base.depth > 0 && !analysis::isRow(base))
      transform::cannotMove(fmt::format("'{}' may last for one iteration only", access.name),
                            access.where->location);
  }
}

} // namespace

void findUpdates(const analysis::Facts& facts, Study& study) {
  auto scatter = std::make_shared<Scatter>();
  scatter->sums = sumsOf(facts, *study.loop);
  listUpdates(study, *scatter);
  study.scatter = std::move(scatter);
}

std::unique_ptr<Study> studyScatter(const analysis::Facts& facts, const analysis::Loop& loop) {
  auto result = std::make_unique<Study>();
  result->loop = analysis::studyLoop(facts, loop, false);
  std::vector<analysis::Refusal>& refusals = result->loop->refusals;
  std::erase_if(refusals,
                [](const auto& refusal) { return refusal.reason == analysis::Reason::FloatReduction; });
  if (!refusals.empty()) throw transform::Declined{refusals.front()};
  checkHeader(*result->loop);
  result->estimate = model::estimate(*result->loop);
  findConflicts(facts, *result);
  findUpdates(facts, *result);
  checkTargets(*result->loop, *result->scatter);
  result->executor = plan::Executor::Gather;
  return result;
}

std::string describeGather(const Study& study) {
  std::set<std::string> names;
  for (const Contested& each : study.contested) names.insert(each.name);
  for (const ir::Variable* sum : study.scatter->sums) names.insert(sum->name);
  return fmt::format("updates of {} are logged, and applied in the loop's order", fmt::join(names, ", "));
}

} // namespace heddle::strategy::irregular

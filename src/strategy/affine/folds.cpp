// Recognises statements that fold a value into an integer, in a way that no order can change:
//
//     hash ^= e;      count += e;      best = best < e ? e : best;      if (e < least) least = e;
#include "ir/walk.h"
#include "strategy/affine/extraction.h"

#include <algorithm>

namespace heddle::strategy::affine {
namespace {

using ir::ExprKind;
using ir::Op;
using ir::StmtKind;

struct Fold {
  Op op = Op::None;
  const ir::Expr* target = nullptr;
  std::size_t mentions = 0; ///< How often the pattern itself names the target.
};

bool fitsIn(const ir::Type& from, const ir::Type& to) {
  return from.isInteger() && to.isInteger() &&
         (from.isSigned == to.isSigned ? from.bits <= to.bits : to.isSigned && from.bits < to.bits);
}

/// Without the conversions that keep every value.
const ir::Expr& bare(const ir::Expr& expr) {
  return expr.kind == ExprKind::Cast && fitsIn(*expr.operand(0).type, *expr.type) ? bare(expr.operand(0))
                                                                                  : expr;
}

bool loads(const ir::Expr& value, const ir::Expr& target) {
  return bare(value).kind == ExprKind::Load && ir::sameExpr(bare(value).operand(0), target);
}

/// For a `target` that becomes `value` if `test` comes out as `outcome`.
Op extremum(const ir::Expr& target, const ir::Expr& value, const ir::Expr& test, bool outcome) {
  const bool isLess = test.op == Op::Less || test.op == Op::LessEqual;
  const bool isGreater = test.op == Op::Greater || test.op == Op::GreaterEqual;
  if (test.kind != ExprKind::Binary || (!isLess && !isGreater) || ir::hasSideEffects(test) ||
      !fitsIn(*bare(value).type, *target.type))
    return Op::None;
  for (const std::size_t side : {0, 1})
    if (ir::sameExpr(bare(test.operand(side)), bare(value)) && loads(test.operand(1 - side), target))
      return (isLess == outcome) == (side == 0) ? Op::Less : Op::Greater;
  return Op::None;
}

/// A signed sum might overflow in another order.
Op accumulation(Op op, const ir::Type& target, const ir::Type& computed, const ir::Type& value) {
  if (!computed.isInteger()) return Op::None;
  if (op == Op::BitAnd || op == Op::BitOr || op == Op::BitXor) return op;
  const bool wraps =
      !target.isSigned && (!computed.isSigned || std::max(target.bits, value.bits) + 1 < computed.bits);
  return (op == Op::Add || op == Op::Subtract) && wraps ? Op::Add : Op::None;
}

Fold asFold(const ir::Expr& expr) {
  if (expr.kind != ExprKind::Assign && expr.kind != ExprKind::Increment) return {};
  const ir::Expr& target = expr.operand(0);
  if (expr.kind == ExprKind::Increment) return {target.type->isSigned ? Op::None : Op::Add, &target, 1};
  if (expr.op != Op::None)
    return {accumulation(expr.op, *target.type, *expr.otherType, *bare(expr.operand(1)).type), &target, 1};
  const ir::Expr& value = ir::withoutImplicitCasts(expr.operand(1));
  for (const std::size_t side : {0, 1}) {
    if (value.kind == ExprKind::Binary && loads(value.operand(side), target) &&
        (side == 0 || value.op != Op::Subtract))
      return {accumulation(value.op, *target.type, *value.type, *bare(value.operand(1 - side)).type), &target,
              2};
    if (value.kind == ExprKind::Conditional && loads(value.operand(1 + side), target))
      return {extremum(target, value.operand(2 - side), value.operand(0), side == 1), &target, 3};
  }
  return {};
}

const ir::Stmt& unbraced(const ir::Stmt& stmt) {
  return stmt.kind == StmtKind::Block && stmt.stmts.size() == 1 ? unbraced(*stmt.stmts[0]) : stmt;
}

Fold asFold(const ir::Stmt& stmt) {
  if (stmt.kind == StmtKind::Expression) return asFold(*stmt.exprs[0]);
  if (stmt.kind != StmtKind::If || stmt.otherwise() || ir::hasSideEffects(*stmt.condition())) return {};
  const ir::Stmt& body = unbraced(stmt.body());
  if (const Fold inner = asFold(body); inner.op != Op::None) return inner;
  if (body.kind != StmtKind::Expression) return {};
  const ir::Expr& set = *body.exprs[0];
  if (set.kind != ExprKind::Assign || set.op != Op::None) return {};
  const ir::Expr& value = set.operand(1);
  // The conversion back from a promoted type loses nothing if the value itself fits.
  const bool isNarrowed =
      value.kind == ExprKind::Cast && value.isImplicit && value.operand(0).type->bits > value.type->bits;
  return {extremum(set.operand(0), isNarrowed ? value.operand(0) : value, *stmt.condition(), true),
          &set.operand(0), 2};
}

} // namespace

void findFold(const Nest& nest, Statement& statement) {
  std::vector<Reference>& references = statement.references;
  if (statement.text.size() != 1 || std::ranges::count_if(references, &Reference::writes) != 1) return;
  const Fold fold = asFold(unbraced(*statement.text[0]));
  if (fold.op == Op::None || fold.target->type->kind != ir::TypeKind::Integer) return;
  const auto written = std::ranges::find_if(references, &Reference::writes);
  std::size_t mentions = written->where.size(), assignments = 0;
  const ir::Variable* scalar = nest.arrays[written->array].scalar;
  ir::forEachExpr(*statement.text[0], [&](const ir::Expr& expr) {
    mentions += scalar && expr.variable == scalar ? 1 : 0;
    assignments += expr.kind == ExprKind::Assign || expr.kind == ExprKind::Increment ? 1 : 0;
  });
  const bool isTarget =
      scalar ? fold.target->variable == scalar : std::ranges::count(written->where, fold.target) > 0;
  if (!isTarget || !written->isExact || mentions != fold.mentions || assignments != 1) return;
  std::rotate(references.begin(), written, written + 1);
  statement.fold = fold.op;
}

} // namespace heddle::strategy::affine

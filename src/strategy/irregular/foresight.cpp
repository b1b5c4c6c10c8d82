#include "strategy/irregular/foresight.h"

#include "transform/reach.h"

#include <algorithm>

namespace heddle::strategy::irregular {

using ir::ExprKind;
using ir::Op;

bool mayTrap(Op op, const ir::Expr& right) {
  return (op == Op::Divide || op == Op::Remainder) && right.constant.value_or(0) <= 0;
}

Foresight::Foresight(const analysis::Facts& facts, const analysis::LoopFacts& loop,
                     const std::set<const ir::Expr*>& unwritten, bool withFloats)
    : facts_(facts), loop_(loop), declared_(facts.syntax(*loop.loop.stmt).declared), unwritten_(unwritten),
      withFloats_(withFloats) {}

bool Foresight::isScalar(const ir::Variable& variable) const {
  if (!declared_.contains(&variable)) return loop_.trace.plain.contains(&variable);
  return variable.isLocal() && facts_.isPlain(variable) &&
         (variable.type->isArithmetic() || transform::isFileScope(*variable.type));
}

bool Foresight::knowsLoad(const ir::Expr& lvalue, Path path) const {
  if (lvalue.kind == ExprKind::Variable && isScalar(*lvalue.variable)) return knows(*lvalue.variable);
  if (path == Path::Guessed || (lvalue.field && lvalue.field->isBitField)) return false;
  return unwritten_.contains(&lvalue) && knowsAddress(lvalue, path);
}

bool Foresight::knowsOperator(const ir::Expr& value, Path path) const {
  if (value.kind == ExprKind::Binary &&
      (value.type->isFloat() || (path == Path::Guessed && mayTrap(value.op, value.operand(1)))))
    return false;
  return std::ranges::all_of(value.operands, [&](const ir::Expr* each) { return knowsValue(*each, path); });
}

bool Foresight::knowsValue(const ir::Expr& value, Path path) const {
  if (!value.type->isScalar() || (value.type->isFloat() && (!withFloats_ || path == Path::Guessed)))
    return false;
  switch (value.kind) {
  case ExprKind::Constant: return true;
  case ExprKind::SizeOf: return value.constant.has_value();
  case ExprKind::Load: return knowsLoad(value.operand(0), path);
  case ExprKind::Decay:
  case ExprKind::AddressOf: return knowsAddress(value.operand(0), path);
  case ExprKind::Cast: return !value.type->isVariablyModified() && knowsOperator(value, path);
  case ExprKind::Unary:
  case ExprKind::Binary:
  case ExprKind::Conditional: return knowsOperator(value, path);
  default: return false;
  }
}

bool Foresight::knowsAddress(const ir::Expr& lvalue, Path path) const {
  switch (lvalue.kind) {
  case ExprKind::Variable: return !declared_.contains(lvalue.variable) && !isScalar(*lvalue.variable);
  case ExprKind::Member: return knowsAddress(lvalue.operand(0), path);
  case ExprKind::Deref:
  case ExprKind::Index: return knowsOperator(lvalue, path);
  default: return false;
  }
}

} // namespace heddle::strategy::irregular

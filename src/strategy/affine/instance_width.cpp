#include "strategy/affine/instance_width.h"

#include "ir/walk.h"

#include <algorithm>

namespace heddle::strategy::affine {
namespace {

using ir::ExprKind;
using ir::Op;

/// Whether arithmetic in this type gives the same values when an operand becomes a heddle_int.
bool isRoomy(const ir::Type& type) {
  return type.kind == ir::TypeKind::Integer && (type.isSigned || type.bits == 64);
}

bool isArithmetic(Op op) {
  constexpr std::array ops{Op::Plus,   Op::Negate,    Op::Add,    Op::Subtract,  Op::Multiply,
                           Op::Divide, Op::Remainder, Op::BitAnd, Op::ShiftRight};
  return std::ranges::count(ops, op) > 0;
}

bool isComparison(Op op) { return op >= Op::Less && op <= Op::NotEqual; }

/// Whether only the value of an operand matters, and not its type. `isFree` says that of `parent`.
bool isFreeOperand(const ir::Expr& parent, std::size_t index, bool isFree) {
  const ir::Type& type = *parent.operand(index).type;
  if (!type.isInteger()) return false;
  switch (parent.kind) {
  case ExprKind::Index: return true;
  case ExprKind::Cast:
    if (!parent.isImplicit) return isFree && isRoomy(*parent.type);
    return isFree && isRoomy(*parent.type) && parent.type->bits > type.bits;
  case ExprKind::Conditional: return index > 0 && isFree && isRoomy(*parent.type);
  case ExprKind::Unary:
  case ExprKind::Binary:
    if (parent.type->isPointer()) return parent.op == Op::Add || parent.op == Op::Subtract;
    if (isComparison(parent.op)) return type.isSigned;
    return isFree && isArithmetic(parent.op) && isRoomy(*parent.type);
  default: return false;
  }
}

} // namespace

Widening widen(const std::vector<const ir::Stmt*>& text, const std::set<const ir::Variable*>& candidates) {
  std::set<const ir::Expr*> free, loaded;
  std::set<const ir::Variable*> fixed;
  std::vector<const ir::Expr*> bound;
  Widening widening;
  const auto noteMentions = [&](const ir::Node& node) {
    fixed.insert(node.mentions.variables.begin(), node.mentions.variables.end());
  };
  // Parents come first.
  const auto note = [&](const ir::Expr& expr) {
    noteMentions(expr);
    for (std::size_t i = 0; i < expr.operands.size(); ++i)
      if (isFreeOperand(expr, i, free.contains(&expr))) free.insert(expr.operands[i]);
    if (expr.kind == ExprKind::Variable && !loaded.contains(&expr)) fixed.insert(expr.variable);
    if (expr.kind != ExprKind::Load || !candidates.contains(expr.operand(0).variable)) return;
    loaded.insert(expr.operands[0]);
    if (free.contains(&expr))
      widening.variables.insert(expr.operand(0).variable);
    else
      bound.push_back(&expr);
  };
  for (const ir::Stmt* stmt : text) {
    ir::forEachStmt(*stmt, noteMentions);
    ir::forEachExpr(*stmt, note);
    // The lengths in a type are never rewritten.
    ir::forEachStmt(*stmt, [&](const ir::Stmt& part) {
      for (const ir::Expr* length : ir::lengthsWrittenIn(part))
        ir::forEachExpr(*length, [&](const ir::Expr& expr) { fixed.insert(expr.variable); });
    });
  }
  std::erase_if(widening.variables, [&](const ir::Variable* variable) { return fixed.contains(variable); });
  for (const ir::Expr* load : bound)
    if (widening.variables.contains(load->operand(0).variable)) widening.narrowed.insert(load);
  return widening;
}

} // namespace heddle::strategy::affine

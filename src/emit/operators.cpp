#include "emit/operators.h"

#include "ir/lexing.h"
#include "support/error.h"

#include <algorithm>

namespace heddle::emit {
namespace {

using ir::Expr;
using ir::ExprKind;
using ir::Op;

/// From the loosest to the tightest.
enum class Level : std::uint8_t {
  Comma,
  Assign,
  Conditional,
  Or,
  And,
  BitOr,
  BitXor,
  BitAnd,
  Equality,
  Relation,
  Shift,
  Sum,
  Product,
  Prefix,
  Postfix,
};

struct Operator {
  std::string_view token;
  Level level;
};

Operator operatorOf(Op op) {
  switch (op) {
  case Op::None: return {"", Level::Assign};
  case Op::Plus: return {"+", Level::Prefix};
  case Op::Negate: return {"-", Level::Prefix};
  case Op::Not: return {"!", Level::Prefix};
  case Op::Complement: return {"~", Level::Prefix};
  case Op::Add: return {"+", Level::Sum};
  case Op::Subtract: return {"-", Level::Sum};
  case Op::Multiply: return {"*", Level::Product};
  case Op::Divide: return {"/", Level::Product};
  case Op::Remainder: return {"%", Level::Product};
  case Op::ShiftLeft: return {"<<", Level::Shift};
  case Op::ShiftRight: return {">>", Level::Shift};
  case Op::BitAnd: return {"&", Level::BitAnd};
  case Op::BitOr: return {"|", Level::BitOr};
  case Op::BitXor: return {"^", Level::BitXor};
  case Op::Less: return {"<", Level::Relation};
  case Op::LessEqual: return {"<=", Level::Relation};
  case Op::Greater: return {">", Level::Relation};
  case Op::GreaterEqual: return {">=", Level::Relation};
  case Op::Equal: return {"==", Level::Equality};
  case Op::NotEqual: return {"!=", Level::Equality};
  case Op::And: return {"&&", Level::And};
  case Op::Or: return {"||", Level::Or};
  case Op::Comma: return {",", Level::Comma};
  }
  bug("no such operator");
}

Level levelOf(const Expr& expr) {
  switch (expr.kind) {
  case ExprKind::Opaque: return Level::Comma;
  case ExprKind::Assign: return Level::Assign;
  case ExprKind::Conditional: return Level::Conditional;
  case ExprKind::Binary: return operatorOf(expr.op).level;
  case ExprKind::Increment: return expr.isPostfix ? Level::Postfix : Level::Prefix;
  case ExprKind::Constant: return expr.text.starts_with('-') ? Level::Prefix : Level::Postfix;
  case ExprKind::Deref:
  case ExprKind::AddressOf:
  case ExprKind::Cast:
  case ExprKind::Unary:
  case ExprKind::SizeOf: return Level::Prefix;
  default: return Level::Postfix;
  }
}

Level tighterThan(Level level) { return static_cast<Level>(static_cast<int>(level) + 1); }

Level leastFor(const Expr& parent, std::size_t index) {
  switch (parent.kind) {
  case ExprKind::Binary: return index == 0 ? levelOf(parent) : tighterThan(levelOf(parent));
  case ExprKind::Assign: return index == 0 ? Level::Prefix : Level::Assign;
  case ExprKind::Conditional: return index == 0 ? Level::Or : Level::Conditional;
  case ExprKind::Call:
  case ExprKind::Index: return index == 0 ? Level::Postfix : Level::Assign;
  case ExprKind::CompoundLiteral:
  case ExprKind::InitList: return Level::Assign;
  case ExprKind::Deref: return parent.isImplicit ? Level::Postfix : Level::Prefix;
  case ExprKind::AddressOf:
  case ExprKind::Cast:
  case ExprKind::Unary:
  case ExprKind::Increment: return levelOf(parent);
  default: return Level::Postfix;
  }
}

Level leastFor(const ir::Stmt& parent) {
  switch (parent.kind) {
  case ir::StmtKind::Case: return Level::Conditional;
  case ir::StmtKind::Goto: return Level::Prefix;
  case ir::StmtKind::Declare:
  case ir::StmtKind::DeclareOther:
  case ir::StmtKind::Pragma: return Level::Assign;
  default: return Level::Comma;
  }
}

bool isBitwise(Level level) { return level >= Level::BitOr && level <= Level::BitAnd; }
bool isComparison(Level level) { return level == Level::Equality || level == Level::Relation; }

/// Whether GCC or Clang would suggest parentheses that the grammar does not need.
bool looksMistaken(const Expr& expr, const Expr& parent, std::size_t index) {
  const Level inner = levelOf(expr);
  const Level outer = levelOf(parent);
  if (parent.kind == ExprKind::Conditional)
    return index == 0 && (isBitwise(inner) || (inner >= Level::Shift && inner <= Level::Product));
  if (parent.kind != ExprKind::Binary) return false;
  if (expr.kind == ExprKind::Unary)
    return expr.op == Op::Not && index == 0 && (isBitwise(outer) || isComparison(outer));
  if (isBitwise(outer))
    return inner != outer && (isBitwise(inner) || isComparison(inner) || inner == Level::Sum);
  return (outer == Level::Or && inner == Level::And) || (outer == Level::Shift && inner == Level::Sum) ||
         (isComparison(outer) && isComparison(inner));
}

bool looksMistaken(const Expr& expr, const ir::Stmt& parent, std::size_t index) {
  return expr.kind == ExprKind::Assign && index == 0 && (parent.isLoop() || parent.kind == ir::StmtKind::If);
}

/// As in `i[array]`.
bool isSubscriptOutsideBrackets(const ir::Edit& edit) {
  if (!edit.slot.expr || edit.slot.expr->kind != ExprKind::Index) return false;
  const std::string_view before = std::string_view(edit.range.file->text).substr(0, edit.range.begin);
  const std::string_view after = std::string_view(edit.range.file->text).substr(edit.range.end);
  return before[before.find_last_not_of(ir::whiteSpace)] != '[' ||
         after[after.find_first_not_of(ir::whiteSpace)] != ']';
}

} // namespace

std::string_view tokenOf(Op op) { return operatorOf(op).token; }

bool bringsParentheses(const Expr& expr) {
  const Expr& visible = ir::visiblePart(expr);
  const ir::Spelling& text = visible.source().spelling;
  return text && ir::isParenthesized(text.text()) && ir::spliceOf(visible);
}

bool needsParentheses(const Expr& expr, const ir::Slot& slot) {
  const Expr& visible = ir::visiblePart(expr);
  const Level level = levelOf(visible);
  const bool needs =
      slot.expr   ? level < leastFor(*slot.expr, slot.index) || looksMistaken(visible, *slot.expr, slot.index)
      : slot.stmt ? level < leastFor(*slot.stmt) || looksMistaken(visible, *slot.stmt, slot.index)
                  : level < Level::Assign;
  return needs && !bringsParentheses(visible);
}

bool needsParentheses(const ir::Edit& edit) {
  const Expr& expr = *edit.newExpr;
  if (!edit.isInArgument && !isSubscriptOutsideBrackets(edit)) return needsParentheses(expr, edit.slot);
  // The slot does not tell what stands around the text. What binds as tightly as any operator fits anywhere.
  return levelOf(ir::visiblePart(expr)) < Level::Postfix && !bringsParentheses(expr);
}

} // namespace heddle::emit

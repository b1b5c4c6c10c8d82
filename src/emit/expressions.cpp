// Expressions from the tree, and where their lines break.
#include "emit/operators.h"
#include "emit/printer.h"
#include "support/error.h"

#include <fmt/format.h>

namespace heddle::emit {

using ir::Expr;
using ir::ExprKind;

void Printer::expression(const Expr& expr) {
  const Expr& visible = ir::visiblePart(expr);
  if (const std::optional<ir::Splice> splice = ir::spliceOf(visible))
    userText(visible, *splice);
  else
    fromTree(visible);
}

void Printer::expression(const Expr& expr, const ir::Slot& slot) {
  parenthesized(expr, needsParentheses(expr, slot));
}

void Printer::parenthesized(const Expr& expr, bool isNeeded) {
  if (isNeeded) out_.write("(");
  expression(expr);
  if (isNeeded) out_.write(")");
}

void Printer::operand(const Expr& parent, std::size_t index) {
  expression(parent.operand(index), {.expr = &parent, .index = index});
}

void Printer::fromTree(const Expr& expr) {
  ensure(!expr.needsSpelling, "an expression cannot be written without its text");
  switch (expr.kind) {
  case ExprKind::Variable: out_.write(expr.variable->name); break;
  case ExprKind::Function: out_.write(expr.function->name); break;
  case ExprKind::Constant:
  case ExprKind::String:
  case ExprKind::FunctionName: out_.write(expr.text); break;
  case ExprKind::Deref: prefixed("*", expr); break;
  case ExprKind::AddressOf: prefixed("&", expr); break;
  case ExprKind::Unary: prefixed(tokenOf(expr.op), expr); break;
  case ExprKind::Member: member(expr); break;
  case ExprKind::Binary: binary(expr); break;
  case ExprKind::Call: call(expr); break;
  case ExprKind::SizeOf: sizeOf(expr); break;
  case ExprKind::Index:
    operand(expr, 0);
    out_.write("[");
    operand(expr, 1);
    out_.write("]");
    break;
  case ExprKind::Cast:
    out_.write("(");
    declaration(*expr.type);
    prefixed(")", expr);
    break;
  case ExprKind::Assign:
    operand(expr, 0);
    out_.write(fmt::format(" {}= ", tokenOf(expr.op)));
    operand(expr, 1);
    break;
  case ExprKind::Increment:
    if (expr.isPostfix) operand(expr, 0);
    out_.write(expr.op == ir::Op::Add ? "++" : "--");
    if (!expr.isPostfix) operand(expr, 0);
    break;
  case ExprKind::Conditional:
    operand(expr, 0);
    out_.write(" ? ");
    operand(expr, 1);
    out_.write(" : ");
    operand(expr, 2);
    break;
  case ExprKind::Statements:
    out_.write("__extension__ (");
    body(expr.body);
    out_.write(")");
    break;
  default: bug("an expression cannot be written from the tree");
  }
}

void Printer::prefixed(std::string_view token, const Expr& expr) {
  out_.write(token);
  operand(expr, 0);
}

void Printer::member(const Expr& expr) {
  const Expr& object = ir::objectOf(expr);
  const bool isArrow = object.kind == ExprKind::Deref && object.isImplicit;
  expression(isArrow ? object.operand(0) : object, {.expr = &expr});
  out_.write((isArrow ? "->" : ".") + expr.field->name);
}

void Printer::binary(const Expr& expr) {
  const bool isLogical = expr.op == ir::Op::And || expr.op == ir::Op::Or;
  const bool breaks = isLogical && !fits([&](Printer& printer) { printer.expression(expr); });
  chain(expr, breaks ? std::optional(continuation()) : std::nullopt);
}

/// Writes `a && b && c`, with each operand on a line of its own if there is a `continuation`.
void Printer::chain(const Expr& expr, const std::optional<std::string>& continuation) {
  const Expr& left = ir::visiblePart(expr.operand(0));
  if (continuation && left.kind == ExprKind::Binary && left.op == expr.op && !ir::spliceOf(left))
    chain(left, continuation);
  else
    operand(expr, 0);
  out_.write(fmt::format("{}{} ", expr.op == ir::Op::Comma ? "" : " ", tokenOf(expr.op)));
  if (continuation) out_.startLine(*continuation);
  operand(expr, 1);
}

void Printer::call(const Expr& expr) {
  operand(expr, 0);
  list(expr.operands.size() - 1,
       [&](Printer& printer, std::size_t index) { printer.operand(expr, index + 1); });
}

void Printer::sizeOf(const Expr& expr) {
  out_.write("sizeof");
  if (!expr.operands.empty()) {
    parenthesized(expr.operand(0), !bringsParentheses(expr.operand(0)));
    return;
  }
  out_.write("(");
  declaration(*expr.otherType);
  out_.write(")");
}

/// Writes `(a, b, c)`, with as many items on each line as fit.
void Printer::list(std::size_t count, const PrintItem& item) {
  out_.write("(");
  const std::string indentation = wraps_ ? continuation() : "";
  for (std::size_t index = 0; index < count; ++index) {
    if (index > 0) out_.write(", ");
    if (index > 0 && !fits([&](Printer& printer) { item(printer, index); })) out_.startLine(indentation);
    item(*this, index);
  }
  out_.write(")");
}

bool Printer::fits(const Print& print) const {
  return !wraps_ || out_.isOneLine() || out_.column() + onOneLine(print).size() < lineWidth;
}

/// The indentation that lines up with the next token, unless that leaves too little room.
std::string Printer::continuation() const {
  constexpr std::size_t furthest = lineWidth * 3 / 5;
  std::string indentation = out_.indentation();
  indentation.resize(out_.column() <= furthest ? out_.column() : indentation.size() + 4, ' ');
  return indentation;
}

std::string Printer::onOneLine(const Print& print) {
  Writer line = Writer::forOneLine();
  MacroReplay noMacros;
  Printer printer(line, noMacros);
  print(printer);
  return line.text();
}

} // namespace heddle::emit

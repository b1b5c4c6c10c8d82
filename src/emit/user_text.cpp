// Nodes that are written as the user's text, in place or moved, with edits.
#include "emit/operators.h"
#include "emit/printer.h"
#include "ir/lexing.h"
#include "ir/walk.h"

#include <algorithm>
#include <cctype>

namespace heddle::emit {
namespace {

using ir::Expr;
using ir::ExprKind;
using ir::Stmt;
using ir::StmtKind;

ir::Spelling between(const ir::Spelling& text, std::uint32_t begin, std::uint32_t end) {
  return {text.file, begin, end};
}

/// Indents moved text as a whole. A block is measured at its `}`, as its `{` may end a continued line.
Shift shiftFor(const ir::Spelling& text, bool isBlock, const std::string& indentation) {
  const bool mayHoldRawString = text.text().find("R\"") != std::string_view::npos;
  if (mayHoldRawString) return {};
  return {indentationAt(text.file->text, isBlock && text.text().ends_with('}') ? text.end - 1 : text.begin),
          indentation};
}

const Stmt& underPragmas(const Stmt& stmt) {
  return stmt.kind == StmtKind::Pragma && stmt.stmts.at(0) ? underPragmas(stmt.body()) : stmt;
}

/// Without braces, a new statement could take a following `else`, or seem to control more than it does.
bool needsBraces(const ir::Edit& edit) {
  const Stmt* parent = edit.slot.stmt;
  if (!parent || parent->kind == StmtKind::Block || parent->init() == edit.oldStmt) return false;
  const Stmt& stmt = underPragmas(*edit.newStmt);
  if (&stmt.source() == edit.oldStmt) return !ir::spliceOf(stmt) && stmt.kind == StmtKind::If;
  return stmt.kind != StmtKind::Block && stmt.kind != StmtKind::Expression;
}

bool isWrittenAs(const Expr& expr, std::string_view name) {
  if (!expr.spelling) return false;
  const std::string_view text = expr.spelling.text();
  const std::size_t first = text.find_first_not_of("( ");
  return first != std::string_view::npos &&
         text.substr(first, text.find_last_not_of(") ") + 1 - first) == name;
}

/// Whether this node could be, or be made from, `__FILE__` or a `__LINE__` between `first` and `last`.
bool mayShowPosition(const Expr& expr, std::int64_t first, std::int64_t last) {
  if (ir::isTransparent(expr)) return false;
  if (expr.needsSpelling) return true;
  switch (expr.kind) {
  case ExprKind::Variable: return !isWrittenAs(expr, expr.variable->name);
  case ExprKind::Function: return !isWrittenAs(expr, expr.function->name);
  case ExprKind::Constant:
    if (expr.spelling && std::isdigit(static_cast<unsigned char>(expr.spelling.text()[0])) != 0) return false;
    return !expr.constant || (*expr.constant >= first && *expr.constant <= last);
  case ExprKind::Cast: return !expr.type->isArithmetic();
  case ExprKind::String:
  case ExprKind::CompoundLiteral:
  case ExprKind::InitList:
  case ExprKind::SizeOf:
  case ExprKind::Statements:
  case ExprKind::Opaque: return true;
  default: return false;
  }
}

/// Visits the outermost parts of `expr` that are written as the user's text.
void forEachPiece(const Expr& expr, const ir::ExprVisitor& visit) {
  if (ir::spliceOf(expr))
    visit(expr.source());
  else
    for (const Expr* operand : expr.operands) forEachPiece(*operand, visit);
}

} // namespace

void Printer::functionInPlace(const ir::Function& function, const Stmt& body) {
  const ir::Edit edit{.range = function.body->spelling, .oldStmt = function.body, .newStmt = &body};
  std::optional<ir::Splice> splice = body.origin == function.body ? ir::spliceOf(body) : std::nullopt;
  userText({function.spelling, splice ? std::move(splice->edits) : std::vector{edit}}, {}, true);
}

void Printer::copy(const ir::Spelling& range, const Shift& shift, bool keepsLine) {
  macros_.reach(out_, range);
  out_.copy(range, shift, keepsLine);
  macros_.pass(range);
}

void Printer::userText(const ir::Splice& splice, const Shift& shift, bool keepsLine) {
  std::uint32_t done = splice.text.begin;
  for (const ir::Edit& edit : splice.edits) {
    copy(between(splice.text, done, edit.range.begin), shift, keepsLine);
    const bool isInLine = edit.oldExpr || (edit.slot.stmt && edit.slot.stmt->init() == edit.oldStmt);
    if (keepsLine && isInLine) out_.moveTo(*edit.range.file, edit.range.begin);
    const Scoped indent(indent_, out_.indentation());
    const Scoped wraps(wraps_, !isInLine);
    edit.oldExpr ? replaceExpression(edit) : replaceStatement(edit);
    done = edit.range.end;
  }
  copy(between(splice.text, done, splice.text.end), shift, keepsLine);
}

void Printer::userText(const Expr& expr, const ir::Splice& splice) {
  userText(splice, shiftFor(splice.text, false, indent_), dependsOnLine(expr.source()));
}

void Printer::userText(const Stmt& stmt, const ir::Splice& splice) {
  userText(splice, shiftFor(splice.text, stmt.kind == StmtKind::Block, indent_), true);
}

void Printer::replaceExpression(const ir::Edit& edit) {
  if (!edit.newExpr) return;
  const bool isNeeded =
      ir::isParenthesized(edit.range.text()) ? !bringsParentheses(*edit.newExpr) : needsParentheses(edit);
  const Print print = [&](Printer& printer) { printer.parenthesized(*edit.newExpr, isNeeded); };
  edit.isInArgument ? out_.write(onOneLine(print)) : print(*this);
}

void Printer::replaceStatement(const ir::Edit& edit) {
  if (edit.newStmt && needsBraces(edit))
    braces({edit.newStmt});
  else if (edit.newStmt)
    statement(*edit.newStmt);
  else if (edit.slot.stmt->kind == StmtKind::For)
    out_.write(";");
}

bool Printer::dependsOnLine(const Expr& expr) {
  if (out_.isOneLine()) return false;
  const ir::Spelling& text = expr.spelling;
  const std::int64_t first = out_.positionOf(*text.file, text.begin).line;
  const std::int64_t last = out_.positionOf(*text.file, text.end).line;
  bool depends = !ir::directivesIn(text).empty();
  ir::forEachExpr(expr, [&](const Expr& part) { depends |= mayShowPosition(part, first, last); });
  return depends;
}

/// Puts the directives that the user's text in a generated statement needs above that statement, as far as
/// one set of them serves. Otherwise they would split it.
void Printer::prepareFor(const Stmt& stmt) {
  std::vector<const Expr*> pieces;
  for (const Expr* expr : stmt.exprs)
    if (expr) forEachPiece(*expr, [&](const Expr& piece) { pieces.push_back(&piece); });
  if (pieces.empty() || stmt.kind == StmtKind::DoWhile) return;
  macros_.reach(out_, pieces.front()->spelling);
  const auto placed = std::ranges::find_if(pieces, [&](const Expr* piece) { return dependsOnLine(*piece); });
  if (placed != pieces.end()) out_.moveTo(*(*placed)->spelling.file, (*placed)->spelling.begin);
}

} // namespace heddle::emit

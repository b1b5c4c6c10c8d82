// The steps, and those of their parts that undo f2c's idioms.
#include "transform/fortran.h"

#include "ir/walk.h"
#include "support/error.h"

#include <fmt/format.h>

#include <algorithm>

namespace heddle::transform {
namespace {

using analysis::Facts;
using ir::ExprKind;
using ir::Op;
using ir::StmtKind;

/// The variable that `expr` sets with a plain `=`, or null.
const ir::Variable* settingOf(const ir::Expr& expr) {
  return expr.kind == ExprKind::Assign && expr.op == Op::None && expr.spelling ? ir::assignedVariable(expr)
                                                                               : nullptr;
}

const ir::Expr* expressionOf(const ir::Stmt& stmt) {
  return stmt.kind == StmtKind::Expression && stmt.spelling ? stmt.exprs[0] : nullptr;
}

/// The node that has the text of a value: a Load has none of its own.
const ir::Expr& written(const ir::Expr& expr) {
  return *(expr.kind == ExprKind::Load ? expr.operands[0] : &expr);
}

bool isComma(const ir::Expr& expr) { return expr.kind == ExprKind::Binary && expr.op == Op::Comma; }

void forEachMention(const ir::Stmt& root, const ir::Variable& variable, const ir::ExprVisitor& visit) {
  ir::forEachExpr(root, [&](const ir::Expr& expr) {
    if (expr.variable == &variable) visit(expr);
  });
}

void forEachPair(const ir::Function& function,
                 const std::function<void(const ir::Stmt&, const ir::Stmt&)>& visit) {
  ir::forEachStmt(*function.body, [&](const ir::Stmt& block) {
    for (std::size_t i = 1; block.kind == StmtKind::Block && i < block.stmts.size(); ++i)
      visit(*block.stmts[i - 1], *block.stmts[i]);
  });
}

/// Whether it is `integer` arithmetic on constants and on plain variables that are not f2c's temporaries.
bool isArithmetic(const Facts& facts, const ir::Expr& value, const analysis::VariableSet& changing) {
  bool is = static_cast<bool>(written(value).spelling);
  ir::forEachExpr(value, [&](const ir::Expr& part) {
    const ir::Variable* variable = part.variable;
    const bool isOperator = part.op == Op::Add || part.op == Op::Subtract || part.op == Op::Multiply ||
                            part.op == Op::Negate || part.op == Op::ShiftLeft;
    is &= part.type->isInteger() && part.type->size == value.type->size &&
          (variable ? variable->isLocal() && facts.isPlain(*variable) && !isFortranTemporary(variable) &&
                          !changing.contains(variable)
                    : part.kind == ExprKind::Load || part.kind == ExprKind::Constant || isOperator);
  });
  return is && !ir::hasSideEffects(value);
}

/// The value of the only assignment to one of f2c's variables, such as `a_dim1`, with its statement.
std::pair<const ir::Expr*, const ir::Stmt*> onlySetting(const ir::Function& function,
                                                        const ir::Variable* variable) {
  int count = 0;
  ir::forEachExpr(*function.body,
                  [&](const ir::Expr& expr) { count += ir::assignedVariable(expr) == variable; });
  for (const ir::Stmt* stmt : function.body->stmts)
    if (const ir::Expr* expr = expressionOf(*stmt);
        variable && count == 1 && expr && settingOf(*expr) == variable)
      return {expr->operands[1], stmt};
  return {};
}

/// `--x; x[i]` becomes `x[i - 1]`, and likewise for `a -= a_offset`.
void unshift(const Facts& facts, const ir::Function& function, const ir::Stmt& stmt, TextEdits& edits) {
  const ir::Expr* shift = expressionOf(stmt);
  const ir::Variable* array = shift && shift->op == Op::Subtract ? ir::assignedVariable(*shift) : nullptr;
  if (!array || array->storage != ir::Storage::Parameter || !array->type->isPointer()) return;
  std::string amount = "1";
  if (shift->kind == ExprKind::Assign) {
    const ir::Expr& given = shift->operand(1);
    const ir::Expr* value = onlySetting(function, ir::loadedVariable(given)).first;
    if (!value && !given.constant) return;
    amount = !value                            ? fmt::format("({})", *given.constant)
             : isArithmetic(facts, *value, {}) ? fmt::format("({})", written(*value).spelling.text())
                                               : ir::loadedVariable(given)->name;
  }
  std::vector<const ir::Expr*> subscripts;
  ir::forEachExpr(*function.body, [&](const ir::Expr& expr) {
    if (expr.kind != ExprKind::Index || ir::loadedVariable(expr.operand(0)) != array) return;
    if (const ir::Expr& subscript = written(ir::withoutImplicitCasts(expr.operand(1)));
        subscript.spelling && subscript.spelling.begin > stmt.spelling.end)
      subscripts.push_back(&subscript);
  });
  if (subscripts.size() + 1 != countMentions(*function.body, *array)) return;
  edits.remove(stmt);
  std::set<std::uint32_t> done; // A macro may repeat its argument.
  for (const ir::Expr* subscript : subscripts) {
    if (!done.insert(subscript->spelling.end).second) continue;
    const bool isLoose = subscript->kind == ExprKind::Conditional ||
                         (subscript->kind == ExprKind::Binary && subscript->op >= Op::ShiftLeft);
    if (isLoose) edits.insert(subscript->spelling.begin, "(");
    edits.insert(subscript->spelling.end, fmt::format("{} - {}", isLoose ? ")" : "", amount));
  }
}

void collectJumps(const ir::Stmt& stmt, const std::string& label, std::vector<const ir::Stmt*>& jumps) {
  if (stmt.kind == StmtKind::Goto && stmt.text == label) jumps.push_back(&stmt);
  for (const ir::Stmt* child : stmt.stmts)
    if (child && !child->isLoop()) collectJumps(*child, label, jumps);
}

/// A `goto` to the CONTINUE that ends its own loop becomes `continue`.
void continueLoop(const ir::Function& function, const ir::Stmt& loop, TextEdits& edits) {
  if (loop.body().kind != StmtKind::Block || loop.body().stmts.empty()) return;
  const ir::Stmt& last = *loop.body().stmts.back();
  if (last.kind != StmtKind::Label || last.body().kind != StmtKind::Empty || !last.spelling) return;
  std::vector<const ir::Stmt*> jumps;
  collectJumps(loop.body(), last.text, jumps);
  for (const ir::Stmt* jump : jumps) edits.replace(*jump, "continue;");
  std::size_t all = 0;
  ir::forEachStmt(*function.body, [&](const ir::Stmt& stmt) {
    all += stmt.kind == StmtKind::Goto && stmt.text == last.text;
  });
  if (all == jumps.size()) edits.remove(last);
}

bool holdsExactly(const ir::Expr& setting) {
  return isFortranTemporary(settingOf(setting)) && !setting.operand(1).type->isPointer() &&
         setting.operand(1).kind != ExprKind::Cast && written(setting.operand(1)).spelling;
}

/// `(d__1 = x[i], abs(d__1))` becomes `(abs(x[i]))`.
void foldMagnitude(const ir::Expr& comma, TextEdits& edits) {
  if (!isComma(comma) || !holdsExactly(comma.operand(0)) || !comma.operand(1).spelling) return;
  const ir::Expr& setting = comma.operand(0);
  const ir::Spelling value = written(setting.operand(1)).spelling;
  const std::string_view use = comma.operand(1).spelling.text();
  const std::string_view macro = use.substr(0, use.find('('));
  if ((macro != "abs" && macro != "dabs") || use != fmt::format("{}({})", macro, settingOf(setting)->name) ||
      ir::hasSideEffects(setting.operand(1)))
    return;
  edits.replace(setting.spelling.begin, value.begin, fmt::format("{}(", macro));
  edits.replace(value.end, comma.operand(1).spelling.end, ")");
}

/// `d__1 = s, d__2 = e; s = max(d__1,d__2);` becomes `d__2 = e; s = max(s,d__2);`.
void foldExtreme(const Facts& facts, const ir::Stmt& first, const ir::Stmt& second, TextEdits& edits) {
  const ir::Expr *pair = expressionOf(first), *choice = expressionOf(second);
  if (!pair || !choice || !isComma(*pair) || choice->kind != ExprKind::Assign || choice->op != Op::None ||
      !holdsExactly(pair->operand(0)) || !holdsExactly(pair->operand(1)) ||
      !facts.effects.of(*pair).writes.empty() || !facts.effects.of(*pair).hazards.empty())
    return;
  const ir::Expr &target = choice->operand(0), &left = pair->operand(0), &right = pair->operand(1);
  const auto isTarget = [&](const ir::Expr& setting) {
    return ir::sameExpr(written(setting.operand(1)), target);
  };
  const bool isScalar = target.kind == ExprKind::Variable || target.kind == ExprKind::Member ||
                        (target.kind == ExprKind::Deref && ir::loadedVariable(target.operand(0)));
  if (!isScalar || !target.spelling || ir::hasSideEffects(target) || isFortranTemporary(target.variable) ||
      isTarget(left) == isTarget(right) || left.type->size != right.type->size)
    return;
  std::string text(second.spelling.text());
  std::erase_if(text, [](char byte) { return byte == ' ' || byte == '\t' || byte == '\n'; });
  const std::string name(target.spelling.text());
  const std::string &a = settingOf(left)->name, &b = settingOf(right)->name;
  // `dmax` widens the result, which the assignment narrows again.
  for (const std::string_view macro : {"max", "min", "dmax", "dmin"}) {
    if (text != fmt::format("{}={}({},{});", name, macro, a, b)) continue;
    if (isTarget(left))
      edits.replace(left.spelling.begin, right.spelling.begin, "");
    else
      edits.replace(left.spelling.end, right.spelling.end, "");
    edits.replace(second, fmt::format("{} = {}({},{});", name, macro.substr(macro.size() - 3),
                                      isTarget(left) ? name : a, isTarget(left) ? b : name));
  }
}

/// `r = dmax(r,x);` becomes `r = max(r,x);` where all three are REAL.
void narrowExtreme(const ir::Stmt& stmt, TextEdits& edits) {
  const ir::Expr* choice = expressionOf(stmt);
  if (!choice || choice->kind != ExprKind::Assign || choice->op != Op::None) return;
  const ir::Expr& wide = ir::withoutImplicitCasts(choice->operand(1));
  if (wide.kind != ExprKind::Cast || !wide.spelling || !choice->type->isFloat() ||
      wide.operand(0).type->kind != choice->type->kind || wide.operand(0).type->size != choice->type->size)
    return;
  if (const std::string_view text = wide.spelling.text();
      text.starts_with("dmax(") || text.starts_with("dmin("))
    edits.replace(wide.spelling.begin, wide.spelling.begin + 1, "");
}

/// `i__1 = n - 1; for (…; i <= i__1; …)` becomes `for (…; i <= n - 1; …)` if the loop leaves `n` alone.
void foldBound(const Facts& facts, const ir::Stmt& first, const ir::Stmt& loop, TextEdits& edits) {
  const ir::Expr* setting = expressionOf(first);
  if (!setting || !holdsExactly(*setting) || loop.kind != StmtKind::For || !loop.condition()) return;
  const ir::Variable& bound = *settingOf(*setting);
  const ir::Expr& test = *loop.condition();
  const analysis::Syntax& syntax = facts.syntax(loop);
  const bool isEntered = !syntax.labels.empty(); // A jump from outside finds the bound of an earlier run.
  if ((test.op != Op::LessEqual && test.op != Op::GreaterEqual) ||
      ir::loadedVariable(test.operand(1)) != &bound || countMentions(loop, bound) != 1 || isEntered ||
      !isArithmetic(facts, setting->operand(1), syntax.assigned))
    return;
  edits.remove(first);
  edits.replace(written(test.operand(1)), std::string(written(setting->operand(1)).spelling.text()));
}

/// `a_dim1` becomes `n`, if it is set to that and `n` never changes.
void foldExtent(const Facts& facts, const ir::Function& function, const ir::Stmt& stmt, TextEdits& edits) {
  const ir::Expr* setting = expressionOf(stmt);
  const ir::Variable* extent = setting ? settingOf(*setting) : nullptr;
  const ir::Variable* value = extent ? ir::loadedVariable(setting->operand(1)) : nullptr;
  if (!value || !value->name.ends_with("_value") || !facts.isSetOnce(*value) || !facts.isPlain(*extent) ||
      !extent->name.substr(0, extent->name.size() - 1).ends_with("_dim") ||
      !onlySetting(function, extent).first)
    return;
  forEachMention(*function.body, *extent, [&](const ir::Expr& use) {
    if (&use != setting->operands[0] && use.spelling) edits.replace(use, value->name);
  });
}

void undoLayout(const Facts& facts, const ir::Function& function, TextEdits& edits) {
  for (const ir::Stmt* stmt : function.body->stmts) unshift(facts, function, *stmt, edits);
  for (const ir::Stmt* loop : analysis::loopsIn(*function.body)) continueLoop(function, *loop, edits);
  forEachPair(function, [&](const ir::Stmt& a, const ir::Stmt& b) { foldExtreme(facts, a, b, edits); });
}

void tidyScalars(const Facts& facts, const ir::Function& function, TextEdits& edits) {
  freeScalars(facts, function, edits);
  holdArguments(facts, function, edits);
}

void foldTemporaries(const Facts& facts, const ir::Function& function, TextEdits& edits) {
  forEachPair(function, [&](const ir::Stmt& a, const ir::Stmt& b) { foldBound(facts, a, b, edits); });
  for (const ir::Stmt* stmt : function.body->stmts) foldExtent(facts, function, *stmt, edits);
  ir::forEachExpr(*function.body, [&](const ir::Expr& expr) { foldMagnitude(expr, edits); });
  ir::forEachStmt(*function.body, [&](const ir::Stmt& stmt) { narrowExtreme(stmt, edits); });
}

} // namespace

void TextEdits::replace(std::uint32_t begin, std::uint32_t end, std::string text) {
  edits_[{begin, end}] = std::move(text);
}

void TextEdits::replace(const ir::Node& node, std::string text) {
  ensure(static_cast<bool>(node.spelling), "a part of f2c's output has no text");
  replace(node.spelling.begin, node.spelling.end, std::move(text));
}

void TextEdits::remove(const ir::Stmt& stmt) {
  const std::string& text = stmt.spelling.file->text;
  const auto before = static_cast<std::uint32_t>(text.find_last_not_of(" \t", stmt.spelling.begin - 1));
  const bool isAlone = text[before] == '\n' && text[stmt.spelling.end] == '\n';
  replace(isAlone ? before : stmt.spelling.begin, stmt.spelling.end, "");
}

std::string TextEdits::appliedTo(std::string_view text) const {
  std::string result;
  std::uint32_t done = 0;
  for (const auto& [range, replacement] : edits_) {
    ensure(range.first >= done, "two edits of f2c's output overlap");
    result.append(text.substr(done, range.first - done)).append(replacement);
    done = range.second;
  }
  return result.append(text.substr(done));
}

std::vector<FortranStep> fortranSteps() { return {undoLayout, tidyScalars, foldTemporaries, dropUnused}; }

std::string tidyFortran(const Facts& facts, const ir::Unit& unit, FortranStep step) {
  TextEdits edits;
  for (const ir::Function* function : unit.functions) step(facts, *function, edits);
  return edits.appliedTo(unit.file->text);
}

// A Fortran name with an underscore gets two more at its end, and so cannot end in a digit.
bool isFortranTemporary(const ir::Variable* variable) {
  return variable && variable->storage == ir::Storage::Automatic && variable->type->isScalar() &&
         variable->name.size() > 3 && variable->name.substr(1, 2) == "__" &&
         variable->name.find_first_not_of("0123456789", 3) == std::string::npos;
}

std::size_t countMentions(const ir::Stmt& root, const ir::Variable& variable) {
  std::size_t count = 0;
  forEachMention(root, variable, [&](const ir::Expr&) { ++count; });
  return count;
}

} // namespace heddle::transform

#include "transform/borders_interior.h"

#include "ir/rewrite.h"
#include "ir/walk.h"

#include <algorithm>

namespace heddle::transform {
namespace {

using ir::ExprKind;
using ir::Op;

constexpr std::size_t mostMargins = 12;

/// Of two margins that differ by a constant, the smaller says it all.
void addMargin(std::vector<Linear>& margins, const Linear& margin) {
  const auto like = std::ranges::find(margins, margin.terms, &Linear::terms);
  if (like != margins.end())
    like->constant = std::min(like->constant, margin.constant);
  else if (!margin.terms.empty())
    margins.push_back(margin);
}

/// The outcome that needs all of several comparisons to go one way, if there are several.
std::optional<bool> narrowOutcome(const ir::Expr& condition) {
  if (condition.op == Op::And || condition.op == Op::Or) return condition.op == Op::And;
  if (condition.op == Op::Equal || condition.op == Op::NotEqual) return condition.op == Op::NotEqual;
  const std::optional<bool> inner =
      condition.op == Op::Not ? narrowOutcome(condition.operand(0)) : std::nullopt;
  return inner ? std::optional(!*inner) : std::nullopt;
}

} // namespace

Interior::Interior(const analysis::Facts& facts, const ir::Builder& build, const ir::Function& function,
                   const ir::Stmt& loop, const Counted& counted, Extent extent)
    : facts_(facts), build_(build), loop_(loop), counter_(*counted.counter), extent_(extent),
      set_(setBefore(facts, function, loop)) {
  span = spanOf(counted, meaning_);
  if (!span) return;
  ir::forEachExpr(loop, [&](const ir::Expr& expr) {
    if (const ir::Variable* variable = ir::loadedVariable(expr)) references.emplace(variable, &expr);
  });
  spans_ = {*span};
  body = strip(loop.body());
}

bool Interior::isFixed(const ir::Variable& variable) const {
  const analysis::Syntax& syntax = facts_.syntax(loop_);
  if (!facts_.isPlain(variable) || syntax.assigned.contains(&variable) || syntax.declared.contains(&variable))
    return false;
  if (variable.isLocal()) return set_.contains(&variable);
  return !facts_.effects.of(loop_).writes.mayOverlap(analysis::ObjectSet(facts_.pointsTo.object(variable))) &&
         facts_.effects.of(loop_).hazards.empty();
}

std::optional<Linear> Interior::meaningOf(const ir::Variable& variable) const {
  if (isFixed(variable) || std::ranges::count(spans_, &variable, &Span::counter) > 0) return itself(variable);
  const auto local = locals_.find(&variable);
  return local == locals_.end() ? std::nullopt : local->second;
}

const ir::Stmt* Interior::strip(const ir::Stmt& stmt) {
  if (stmt.kind == ir::StmtKind::Switch) return &stmt;
  std::vector<const ir::Expr*> exprs = stmt.exprs;
  for (std::size_t i = 0; i < exprs.size() && !stmt.isLoop(); ++i) {
    if (!exprs[i]) continue;
    exprs[i] = strip(*exprs[i]);
    if (i < stmt.variables.size() && facts_.isSetOnce(*stmt.variables[i]))
      locals_[stmt.variables[i]] = asLinear(*exprs[i], meaning_);
  }
  if (stmt.kind == ir::StmtKind::If)
    if (const std::optional<bool> outcome = settle(*exprs[0], &stmt.body(), stmt.otherwise())) {
      const ir::Stmt* taken = stmt.stmts[*outcome ? 0 : 1];
      return taken ? strip(*taken) : build_.block({});
    }
  const std::optional<Counted> counted = asCounted(facts_, stmt);
  const std::optional<Span> inner = counted ? spanOf(*counted, meaning_) : std::nullopt;
  if (inner) spans_.push_back(*inner);
  std::vector<const ir::Stmt*> children = stmt.stmts;
  for (const ir::Stmt*& child : children)
    if (child && child != stmt.init()) child = strip(*child);
  if (inner) spans_.pop_back();
  return ir::withChildren(build_.program, stmt, std::move(exprs), std::move(children));
}

const ir::Expr* Interior::strip(const ir::Expr& expr) {
  const auto choose = [&](const ir::Expr& part) {
    if (part.kind != ExprKind::Conditional || part.type->builtinName.empty()) return &part;
    const std::optional<bool> outcome = settle(part.operand(0), part.operands[1], part.operands[2]);
    if (!outcome) return &part;
    const ir::Expr* taken = part.operands[*outcome ? 1 : 2];
    const bool isConverted = ir::withoutImplicitCasts(*taken).type->builtinName != part.type->builtinName;
    return isConverted ? build_.cast(build_.portable(part.type), taken) : taken;
  };
  return ir::rewrite(build_.program, expr, {.onExpr = choose});
}

/// The condition's outcome in the interior, which shrinks to fit. That of a lone inequality is taken to lead
/// to the branch with more that varies.
template <class Branch>
std::optional<bool> Interior::settle(const ir::Expr& condition, const Branch* then, const Branch* otherwise) {
  const auto weight = [&](const Branch* branch) {
    int varying = 0;
    if (branch)
      ir::forEachExpr(*branch,
                      [&](const ir::Expr& part) { varying += part.variable && !isFixed(*part.variable); });
    return varying;
  };
  std::optional<bool> outcome = narrowOutcome(condition);
  if (!outcome && weight(then) != weight(otherwise)) outcome = weight(then) > weight(otherwise);
  Margins needed = margins;
  if (!outcome || !require(condition, *outcome, needed) || needed.size() > mostMargins) return std::nullopt;
  margins = std::move(needed);
  return outcome;
}

bool Interior::require(const ir::Expr& condition, bool outcome, Margins& needed) const {
  if (condition.op == Op::Not) return require(condition.operand(0), !outcome, needed);
  if (condition.op == (outcome ? Op::And : Op::Or))
    return require(condition.operand(0), outcome, needed) && require(condition.operand(1), outcome, needed);
  if (!isComparison(condition)) return false;
  const std::optional<Linear> exact = marginOf(condition, outcome);
  const bool isRange = extent_ == Extent::Range;
  const std::optional<Linear> margin = leastOver(exact, {spans_.begin() + (isRange ? 1 : 0), spans_.end()});
  if (!margin || (margin->terms.empty() && margin->constant < 0) ||
      std::abs(margin->coefficient(&counter_)) > 1)
    return false;
  addMargin(needed, *margin);
  return true;
}

/// A value that is negative wherever the comparison does not have this outcome.
std::optional<Linear> Interior::marginOf(const ir::Expr& comparison, bool outcome) const {
  const auto excess =
      combine(asLinear(comparison.operand(0), meaning_), -1, asLinear(comparison.operand(1), meaning_));
  const Op op = comparison.op;
  if (op == Op::Equal || op == Op::NotEqual)
    return (op == Op::Equal) == outcome ? std::nullopt : awayFromZero(excess);
  const bool isAbove = (op == Op::Greater || op == Op::GreaterEqual) == outcome;
  const bool isStrict = (op == Op::Greater || op == Op::Less) == outcome;
  return combine(Linear{{}, isStrict ? -1 : 0}, isAbove ? 1 : -1, excess);
}

/// A value that is 0 at one end of the loops stays on one side of 0 elsewhere. One that does not vary in them
/// is a border of an outer loop, which starts at 0 or ends at a size that is subtracted.
std::optional<Linear> Interior::awayFromZero(const std::optional<Linear>& value) const {
  for (const std::int64_t sign : {1, -1}) {
    const std::optional<Linear> least = leastOver(combine(Linear{}, sign, value), spans_);
    if (least && least->terms.empty() && std::abs(least->constant) <= 2)
      return combine(Linear{{}, -1}, sign, value);
  }
  if (!value || leastOver(value, spans_) != value) return std::nullopt;
  const bool isStart = value->terms.size() == 1 && value->terms.begin()->second > 0 && value->constant == 0;
  return combine(Linear{{}, -1}, isStart ? 1 : -1, value);
}

} // namespace heddle::transform

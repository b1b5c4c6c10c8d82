#include "transform/counted.h"

#include "ir/walk.h"

#include <algorithm>
#include <ranges>

namespace heddle::transform {
namespace {

using analysis::VariableSet;
using ir::ExprKind;
using ir::Op;
using ir::StmtKind;

constexpr std::int64_t largestFactor = 1 << 16;
constexpr std::int64_t largestConstant = std::int64_t(1) << 40;
constexpr std::size_t mostTerms = 16;

bool isWithin(std::int64_t value, std::int64_t limit) { return -limit <= value && value <= limit; }

std::optional<Counted> startOf(const ir::Stmt& init) {
  if (init.kind == StmtKind::Declare && init.variables.size() == 1 && init.exprs[0])
    return Counted{init.variables[0], init.exprs[0]};
  if (init.kind != StmtKind::Expression) return std::nullopt;
  const ir::Expr& set = *init.exprs[0];
  if (set.kind != ExprKind::Assign || set.op != Op::None || !ir::assignedVariable(set)) return std::nullopt;
  return Counted{ir::assignedVariable(set), &set.operand(1)};
}

/// 0 unless it adds a constant to `counter`.
std::int64_t stepOf(const ir::Expr& step, const ir::Variable& counter) {
  if (ir::assignedVariable(step) != &counter || (step.op != Op::Add && step.op != Op::Subtract)) return 0;
  if (step.kind == ExprKind::Assign && (step.otherType->bits != 32 || !step.otherType->isSigned)) return 0;
  const std::int64_t size = step.kind == ExprKind::Increment ? 1 : step.operand(1).constant.value_or(0);
  return step.op == Op::Add ? size : -size;
}

bool keepsValue(const ir::Type& from, const ir::Type& to) {
  if (!from.isInteger() || to.kind != ir::TypeKind::Integer) return false;
  return from.isSigned == to.isSigned ? to.bits >= from.bits : to.isSigned && to.bits > from.bits;
}

std::optional<Linear> product(const std::optional<Linear>& a, const std::optional<Linear>& b) {
  if (a && a->terms.empty()) return combine(Linear{}, a->constant, b);
  return b && b->terms.empty() ? combine(Linear{}, b->constant, a) : std::nullopt;
}

bool holds(const ir::Stmt& stmt, const ir::Stmt& part) {
  return &stmt == &part ||
         std::ranges::any_of(stmt.stmts, [&](const ir::Stmt* child) { return child && holds(*child, part); });
}

void noteAssignments(const ir::Expr& expr, VariableSet& set) {
  if (const ir::Variable* target = ir::assignedVariable(expr)) set.insert(target);
  if (expr.kind == ExprKind::Assign || (expr.kind == ExprKind::Binary && expr.op == Op::Comma))
    for (const ir::Expr* operand : expr.operands) noteAssignments(*operand, set);
}

/// Adds what `stmt` surely sets on the way from its top to its end.
void noteAssignments(const ir::Stmt& stmt, VariableSet& set) {
  for (std::size_t i = 0; i < stmt.variables.size(); ++i)
    if (stmt.exprs[i]) set.insert(stmt.variables[i]);
  if (stmt.kind == StmtKind::Expression) noteAssignments(*stmt.exprs[0], set);
  if (stmt.init()) noteAssignments(*stmt.init(), set);
  if (stmt.kind == StmtKind::Block)
    for (const ir::Stmt* child : stmt.stmts) noteAssignments(*child, set);
  if (stmt.kind != StmtKind::If || !stmt.otherwise()) return;
  VariableSet then, otherwise;
  noteAssignments(stmt.body(), then);
  noteAssignments(*stmt.otherwise(), otherwise);
  std::ranges::set_intersection(then, otherwise, std::inserter(set, set.end()), analysis::InSourceOrder());
}

bool hasSideEntry(const analysis::Facts& facts, const ir::Stmt& stmt) {
  return !facts.syntax(stmt).labels.empty() || facts.syntax(stmt).strayCase;
}

} // namespace

std::optional<Counted> asCounted(const analysis::Facts& facts, const ir::Stmt& loop) {
  if (!loop.init() || !loop.condition() || !loop.step() || !isComparison(*loop.condition()))
    return std::nullopt;
  std::optional<Counted> counted = startOf(*loop.init());
  if (!counted) return std::nullopt;
  const ir::Variable& counter = *counted->counter;
  const ir::Expr& test = *loop.condition();
  if (!counter.isLocal() || !facts.isPlain(counter) || counter.type->bits != 32 || !counter.type->isSigned ||
      ir::loadedVariable(test.operand(0)) != &counter || ir::hasSideEffects(test) ||
      facts.syntax(loop.body()).assigned.contains(&counter) || hasSideEntry(facts, loop.body()))
    return std::nullopt;
  counted->bound = &test.operand(1);
  counted->reachesBound = test.op == Op::LessEqual || test.op == Op::GreaterEqual;
  counted->step = stepOf(*loop.step(), counter);
  const bool rises = counted->step > 0 && (test.op == Op::Less || test.op == Op::LessEqual);
  const bool falls = counted->step < 0 && (test.op == Op::Greater || test.op == Op::GreaterEqual);
  return rises || falls ? counted : std::nullopt;
}

std::int64_t Linear::coefficient(const ir::Variable* variable) const {
  const auto term = terms.find(variable);
  return term == terms.end() ? 0 : term->second;
}

std::optional<Linear> combine(const std::optional<Linear>& a, std::int64_t factor,
                              const std::optional<Linear>& b) {
  if (!a || !b || !isWithin(factor, largestFactor)) return std::nullopt;
  Linear sum = *a;
  sum.constant += factor * b->constant;
  for (const auto& [variable, coefficient] : b->terms) {
    sum.terms[variable] += factor * coefficient;
    if (!isWithin(sum.terms[variable], largestFactor)) return std::nullopt;
  }
  std::erase_if(sum.terms, [](const auto& term) { return term.second == 0; });
  if (!isWithin(sum.constant, largestConstant) || sum.terms.size() > mostTerms) return std::nullopt;
  return sum;
}

std::optional<Linear> itself(const ir::Variable& variable) { return Linear{{{&variable, 1}}}; }

std::optional<Linear> asLinear(const ir::Expr& expr, const Meaning& meaning) {
  if (!expr.type->isInteger()) return std::nullopt;
  if (expr.constant) {
    const bool fits =
        isWithin(*expr.constant, largestConstant) && (expr.type->isSigned || *expr.constant >= 0);
    return fits ? std::optional(Linear{{}, *expr.constant}) : std::nullopt;
  }
  if (const ir::Variable* variable = ir::loadedVariable(expr))
    return variable->type->bits <= 32 ? meaning(*variable) : std::nullopt;
  const auto operand = [&](std::size_t index) { return asLinear(expr.operand(index), meaning); };
  if (expr.kind == ExprKind::Cast)
    return keepsValue(*expr.operand(0).type, *expr.type) ? operand(0) : std::nullopt;
  if (!expr.type->isSigned || (expr.kind != ExprKind::Unary && expr.kind != ExprKind::Binary))
    return std::nullopt;
  switch (expr.op) {
  case Op::Negate: return combine(Linear{}, -1, operand(0));
  case Op::Add: return combine(operand(0), 1, operand(1));
  case Op::Subtract: return combine(operand(0), -1, operand(1));
  case Op::Multiply: return product(operand(0), operand(1));
  default: return std::nullopt;
  }
}

std::optional<Span> spanOf(const Counted& loop, const Meaning& meaning) {
  const std::int64_t overshoot = loop.reachesBound ? 0 : loop.step > 0 ? 1 : -1;
  const auto first = asLinear(*loop.first, meaning);
  const auto last = combine(asLinear(*loop.bound, meaning), -1, Linear{{}, overshoot});
  if (!first || !last || first->coefficient(loop.counter) != 0 || last->coefficient(loop.counter) != 0)
    return std::nullopt;
  return loop.step > 0 ? Span{loop.counter, *first, *last} : Span{loop.counter, *last, *first};
}

std::optional<Linear> leastOver(std::optional<Linear> value, const std::vector<Span>& spans) {
  for (const Span& span : spans | std::views::reverse) {
    if (!value) break;
    const std::int64_t factor = value->coefficient(span.counter);
    value->terms.erase(span.counter);
    value = combine(value, factor, factor > 0 ? span.least : span.greatest);
  }
  return value;
}

bool isComparison(const ir::Expr& expr) {
  return expr.kind == ExprKind::Binary && expr.op >= Op::Less && expr.op <= Op::NotEqual;
}

bool isLogical(const ir::Expr& expr) { return expr.op == Op::And || expr.op == Op::Or || expr.op == Op::Not; }

VariableSet setBefore(const analysis::Facts& facts, const ir::Function& function, const ir::Stmt& stmt) {
  VariableSet set;
  for (const ir::Stmt* around = function.body; around != &stmt;) {
    const auto next = std::ranges::find_if(
        around->stmts, [&](const ir::Stmt* child) { return child && holds(*child, stmt); });
    if (next == around->stmts.end()) break;
    if (around->init()) noteAssignments(*around->init(), set);
    if (around->kind == StmtKind::Block)
      for (const ir::Stmt* earlier : std::ranges::subrange(around->stmts.begin(), next)) {
        noteAssignments(*earlier, set);
        if (hasSideEntry(facts, *earlier)) set.clear();
      }
    around = *next;
    if (hasSideEntry(facts, *around)) set.clear();
  }
  set.insert(function.parameters.begin(), function.parameters.end());
  return set;
}

} // namespace heddle::transform

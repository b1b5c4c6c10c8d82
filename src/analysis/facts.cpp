#include "analysis/facts.h"

#include "analysis/limits.h"
#include "analysis/symbols.h"
#include "ir/walk.h"

#include <algorithm>

namespace heddle::analysis {
namespace {

using ir::ExprKind;
using ir::Op;
using Number = std::optional<std::int64_t>;

/// Only small values are followed, so that no operation on two of them overflows or wraps unseen.
Number within(Number value, const ir::Type& type) {
  if (!value || !type.isInteger() || *value > INT32_MAX || *value < INT32_MIN) return std::nullopt;
  const Interval limits = Interval::of(type);
  return *value >= limits.low.value_or(*value) && *value <= limits.high.value_or(*value) ? value
                                                                                         : std::nullopt;
}

Number fold(Op op, Number a, Number b) {
  if (!a || !b) return std::nullopt;
  const bool shifts = *a >= 0 && *b >= 0 && *b < 31;
  if (op == Op::Add) return *a + *b;
  if (op == Op::Subtract) return *a - *b;
  if (op == Op::Multiply) return *a * *b;
  if (op == Op::Divide && *b != 0) return *a / *b;
  if (op == Op::ShiftLeft && shifts) return *a << *b;
  if (op == Op::ShiftRight && shifts) return *a >> *b;
  return std::nullopt;
}

} // namespace

Facts::Facts(const ir::Program& program, Library library)
    : program(program), library(std::move(library)), pointsTo(program, this->library),
      effects(program, this->library, pointsTo) {
  for (const ir::Function* function : program.functions)
    if (function->body) collect(*function);
}

void Facts::collect(const ir::Function& function) {
  ir::forEachExpr(*function.body, [&](const ir::Expr& expr) {
    if (expr.kind == ExprKind::Assign || expr.kind == ExprKind::Increment)
      reassigned_.insert(rootVariable(expr.operand(0)));
    if (expr.kind == ExprKind::Opaque && !expr.onlyReads)
      for (const ir::Expr* operand : expr.operands) reassigned_.insert(rootVariable(*operand));
  });
  ir::forEachStmt(*function.body, [&](const ir::Stmt& stmt) {
    for (std::size_t i = 0; i < stmt.variables.size(); ++i) initializers_[stmt.variables[i]] = stmt.exprs[i];
  });
}

const std::optional<Refusal>& Facts::pastLimit(const ir::Function& function) const {
  const auto found = limits_.find(&function);
  return found != limits_.end() ? found->second : limits_[&function] = whyTooLarge(function);
}

const Syntax& Facts::syntax(const ir::Stmt& stmt) const {
  const auto found = syntax_.find(&stmt);
  return found != syntax_.end() ? found->second : syntax_[&stmt] = syntaxOf(stmt);
}

const LiveAround& Facts::liveAround(const Loop& loop) const {
  if (!liveness_.contains(loop.function)) liveness_[loop.function] = liveAroundLoops(*loop.function);
  std::map<const ir::Stmt*, LiveAround>& known = liveness_[loop.function];
  // A loop that stands for a region ends where the region's last loop does.
  const std::vector<const ir::Stmt*>& inside = loop.stmt->body().stmts;
  if (!known.contains(loop.stmt) && !inside.empty() && known.contains(inside.back()))
    known[loop.stmt].after = known.at(inside.back()).after;
  return known[loop.stmt];
}

bool Facts::isPlain(const ir::Variable& variable) const {
  const ir::Type& type = *variable.type;
  return (type.isScalar() || type.kind == ir::TypeKind::Vector) && !type.isVolatile && !type.isAtomic &&
         !variable.isUnusual && !variable.name.empty() && !pointsTo.isAddressTaken(variable);
}

bool Facts::isSetOnce(const ir::Variable& variable) const {
  return isPlain(variable) && !reassigned_.contains(&variable);
}

const ir::Expr* Facts::initializer(const ir::Variable& variable) const {
  const auto local = initializers_.find(&variable);
  return variable.isLocal() && local != initializers_.end() ? local->second : variable.initializer;
}

Number Facts::constant(const ir::Variable& variable) const {
  if (const auto found = constants_.find(&variable); found != constants_.end()) return found->second;
  constants_[&variable] = std::nullopt; // A cycle of calls proves nothing.
  const ir::Type& type = *variable.type;
  const bool isReadOnly = type.isConst && !type.isVolatile && !variable.isUnusual;
  if (!type.isInteger() || !(isReadOnly || isSetOnce(variable))) return std::nullopt;
  Number value;
  if (variable.storage == ir::Storage::Parameter)
    value = commonArgument(variable);
  else if (initializer(variable))
    value = constant(*initializer(variable));
  return constants_[&variable] = within(value, type);
}

Number Facts::commonArgument(const ir::Variable& parameter) const {
  const ir::Function& function = *parameter.function;
  if (pointsTo.hasUnknownCallers(function)) return std::nullopt;
  const std::size_t slot =
      1 + (std::ranges::find(function.parameters, &parameter) - function.parameters.begin());
  Number common;
  for (const CallSite& site : effects.callers(function)) {
    const Number value =
        slot < site.call->operands.size() ? constant(site.call->operand(slot)) : std::nullopt;
    if (!value || (common && common != value)) return std::nullopt;
    common = value;
  }
  return common;
}

Number Facts::constant(const ir::Expr& expr) const {
  Number value = expr.constant;
  if (value) return within(value, *expr.type);
  if (const ir::Variable* variable = ir::loadedVariable(expr))
    value = constant(*variable);
  else if (expr.kind == ExprKind::Cast)
    value = constant(expr.operand(0));
  else if (expr.kind == ExprKind::Unary && expr.op == Op::Negate)
    value = fold(Op::Subtract, 0, constant(expr.operand(0)));
  else if (expr.kind == ExprKind::Binary)
    value = fold(expr.op, constant(expr.operand(0)), constant(expr.operand(1)));
  return within(value, *expr.type);
}

} // namespace heddle::analysis

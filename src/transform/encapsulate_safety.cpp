#include "transform/encapsulate_safety.h"

#include "analysis/points_to_world.h"
#include "ir/walk.h"

#include <algorithm>
#include <array>
#include <fmt/format.h>
#include <utility>

namespace heddle::transform::encapsulation {
namespace {

using analysis::Object;
using ir::ExprKind;
using ir::StmtKind;

/// Whether the program surely has one thread, and leaves its static variables writable.
bool isAlone(const analysis::Facts& facts) {
  const auto isRisky = [](const ir::Function* function) {
    constexpr std::array names{"pthread_create", "thrd_create", "timer_create",
                               "clone",          "dlopen",      "mprotect"};
    return std::ranges::count(names, function->name) > 0;
  };
  return analysis::isClosed(facts.program, facts.library) &&
         std::ranges::none_of(facts.program.functions, isRisky) &&
         std::ranges::none_of(facts.program.units, &ir::Unit::hasOpenMpPragmas);
}

/// The rounding mode changes only in calls that are not quiet.
bool isEnvironment(const Object* object) {
  return object->kind == Object::Kind::Hidden && object->hidden == analysis::Hidden::Environment;
}

} // namespace

bool isNumber(const ir::Type& type) {
  return !type.builtinName.empty() && (type.isInteger() || (type.isFloat() && type.size >= 4));
}

Safety::Safety(const analysis::Facts& facts) : facts(facts), isAlone_(isAlone(facts)) {}

void Safety::enter(const ir::Stmt& loop) {
  loops_.push_back(&loop);
  spansOutside_.push_back(spans_.size());
  const Meaning meaning = [this](const ir::Variable& variable) { return counterOrConstant(variable); };
  if (std::ranges::any_of(facts.program.units, &ir::Unit::wrapsSigned)) return;
  const std::optional<Counted> counted = asCounted(facts, loop);
  if (const std::optional<Span> span = counted ? spanOf(*counted, meaning) : std::nullopt)
    spans_.push_back(*span);
}

void Safety::leave() {
  spans_.resize(spansOutside_.back());
  spansOutside_.pop_back();
  loops_.pop_back();
}

std::string Safety::whyNotQuietCall(const ir::Expr& call) const {
  const analysis::Effects effects = facts.effects.of(call);
  const auto isChanging = [](const Object* object) {
    return object->kind == Object::Kind::Hidden && !isEnvironment(object);
  };
  if (!call.type->isPointer() && effects.writes.empty() && effects.hazards.empty() &&
      std::ranges::none_of(effects.reads, isChanging))
    return {};
  return fmt::format("calls '{}', which may do more than compute a number", analysis::nameFor(call));
}

std::string Safety::whyNotQuiet(const ir::Expr& expr) const {
  std::string why;
  ir::forEachExpr(expr, [&](const ir::Expr& part) {
    if (!why.empty()) return;
    if (part.type->isVolatile || part.type->isAtomic)
      why = fmt::format("uses '{}', which is volatile or atomic", analysis::nameFor(part));
    else if (part.field && part.field->isBitField)
      why = fmt::format("uses the bit-field '{}'", part.field->name);
    else if (part.kind == ExprKind::Assign || part.kind == ExprKind::Increment)
      why = fmt::format("changes '{}' inside an expression", analysis::nameFor(part));
    else if (part.kind == ExprKind::Call)
      why = whyNotQuietCall(part);
    else if (part.kind == ExprKind::Opaque || part.kind == ExprKind::Statements ||
             part.kind == ExprKind::CompoundLiteral || part.kind == ExprKind::InitList ||
             !part.mentions.variables.empty())
      why = "holds an expression that cannot move";
  });
  return why;
}

std::string Safety::whyNotAssignment(const ir::Expr& expr) const {
  if (expr.kind != ExprKind::Assign && expr.kind != ExprKind::Increment) {
    const std::string why = whyNotQuiet(expr);
    return why.empty() ? "assigns nothing" : why;
  }
  for (const ir::Expr* operand : expr.operands)
    if (std::string why = whyNotQuiet(*operand); !why.empty()) return why;
  if (!std::ranges::all_of(expr.operands, [](const ir::Expr* operand) { return isNumber(*operand->type); }))
    return fmt::format("sets '{}', which is not a number", analysis::nameFor(expr));
  return expr.needsSpelling || !expr.mentions.variables.empty() ? "comes from a macro" : "";
}

std::string Safety::whyNotSimple(const ir::Stmt& stmt) const {
  if (stmt.isLoop()) return "holds a loop";
  if (stmt.kind != StmtKind::Expression && stmt.kind != StmtKind::Declare && stmt.kind != StmtKind::If &&
      stmt.kind != StmtKind::Block && stmt.kind != StmtKind::Empty)
    return stmt.kind == StmtKind::DeclareOther ? "declares more than variables" : "jumps";
  if (stmt.needsSpelling || !stmt.mentions.variables.empty()) return "cannot be written in another way";
  for (const ir::Variable* variable : stmt.variables)
    if (!isScalar(*variable) || !isNumber(*variable->type) || variable->type->declaration == &stmt)
      return fmt::format("declares '{}', which is not a plain number", variable->name);
  for (const ir::Expr* expr : stmt.exprs)
    if (expr)
      if (std::string why = stmt.kind == StmtKind::Expression ? whyNotAssignment(*expr) : whyNotQuiet(*expr);
          !why.empty())
        return why;
  for (const ir::Stmt* child : stmt.stmts)
    if (std::string why = child ? whyNotSimple(*child) : ""; !why.empty()) return why;
  return {};
}

bool Safety::isMovable(const ir::Expr& call, const ir::Function& caller) const {
  const ir::Function* callee = ir::directCallee(call);
  if (!callee || callee == &caller || !callee->type->hasPrototype ||
      !call.operand(0).operand(0).mentions.declarations.empty())
    return false;
  if (callee->body) return std::ranges::all_of(facts.effects.of(*callee).reads, isEnvironment);
  const analysis::LibraryFunction* known = facts.library.find(*callee, call);
  return known && std::ranges::all_of(facts.effects.besidesArguments(*known).reads, isEnvironment);
}

bool Safety::isAffine(const ir::Expr& condition) const {
  if (isLogical(condition))
    return std::ranges::all_of(condition.operands, [&](const ir::Expr* part) { return isAffine(*part); });
  const analysis::VariableSet& changed = facts.syntax(loops_.back()->body()).assigned;
  const Meaning meaning = [&](const ir::Variable& variable) {
    return isScalar(variable) && !changed.contains(&variable) ? itself(variable)
                                                              : counterOrConstant(variable);
  };
  const auto isLinear = [&](const ir::Expr* side) { return asLinear(*side, meaning).has_value(); };
  return isComparison(condition) ? std::ranges::all_of(condition.operands, isLinear) : isLinear(&condition);
}

std::optional<Linear> Safety::counterOrConstant(const ir::Variable& variable) const {
  if (std::ranges::count(spans_, &variable, &Span::counter) > 0) return itself(variable);
  const std::optional<std::int64_t> value = facts.constant(variable);
  return value && std::in_range<std::int32_t>(*value) ? std::optional(Linear{{}, *value}) : std::nullopt;
}

bool Safety::isInBounds(const ir::Expr& subscript, std::int64_t count) const {
  const std::optional<Linear> value =
      asLinear(subscript, [this](const ir::Variable& variable) { return counterOrConstant(variable); });
  const auto isNeverNegative = [&](const std::optional<Linear>& margin) {
    const std::optional<Linear> least = leastOver(margin, spans_);
    return least && least->terms.empty() && least->constant >= 0;
  };
  return isNeverNegative(value) && isNeverNegative(combine(Linear{{}, count - 1}, -1, value));
}

bool Safety::isAlwaysThere(const ir::Expr& lvalue) const {
  if (lvalue.kind == ExprKind::Variable) {
    const ir::Variable& variable = *lvalue.variable;
    return isAlone_ && variable.storage == ir::Storage::Static && variable.unit && !variable.isUnusual;
  }
  if (lvalue.kind == ExprKind::Member)
    return !lvalue.field->parent->isUnion && isAlwaysThere(lvalue.operand(0));
  if (lvalue.kind != ExprKind::Index || lvalue.operand(0).kind != ExprKind::Decay) return false;
  const ir::Expr& array = lvalue.operand(0).operand(0);
  return isInBounds(lvalue.operand(1), array.type->count.value_or(0)) && isAlwaysThere(array);
}

} // namespace heddle::transform::encapsulation

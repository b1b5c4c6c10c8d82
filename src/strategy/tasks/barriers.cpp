#include "strategy/tasks/barriers.h"

#include "ir/printable.h"
#include "ir/walk.h"
#include "transform/reach.h"

#include <algorithm>
#include <fmt/format.h>

namespace heddle::strategy::tasks {
namespace {

using analysis::Hazard;
using analysis::Hidden;
using analysis::Reason;
using ir::StmtKind;
using Barrier = std::optional<analysis::Refusal>;

Barrier barrier(Reason reason, const std::string& what, const std::string& culprit, ir::Location where) {
  analysis::Refusal refusal{reason, "a task " + what, culprit};
  if (where) refusal.evidence.push_back({where, "here"});
  return refusal;
}

Barrier fromHazard(const Hazard& hazard) {
  const auto say = [&](Reason reason, const std::string& what) {
    return barrier(reason, what, hazard.culprit, hazard.where ? hazard.where->location : ir::Location());
  };
  switch (hazard.kind) {
  case Hazard::Kind::UnknownCall:
    return say(Reason::UnknownCall, fmt::format("calls '{}', of which nothing is known", hazard.culprit));
  case Hazard::Kind::Opaque:
    return say(Reason::Opaque, fmt::format("holds code that heddle does not model ({})", hazard.culprit));
  case Hazard::Kind::Volatile:
    return say(Reason::Volatile, fmt::format("uses '{}', which is volatile or atomic", hazard.culprit));
  default: return say(Reason::EarlyExit, fmt::format("may end the program through '{}'", hazard.culprit));
  }
}

/// The callees' summaries settle most statements of a large program, without a summary of the statement.
Barrier inCalls(const analysis::Facts& facts, const ir::Stmt& stmt) {
  Barrier found;
  ir::forEachExpr(stmt, [&](const ir::Expr& expr) {
    const ir::Function* callee = expr.kind == ir::ExprKind::Call ? ir::directCallee(expr) : nullptr;
    if (found || !callee) return;
    if (callee->body && !facts.effects.of(*callee).hazards.empty())
      found = fromHazard(facts.effects.of(*callee).hazards.front());
    if (callee->isSystem && analysis::libraryName(*callee).starts_with("alloca"))
      found = barrier(Reason::CannotMove, "calls alloca, whose memory belongs to this function", callee->name,
                      expr.location);
  });
  return found;
}

Barrier inEffects(const analysis::Facts& facts, const ir::Stmt& stmt) {
  const analysis::Effects& effects = facts.effects.of(stmt);
  if (!effects.hazards.empty()) return fromHazard(effects.hazards.front());
  for (const analysis::Object* named : effects.namedStatics)
    if (const ir::Variable* variable = named->variable; variable->storage == ir::Storage::ThreadLocal)
      return barrier(Reason::ThreadLocal, fmt::format("uses the thread-local '{}'", variable->name),
                     variable->name, stmt.location);
  // Floating-point arithmetic reads the environment without saying so, and a clock times the code around it.
  for (const Hidden hidden : {Hidden::Environment, Hidden::Clock})
    if (effects.writes.contains(facts.pointsTo.object(hidden)))
      return barrier(Reason::OrderedEffect, fmt::format("uses {}", analysis::describe(hidden)), "",
                     stmt.location);
  if (effects.reads.contains(facts.pointsTo.object(Hidden::Errno)))
    return barrier(Reason::OrderedEffect, "reads errno, which each thread has its own of", "errno",
                   stmt.location);
  return std::nullopt;
}

Barrier inJumps(const ir::Function& function, const ir::Stmt& stmt, const analysis::Syntax& syntax) {
  for (const ir::Stmt* jump : {syntax.leaves, syntax.breaks, syntax.continues})
    if (jump) return barrier(Reason::EarlyExit, "may jump past the statements after it", "", jump->location);
  const ir::Stmt* entry = syntax.strayCase;
  if (!syntax.labels.empty()) {
    std::set<const ir::Stmt*> inside;
    ir::forEachStmt(stmt, [&](const ir::Stmt& part) { inside.insert(&part); });
    ir::forEachStmt(*function.body, [&](const ir::Stmt& jump) {
      if (jump.kind == StmtKind::Goto && !inside.contains(&jump) &&
          (jump.text.empty() || syntax.labels.contains(jump.text)))
        entry = &jump;
    });
  }
  return entry ? barrier(Reason::CannotMove, "can be entered by a jump", "", entry->location) : std::nullopt;
}

bool hasConstPart(const ir::Type& type) {
  const auto isFixed = [](const ir::Field& field) { return hasConstPart(field.type->innermost()); };
  return type.isConst || (type.isRecord() && std::ranges::any_of(type.record->fields, isFixed));
}

/// Whether a task can compute its value in a variable of its own, and hand that back.
bool isResult(const analysis::Facts& facts, const ir::Variable& variable, const ir::Expr* initializer) {
  const ir::Type& type = *variable.type;
  return variable.isLocal() && initializer && initializer->kind != ir::ExprKind::InitList &&
         (type.isScalar() || (type.isRecord() && !hasConstPart(type))) && transform::isFileScope(type) &&
         !facts.pointsTo.isAddressTaken(variable);
}

Barrier inDeclarations(const analysis::Facts& facts, const ir::Stmt& stmt, const analysis::Syntax& syntax) {
  if (stmt.kind == StmtKind::DeclareOther)
    return barrier(Reason::CannotMove, "declares a name for the rest of the block", "", stmt.location);
  for (std::size_t i = 0; i < stmt.variables.size(); ++i)
    if (const ir::Variable& variable = *stmt.variables[i]; !isResult(facts, variable, stmt.exprs[i]))
      return barrier(Reason::CannotMove,
                     fmt::format("declares '{}', which is more than a name for a value", variable.name),
                     variable.name, variable.location);
  const bool hasScope = stmt.isLoop() || stmt.kind == StmtKind::Block || stmt.kind == StmtKind::If;
  for (const ir::Variable* variable : syntax.declared) {
    if (variable->name.empty() && !hasScope && facts.pointsTo.isAddressTaken(*variable))
      return barrier(Reason::CannotMove, "makes a compound literal that outlives it", "", stmt.location);
    if (variable->isUnusual || (!variable->isLocal() && !variable->type->isConst))
      return barrier(Reason::CannotMove,
                     fmt::format("declares '{}', of which there must be only one", variable->name),
                     variable->name, variable->location);
  }
  return std::nullopt;
}

} // namespace

analysis::Syntax wholeSyntaxOf(const ir::Stmt& stmt) {
  ir::Stmt block;
  block.kind = StmtKind::Block;
  block.stmts = {&stmt};
  return analysis::syntaxOf(block);
}

Barrier findBarrier(const analysis::Facts& facts, const ir::Function& function, const ir::Stmt& stmt) {
  if (const Barrier& large = facts.pastLimit(function)) return large;
  if (Barrier found = inCalls(facts, stmt)) return found;
  const analysis::Syntax syntax = wholeSyntaxOf(stmt);
  if (Barrier found = inJumps(function, stmt, syntax)) return found;
  if (Barrier found = inDeclarations(facts, stmt, syntax)) return found;
  if (const std::string why = ir::whyTextCannotMove(function, stmt); !why.empty())
    return barrier(Reason::CannotMove, why, "", stmt.location);
  return inEffects(facts, stmt);
}

} // namespace heddle::strategy::tasks

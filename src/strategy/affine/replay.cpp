// Slices a region for the scalars that are read after it. What is left of
//
//     for (t = 0; t < steps; t++) { relax(next, cur); swap = cur; cur = next; next = swap; }
//
// for `cur` is the loop with its three assignments.
#include "ir/rewrite.h"
#include "ir/walk.h"
#include "strategy/affine/extraction.h"

#include <algorithm>

namespace heddle::strategy::affine {

using namespace analysis;
using ir::ExprKind;
using ir::StmtKind;

namespace {

class Slicer {
public:
  Slicer(const Extraction& region, VariableSet variables) : needed(std::move(variables)), region_(region) {
    std::set<const ir::Expr*> changed;
    for (const Group& group : region.memory.groups)
      for (const Access* access : group.all)
        (group.writes.empty() && group.isFixed && region.symbols.depth(access->offset) == 0 ? unchanged_
                                                                                            : changed)
            .insert(access->where);
    for (const ir::Expr* lvalue : changed) unchanged_.erase(lvalue);
  }

  VariableSet needed;
  bool hasFailed = false;

  Stmts slice(const Stmts& statements) {
    Stmts kept;
    for (const ir::Stmt* stmt : statements)
      if (const ir::Stmt* part = slice(stmt)) kept.push_back(part);
    for (const ir::Stmt* stmt : Stmts(kept)) useAll(*stmt, kept);
    return kept;
  }

private:
  /// A declaration is kept whole, and the variables that come with a needed one must not draw a warning.
  void useAll(const ir::Stmt& declaration, Stmts& scope) const {
    if (declaration.variables.size() < 2) return;
    const ir::Builder& build = region_.build;
    for (const ir::Variable* variable : declaration.variables)
      scope.push_back(build.evaluate(build.cast(build.types.voidType, build.ref(*variable))));
  }

  /// Null if none of it is needed.
  const ir::Stmt* slice(const ir::Stmt* stmt) {
    const auto isNeeded = [&](const ir::Variable* variable) { return needed.contains(variable); };
    if (!stmt || std::ranges::none_of(syntaxOfAll({stmt}).assigned, isNeeded)) return nullptr;
    if (stmt->kind == StmtKind::Block) return region_.build.block(slice(stmt->stmts));
    for (const ir::Expr* expr : stmt->exprs)
      if (expr) ir::forEachExpr(*expr, [&](const ir::Expr& part) { hasFailed |= !admit(part); });
    for (const ir::Variable* variable : stmt->variables)
      hasFailed |= !region_.bound.contains(variable) || variable->type->isVariablyModified();
    if (stmt->kind == StmtKind::Expression || stmt->kind == StmtKind::Declare) return stmt;
    if (stmt->isLoop()) {
      const Syntax& body = region_.facts.syntax(stmt->body());
      hasFailed |= body.breaks || (body.continues && slice(&stmt->body()));
    }
    hasFailed |= !stmt->isLoop() && stmt->kind != StmtKind::If;
    Stmts children = stmt->stmts;
    for (const ir::Stmt*& child : children) {
      const bool mayGo = !child || child == stmt->init();
      child = slice(child);
      if (!child && !mayGo) child = region_.build.block({});
    }
    if (stmt->init() && children.back()) {
      Stmts body{children.front()};
      useAll(*children.back(), body);
      if (body.size() > 1) children.front() = region_.build.block(body);
    }
    return ir::withChildren(region_.build.program, *stmt, stmt->exprs, std::move(children));
  }

  bool admit(const ir::Expr& expr) {
    if (!expr.mentions.variables.empty()) return false;
    switch (expr.kind) {
    case ExprKind::Variable:
      if (!region_.changing.contains(expr.variable))
        return !region_.facts.syntax(*region_.walked.body.stmt).declared.contains(expr.variable);
      needed.insert(expr.variable);
      return region_.bound.contains(expr.variable);
    case ExprKind::Load: {
      const ir::Variable* variable = ir::loadedVariable(expr);
      return unchanged_.contains(&expr.operand(0)) ||
             (variable && (region_.changing.contains(variable) || region_.trace.plain.contains(variable) ||
                           region_.facts.constant(*variable)));
    }
    case ExprKind::Assign:
    case ExprKind::Increment:
      return ir::assignedVariable(expr) && region_.bound.contains(ir::assignedVariable(expr));
    case ExprKind::Call: {
      const Effects effects = region_.facts.effects.of(expr);
      return effects.reads.empty() && effects.writes.empty();
    }
    default:
      return expr.kind != ExprKind::Statements && expr.kind != ExprKind::Opaque &&
             expr.kind != ExprKind::CompoundLiteral;
    }
  }

  const Extraction& region_;
  std::set<const ir::Expr*> unchanged_; ///< Lvalues with one value throughout the region.
};

} // namespace

std::optional<Stmts> replayFor(const Extraction& region, VariableSet variables) {
  if (variables.empty()) return Stmts();
  Slicer slicer(region, std::move(variables));
  for (;;) {
    const std::size_t known = slicer.needed.size();
    Stmts kept = slicer.slice(region.nest.region.statements);
    if (slicer.hasFailed) return std::nullopt;
    if (slicer.needed.size() == known) return kept;
  }
}

} // namespace heddle::strategy::affine

#include "transform/encapsulate_steps.h"

#include "ir/walk.h"

#include <algorithm>
#include <utility>

namespace heddle::transform::encapsulation {
namespace {

using ir::ExprKind;
using ir::Op;
using ir::StmtKind;

const ir::Expr* withType(const ir::Builder& build, const ir::Expr* made, const ir::Type* type) {
  ir::Expr& copy = build.program.make(*made);
  copy.type = type;
  return &copy;
}

std::optional<StepId> versionOf(const Versions& versions, const ir::Variable* variable) {
  const auto found = versions.find(variable);
  return found == versions.end() ? std::nullopt : std::optional(found->second);
}

} // namespace

const ir::Expr* loadOf(const ir::Builder& build, const ir::Expr& lvalue) {
  ir::Expr& load = build.program.make(ir::Expr{});
  load.kind = ExprKind::Load;
  load.type = lvalue.type;
  load.operands = {&lvalue};
  load.isImplicit = true;
  return &load;
}

void Steps::add(const ir::Stmt& stmt) {
  stmt_ = &stmt;
  addPart(stmt);
}

void Steps::addTest(const ir::Stmt& stmt) {
  stmt_ = &stmt;
  addCondition(*stmt.condition());
}

StepId Steps::push(Step step) {
  step.stmt = stmt_;
  step.guards = guards_;
  step.versions = versions;
  if (step.variable) versions[step.variable] = all.size();
  all.push_back(std::move(step));
  return all.size() - 1;
}

void Steps::addPart(const ir::Stmt& part) {
  if (part.kind == StmtKind::If) return addIf(part);
  if (part.kind == StmtKind::Expression) return addAssignment(*part.exprs[0]);
  for (std::size_t i = 0; i < part.variables.size(); ++i) {
    const ir::Variable* variable = part.variables[i];
    if (!guards_.empty()) vanishing.insert(variable);
    if (part.exprs[i]) push({.type = variable->type, .variable = variable, .value = part.exprs[i]});
  }
  for (const ir::Stmt* child : part.stmts) addPart(*child);
}

void Steps::addAssignment(const ir::Expr& assignment) {
  const ir::Expr& target = assignment.operand(0);
  const bool isIncrement = assignment.kind == ExprKind::Increment;
  const ir::Expr* value = isIncrement ? build_.integer(1) : &assignment.operand(1);
  if (assignment.op != Op::None) {
    const ir::Type* promoted =
        target.type->size < build_.types.intType->size ? build_.types.intType : target.type;
    value = withType(build_, build_.binary(assignment.op, loadOf(build_, target), value),
                     isIncrement ? promoted : assignment.otherType);
  }
  const ir::Variable* variable = ir::assignedVariable(assignment);
  if (variable && safety_.isScalar(*variable))
    push({.type = target.type, .variable = variable, .value = value});
  else
    push({.type = target.type, .target = &target, .value = value});
}

StepId Steps::addCondition(const ir::Expr& condition) {
  const ir::Type* type = build_.types.intType;
  const ir::Expr* truth =
      isComparison(condition) || isLogical(condition)
          ? &condition
          : withType(build_, build_.binary(Op::NotEqual, &condition, build_.integer(0)), type);
  return push({.type = type, .value = truth, .isCondition = true});
}

void Steps::addIf(const ir::Stmt& stmt) {
  const StepId condition = addCondition(*stmt.condition());
  const Versions before = versions;
  const auto addBranch = [&](const ir::Stmt* branch, bool outcome) {
    guards_.push_back({stmt.condition(), outcome, condition});
    if (branch) addPart(*branch);
    guards_.pop_back();
    Versions changed = std::exchange(versions, before);
    std::erase_if(changed, [&](const auto& version) { return version.second < condition; });
    return changed;
  };
  const Versions then = addBranch(&stmt.body(), true);
  const StepId firstOtherwise = all.size();
  const Versions otherwise = addBranch(stmt.otherwise(), false);
  joinStores(condition, firstOtherwise);

  // Each join tests the condition anew, so what the condition reads is overwritten last.
  const analysis::VariableSet tested = analysis::syntaxOf(*build_.evaluate(stmt.condition())).named;
  const analysis::Syntax& syntax = safety_.facts.syntax(stmt);
  for (const bool isTested : {false, true})
    for (const ir::Variable* variable : syntax.assigned) {
      const Step::Choice choice{condition, versionOf(then, variable), versionOf(otherwise, variable)};
      if (tested.contains(variable) != isTested || syntax.declared.contains(variable) ||
          (!choice.then && !choice.otherwise))
        continue;
      const ir::Expr* old =
          choice.then && choice.otherwise ? nullptr : loadOf(build_, *build_.ref(*variable));
      push({.type = variable->type, .variable = variable, .value = old, .choice = choice});
    }
}

/// The one store among these steps, if it is under no further `if` and nothing reads memory after it.
std::optional<StepId> Steps::finalStore(StepId begin, StepId end) const {
  std::optional<StepId> store;
  for (StepId id = begin; id < end; ++id) {
    if (store && (all[id].target || !all[id].choice)) return std::nullopt;
    if (all[id].target) store = id;
  }
  return store && all[*store].guards.size() == guards_.size() + 1 ? store : std::nullopt;
}

/// Two branches that end in a store to the same place become one store.
void Steps::joinStores(StepId condition, StepId firstOtherwise) {
  const std::optional<StepId> then = finalStore(condition + 1, firstOtherwise);
  const std::optional<StepId> otherwise = finalStore(firstOtherwise, all.size());
  if (!then || !otherwise || !ir::sameExpr(*all[*then].target, *all[*otherwise].target)) return;
  bool isSamePlace = true;
  ir::forEachExpr(*all[*then].target, [&](const ir::Expr& part) {
    isSamePlace &= !part.variable || versionOf(all[*then].versions, part.variable) ==
                                         versionOf(all[*otherwise].versions, part.variable);
  });
  if (!isSamePlace) return;
  const ir::Expr* target = std::exchange(all[*then].target, nullptr);
  all[*otherwise].target = nullptr;
  push({.type = target->type, .target = target, .choice = Step::Choice{condition, then, otherwise}});
}

} // namespace heddle::transform::encapsulation

#include "strategy/tasks/task.h"

#include "analysis/liveness.h"
#include "ir/rewrite.h"
#include "transform/nest.h"

#include <algorithm>
#include <fmt/format.h>

namespace heddle::strategy::tasks {
namespace {

using Stmts = ir::Builder::Stmts;

const ir::Stmt& codeOf(const Graph& graph, const std::vector<Position>& task) {
  Stmts statements;
  for (const Position position : task) statements.push_back(&graph.at(position));
  return *graph.build.block(statements);
}

std::string memberFor(const ir::Variable& result) { return "heddle_new_" + result.name; }

} // namespace

OutlinedTask::OutlinedTask(Graph& graph, const Group& group, std::size_t index,
                           const transform::FunctionEdits& edits, const std::string& name,
                           const std::string& comment)
    : graph_(graph), build_(graph.build), code_(codeOf(graph, group.tasks[index])),
      moved_(*transform::withRegions(build_, edits, code_)),
      outliner_(graph.facts, build_, {&graph.function, &code_}, moved_, name + "_shared") {
  for (const auto& [variable, setter] : graph.results(group.first, group.last))
    if (group.taskOf(setter) == index) results_.insert(variable);
  for (const ir::Stmt* stmt : code_.stmts)
    for (const ir::Variable* declared : stmt->variables) {
      if (std::ranges::count(outliner_.outside(), declared->name, &ir::Variable::name) > 0)
        transform::cannotMove(fmt::format("a task uses two variables named '{}'", declared->name),
                              declared->location, "rename one of them");
      results_.insert(declared);
    }

  const analysis::VariableSet inputs = analysis::liveIntoIteration(asIteration(build_, code_), results_);
  for (const ir::Variable* variable : outliner_.outside()) bind(*variable, inputs.contains(variable));
  Stmts statements = ir::rewrite(build_.program, moved_,
                                 {.onExpr = [&](const ir::Expr& expr) { return outliner_.rebind(expr); }})
                         ->stmts;
  std::ranges::copy(save(), std::back_inserter(statements));
  definition_ = outliner_.define(name, statements, comment);
}

void OutlinedTask::bind(const ir::Variable& variable, bool needsValue) {
  if (!variable.function) return;
  // A constant stays one, since an initializer or a `case` may rely on that.
  const bool isFixed = variable.type->isArithmetic() && graph_.facts.isSetOnce(variable) && needsValue;
  if (isFixed && outliner_.tryRedeclare(variable)) return;
  if (!graph_.isCopied(variable)) return outliner_.passAddress(variable);
  // `sizeof` needs the lengths of an array, if not its address.
  if (!needsValue && !variable.type->isVariablyModified())
    return outliner_.declareOwn(variable, variable.type, nullptr);
  if (const auto constant = graph_.facts.constant(variable))
    return outliner_.declareOwn(variable, variable.type, build_.integer(*constant));
  outliner_.passValue(variable, false);
}

Stmts OutlinedTask::save() {
  if (results_.empty()) return {};
  for (const ir::Variable* variable : results_)
    outliner_.addMember(memberFor(*variable), outliner_.storedType(*variable), nullptr);
  const ir::Expr* shared = outliner_.addParameter("heddle_shared", outliner_.receiver.type,
                                                  [this] { return build_.ref(outliner_.receiver); });
  Stmts statements;
  for (const ir::Variable* variable : results_)
    statements.push_back(build_.set(result(shared, *variable), outliner_.stored(*variable)));
  return statements;
}

const ir::Stmt* OutlinedTask::run(const ir::Expr* shared) const {
  const bool receives = !definition_->function->parameters.empty();
  return build_.block({receives ? build_.declare(outliner_.receiver, build_.addressOf(shared)) : nullptr,
                       build_.evaluate(outliner_.call(*definition_->function))});
}

Stmts OutlinedTask::restore(const ir::Expr* shared) const {
  Stmts statements;
  for (const ir::Variable* variable : results_)
    if (outliner_.outside().contains(variable))
      statements.push_back(build_.set(build_.ref(*variable), result(shared, *variable)));
  return statements;
}

const ir::Expr* OutlinedTask::result(const ir::Expr* shared, const ir::Variable& variable) const {
  return build_.member(shared, memberFor(variable));
}

} // namespace heddle::strategy::tasks

// One task as a function of its own, with the struct that carries its inputs and results.
#pragma once

#include "strategy/tasks/graph.h"
#include "transform/outline.h"

namespace heddle::strategy::tasks {

class OutlinedTask {
public:
  /// Throws Declined.
  OutlinedTask(Graph& graph, const Group& group, std::size_t index, const transform::FunctionEdits& edits,
               const std::string& name, const std::string& comment);

  const ir::Record& record() const { return outliner_.record; }
  const ir::Stmt* definition() const { return definition_; }

  // `shared` is the task's struct.
  ir::Builder::Stmts fill(const ir::Expr* shared) const { return outliner_.fill(shared); }
  const ir::Stmt* run(const ir::Expr* shared) const;
  /// Gives the variables from before the group the values that the task left in them.
  ir::Builder::Stmts restore(const ir::Expr* shared) const;
  /// The value that the task left in a variable that one of its statements declares.
  const ir::Expr* result(const ir::Expr* shared, const ir::Variable& variable) const;

private:
  void bind(const ir::Variable& variable, bool needsValue);
  ir::Builder::Stmts save();

  const Graph& graph_;
  const ir::Builder& build_;
  const ir::Stmt& code_;
  const ir::Stmt& moved_; ///< The same with the regions inside it.
  transform::Outliner outliner_;
  analysis::VariableSet results_;
  const ir::Stmt* definition_ = nullptr;
};

} // namespace heddle::strategy::tasks

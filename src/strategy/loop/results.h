// The scalars that a parallel loop leaves behind. Each run of iterations keeps its own in a `part`, and the
// parts are merged in iteration order, so that ties and last values come out as in the original.
#pragma once

#include "analysis/loop_facts.h"
#include "transform/outline.h"

namespace heddle::strategy::loop {

class Results {
public:
  Results(const ir::Builder& build, transform::Outliner& outliner, const std::string& structName);

  /// Binds a scalar whose role is Last, LastIfSet, Accumulated, Selected or Payload.
  void add(const analysis::Scalar& scalar);
  bool empty() const { return scalars_.empty(); }

  /// `expr`, noting that it happened if it is an assignment that the merge must know about.
  const ir::Expr* watch(const ir::Expr& expr) const;
  /// The first and the last statements of a run.
  ir::Builder::Stmts declareFlags() const;
  ir::Builder::Stmts save(const ir::Expr* part) const;
  ir::Builder::Stmts merge(const ir::Expr* part) const;
  /// Copies the merged values from `shared` to the original variables.
  ir::Builder::Stmts restore(const ir::Expr* shared) const;

  ir::Record& record;

private:
  const ir::Type* partialType(const ir::Type& type) const;
  const ir::Stmt* mergeOne(const analysis::Scalar& scalar, const ir::Expr* part) const;
  const ir::Variable* flagOf(const analysis::Scalar& scalar) const;

  const ir::Builder& build_;
  transform::Outliner& outliner_;
  std::vector<analysis::Scalar> scalars_;
  std::map<const ir::Variable*, const ir::Variable*, analysis::InSourceOrder> flags_;
};

} // namespace heddle::strategy::loop

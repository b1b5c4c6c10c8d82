// What one statement costs. It guides choices and proves nothing.
#pragma once

#include "model/estimate.h"
#include "transform/edits.h"

namespace heddle::strategy::tasks {

class Cost {
public:
  Cost(const analysis::Facts& facts, const ir::Builder& build, const ir::Function& function,
       const ir::Stmt& stmt);

  /// In simple operations, with a typical value for whatever is not constant.
  double typical() const { return estimate_.typicalIteration(); }
  /// Whether it depends on values that only the running program has.
  bool isOpen() const;
  bool isKnown() const { return !isOpen() && !estimate_.isGuess; }
  /// The part of it, from 0 to 1, that is spent in these loops. It must be known.
  double shareIn(const std::set<const ir::Stmt*>& loops) const;
  /// The statement as a loop's one iteration. Its trace is empty if the analysis cannot follow it.
  const analysis::LoopFacts& traced() const { return *loop_; }

  /// A sum of operations, as C.
  struct Formula {
    double constant = 0;
    ir::Builder::Exprs terms;
    bool isGuess = false;
  };
  /// Adds terms that can stand before the statement, and before any code that sets only `unsettled`.
  void addTo(Formula& formula, transform::Edits& edits, const analysis::VariableSet& unsettled) const;

private:
  const analysis::Facts& facts_;
  const ir::Builder& build_;
  std::unique_ptr<analysis::LoopFacts> loop_;
  model::Estimate estimate_;
};

} // namespace heddle::strategy::tasks

// Which of the runtime's threads does each stage, for a plan that names its threads.
#pragma once

#include "strategy/pipeline/pipeline.h"

namespace heddle::strategy::pipeline {

class Placement {
public:
  /// Fails at the plan's line if a range is not over a counter of the loop.
  Placement(const ir::Builder& build, const Study& study, const plan::Section& section, const Cut& cut);

  /// Otherwise the runtime decides.
  bool namesThreads() const { return !firstThread_.empty(); }
  /// The first of a stage's threads, and how many there are.
  std::pair<int, int> threadsOf(const Stage& stage) const;
  int firstOf(std::size_t planThread) const { return firstThread_.at(planThread); }

  /// The counters that ranges are over.
  analysis::VariableSet iterators;
  using Read = std::function<const ir::Expr*(const ir::Variable&)>;
  /// Whether every stage has a thread for the iteration; null if that is certain.
  const ir::Expr* isCovered(const Read& read) const;
  /// The number of the thread that does the stage; null if there is no choice to make.
  const ir::Expr* route(const Stage& stage, const Read& read) const;

private:
  const ir::Expr* isWithin(const plan::Thread& thread, const Read& read) const;

  const ir::Builder& build_;
  const plan::Section& section_;
  const Cut& cut_;
  std::vector<int> firstThread_;
};

} // namespace heddle::strategy::pipeline

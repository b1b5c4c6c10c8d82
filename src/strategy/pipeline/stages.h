// Between a plan's threads and the stages of a stream.
#pragma once

#include "strategy/pipeline/order.h"

namespace heddle::strategy::pipeline {

/// Steps [first, last].
struct Stage {
  int first = 0;
  int last = 0;
  bool isOrdered = false;
  std::vector<std::size_t> threads; ///< In the section. Several only if they have ranges.
};

struct Sync {
  int stage = 0;
  int after = 0;
  std::int64_t distance = 1;
};

struct Cut {
  std::vector<Stage> stages;
  std::vector<Sync> syncs;
  /// The reductions of which each thread keeps a part. The others lie in one ordered stage.
  std::vector<Reduction> spread;

  int stageOf(int step) const;
  /// Whether steps [first, last] are in one stage that does one iteration at a time.
  bool keepsInOrder(int first, int last) const;
};

struct Proposal {
  std::vector<plan::Thread> threads; ///< Empty if the stream cannot be cut usefully.
  std::vector<plan::Place> kernels; ///< Calls that no cut goes through, and that are better left as they are.
  double gain = 1;                  ///< With as many threads as it can use.
  double iteration = 0;             ///< Its typical cost.
};

/// Whether it has a call or a loop.
bool holdsWork(const ir::Stmt& stmt);

/// Cuts where the ties allow, and joins stages that are too light to be worth a hand-off. With `force`, every
/// stage but the first holds a call or a loop, and that is all that is asked.
Proposal proposeThreads(const Stream& stream, const Order& order, bool force);

/// The stages that a section's threads make. Fails at the plan's line if they would break a dependence.
Cut cutBy(const ir::Program& program, const Stream& stream, const Order& order, const plan::Section& section);

} // namespace heddle::strategy::pipeline

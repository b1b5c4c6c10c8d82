// The irregular strategy: a loop whose iterations meet through index arrays is inspected when it runs, and
// then runs by the schedule that was found.
#pragma once

#include "model/estimate.h"
#include "plan/plan.h"
#include "transform/edits.h"

namespace heddle::strategy::irregular {

struct Keys;
struct Scatter;

/// An lvalue in the loop's own text at which iterations may meet.
struct Contested {
  const ir::Expr* where = nullptr;
  std::string name;
  bool isWritten = false;
  bool isUpdate = false; ///< It is the target of `x op= e`, whose value is not used.
};

/// The part of a loop that computes the contested addresses.
struct Slice {
  /// A loop without `init` or test, whose body reports one iteration's touches.
  const ir::Stmt* loop = nullptr;
  std::set<const ir::Expr*> loads;    ///< The lvalues in memory that it reads. The loop writes none of them.
  std::set<const ir::Expr*> foreseen; ///< The lvalues that it reports exactly when the loop touches them.
};

struct Study {
  /// Without refusals or copies. If its guards hold, iterations meet only at `contested`.
  std::unique_ptr<analysis::LoopFacts> loop;
  model::Estimate estimate;
  std::vector<Contested> contested;    ///< A touch's `heddle_access` is its position here.
  bool mayAlias = false;               ///< Contested lvalues may meet through different pointers.
  std::set<const ir::Expr*> unwritten; ///< Lvalues that the guards keep apart from all writes.
  Slice slice;
  bool isSettled = false; ///< Nothing can write what the slice loads between two executions.

  /// Auto is for a scatter that gets both of its executors, between which the runtime chooses.
  plan::Executor executor = plan::Executor::Levels;
  std::shared_ptr<const Scatter> scatter;
  std::shared_ptr<const Keys> keys; ///< For the owners executor.
};

/// Throws transform::Declined.
std::unique_ptr<Study> study(const analysis::Facts& facts, const ir::Builder& build,
                             const analysis::Loop& loop, const plan::Section& section);

/// Adds the region's code to `edits`, or throws transform::Declined.
void lower(const analysis::Facts& facts, const ir::Builder& build, const Study& study,
           const plan::Section& section, transform::Edits& edits);

/// Phrases for what is inspected, and for how long a schedule is kept.
std::vector<std::string> describe(const Study& study);

} // namespace heddle::strategy::irregular

// The task strategy: independent statements of one block run side by side.
//
//     sobel(smooth, sobel_x, gx);      one task
//     sobel(smooth, sobel_y, gy);      another
//     magnitude(gx, gy, mag);          needs both, so the group ends before it
#pragma once

#include "analysis/facts.h"
#include "plan/plan.h"
#include "transform/edits.h"

namespace heddle::strategy::tasks {

/// Disjoint groups of the block's own statements that are legal and, unless `force`, pay. Each Thread is a
/// task.
std::vector<plan::Section> propose(const analysis::Facts& facts, const ir::Builder& build,
                                   const ir::Function& function, const ir::Stmt& block, bool force);

/// Likewise, by what a profile says each statement takes. A statement that weighs 0 makes no task by itself.
using Weigh = std::function<double(const ir::Stmt&)>;
std::vector<plan::Section> propose(const analysis::Facts& facts, const ir::Builder& build,
                                   const ir::Function& function, const ir::Stmt& block, const Weigh& weigh);

struct Lowered {
  ir::Location location;
  std::vector<const ir::Stmt*> statements; ///< In source order.
  std::vector<std::string> tasks;          ///< A phrase for each, such as "lines 12-14".
};

/// Checks the tasks, which together are consecutive statements of `block`, and adds their code. Throws
/// Declined.
///
/// The one statement that it replaces is `block`. Regions that `edits` has inside the tasks move with them.
Lowered lower(const analysis::Facts& facts, const ir::Builder& build, transform::Edits& edits,
              const ir::Function& function, const ir::Stmt& block,
              const std::vector<std::vector<const ir::Stmt*>>& tasks, bool forced,
              std::optional<int> cores = std::nullopt);

/// Whether, on two cores, the tasks surely take less time than their statements do in order, however well the
/// `parallel` loops in them scale.
bool outrunsLoops(const analysis::Facts& facts, const ir::Builder& build, const ir::Function& function,
                  const std::vector<std::vector<const ir::Stmt*>>& tasks,
                  const std::set<const ir::Stmt*>& parallel);

} // namespace heddle::strategy::tasks

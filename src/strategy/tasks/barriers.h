// Statements that no task can hold, whatever the others do.
#pragma once

#include "analysis/facts.h"
#include "analysis/refusal.h"

namespace heddle::strategy::tasks {

/// Why a statement of a block in `function` must run in its place and on its own thread, if it must.
std::optional<analysis::Refusal> findBarrier(const analysis::Facts& facts, const ir::Function& function,
                                             const ir::Stmt& stmt);

/// The statement's Syntax, with the `init` of a loop.
analysis::Syntax wholeSyntaxOf(const ir::Stmt& stmt);

} // namespace heddle::strategy::tasks

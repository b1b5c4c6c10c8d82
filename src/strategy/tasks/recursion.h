// Only the top call of a recursion runs its tasks side by side. The calls under it go to a copy of the
// function as it was written, so they pay nothing for that.
#pragma once

#include "analysis/facts.h"
#include "transform/edits.h"

namespace heddle::strategy::tasks {

/// Whether the function recurses through others, which the copy does not prevent.
bool isTestedAtEveryLevel(const analysis::Facts& facts, const ir::Function& function);

/// Sends the function's calls of itself to the copy, if it has any. Throws Declined.
void recurseSequentially(const ir::Builder& build, transform::Edits& edits, const ir::Function& function);

} // namespace heddle::strategy::tasks

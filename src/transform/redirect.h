// Points code at the running thread's copy of some memory, and has allocations recorded.
#pragma once

#include "analysis/loop_facts.h"
#include "transform/edits.h"

namespace heddle::transform {

/// Rewrites the callees of a loop for its copies, and returns the edits for the loop's own text. Variables
/// that the loop itself names are left to the outliner. Throws Declined.
std::map<const ir::Expr*, ExprEdit> redirectToCopies(const analysis::LoopFacts& loop,
                                                     const ir::Builder& build, Edits& edits);

/// Makes the calls that allocate these objects go through the runtime. Throws Declined.
void recordAllocations(const std::set<const analysis::Object*>& objects, const ir::Builder& build,
                       Edits& edits);

} // namespace heddle::transform

// Which variables hold a value that may still be read. It is exact for scalars whose address is not taken;
// any other mention of a variable counts as a read.
#pragma once

#include "analysis/syntax.h"

#include <map>

namespace heddle::analysis {

/// The variables that may be read before they are set again, at some points of a loop.
struct LiveAround {
  VariableSet atTest;
  VariableSet after;
  VariableSet afterGoto; ///< At the labels to which a `goto` inside it leads.
};
std::map<const ir::Stmt*, LiveAround> liveAroundLoops(const ir::Function& function);
/// Whether that takes at most `steps`, each of which is one variable at one branch or jump.
bool isLivenessWithin(const ir::Function& function, std::size_t steps);

/// The variables whose values on entry to an iteration may be read in it, or may last to its end if they are
/// in `readAtEnd`.
VariableSet liveIntoIteration(const ir::Stmt& loop, const VariableSet& readAtEnd = {});

} // namespace heddle::analysis

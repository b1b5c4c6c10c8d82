// The objects that one statement touches, with its callees seen as this statement calls them.
#pragma once

#include "analysis/facts.h"

namespace heddle::strategy::tasks {

struct Footprint {
  analysis::ObjectSet reads;
  analysis::ObjectSet writes;
  bool assignsErrno = false; ///< Other than through the library, which never clears it.
};

/// A part of the statement's Effects, which must have no hazards. Memory that the statement itself allocates
/// may be left out: other code can only reach that through something else that the statement wrote.
Footprint footprintOf(const analysis::Facts& facts, const ir::Stmt& stmt);

} // namespace heddle::strategy::tasks

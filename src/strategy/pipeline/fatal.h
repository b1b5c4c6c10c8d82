// Branches that end the program, such as `if (full) { fputs("overflow", stderr); exit(1); }`.
//
// One is taken at most once, so it need not order its stage. Its thread first waits for all earlier
// iterations.
#pragma once

#include "analysis/facts.h"

namespace heddle::strategy::pipeline {

/// The outermost ones in `code` that use no state of the library but its output.
std::vector<const ir::Stmt*> fatalBranchesIn(const analysis::Facts& facts, const ir::Stmt& code);

} // namespace heddle::strategy::pipeline

// What becomes of each loop, for a terminal.
#pragma once

#include "report/diagnostic.h"
#include "search/parallelize.h"

namespace heddle::report {

/// How a region runs in parallel, such as "pipeline in 'f', dealt mapping".
std::string headline(const search::Verdict& verdict);

/// A diagnostic for every loop, with its evidence and remedy.
std::string explainLoops(const search::Outcome& outcome, const Diagnostics& diagnostics);

/// One line for each parallel region, and one for each of its stages or tasks.
std::string listRegions(const search::Outcome& outcome, const Diagnostics& diagnostics);

/// Such as "2 of 7 loops run in parallel, and 1 block runs as tasks", without a line feed.
std::string countLoops(const search::Outcome& outcome);

} // namespace heddle::report

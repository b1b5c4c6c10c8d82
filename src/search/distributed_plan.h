// The plan and the verdicts for `emit=mpi`.
#pragma once

#include "distribute/distribute.h"
#include "search/parallelize.h"

namespace heddle::search {

/// What the options and their plan ask for. Throws PlanError.
distribute::Distribution distributionFor(const analysis::Facts& facts, const ir::Builder& build,
                                         const Options& options);

Outcome planForRanks(const analysis::Facts& facts, const ir::Builder& build, const Options& options);

} // namespace heddle::search

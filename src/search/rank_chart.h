// From a profile and the distribution for some options to the model's picture of the run.
#pragma once

#include "model/rank_program.h"
#include "search/parallelize.h"

namespace heddle::search {

/// The options must have a profile. Throws PlanError.
model::RankProgram chartForRanks(ir::Program& program, const Options& options);

} // namespace heddle::search

// A prediction for the ranks of a cluster, as JSON and as text. docs/simulation.md describes them.
#pragma once

#include "model/rank_run.h"

namespace heddle::report {

/// `runs` are for rising numbers of ranks. The last is the one that was asked for.
std::string toSummaryJson(const model::RankProgram& program, const std::vector<model::RankRun>& runs,
                          const model::Platform& platform);
std::string describe(const model::RankProgram& program, const std::vector<model::RankRun>& runs,
                     const model::Platform& platform);

} // namespace heddle::report

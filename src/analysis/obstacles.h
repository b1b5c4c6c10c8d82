// What keeps a loop's iterations in order whatever memory they touch: jumps, outside effects, unknown code.
#pragma once

#include "analysis/facts.h"
#include "analysis/refusal.h"

namespace heddle::analysis {

/// A loop past a limit gets that refusal alone, whatever else is in the way.
std::vector<Refusal> findObstacles(const Facts& facts, const Loop& loop);

} // namespace heddle::analysis

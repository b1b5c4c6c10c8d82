// From a loop's accesses to the bytes that one iteration needs.
//
// The part of an offset that grows with the loop's counter is the stride, and isl bounds the rest:
//
//     for i: for (j = 1; j < n - 1; j++) … u[(i - 1) * n + j] …        [8 - 8n, -8) + i * 8n
#pragma once

#include "distribute/region.h"

namespace heddle::distribute {

/// `keys` are a scatter's, or null. Adds to the loop's guards. Throws transform::Declined.
std::vector<Area> areasOf(const analysis::Facts& facts, analysis::LoopFacts& loop,
                          const strategy::irregular::Keys* keys);

} // namespace heddle::distribute

// Chooses between blocks and cycles for a sequence of loops.
//
// Blocks suit a stencil, whose neighbouring iterations share data. Cycles suit a triangle, whose blocks are
// uneven. Between two loops that disagree, their common arrays must move. The cheapest path through the
// sequence is found by dynamic programming.
#pragma once

#include "distribute/region.h"

namespace heddle::distribute {

/// Sets the schedules of the independent loops. `regions` are in the order in which they run.
void chooseLayouts(std::vector<Region>& regions);

} // namespace heddle::distribute

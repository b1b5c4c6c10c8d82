// The order of the loops inside a tile.
#pragma once

#include "strategy/affine/subnest.h"

namespace heddle::strategy::affine {

/// A Loops step. Statements get loops of their own wherever dependences allow, and each has its best loop
/// innermost if it can.
Step orderLoops(const Subnest& subnest);

/// A Loops step for one statement, with these positions as its loops. The last is unrolled if it is short.
Step nestLoops(const Subnest& subnest, const std::vector<isl::union_map>& positions);

} // namespace heddle::strategy::affine

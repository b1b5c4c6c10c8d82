// Whether a schedule can be kept without a look at the index arrays.
#pragma once

#include "strategy/irregular/irregular.h"

namespace heddle::strategy::irregular {

/// Whether nothing can write or free what the slice loads between the loop's first execution and its last.
bool isSettled(const analysis::Facts& facts, const analysis::Loop& loop, const Slice& slice);

} // namespace heddle::strategy::irregular

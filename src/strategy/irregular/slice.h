// Cuts the computation of the contested addresses out of a loop.
#pragma once

#include "strategy/irregular/irregular.h"

namespace heddle::strategy::irregular {

/// With `keys` it reports those, and otherwise addresses. Throws transform::Declined.
Slice sliceOf(const analysis::Facts& facts, const ir::Builder& build, const Study& study, const Keys* keys);

} // namespace heddle::strategy::irregular

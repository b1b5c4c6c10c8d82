// A nest as text, for tests and for debugging.
#pragma once

#include "strategy/affine/nest.h"

namespace heddle::strategy::affine {

/// A line for each statement and reference, with the names of the source:
///
///     S1[i, k] : 0 <= i < n and 0 <= k < n at 0 1 0
///       updates temporary sum[i]
///       reads a[i, k]
std::string toText(const Nest& nest);

} // namespace heddle::strategy::affine

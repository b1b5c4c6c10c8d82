// Wavefronts: tiles of a fully permutable band, each of which waits for the two before it.
#pragma once

#include "strategy/affine/subnest.h"

namespace heddle::strategy::affine {

/// Over the first two members of `band`. Absent if the tiles would be too few or too small to pay.
std::optional<Step> scheduleWavefront(const Subnest& subnest, const std::vector<isl::union_map>& band);

} // namespace heddle::strategy::affine

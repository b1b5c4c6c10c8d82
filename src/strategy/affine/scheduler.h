// Finds the coarsest parallelism that a subnest has, with the least synchronization.
#pragma once

#include "strategy/affine/subnest.h"

namespace heddle::strategy::affine {

/// The subnest's strongly connected components, fused where threads can then share them without
/// communication.
std::vector<Subnest> partition(const Subnest& subnest);

/// `parts` are the partition of `subnest`.
Step schedule(const Subnest& subnest, const std::vector<Subnest>& parts);

} // namespace heddle::strategy::affine

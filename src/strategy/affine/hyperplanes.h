// Space and time partitions: for each statement, an affine function along which no dependence goes back.
#pragma once

#include "strategy/affine/subnest.h"

namespace heddle::strategy::affine {

/// The members of the outermost fully permutable band, as many as the heaviest statement has independent
/// ones. If there is a space partition, it is the first.
std::vector<isl::union_map> outermostBand(const Subnest& subnest);

/// A time partition that advances in every heavy statement, and leaves each its innermost loop.
std::optional<isl::union_map> sharedOuterLoop(const Subnest& subnest);

} // namespace heddle::strategy::affine

// Non-uniform dependences. Their distances vary, but none may be short:
//
//     a[2*j + 3][i + 1] = … a[2*i + j + 1][i + j + 3] …          from i, j = 1, no two rows are less than 4
//     apart
//
// So the rows of a tile as high as the minimum distance do not depend on one another.
#pragma once

#include "strategy/affine/subnest.h"

namespace heddle::strategy::affine {

struct DistanceZone {
  Subnest subnest;
  std::int64_t distance = 0; ///< The least that a dependence within it spans.
};

/// Consecutive ranges of `position`, each with a larger minimum distance than the one before. Empty if no
/// range has a distance above 1.
std::vector<DistanceZone> zonesAlong(const Subnest& subnest, const isl::union_map& position);

/// A phrase for a zone. With constant bounds, it gives the corners of the integer hull of the iterations that
/// dependences start from, and the most that such tiles can gain.
std::string describe(const DistanceZone& zone, const isl::union_map& position);

} // namespace heddle::strategy::affine

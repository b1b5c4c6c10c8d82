// Index-set splitting: dependences that pass through one slice of a loop vanish on either side of it.
#pragma once

#include "strategy/affine/subnest.h"

namespace heddle::strategy::affine {

/// For a subnest of one statement: its instances before, at and after the one value of `dimension` whose
/// results the other values use. Empty unless that removes every dependence along it.
std::vector<Subnest> splitAtPivot(const Subnest& subnest, int dimension);

/// The values of the parameters for which only `statement` has instances and none of them depends on another
/// along `dimension`, as in the tiles off the diagonal of a triangular solve.
isl::set whenFreeAlong(const Subnest& subnest, const isl::set& statement, int dimension);

} // namespace heddle::strategy::affine

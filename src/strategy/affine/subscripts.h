// Splits the offsets into one array into subscripts: `8 * (1100 * i + j)` and `8 * (n * i + j)` are [i, j].
//
// Different subscripts are different elements only while each inner one stays within its row. That is proved,
// or guarded, or else the strides are given up.
#pragma once

#include "strategy/affine/extraction.h"

namespace heddle::strategy::affine {

/// An access, in the coordinates of its statement.
struct Touch {
  std::size_t statement = 0;
  const analysis::Access* access = nullptr;
  analysis::Poly offset;
  analysis::Poly size;
  std::vector<analysis::RegionTrace::Index> indices;
  analysis::Cond condition; ///< When an instance makes it.
  isl::set instances;       ///< Those that may, with coordinates and all else as parameters.

  /// Of its first element, outermost first. Empty if it may be anywhere.
  std::vector<analysis::Poly> subscripts;
  analysis::Poly count; ///< How many elements it takes.
};

/// The touches of each member of a struct that has arrays in it, with offsets from that member. It is one
/// list if they cannot be kept apart.
std::vector<std::vector<Touch>> splitMembers(Extraction& region, std::vector<Touch> touches);

/// Sets the subscripts and counts, and returns the rank. Rows may overlap in an array that is not written.
std::size_t splitOffsets(Extraction& region, std::vector<Touch>& touches, bool isWritten);

} // namespace heddle::strategy::affine

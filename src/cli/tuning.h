// Finds the block sizes of affine regions by measurement.
#pragma once

#include "cli/contest.h"

namespace heddle::cli {

struct Tuned {
  plan::Plan plan;
  double speedup = 1; ///< As measured.
};

/// Halves and doubles the sizes of the `hot` sections, one at a time, and follows what gains. Returns nothing
/// if no change does. Throws InputError if one changes the results.
std::optional<Tuned> tune(Contest& contest, const Job& job, const plan::Plan& plan,
                          const std::vector<std::size_t>& hot);

} // namespace heddle::cli

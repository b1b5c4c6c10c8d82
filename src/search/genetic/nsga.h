// NSGA-II (Deb, Pratap, Agarwal and Meyarivan, 2002), with an archive from which some parents come.
#pragma once

#include "search/genetic/trials.h"

namespace heddle::search::genetic {

/// Breeds until the trials are over, and leaves the results in their archive.
void evolve(Trials& trials, Random& random);

} // namespace heddle::search::genetic

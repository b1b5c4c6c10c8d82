// Searching one space, by the method and with the effort that suit it.
#pragma once

#include "search/genetic/trials.h"

namespace heddle::search::genetic {

struct Effort {
  Method method = Method::Automatic;
  double weight = 1; ///< 1 for a region that is the whole program.
};

Harvest explore(Space& space, const Axes& axes, Grain grain, Effort effort, Random random);

} // namespace heddle::search::genetic

// From the whole program's menus to a front that is worth reading.
#pragma once

#include "search/genetic/bottom_up.h"

namespace heddle::search::genetic {

/// Every cost in it is the model's for the whole scenario.
Front shortlist(const Findings& findings, const model::TaskGraph& graph, const Machine& machine);

} // namespace heddle::search::genetic

// A picture of the plan that was used, in the language of Graphviz.
#pragma once

#include "search/parallelize.h"

namespace heddle::report {

/// One graph, with a cluster for each parallel section.
std::string toDot(const search::Outcome& outcome);

} // namespace heddle::report

// The plan that static estimates suggest.
#pragma once

#include "search/realize.h"

namespace heddle::search {

Outcome planByEstimates(const analysis::Facts& facts, const ir::Builder& build, const Options& options);

} // namespace heddle::search

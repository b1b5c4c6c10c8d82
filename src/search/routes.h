// Which thread does each sampled iteration of a stage that a plan splits by ranges.
#pragma once

#include "model/scenario.h"
#include "search/chart.h"

namespace heddle::search {

/// Sets the layout's routes, and first makes up samples if the region has none. `firstThreads` has the
/// layout's number for each of the section's threads. A counter that does not start at a constant is taken to
/// start at 0.
void addRoutes(const analysis::Facts& facts, const strategy::pipeline::Cut& cut,
               const std::vector<int>& firstThreads, Chart& chart, model::Layout& layout);

} // namespace heddle::search

// From a scenario that the search found to the plan that says the same.
#pragma once

#include "model/scenario.h"
#include "search/chart.h"

namespace heddle::search {

/// A plan names code, not contexts. So where a scenario treats the contexts of some code differently, the one
/// that takes longest decides. For `keepsWhole`, see strategy::pipeline::nameThreads().
plan::Plan planOf(const ir::Program& program, const Chart& chart, const model::Scenario& scenario,
                  const model::Platform& platform, bool keepsWhole);

} // namespace heddle::search

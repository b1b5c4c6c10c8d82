// Taking out of a solution what it can do without.
#pragma once

#include "search/genetic/machine.h"
#include "search/genetic/pareto.h"

namespace heddle::search::genetic {

/// Drops regions, and goes back to the default batch, depth, schedule and main core, for as long as that
/// loses less than half the settings' resolution in all. What gains nothing is always dropped.
void simplify(Solution& solution, const model::TaskGraph& graph, const Machine& machine, const Ruler& ruler);

/// Orders solutions from the simplest: by regions, then choices that are not the default, then threads.
std::array<std::size_t, 3> complexityOf(const model::Scenario& scenario);

} // namespace heddle::search::genetic

// The analytic model: a scenario's time, energy and communication from mean costs, at a price that does not
// grow with the trip counts. docs/model.md gives the formulas.
#pragma once

#include "model/scenario.h"

#include <span>

namespace heddle::model {

/// Of code that takes `seconds` in the profile, on one core.
Cost sequentialCost(double seconds, Core core, const Platform& platform);

/// The iterations that a pipeline hands over at a time, and the batches between two stages: the layout's, or
/// what the runtime would choose.
int batchOf(const Region& region, const Layout& layout, const Platform& platform);
int depthOf(const Layout& layout);

/// Why a platform without coherent memory cannot run the layout; null if it can, or if it is coherent.
const char* whyNotAdmitted(const Region& region, const Layout& layout, const Platform& platform);

/// What regions inside a part change: the cost of the part's `inner` nodes with them, and the seconds that
/// the same nodes take in the profile.
struct Inner {
  std::size_t part = 0;
  double replacedSeconds = 0;
  Cost cost;
};

/// Of all the region's runs. It allocates nothing, since the search calls it for every individual.
Cost predict(const Region& region, const Layout& layout, const Platform& platform,
             std::span<const Inner> inner = {});

/// Of the whole program.
Cost predict(const TaskGraph& graph, const Scenario& scenario, const Platform& platform);

} // namespace heddle::model

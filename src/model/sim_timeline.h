// Lays the traces of a program's regions, and the code between them, along one axis of time.
#pragma once

#include "model/sim_program.h"

#include <optional>

namespace heddle::model::sim {

/// Where a region's FIFOs and skews are in a simulation.
struct Signals {
  std::size_t firstFifo = 0;
  std::vector<std::optional<std::size_t>> skews; ///< For each sync, unless an earlier one has the same skew.
};

/// Adds about `mostSpans` spans at most, with their changes and kernels. The threads, FIFOs and skews must
/// exist.
void drawTimeline(const Program& program, const std::map<NodeId, Signals>& signals, Core main,
                  std::size_t mostSpans, Simulation& simulation);

} // namespace heddle::model::sim

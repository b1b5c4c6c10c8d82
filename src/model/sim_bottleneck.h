// Says what limits a simulated program.
#pragma once

#include "model/sim_program.h"

namespace heddle::model::sim {

/// One sentence, about the code outside regions or the region that takes longest. `threads` give their names.
std::string bottleneckOf(const Program& program, std::span<const Simulation::Thread> threads);

} // namespace heddle::model::sim

// Choosing one point of a front.
#pragma once

#include "model/scenario.h"

#include <span>

namespace heddle::search {

enum class Goal : std::uint8_t { Fastest, LeastEnergy, Knee };

struct Wish {
  Goal goal = Goal::Fastest;
  std::optional<double> leastSpeedup;
  std::optional<double> mostEnergy; ///< 1 is the sequential program's.
  std::optional<int> mostCores;
  std::optional<double> mostLatency;
};

struct Picked {
  std::size_t index = 0; ///< If the wish cannot be met, the point that comes nearest.
  std::string shortfall; ///< Then a sentence that says how near; else empty.
};

Picked pick(std::span<const model::Cost> costs, const model::Cost& sequential, const Wish& wish);

} // namespace heddle::search

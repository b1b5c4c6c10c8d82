// The fields of a Blocking, for the code that treats them all alike.
#pragma once

#include "plan/plan.h"

#include <array>

namespace heddle::plan {

struct BlockingField {
  std::string_view keyword; ///< In a ParSpec.
  std::optional<int> Blocking::* value;
  int least;
  int most;
};

inline constexpr int simplest = 2;
inline constexpr int mostCacheKiB = 1 << 20;

inline constexpr std::array<BlockingField, 6> blockingFields{{
    {"cache", &Blocking::cacheKiB, 1, mostCacheKiB},
    {"timesteps", &Blocking::timeSteps, 1, 4096},
    {"rows", &Blocking::registerRows, 1, 32},
    {"columns", &Blocking::registerColumns, 1, 256},
    {"interleave", &Blocking::interleave, 1, 64},
    {"simplicity", &Blocking::simplicity, 0, simplest},
}};

} // namespace heddle::plan

// What the search knows of one way to run a piece of the program.
#pragma once

#include "model/scenario.h"

#include <array>
#include <memory>

namespace heddle::search::genetic {

/// The parallelism that something uses. `Pipelines` are dealt and staged ones together.
enum class Kind : std::uint8_t { Sequential, Loop, Dealt, Staged, Pipelines, Tasks, Mixed };
inline constexpr std::size_t kindCount = 7;

inline bool isPipeline(Kind kind) { return kind >= Kind::Dealt && kind <= Kind::Pipelines; }

inline Kind join(Kind a, Kind b) {
  if (a == b || b == Kind::Sequential) return a;
  if (a == Kind::Sequential) return b;
  return isPipeline(a) && isPipeline(b) ? Kind::Pipelines : Kind::Mixed;
}

Kind kindOf(const model::Region& region, const model::Layout& layout);

/// A number of cores for each class.
using Usage = std::array<std::int16_t, model::mostClasses>;

struct Outcome {
  model::Cost cost;
  Usage usage{}; ///< The most at a time.
  Kind kind = Kind::Sequential;
};

/// Of one piece after another.
Outcome inSequence(const Outcome& first, const Outcome& second);

struct Option {
  Outcome outcome;
  std::vector<std::shared_ptr<const model::Layout>> layouts;
};

using Menu = std::vector<Option>;

} // namespace heddle::search::genetic

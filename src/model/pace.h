// The rules by which the runtime sizes a region: heddle_layout.c, heddle_pace.c and heddle_loop.c.
// batchOf and depthOf, in objectives.h, are two more of them.
#pragma once

#include "model/scenario.h"

namespace heddle::model {

inline constexpr int mostTeam = 256;
inline constexpr double worthySeconds = 20e-6; ///< A shorter run stays sequential unless it is forced.
inline constexpr double pipelineGain = 1.1;    ///< So does a pipeline with a smaller speedup.
inline constexpr double callSeconds = 2e-9;    ///< What a stage adds to an iteration, in the profile's time.

/// The iterations of a mean run, and at least 1.
std::int64_t tripsOf(const Region& region);

/// How many of the layout's threads, from the first, take part in a loop that takes `seconds` a run on one.
int loopTeamOf(const Region& region, const Layout& layout, double seconds);

/// The pieces that such a loop is cut into. A thread that is free takes the next.
std::int64_t piecesOf(const Region& region, const Layout& layout, double seconds, int team);

/// The sizes of a pipeline that do not depend on its speed.
struct PipelineShape {
  PipelineShape(const Region& region, const Layout& layout);

  /// For a thread that takes `iterationSeconds` to go through all stages.
  int batch(double iterationSeconds) const;

  std::int64_t trips;
  bool isStaged;
  bool isBatchFixed;
  int team;
  double slotBytes;
  int mostBatch;
  std::int64_t slots; ///< The tokens of all threads. The FIFOs of a staged pipeline share them as one ring.
};

} // namespace heddle::model

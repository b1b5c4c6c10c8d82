// All the runs of one region, from a replay of bounded length.
#pragma once

#include "model/sim_machine.h"

namespace heddle::model::sim {

struct Effort {
  double jobs = 0; ///< About how many the replay may have.
  bool keepsTraces = false;
};

/// Whether the runtime uses the layout's threads.
enum class Verdict : std::uint8_t { Parallel, TooShort, NoGain };

struct Replay {
  Setup setup;
  Workload workload;
  Tally tally;               ///< Of all the region's runs.
  std::vector<Trace> traces; ///< Of the first runs.
  std::vector<std::int64_t> mostFills;
  double omittedSeconds = 0; ///< From the middle of the only trace, if the stream was too long to replay.
  Verdict verdict = Verdict::Parallel;
};

Replay replayRegion(const Region& region, const Layout& layout, const Platform& platform,
                    std::span<const Demand> parts, Effort effort, bool isNested);

/// An estimate, from the time that threads work and wait, and from what they hand over.
double joulesOf(const Replay& replay);

} // namespace heddle::model::sim

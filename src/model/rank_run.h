// Predicts a distributed program's run on a cluster, by following the MPI runtime's steps with a clock for
// each rank.
#pragma once

#include "model/rank_program.h"
#include "model/simulate.h"

namespace heddle::model {

inline constexpr int mostRanks = 1024;
/// The runtime's MAX_RANKS.
inline constexpr int mostWorkingRanks = 64;

enum class Purpose : std::uint8_t {
  Order,        ///< From rank 0, to start an execution.
  Distribution, ///< Data as sequential code left them.
  Exchange,     ///< Halos, ghosts and whatever else a distributed loop wrote.
  Result,       ///< Terms of sums, reductions and a relay's variables.
  Gather,       ///< Data for code that runs on rank 0.
};
inline constexpr std::size_t purposeCount = std::size_t(Purpose::Gather) + 1;

struct Traffic {
  double bytes = 0;
  double messages = 0;
};

/// Times are seconds on the platform.
struct RankRun {
  /// What a region, or the code outside all regions, adds to the run.
  struct Line {
    double seconds = 0;
    double sequentialSeconds = 0;
    double executions = 0;
    double distributed = 0; ///< Of the executions; the others ran on rank 0.
    Traffic traffic;
    int ranks = 1; ///< The most that had iterations.
  };

  int ranks = 1;
  double seconds = 0;
  double joules = 0;
  double sequentialSeconds = 0;
  double sequentialJoules = 0;
  std::vector<Line> lines; ///< One for each region, and then one for the sequential code with its gathers.
  std::array<Traffic, purposeCount> traffic{};
  std::vector<double> working; ///< For each rank.
  Simulation trace;            ///< With a thread for each of the first ranks.

  Traffic allTraffic() const;
};

/// Each rank has a node. The platform must have a cluster with that many, and they cannot be over
/// `mostRanks`. The trace keeps about `mostSpans` spans at most.
RankRun simulateRanks(const RankProgram& program, const Platform& platform, int ranks,
                      std::size_t mostSpans = 0);

} // namespace heddle::model

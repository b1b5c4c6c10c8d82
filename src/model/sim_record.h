// What the replay of a region leaves behind: totals, and a trace of each run.
#pragma once

#include "model/sim_workload.h"
#include "model/simulate.h"

namespace heddle::model::sim {

using ActivitySeconds = std::array<double, activityCount>;

inline double& during(ActivitySeconds& seconds, Activity activity) { return seconds[std::size_t(activity)]; }
inline double during(const ActivitySeconds& seconds, Activity activity) {
  return seconds[std::size_t(activity)];
}

/// In which a thread holds a core.
double busySeconds(const ActivitySeconds& seconds);
void addScaled(ActivitySeconds& to, const ActivitySeconds& from, double factor);

/// Sums over some runs of a region.
struct Tally {
  Tally(std::size_t threadCount, std::size_t stageCount);

  double seconds = 0;
  double tasks = 0;
  double messages = 0;
  double bytes = 0;
  double busSeconds = 0;
  std::vector<ActivitySeconds> threads;
  std::vector<ActivitySeconds> stages;   ///< Of all threads that are in the stage, or wait to enter it.
  std::vector<std::vector<double>> work; ///< For each thread, its seconds of work in each stage.
  std::vector<double> fillSeconds;       ///< For the FIFO after each stage, its fill summed over time.

  /// The factor may be negative.
  void add(const Tally& other, double factor);
  /// Makes each thread's seconds add up to the whole, which an extrapolation only nearly does.
  void balance();
};

/// One run, with times from its start.
struct Trace {
  struct Span {
    double start = 0;
    double end = 0;
    Range range; ///< With the stage, while it works.
    int thread = 0;
    int stage = 0;
    Activity activity = Activity::Idle;
  };
  /// Of the FIFO after a stage, or of the skew that a sync bounds.
  struct Change {
    double time = 0;
    std::int64_t value = 0;
    int index = 0;
  };

  double seconds = 0;
  std::vector<Span> spans; ///< Those of each thread are in order.
  std::vector<Change> fills;
  std::vector<Change> skews;
};

} // namespace heddle::model::sim

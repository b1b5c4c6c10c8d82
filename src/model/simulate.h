// A deterministic discrete-event replay of a profile's samples under a scenario.
#pragma once

#include "model/scenario.h"

#include <array>

namespace heddle::model {

enum class Activity : std::uint8_t {
  Idle,        ///< It has no part in what is running.
  Working,     ///<
  Starting,    ///< It is being given its work, or gives others theirs.
  Transfer,    ///< It moves data.
  WaitsInput,  ///< Its FIFO is empty.
  WaitsRoom,   ///< The FIFO after it is full.
  WaitsTurn,   ///< An ordered stage is still in an earlier batch.
  WaitsSync,   ///< For a loopsync.
  WaitsBus,    ///<
  WaitsCore,   ///< Another thread has its core.
  WaitsOthers, ///< It has finished, and the region has not.
};
inline constexpr std::size_t activityCount = std::size_t(Activity::WaitsOthers) + 1;

/// Such as "waits for input".
std::string_view nameOf(Activity activity);

/// Times are seconds on the platform, from the program's start.
struct Simulation {
  struct Span {
    double start = 0;
    double end = 0;
    Activity activity = Activity::Idle;
    int kernel = -1; ///< In `kernels`, while it works.
  };
  struct Thread {
    std::string name;
    Core core;
    std::vector<Span> spans;                   ///< In order.
    std::array<double, activityCount> seconds; ///< In the whole run.
  };
  struct Change {
    double time = 0;
    std::int64_t value = 0;
  };
  /// Its fill is in iterations.
  struct Fifo {
    std::string name;
    std::int64_t capacity = 0;
    double meanFill = 0;
    std::int64_t mostFill = 0;
    double bytes = 0; ///< That pass through it.
    std::vector<Change> fill;
  };
  /// By how many iterations one thread is ahead of the other.
  struct Skew {
    std::string name;
    std::vector<Change> values;
  };

  Cost cost;
  Cost sequential;
  std::vector<Thread> threads; ///< The main thread first.
  std::vector<Fifo> fifos;
  std::vector<Skew> skews;
  std::vector<std::string> kernels;
  std::string bottleneck;  ///< A sentence.
  bool isAbridged = false; ///< Spans and changes have gaps, where repetitions were only added up.
};

/// It keeps about `mostSpans` spans at most, so with 0 only the totals.
Simulation simulate(const TaskGraph& graph, const Scenario& scenario, const Platform& platform,
                    std::size_t mostSpans);

} // namespace heddle::model

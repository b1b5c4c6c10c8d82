// The analytic model's books for one mean run of a region. They live on the stack.
//
// A strategy's formula reads the loads, books who works and what is sent, and returns the critical path.
// Run::close then applies the limits that all strategies share, and prices the energy.
#pragma once

#include "model/objectives.h"
#include "model/pace.h"

#include <array>

namespace heddle::model {

inline constexpr std::size_t mostStages = 128;

/// A stage's parts, added up over one run.
struct Load {
  double seconds; ///< In the profile's time.
  double sharedBytes;
  double stateBytes; ///< At one time.
  double inputBytes;
};

/// Those of the layout's threads that may do the part.
Stage threadsOf(const Region& region, const Layout& layout, std::size_t part);

class Run {
public:
  Run(const Region& region, const Layout& layout, const Platform& platform, std::span<const Inner> inner);

  const Region& region;
  const Layout& layout;
  const Platform& platform;

  std::span<const Load> loads() const { return {loads_.data(), stages_}; }
  double work() const { return work_; } ///< Of all stages, in the profile's time.

  /// Takes the layout's first threads. It comes before all that follows.
  void hire(int team);
  int team() const { return team_; }
  double speed(int thread) const { return speeds_[thread]; }
  double slowestSpeed() const { return slowest_; }
  double fastestSpeed() const { return fastest_; }
  double totalSpeed() const { return totalSpeed_; }

  double busy(int thread) const { return busy_[thread]; }
  void occupy(int thread, double seconds) { busy_[thread] += seconds; }

  /// Books a hand-over, and returns the time that it takes the receiver.
  double send(double messages, double bytes) {
    messages_ += messages;
    bytes_ += bytes;
    return messages * platform.message.seconds + bytes * platform.byte.seconds;
  }

  /// Likewise for the program's own memory, which coherent caches bring in while the thread works.
  double fetch(double bytes) {
    const double seconds = send(0, bytes);
    return platform.isCoherent ? 0 : seconds;
  }

  /// Books the tokens of a pipeline.
  void hold(double bytes, double iterations) {
    tokenBytes_ = bytes;
    inFlight_ = iterations;
  }

  /// The cost of all runs, given one's critical path.
  Cost close(double path) const;

private:
  struct Usage;
  Usage usage() const;
  void addNested(Cost& cost) const;
  int stageOf(std::size_t part) const { return stages_ == 1 ? 0 : layout.stageOf[part]; }

  std::span<const Inner> inner_;
  std::size_t stages_;
  int team_ = 0;
  double work_ = 0;
  double slowest_ = 0;
  double fastest_ = 0;
  double totalSpeed_ = 0;
  double messages_ = 0;
  double bytes_ = 0;
  double tokenBytes_ = 0;
  double inFlight_ = 1;
  // Only the entries in use are ever set.
  std::array<Load, mostStages> loads_;
  std::array<double, mostTeam> speeds_;
  std::array<double, mostTeam> busy_;
};

/// Each hires its threads and returns the run's critical path, without the time to start them.
double timeLoop(Run& run);
double timeTasks(Run& run);
double timePipeline(Run& run);

} // namespace heddle::model

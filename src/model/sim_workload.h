// What the replayed iterations of a region cost: its samples, chosen, repeated and scaled.
#pragma once

#include "model/scenario.h"

#include <span>

namespace heddle::model::sim {

/// The iterations from `first` on.
struct Range {
  std::int64_t first = 0;
  std::int64_t count = 0;

  std::int64_t end() const { return first + count; }
};

/// An endless series of iterations, which repeats after a lap. Each part's total over a lap is exact.
///
/// A lap cycles through the samples. If there are too many, evenly spaced windows stand for them all.
class Workload {
public:
  /// `means` has each part's seconds in an average iteration. `trips` are those of one run of the region.
  Workload(const Region& region, const Layout& layout, std::span<const double> means, std::int64_t lap,
           double trips);

  /// On the machine that made the profile.
  double seconds(std::span<const std::size_t> parts, Range range) const;

  /// The samples in use are slots, in the order of the replay.
  std::size_t slotCount() const { return samples_.size(); }
  std::size_t sampleIn(std::size_t slot) const { return samples_[slot]; }
  std::size_t slotOf(std::int64_t iteration) const { return std::size_t(iteration % lap_) % slotCount(); }
  std::int64_t leftInLap(std::int64_t iteration) const { return lap_ - iteration % lap_; }

private:
  /// So many whole laps, cycles and slots, and a fraction of the next slot.
  struct Position {
    double laps = 0;
    double cycles = 0;
    std::size_t slot = 0;
    double fraction = 0;
  };

  Position within(double iterationsOfLap) const;
  Position locate(std::int64_t iteration) const;
  double weightBefore(std::size_t part, const Position& at) const;
  void addUp(const Region& region, std::size_t part, double mean);

  std::int64_t lap_;
  double slotsPerIteration_ = 1;
  std::vector<std::size_t> samples_;
  std::vector<std::vector<double>> sums_; ///< For each part, of the weights before each slot and of all.
  std::vector<double> lapWeights_;
  std::vector<double> scales_; ///< From weights to seconds.
};

} // namespace heddle::model::sim

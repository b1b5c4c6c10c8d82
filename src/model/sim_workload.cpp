#include "model/sim_workload.h"

#include <algorithm>
#include <cmath>
#include <numeric>

namespace heddle::model::sim {
namespace {

constexpr std::size_t mostValues = std::size_t(1) << 16;
constexpr std::size_t leastWindows = 8;

/// Routes need slots even where all iterations cost the same.
std::size_t availableSamples(const Region& region, const Layout& layout) {
  if (region.sampleCount() > 0) return region.sampleCount();
  std::size_t count = 1;
  for (const auto& route : layout.routes) count = std::max(count, route.size());
  return count;
}

/// `wanted` of the samples, in windows that are whole runs if those are short enough.
std::vector<std::size_t> chooseSamples(std::size_t available, std::size_t wanted, double trips) {
  std::vector<std::size_t> chosen(std::min(available, wanted));
  std::iota(chosen.begin(), chosen.end(), 0);
  if (available <= wanted) return chosen;
  const std::size_t longest = std::max<std::size_t>(wanted / leastWindows, 1);
  const std::size_t length =
      trips <= double(wanted) ? std::size_t(std::max(std::round(trips), 1.0)) : longest;
  const std::size_t windows = (wanted + length - 1) / length;
  for (std::size_t& slot : chosen) {
    const std::size_t middle = (2 * (slot / length) + 1) * (available / length) / (2 * windows);
    slot = (middle * length + slot % length) % available;
  }
  return chosen;
}

} // namespace

Workload::Workload(const Region& region, const Layout& layout, std::span<const double> means,
                   std::int64_t lap, double trips)
    : lap_(lap) {
  const std::size_t most = std::max(mostValues / means.size(), leastWindows);
  samples_ = chooseSamples(availableSamples(region, layout), std::min(most, std::size_t(lap)), trips);
  // A loop suffers from a trend across its iterations, which cycling would hide. A stream suffers from
  // bursts.
  if (region.strategy != plan::Strategy::Pipeline && trips > double(slotCount()))
    slotsPerIteration_ = double(slotCount()) / trips;
  for (std::size_t part = 0; part < means.size(); ++part) addUp(region, part, means[part]);
}

void Workload::addUp(const Region& region, std::size_t part, double mean) {
  std::vector<double>& sums = sums_.emplace_back(slotCount() + 1);
  for (std::size_t slot = 0; slot < slotCount() && region.sampleCount() > 0; ++slot)
    sums[slot + 1] = sums[slot] + std::max(region.samples[samples_[slot] * region.parts.size() + part], 0.0F);
  if (sums.back() <= 0) std::iota(sums.begin(), sums.end(), 0.0);
  lapWeights_.push_back(0);
  lapWeights_.back() = weightBefore(part, within(double(lap_)));
  scales_.push_back(mean * double(lap_) / lapWeights_.back());
}

Workload::Position Workload::within(double iterationsOfLap) const {
  const double slots = iterationsOfLap * slotsPerIteration_;
  const auto whole = std::size_t(slots);
  const std::size_t cycles = whole / slotCount();
  return {.cycles = double(cycles), .slot = whole % slotCount(), .fraction = slots - double(whole)};
}

Workload::Position Workload::locate(std::int64_t iteration) const {
  const std::int64_t laps = iteration / lap_;
  Position at = within(double(iteration % lap_));
  at.laps = double(laps);
  return at;
}

double Workload::weightBefore(std::size_t part, const Position& at) const {
  const std::vector<double>& sums = sums_[part];
  return at.laps * lapWeights_[part] + at.cycles * sums.back() + sums[at.slot] +
         at.fraction * (sums[at.slot + 1] - sums[at.slot]);
}

double Workload::seconds(std::span<const std::size_t> parts, Range range) const {
  const Position from = locate(range.first);
  const Position to = locate(range.end());
  double total = 0;
  for (const std::size_t part : parts)
    total += scales_[part] * (weightBefore(part, to) - weightBefore(part, from));
  return std::max(total, 0.0);
}

} // namespace heddle::model::sim

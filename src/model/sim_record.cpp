#include "model/sim_record.h"

#include <algorithm>
#include <numeric>
#include <utility>

namespace heddle::model::sim {
namespace {

void addScaled(double& to, double from, double factor) { to += from * factor; }

using sim::addScaled;

template <class T> void addScaled(std::vector<T>& to, const std::vector<T>& from, double factor) {
  for (std::size_t i = 0; i < to.size(); ++i) addScaled(to[i], from[i], factor);
}

/// Drops what is negative. Returns false if nothing is left to scale.
bool scaleTo(std::span<double> values, double total) {
  for (double& value : values) value = std::max(value, 0.0);
  const double sum = std::accumulate(values.begin(), values.end(), 0.0);
  if (sum <= 0) return false;
  for (double& value : values) value *= total / sum;
  return true;
}

/// Work stays as it is, and the other activities fill the rest.
void fitTo(ActivitySeconds& seconds, double total) {
  const double working = std::clamp(std::exchange(during(seconds, Activity::Working), 0), 0.0, total);
  if (!scaleTo(seconds, total - working)) during(seconds, Activity::Idle) = total - working;
  during(seconds, Activity::Working) = working;
}

} // namespace

double busySeconds(const ActivitySeconds& seconds) {
  return during(seconds, Activity::Working) + during(seconds, Activity::Starting) +
         during(seconds, Activity::Transfer);
}

void addScaled(ActivitySeconds& to, const ActivitySeconds& from, double factor) {
  for (std::size_t i = 0; i < activityCount; ++i) to[i] += from[i] * factor;
}

Tally::Tally(std::size_t threadCount, std::size_t stageCount)
    : threads(threadCount), stages(stageCount), work(threadCount, std::vector<double>(stageCount)),
      fillSeconds(stageCount) {}

void Tally::add(const Tally& other, double factor) {
  for (const auto sum : {&Tally::seconds, &Tally::tasks, &Tally::messages, &Tally::bytes, &Tally::busSeconds})
    addScaled(this->*sum, other.*sum, factor);
  addScaled(threads, other.threads, factor);
  addScaled(stages, other.stages, factor);
  addScaled(work, other.work, factor);
  addScaled(fillSeconds, other.fillSeconds, factor);
}

void Tally::balance() {
  for (std::size_t thread = 0; thread < threads.size(); ++thread) {
    fitTo(threads[thread], seconds);
    scaleTo(work[thread], during(threads[thread], Activity::Working));
  }
  for (double& value : fillSeconds) value = std::max(value, 0.0);
}

} // namespace heddle::model::sim

#include "model/platform.h"

#include <algorithm>

namespace heddle::model {
namespace {

/// A core's level as a multiple of its class's first.
Level relativeLevel(const CoreClass& kind, Core core) {
  const Level &level = kind.levels[core.level], &first = kind.levels.front();
  return {level.megahertz / first.megahertz, level.volts / first.volts};
}

} // namespace

int Platform::cores() const {
  int count = 0;
  for (const CoreClass& kind : classes) count += kind.count;
  return count;
}

double Platform::speed(Core core) const {
  const CoreClass& kind = classes[core.kind];
  return core.level == 0 ? kind.speed : kind.speed * relativeLevel(kind, core).megahertz;
}

double Platform::activeWatts(Core core) const {
  const CoreClass& kind = classes[core.kind];
  if (core.level == 0) return kind.activeWatts;
  const auto [frequency, volts] = relativeLevel(kind, core);
  return kind.activeWatts * frequency * volts * volts;
}

double Platform::idleWatts(Core core) const {
  const CoreClass& kind = classes[core.kind];
  if (core.level == 0) return kind.idleWatts;
  const double volts = relativeLevel(kind, core).volts;
  return kind.idleWatts * volts * volts;
}

double Platform::slowdown(double busyCores) const {
  if (crowding == 1 || busyCores <= 1 || cores() == 1) return 1;
  return 1 + (crowding - 1) * std::min((busyCores - 1) / (cores() - 1), 1.0);
}

} // namespace heddle::model

#include "distribute/layouts.h"

#include <algorithm>
#include <array>
#include <cmath>
#include <limits>

namespace heddle::distribute {
namespace {

using plan::Schedule;

constexpr std::array layouts{Schedule::Block, Schedule::Cyclic};
constexpr double operationsPerByte = 1;
constexpr double typicalTrips = 200;
constexpr double repeatsPerLoop = 20;
/// Cycles are listed iteration by iteration, which costs this much for each.
constexpr double listing = 4;

double executions(int depth) { return std::pow(repeatsPerLoop, depth); }
double tripsOf(const Region& region) {
  return double(region.facts().trips.constant().value_or(std::int64_t(typicalTrips)));
}

/// The bytes of an iteration that its neighbours write.
double haloOf(const Region& region) {
  double halo = 0;
  for (const Area& area : region.areas) {
    if (!area.moves()) continue;
    double reach = area.typicalWidth();
    for (const Area& other : region.areas)
      if (other.base == area.base && other.stride == area.stride)
        reach = std::max(reach, Area{.begin = other.begin, .end = area.end}.typicalWidth());
    halo = std::max(halo, reach - area.typicalStride());
  }
  return halo;
}

/// What a poor fit wastes. The longest block of a triangle does nearly twice its share.
double misfit(const Region& region, Schedule layout) {
  const model::Estimate& estimate = region.study->estimate;
  if (region.kind != Kind::Independent)
    return layout == Schedule::Block ? 0 : std::numeric_limits<double>::infinity();
  const double each = layout == Schedule::Cyclic ? listing + haloOf(region) * operationsPerByte
                      : estimate.isSloped        ? estimate.typicalIteration()
                                                 : 0;
  return each * tripsOf(region) * executions(region.depth);
}

/// What it costs to change the layout between two loops. One that is left and entered again pays each time.
double change(const Region& from, const Region& to) {
  double bytes = 0;
  analysis::ObjectSet counted;
  for (const Area& area : to.areas) {
    const auto shares = [&](const Area& earlier) {
      return earlier.moves() && from.objectsOf(earlier).mayOverlap(to.objectsOf(area));
    };
    if (area.moves() && std::ranges::any_of(from.areas, shares) && counted.insert(to.objectsOf(area)))
      bytes += area.typicalStride() * tripsOf(to);
  }
  const int depth = std::min(from.depth, to.depth);
  return bytes * operationsPerByte * executions(depth) * (depth > 0 ? 2 : 1);
}

} // namespace

void chooseLayouts(std::vector<Region>& regions) {
  struct Path {
    double cost = 0;
    std::size_t previous = 0;
  };
  std::vector<std::array<Path, layouts.size()>> best(regions.size());
  for (std::size_t i = 0; i < regions.size(); ++i)
    for (std::size_t own = 0; own < layouts.size(); ++own) {
      Path& path = best[i][own];
      if (i > 0) {
        const Path stays{best[i - 1][own].cost, own};
        const Path moves{best[i - 1][1 - own].cost + change(regions[i - 1], regions[i]), 1 - own};
        path = moves.cost < stays.cost ? moves : stays;
      }
      path.cost += misfit(regions[i], layouts[own]);
    }
  std::size_t chosen = !best.empty() && best.back()[1].cost < best.back()[0].cost ? 1 : 0;
  for (std::size_t i = regions.size(); i-- > 0; chosen = best[i][chosen].previous)
    regions[i].schedule = layouts[chosen];
}

} // namespace heddle::distribute

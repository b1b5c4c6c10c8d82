#include "strategy/affine/distance_tiles.h"

#include "strategy/affine/sets.h"
#include "strategy/affine/sizes.h"

#include <fmt/format.h>
#include <fmt/ranges.h>

namespace heddle::strategy::affine {
namespace {

/// A new zone starts where the distance has grown by this factor.
constexpr std::int64_t growth = 16;
constexpr std::size_t mostZones = 5;
constexpr std::size_t mostCorners = 12;

using Corner = std::pair<std::int64_t, std::int64_t>;

Corner firstOf(const isl::set& points) {
  const isl::multi_val point = points.lexmin().sample_point().multi_val();
  return {point.at(0).num_si(), point.at(1).num_si()};
}

/// Adds the corners of the integer hull that lie to the right of the line from `a` to `b`.
void addCorners(const isl::set& points, Corner a, Corner b, std::vector<Corner>& corners) {
  const isl::aff x = coordinate(points, 0).add_constant(-a.first),
                 y = coordinate(points, 1).add_constant(-a.second);
  const isl::aff right = x.scale(b.second - a.second).sub(y.scale(b.first - a.first));
  const isl::val furthest = points.max_val(right);
  if (!furthest.is_pos() || corners.size() > mostCorners) return;
  const Corner corner = firstOf(points.intersect(right.eq_set(x.scale(0).add_constant(furthest))));
  addCorners(points, a, corner, corners);
  corners.push_back(corner);
  addCorners(points, corner, b, corners);
}

std::vector<Corner> integerHull(const isl::set& points) {
  const Corner first = firstOf(points), last = firstOf(points.lexmax());
  std::vector<Corner> corners{first};
  addCorners(points, first, last, corners);
  if (last != first) corners.push_back(last);
  addCorners(points, last, first, corners);
  return corners;
}

isl::set withoutUnused(const isl::set& set) { return isl::manage(isl_set_drop_unused_params(set.copy())); }

bool isConstant(const isl::set& set) {
  return isl_set_dim(withoutUnused(set).get(), isl_dim_param) == 0 &&
         isl_set_is_bounded(set.get()) == isl_bool_true;
}

} // namespace

std::vector<DistanceZone> zonesAlong(const Subnest& subnest, const isl::union_map& position) {
  std::vector<DistanceZone> zones;
  Subnest rest = subnest;
  rest.dependences = carriedBy(subnest.dependences, position);
  // If an iteration cannot be shared, a tile needs several for each thread.
  const std::int64_t useful = rest.dependences.is_equal(subnest.dependences) ? 2 : growth / 2;
  while (!rest.instances.is_empty()) {
    const std::optional<std::int64_t> distance = leastValue(distances(rest.dependences, position));
    if (distance && *distance < 1) return {};
    const isl::set values = valuesOf(position, rest.instances);
    if (!distance || zones.size() + 1 == mostZones) {
      zones.push_back({subnest.only(rest.instances),
                       distance.value_or(zones.empty() ? 1 : zones.back().distance * growth)});
      break;
    }
    const isl::set spans =
        rest.dependences.apply_domain(position).apply_range(position).as_map().wrap().flatten();
    const isl::aff span = coordinate(spans, 1).sub(coordinate(spans, 0));
    const std::optional<std::int64_t> lastShort =
        greatestValue(spans.intersect(span.lt_set(span.scale(0).add_constant(*distance * growth))));
    const isl::aff at = coordinate(values, 0);
    const isl::union_set later =
        lastShort ? position.intersect_range(at.gt_set(at.scale(0).add_constant(*lastShort)))
                        .domain()
                        .intersect(rest.instances)
                  : isl::union_set::empty(values.ctx());
    // Distances also grow towards the end of a loop, as its dependences run out.
    if (among(rest.dependences, later).is_empty()) {
      zones.push_back({subnest.only(rest.instances), *distance});
      break;
    }
    zones.push_back({subnest.only(rest.instances.subtract(later)), *distance});
    rest = rest.only(later);
  }
  return zones.empty() || zones.back().distance < useful ? std::vector<DistanceZone>() : zones;
}

std::string describe(const DistanceZone& zone, const isl::union_map& position) {
  const Subnest& subnest = zone.subnest;
  std::string text = fmt::format("tiles of {} along {}, the minimum dependence distance", zone.distance,
                                 describe(subnest, position));
  const isl::set heavy = heaviest(subnest);
  if (dimensionsOf(heavy) != 2 || !isConstant(heavy)) return text;
  const isl::set starts = subnest.dependences.domain().extract_set(heavy.space());
  if (!starts.is_empty() && isConstant(starts))
    if (const std::vector<Corner> hull = integerHull(withoutUnused(starts)); hull.size() <= mostCorners)
      text += fmt::format("; integer dependence hull {}", fmt::join(hull, " "));
  const std::int64_t tiles = (extentOf(subnest, position) + zone.distance - 1) / zone.distance;
  const std::int64_t instances = isl::manage(isl_set_count_val(withoutUnused(heavy).get())).num_si();
  return text + fmt::format("; speedup at most {}", instances / tiles);
}

} // namespace heddle::strategy::affine

#include "strategy/affine/one_thread.h"

#include "strategy/affine/hyperplanes.h"
#include "strategy/affine/loop_order.h"
#include "strategy/affine/positions.h"
#include "strategy/affine/register_tiles.h"
#include "strategy/affine/sets.h"
#include "strategy/affine/sizes.h"
#include "strategy/affine/splitting.h"
#include "strategy/affine/strides.h"

#include <algorithm>
#include <fmt/format.h>

namespace heddle::strategy::affine {
namespace {

using Kind = Step::Kind;

constexpr int steepestSkew = 4;
/// Less work than this does not repay more code.
constexpr double leastRefinedWork = 1000;
/// Subnests that touch less than this keep it in the nearest cache without fusion.
constexpr double leastFusedBytes = 32 * 1024;
/// Rows of a tile in which one loop walks across rows, and the other along them.
constexpr std::int64_t crossedRows = 32;

std::string loopName(const Subnest& subnest, const isl::set& statement, int dimension) {
  return subnest.nest().loops[subnest.statement(statement).loops[dimension]].name;
}

Step silent(Step step) {
  step.note.clear();
  return step;
}

/// A few iterations along `dimension` run side by side, in the innermost loop.
std::optional<Step> interleave(const Subnest& subnest, const isl::set& heavy, int dimension,
                               std::int64_t width) {
  const std::optional<isl::union_map> position = forwardAlong(subnest, heavy, dimension);
  if (!position) return std::nullopt;
  const auto strip = [&](const Subnest& tile) {
    const isl::set values = valuesOf(*position, tile.instances);
    const isl::set isWhole = highest(values).eq_set(lowest(values).add_constant(width - 1));
    return sequence(tile, {orderLoops(tile.when(isWhole)), silent(orderLoops(tile.unless(isWhole)))});
  };
  const std::int64_t extent = extentOf(subnest, *position);
  if (extent < width) return std::nullopt;
  if (extent == width) return strip(subnest);
  return cutStep(subnest, Kind::Serial, {subnest.cut(*position, width)},
                 fmt::format("strips of {} along {}", width, describe(subnest, *position)), strip);
}

/// The part of a strip in which every row has an instance on each diagonal, and the parts before and after
/// it.
Step skewedStrip(const Subnest& strip, int row, const isl::aff& diagonal) {
  const isl::set statement = strip.instances.as_set();
  const isl::union_map across = positionOf(diagonal), down = positionOf(statement, row);
  const isl::set cells = statement.apply(across.range_product(down).as_map()).flatten();
  const isl::pw_aff at = coordinate(cells, 1), first = parameterOn(cells, strip.cuts.back().first);
  const isl::set whole = freed(cells, 1)
                             .intersect(at.ge_set(first))
                             .intersect(at.lt_set(first.add_constant(strip.cuts.back().size)));
  const isl::set full = whole.subtract(freed(whole.subtract(cells), 1)).coalesce();
  const isl::set steady =
      full.apply(across.range_product(down).as_map().flatten_range().reverse()).intersect(statement);
  if (steady.is_empty() || steady.coalesce().n_basic_set() > 1) return orderLoops(strip);

  const isl::set before =
      statement.intersect(isl::pw_aff(diagonal).lt_set(lowest(full).insert_domain(statement.space())));
  Step middle = nestLoops(strip.only(steady), {across, down});
  middle.gains = true;
  middle.note =
      fmt::format("{} rows at once, skewed along {}", strip.cuts.back().size, describe(strip, across));
  return sequence(strip, {silent(orderLoops(strip.only(before))), middle,
                          silent(orderLoops(strip.only(statement.subtract(steady).subtract(before))))});
}

/// Where rows and columns both carry a recurrence, several rows can run at once if each lags the one above.
std::optional<Step> interleaveSkewed(const Subnest& subnest, const isl::set& statement,
                                     const std::vector<int>& free) {
  // A recurrence on integers is too short to wait for.
  if (!subnest.statement(statement).isStraight || !writesFloats(subnest.nest(), subnest.statement(statement)))
    return std::nullopt;
  const isl::union_map outermost = positionOf(statement, free.front());
  if (free.size() > 2) {
    Step step = cutStep(subnest, Kind::Serial, {subnest.cut(outermost, 1)}, {}, scheduleForOneThread);
    return step.children.front().kind == Kind::Loops && !step.children.front().gains ? orderLoops(subnest)
                                                                                     : step;
  }
  const int width = subnest.aims().interleave;
  if (extentOf(subnest, outermost) < width) return std::nullopt;
  for (int skew = 1; skew <= steepestSkew; ++skew) {
    const isl::aff row = coordinate(statement, free.front()),
                   diagonal = coordinate(statement, free.back()).add(row.scale(skew));
    if (leastValue(distances(subnest.dependences, positionOf(diagonal))) < 1) continue;
    subnest.problem->used.interleave = width;
    // One more column of lag takes the row above out of the recurrence's path.
    return cutStep(subnest, Kind::Serial, {subnest.cut(outermost, width)}, {},
                   [&](const Subnest& strip) { return skewedStrip(strip, free.front(), diagonal.add(row)); });
  }
  return std::nullopt;
}

/// For a statement that recurs along its innermost loop, whichever that is.
std::optional<Step> breakRecurrence(const Subnest& subnest, const isl::set& heavy,
                                    const std::vector<int>& free, int best) {
  if (const std::vector<Subnest> parts = splitAtPivot(subnest, best); !parts.empty()) {
    Step step = sequence(
        subnest, {orderLoops(parts[0]), orderLoops(parts[1]), orderLoops(parts[2])},
        fmt::format("{} is split around the value that the others use", loopName(subnest, heavy, best)));
    step.gains = true;
    return step;
  }
  if (free.size() < 2 || !subnest.statement(heavy).isStraight) return std::nullopt;
  return statementsIn(subnest.instances).size() == 1 ? interleaveSkewed(subnest, heavy, free) : std::nullopt;
}

/// Gives the tiles in which only the heaviest statement runs, free of dependences along `best`, their own
/// code.
std::optional<Step> separateFreeTiles(const Subnest& subnest, const isl::set& heavy, int best) {
  if (subnest.cuts.empty()) return std::nullopt;
  const isl::set isFree = whenFreeAlong(subnest, heavy, best);
  if (isFree.is_empty() || isFree.n_basic_set() > 2) return std::nullopt;
  const Subnest tied = subnest.unless(isFree), free = subnest.when(isFree);
  if (tied.instances.is_empty() || workOf(free) < workOf(subnest, heavy) / 2) return std::nullopt;
  return sequence(subnest, {scheduleForOneThread(free), silent(orderLoops(tied))});
}

Step scheduleComponent(const Subnest& subnest) {
  if (subnest.aims().simplicity > 0 || (workOf(subnest) < leastRefinedWork && !subnest.aims().isForced))
    return orderLoops(subnest);
  if (const std::optional<Product> product = productIn(subnest)) return tileProduct(subnest, *product);
  const isl::set heavy = heaviest(subnest);
  const std::vector<int> free = freeDimensions(subnest, heavy);
  if (free.empty()) return orderLoops(subnest);
  const int best = bestInnermost(subnest, heavy, free);
  std::optional<Step> step;
  if (free.size() > 1) step = separateFreeTiles(subnest, heavy, best);
  if (step) return *step;
  const Statement& statement = subnest.statement(heavy);
  if (recursAlong(subnest, heavy, best)) {
    step = breakRecurrence(subnest, heavy, free, best);
  } else if (best != free.back() && hasLongStride(statement, best)) {
    const bool recurs = recursAlong(subnest, heavy, free.back());
    step = interleave(subnest, heavy, best, recurs ? subnest.aims().interleave : crossedRows);
    if (step && recurs) subnest.problem->used.interleave = subnest.aims().interleave;
  }
  return step ? *step : orderLoops(subnest);
}

Step distribute(const Subnest& subnest) {
  std::vector<Step> steps;
  for (const Subnest& component : subnest.components()) steps.push_back(scheduleComponent(component));
  return sequence(subnest, std::move(steps));
}

} // namespace

bool feeds(const Subnest& earlier, const Subnest& later, bool arraysOnly) {
  std::set<std::size_t> written;
  for (const isl::set& statement : statementsIn(earlier.instances))
    for (const Reference& reference : earlier.statement(statement).references)
      if (const Array& array = earlier.nest().arrays[reference.array];
          reference.writes && array.isTemporary && !(arraysOnly && array.scalar))
        written.insert(reference.array);
  return std::ranges::any_of(statementsIn(later.instances), [&](const isl::set& statement) {
    return std::ranges::any_of(later.statement(statement).references, [&](const Reference& reference) {
      return reference.reads && written.contains(reference.array);
    });
  });
}

Step scheduleForOneThread(const Subnest& subnest) {
  const std::vector<Subnest> components = subnest.components();
  std::vector<Step> steps;
  for (std::size_t first = 0, end = 1; first < components.size(); first = end++) {
    Subnest chain = components[first];
    std::optional<isl::union_map> shared;
    for (std::size_t next = first + 1; next < components.size() && subnest.aims().simplicity == 0; ++next) {
      if (!feeds(chain, components[next], true)) continue;
      isl::union_set instances = chain.instances;
      for (std::size_t index = end; index <= next; ++index)
        instances = instances.unite(components[index].instances);
      const Subnest longer = subnest.only(instances);
      const bool pays = (footprintOf(longer) >= leastFusedBytes || subnest.aims().isForced) &&
                        !asProduct(longer, heaviest(longer));
      const std::optional<isl::union_map> loop = pays ? sharedOuterLoop(longer) : std::nullopt;
      if (!loop) break;
      chain = longer;
      shared = loop;
      end = next + 1;
    }
    if (!shared) {
      steps.push_back(scheduleComponent(chain));
      continue;
    }
    steps.push_back(cutStep(chain, Kind::Serial, {chain.cut(*shared, 1)},
                            fmt::format("producers and consumers fused along {}", describe(chain, *shared)),
                            distribute));
    steps.back().gains = true;
  }
  return sequence(subnest, std::move(steps));
}

} // namespace heddle::strategy::affine

#include "strategy/affine/wavefront.h"

#include "strategy/affine/one_thread.h"
#include "strategy/affine/positions.h"
#include "strategy/affine/register_tiles.h"
#include "strategy/affine/sets.h"
#include "strategy/affine/sizes.h"
#include "strategy/affine/strides.h"

#include <algorithm>
#include <fmt/format.h>
#include <fmt/ranges.h>

namespace heddle::strategy::affine {
namespace {

using Kind = Step::Kind;

/// Rows of a tile that does not come back to its data.
constexpr std::int64_t passingRows = 32;
constexpr std::int64_t longestRun = 1024;
constexpr std::int64_t shortestRun = 32;
constexpr std::int64_t forcedRun = 16;
constexpr std::int64_t widestMiddle = 64;
/// With fewer tiles along either side, threads spend too long starting and ending.
constexpr std::int64_t fewestTiles = 4;
constexpr double leastTileWork = 4000;

struct Side {
  isl::union_map position;
  std::int64_t size = 0;
  std::int64_t least = 1; ///< To which it may shrink.
};

double tileFootprint(const Subnest& subnest, const std::vector<Side>& sides) {
  const std::set<std::string> names = subnest.problem->names;
  Subnest tile = subnest;
  for (const Side& side : sides) tile = tile.inside(tile.cut(side.position, side.size));
  subnest.problem->names = names;
  return footprintOf(tile);
}

/// Halves the sides, from the innermost outwards, until a tile fits in the cache.
void fitCache(const Subnest& subnest, std::vector<Side>& sides) {
  subnest.problem->used.cacheKiB = int(subnest.aims().cacheBytes / 1024);
  for (std::size_t index = sides.size(); index-- > 0;)
    while (sides[index].size / 2 >= sides[index].least) {
      if (tileFootprint(subnest, sides) <= double(subnest.aims().cacheBytes) / 2) return;
      sides[index].size /= 2;
    }
}

/// Whether heavy work writes the same elements again at each value of the position.
bool isTimeLike(const Subnest& subnest, const isl::union_map& position) {
  for (const isl::set& statement : statementsIn(subnest.instances))
    for (const int dimension : freeDimensions(subnest, statement)) {
      const auto moves = [&](const Reference& reference) {
        return reference.writes && strideOf(reference, dimension) != Stride::None;
      };
      if (workOf(subnest, statement) >= workOf(subnest) / 8 && follows(position, statement, dimension) &&
          std::ranges::none_of(subnest.statement(statement).references, moves))
        return true;
    }
  return false;
}

std::vector<Side> sidesOf(const Subnest& subnest, const std::vector<isl::union_map>& band) {
  const Aims& aims = subnest.aims();
  const isl::set heavy = heaviest(subnest);
  const std::vector<int> free = freeDimensions(subnest, heavy);
  const int innermost = bestInnermost(subnest, heavy, free);
  const int along =
      recursAlong(subnest, heavy, free.back()) && hasLongStride(subnest.statement(heavy), innermost)
          ? free.back()
          : innermost;
  const bool isTime = isTimeLike(subnest, band[0]);
  if (isTime) subnest.problem->used.timeSteps = aims.timeSteps;
  const std::int64_t rows = isTime ? aims.timeSteps : passingRows;
  std::vector<Side> sides{
      {band[0], std::clamp<std::int64_t>(extentOf(subnest, band[0]) / (2 * fewestTiles), 1, rows), 2}};
  if (follows(band[1], heavy, along)) {
    std::int64_t run = aims.isForced ? forcedRun : longestRun;
    while (run > shortestRun &&
           extentOf(subnest.only(heavy), positionOf(heavy, along)) < run * fewestTiles - run / 2)
      run /= 2;
    sides.push_back({band[1], run, shortestRun});
  } else {
    sides.push_back({band[1], aims.interleave, recursAlong(subnest, heavy, innermost) ? aims.interleave : 4});
    for (std::size_t member = 2; member < band.size(); ++member)
      if (!follows(band[member], heavy, along)) sides.push_back({band[member], widestMiddle, 16});
  }
  if (isTime) fitCache(subnest, sides);
  return sides;
}

Step tileFurther(const Subnest& subnest, const std::vector<Side>& sides, std::size_t next) {
  if (next == sides.size()) return scheduleForOneThread(subnest);
  const Side& side = sides[next];
  return cutStep(subnest, Kind::Serial, {subnest.cut(side.position, side.size)},
                 fmt::format("tiles of {} along {}", side.size, describe(subnest, side.position)),
                 [&](const Subnest& tile) { return tileFurther(tile, sides, next + 1); });
}

} // namespace

std::optional<Step> scheduleWavefront(const Subnest& subnest, const std::vector<isl::union_map>& band) {
  const std::optional<Product> product = productIn(subnest);
  if (!product && freeDimensions(subnest, heaviest(subnest)).size() < 2) return std::nullopt;
  const std::vector<Side> sides =
      product ? std::vector<Side>{{product->rows, rowsPerBlock(subnest, *product)},
                                  {product->columns, columnsPerBlock(subnest, *product)}}
              : sidesOf(subnest, band);
  const std::int64_t rows = extentOf(subnest, sides[0].position) / sides[0].size;
  const std::int64_t columns = extentOf(subnest, sides[1].position) / sides[1].size;
  const bool pays = product || (std::min(rows, columns + 1) >= fewestTiles &&
                                workOf(subnest) >= leastTileWork * double(rows * columns));
  if (!pays && !subnest.aims().isForced) return std::nullopt;

  std::vector<std::string> members;
  members.reserve(band.size());
  for (const isl::union_map& member : band) members.push_back(describe(subnest, member));
  const std::string note = fmt::format(
      "fully permutable band of depth {}: {}\nwavefront of {} x {} tiles, with threads along {}", band.size(),
      fmt::join(members, ", "), sides[0].size, sides[1].size, describe(subnest, sides[0].position));
  Step step =
      cutStep(subnest, Kind::Wave,
              {subnest.cut(sides[0].position, sides[0].size), subnest.cut(sides[1].position, sides[1].size)},
              note, [&](const Subnest& tile) {
                return product ? tileProduct(tile, *product) : tileFurther(tile, sides, 2);
              });
  step.gains = true;
  return step;
}

} // namespace heddle::strategy::affine

#include "strategy/affine/positions.h"

#include "strategy/affine/sets.h"
#include "strategy/affine/sizes.h"

#include <algorithm>

namespace heddle::strategy::affine {

std::optional<isl::union_map> commonLoop(const Subnest& subnest, int depth) {
  isl::union_map position = isl::union_map::empty(subnest.instances.ctx());
  std::optional<std::size_t> common;
  for (const isl::set& statement : statementsIn(subnest.instances)) {
    if (depth >= dimensionsOf(statement)) return std::nullopt;
    const std::size_t loop = subnest.statement(statement).loops[depth];
    if (common.value_or(loop) != loop) return std::nullopt;
    common = loop;
    position = position.unite(positionOf(statement, depth));
  }
  return common ? std::optional(position) : std::nullopt;
}

std::vector<isl::union_map> knownPositions(const Subnest& subnest) {
  std::vector<isl::union_map> positions;
  while (const std::optional<isl::union_map> loop = commonLoop(subnest, int(positions.size())))
    positions.push_back(*loop);
  const isl::union_set spaces = subnest.instances.universe();
  for (const isl::union_map& member : subnest.forward) {
    const isl::union_map own = member.intersect_domain(spaces);
    if (std::ranges::none_of(positions, [&](const isl::union_map& other) { return other.is_equal(own); }))
      positions.push_back(own);
  }
  return positions;
}

std::optional<isl::union_map> forwardAlong(const Subnest& subnest, const isl::set& statement, int dimension) {
  for (const isl::union_map& position : knownPositions(subnest)) {
    const std::optional<isl::aff> function = functionOf(position, statement);
    if (!function || soleDimension(*function) != dimension) continue;
    isl::union_map exact = shifted(position, -constantOf(*function));
    if (positionOf(statement, dimension).is_subset(exact) && neverFalls(subnest.dependences, exact))
      return exact;
  }
  return std::nullopt;
}

std::optional<isl::union_map> spacePartition(const Subnest& subnest, std::int64_t enough) {
  std::optional<isl::union_map> best;
  std::int64_t most = 1;
  for (const isl::union_map& position : knownPositions(subnest)) {
    const std::int64_t values = std::min(extentOf(subnest, position), enough);
    if (values <= most || !neverChanges(subnest.dependences, position)) continue;
    best = position;
    most = values;
    if (most == enough) break;
  }
  return best;
}

bool follows(const isl::union_map& position, const isl::set& statement, int dimension) {
  const std::optional<isl::aff> function = functionOf(position, statement);
  return !function || coefficient(*function, dimension) != 0;
}

} // namespace heddle::strategy::affine

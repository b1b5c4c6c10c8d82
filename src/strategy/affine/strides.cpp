#include "strategy/affine/strides.h"

#include "strategy/affine/sets.h"
#include "strategy/affine/sizes.h"
#include "strategy/affine/splitting.h"

#include <algorithm>

namespace heddle::strategy::affine {
namespace {

constexpr std::int64_t longestShortStride = 4;
// What an iteration of an innermost loop costs beyond its arithmetic, relative to one vector load.
constexpr std::array<double, 4> strideCosts{0, 1, 3, 8};
constexpr double floatRecurrenceCost = 200;
constexpr double integerRecurrenceCost = 12;
constexpr double longestMovedStatement = 100;
constexpr double shortLoopCost = 10;
constexpr std::int64_t shortLoop = 8;
/// The order that the user wrote stands unless another is clearly better.
constexpr double changeCost = 2.5;

/// Whether a loop along that dimension would have to run one iteration at a time.
bool isChained(const Subnest& subnest, const isl::set& set, int dimension) {
  const Statement& statement = subnest.statement(set);
  // Compilers vectorize a fold into one integer.
  const bool folds =
      statement.fold != ir::Op::None && strideOf(statement.references[0], dimension) == Stride::None;
  return !folds && recursAlong(subnest, set, dimension) && splitAtPivot(subnest.only(set), dimension).empty();
}

double costAsInnermost(const Subnest& subnest, const isl::set& set, int dimension) {
  const Statement& statement = subnest.statement(set);
  double cost = extentOf(subnest.only(set), positionOf(set, dimension)) < shortLoop ? shortLoopCost : 0;
  for (const Reference& reference : statement.references)
    cost += strideCosts.at(std::size_t(strideOf(reference, dimension))) * (reference.writes ? 1.5 : 1);
  if (!isChained(subnest, set, dimension)) return cost;
  return cost + (writesFloats(subnest.nest(), statement) ? floatRecurrenceCost : integerRecurrenceCost);
}

} // namespace

Stride strideOf(const Reference& reference, int dimension) {

  const isl::map elements = reference.elements.gist_domain(reference.elements.domain());
  const isl::set instances = elements.domain();
  const isl::multi_aff same = isl::multi_aff::identity_on_domain(instances.space());
  const isl::map next = same.set_at(dimension, same.at(dimension).add_constant(1)).as_map();
  const isl::set moves = next.apply_domain(elements).apply_range(elements).deltas();
  const int rank = dimensionsOf(moves);
  std::int64_t step = 0;
  for (int subscript = 0; subscript < rank; ++subscript) {
    // A reference to several elements moves by the middle of what separates any two.
    const std::optional<std::int64_t> least = leastValue(moves, subscript),
                                      most = greatestValue(moves, subscript);
    if (!least || !most) return Stride::Short;
    step = *least == 0 && *most == 1 ? 1 : (*least + *most) / 2;
    if (step != 0 && subscript + 1 < rank) return Stride::Long;
  }
  return step == 0                              ? Stride::None
         : step == 1                            ? Stride::Unit
         : std::abs(step) <= longestShortStride ? Stride::Short
                                                : Stride::Long;
}

bool writesFloats(const Nest& nest, const Statement& statement) {
  return std::ranges::any_of(statement.references, [&](const Reference& reference) {
    const ir::Type* element = nest.arrays[reference.array].element;
    return reference.writes && element && element->isFloat();
  });
}

bool hasLongStride(const Statement& statement, int dimension) {
  return std::ranges::any_of(statement.references, [&](const Reference& reference) {
    return strideOf(reference, dimension) == Stride::Long;
  });
}

std::vector<int> freeDimensions(const Subnest& subnest, const isl::set& statement) {
  const std::vector<std::int64_t> extents = extentsOf(subnest, statement);
  std::vector<int> dimensions;
  for (int dimension = 0; dimension < std::ssize(extents); ++dimension)
    if (extents[dimension] > 1) dimensions.push_back(dimension);
  return dimensions;
}

bool recursAlong(const Subnest& subnest, const isl::set& statement, int dimension) {
  isl::union_map pairs = among(subnest.dependences, statement);
  for (int other = 0; other < dimensionsOf(statement); ++other) {
    if (other == dimension) continue;
    if (other > dimension && !neverFalls(pairs, positionOf(statement, other))) return true;
    pairs = atOnePosition(pairs, positionOf(statement, other));
  }
  return !pairs.is_empty();
}

int bestInnermost(const Subnest& subnest, const isl::set& statement, const std::vector<int>& candidates) {
  const Statement& text = subnest.statement(statement);
  // A long statement, or one with loops of its own, keeps a core busy wherever it stands.
  if (candidates.size() == 1 || !text.isStraight || text.operations > longestMovedStatement ||
      subnest.aims().simplicity > 1)
    return candidates.back();
  std::pair best(costAsInnermost(subnest, statement, candidates.back()) - changeCost, -candidates.back());
  for (std::size_t index = 0; index + 1 < candidates.size(); ++index)
    best = std::min(best, {costAsInnermost(subnest, statement, candidates[index]), -candidates[index]});
  // If every loop recurs, the last one can be skewed against the one around it.
  return isChained(subnest, statement, -best.second) ? candidates.back() : -best.second;
}

} // namespace heddle::strategy::affine

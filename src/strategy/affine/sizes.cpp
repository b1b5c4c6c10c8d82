#include "strategy/affine/sizes.h"

#include "strategy/affine/sets.h"

#include <algorithm>
#include <sstream>

namespace heddle::strategy::affine {
namespace {

/// One convex set around `set`, for inputs no larger than is typical.
isl::set typically(const Subnest& subnest, const isl::set& set) {
  const isl::set hull = isl::manage(isl_set_simple_hull(isl_set_remove_divs(set.copy())));
  isl::set bounded = hull;
  for (const isl::id& id : subnest.nest().affine->parameters(hull))
    if (subnest.nest().affine->meaning(id)) {
      const isl::pw_aff input = parameterValue(id), zero = input.scale(0);
      bounded = bounded.intersect_params(input.le_set(zero.add_constant(typicalExtent(subnest))))
                    .intersect_params(input.ge_set(zero.add_constant(-typicalExtent(subnest))));
    }
  return bounded.is_empty() ? hull : bounded;
}

} // namespace

std::int64_t typicalExtent(const Subnest& subnest) {
  unsigned rank = 0;
  for (const Statement& statement : subnest.nest().statements)
    for (const Reference& reference : statement.references)
      if (!subnest.nest().arrays[reference.array].isTemporary)
        rank = std::max(rank, reference.elements.range_tuple_dim());
  return rank <= 2 ? 1000 : rank == 3 ? 200 : 100;
}

std::vector<std::int64_t> extentsOf(const Subnest& subnest, const isl::set& set) {
  std::string key = (std::ostringstream() << set).str();
  if (const auto found = subnest.problem->extents.find(key); found != subnest.problem->extents.end())
    return found->second;
  const isl::set hull = typically(subnest, set);
  isl::map pairs = isl::manage(isl_map_from_domain_and_range(hull.copy(), hull.copy()));
  std::vector<std::int64_t> extents;
  for (int dimension = 0; dimension < dimensionsOf(set); ++dimension) {
    const isl::set both = pairs.wrap().flatten();
    const isl::val most =
        both.max_val(coordinate(both, dimensionsOf(set) + dimension).sub(coordinate(both, dimension)));
    extents.push_back(most.is_nan()                    ? 1
                      : most.lt(std::int64_t{1} << 30) ? most.num_si() + 1
                                                       : typicalExtent(subnest));
    pairs = isl::manage(isl_map_equate(pairs.release(), isl_dim_in, dimension, isl_dim_out, dimension));
  }
  return subnest.problem->extents[std::move(key)] = extents;
}

std::int64_t extentOf(const Subnest& subnest, const isl::union_map& position) {
  return extentsOf(subnest, valuesOf(position, subnest.instances)).front();
}

double workOf(const Subnest& subnest, const isl::set& statement) {
  double work = subnest.statement(statement).operations;
  for (const std::int64_t extent : extentsOf(subnest, statement)) work *= double(extent);
  return work;
}

double workOf(const Subnest& subnest) {
  double work = 0;
  for (const isl::set& statement : statementsIn(subnest.instances)) work += workOf(subnest, statement);
  return work;
}

isl::set heaviest(const Subnest& subnest) {
  return std::ranges::max(statementsIn(subnest.instances), {},
                          [&](const isl::set& statement) { return workOf(subnest, statement); });
}

double footprintOf(const Subnest& subnest) {
  std::map<std::size_t, double> arrays;
  for (const isl::set& statement : statementsIn(subnest.instances))
    for (const Reference& reference : subnest.statement(statement).references) {
      if (!reference.isExact && !reference.isSure) continue;
      const ir::Type* element = subnest.nest().arrays[reference.array].element;
      double bytes = element ? double(element->size.value_or(1)) : 1;
      for (const std::int64_t extent : extentsOf(subnest, statement.apply(reference.elements)))
        bytes *= double(extent);
      arrays[reference.array] = std::max(arrays[reference.array], bytes);
    }
  double total = 0;
  for (const auto& array : arrays) total += array.second;
  return total;
}

} // namespace heddle::strategy::affine

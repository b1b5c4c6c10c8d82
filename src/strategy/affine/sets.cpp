#include "strategy/affine/sets.h"

#include <algorithm>
#include <isl/ilp.h>

namespace heddle::strategy::affine {
namespace {

isl::space lineIn(const isl::ctx& context) { return isl::space::unit(context).add_unnamed_tuple(1); }

std::optional<std::int64_t> finite(const isl::val& value) {
  return value.is_int() && value.abs().lt(INT64_MAX) ? std::optional(value.num_si()) : std::nullopt;
}

isl::multi_union_pw_aff asFunction(const isl::union_map& position) {
  return isl::manage(isl_multi_union_pw_aff_from_union_map(position.copy()));
}

} // namespace

int dimensionsOf(const isl::set& set) { return int(set.tuple_dim()); }

std::size_t statementOf(const isl::set& set) { return indexOf(isl_set_get_tuple_name(set.get())); }

std::vector<isl::set> statementsIn(const isl::union_set& instances) {
  std::vector<isl::set> sets;
  instances.foreach_set([&](const isl::set& set) {
    if (!set.is_empty()) sets.push_back(set);
  });
  std::ranges::sort(sets, {}, statementOf);
  return sets;
}

isl::aff coordinate(const isl::set& statement, int dimension) {
  return isl::multi_aff::identity_on_domain(statement.space()).at(dimension);
}

isl::aff parameterOn(const isl::set& statement, const isl::id& id) {
  return statement.space().add_param(id).param_aff_on_domain(id);
}

isl::pw_aff parameterValue(const isl::id& id) {
  return isl::space::unit(id.ctx()).add_param(id).param_aff_on_domain(id);
}

isl::union_map positionOf(const isl::aff& function) { return isl::multi_aff(function).as_map(); }

isl::union_map positionOf(const isl::set& statement, int dimension) {
  return positionOf(coordinate(statement, dimension));
}

std::optional<isl::aff> functionOf(const isl::union_map& position, const isl::set& statement) {
  const isl::union_map own = position.intersect_domain(statement.space());
  if (own.is_empty()) return std::nullopt;
  const isl::pw_multi_aff pieces = own.as_map().as_pw_multi_aff();
  std::optional<isl::aff> function;
  if (pieces.n_piece() == 1)
    pieces.foreach_piece([&](const isl::set&, const isl::multi_aff& piece) { function = piece.at(0); });
  return function && !function->involves_locals() ? function : std::nullopt;
}

std::int64_t coefficient(const isl::aff& function, int dimension) {
  return isl::manage(isl_aff_get_coefficient_val(function.get(), isl_dim_in, dimension)).num_si();
}

std::int64_t constantOf(const isl::aff& function) { return function.constant_val().num_si(); }

std::optional<int> soleDimension(const isl::aff& function) {
  std::optional<int> found;
  for (int dimension = 0; dimension < isl_aff_dim(function.get(), isl_dim_in); ++dimension) {
    if (coefficient(function, dimension) == 0) continue;
    if (found || coefficient(function, dimension) != 1) return std::nullopt;
    found = dimension;
  }
  return found;
}

isl::union_map shifted(const isl::union_map& position, std::int64_t by) {
  return position.apply_range(
      positionOf(coordinate(lineIn(position.ctx()).universe_set(), 0).add_constant(by)));
}

isl::set valuesOf(const isl::union_map& position, const isl::union_set& instances) {
  return instances.apply(position).extract_set(lineIn(position.ctx())).coalesce();
}

isl::pw_aff lowest(const isl::set& set, int dimension) {
  return isl::manage(isl_set_dim_min(set.copy(), dimension)).coalesce();
}

isl::pw_aff highest(const isl::set& set, int dimension) {
  return isl::manage(isl_set_dim_max(set.copy(), dimension)).coalesce();
}

std::optional<std::int64_t> leastValue(const isl::set& set, int dimension) {
  return finite(set.dim_min_val(dimension));
}

std::optional<std::int64_t> greatestValue(const isl::set& set, int dimension) {
  return finite(set.dim_max_val(dimension));
}

isl::set freed(const isl::set& set, int dimension) {
  return isl::manage(isl_set_eliminate(set.copy(), isl_dim_set, dimension, 1));
}

isl::set distances(const isl::union_map& pairs, const isl::union_map& position) {
  return pairs.apply_domain(position).apply_range(position).deltas().extract_set(lineIn(position.ctx()));
}

isl::union_map atOnePosition(const isl::union_map& pairs, const isl::union_map& position) {
  return pairs.eq_at(asFunction(position));
}

isl::union_map carriedBy(const isl::union_map& pairs, const isl::union_map& position) {
  return pairs.subtract(atOnePosition(pairs, position));
}

bool neverFalls(const isl::union_map& pairs, const isl::union_map& position) {
  return isl::manage(isl_union_map_lex_gt_at_multi_union_pw_aff(pairs.copy(), asFunction(position).release()))
      .is_empty();
}

bool neverChanges(const isl::union_map& pairs, const isl::union_map& position) {
  return neverFalls(pairs, position) && neverFalls(pairs.reverse(), position);
}

isl::union_map among(const isl::union_map& pairs, const isl::union_set& instances) {
  return pairs.intersect_domain(instances).intersect_range(instances);
}

bool leads(const isl::union_map& pairs, const isl::union_set& from, const isl::union_set& to) {
  return !pairs.intersect_domain(from).intersect_range(to).is_empty();
}

} // namespace heddle::strategy::affine

// Small questions about isl sets and maps. A *position* is a map from instances to one integer.
#pragma once

#include "strategy/affine/nest.h"

namespace heddle::strategy::affine {

int dimensionsOf(const isl::set& set);
std::size_t statementOf(const isl::set& set);
/// The sets that are not empty, in the order of their statements.
std::vector<isl::set> statementsIn(const isl::union_set& instances);

isl::aff coordinate(const isl::set& statement, int dimension);
/// A parameter as a function on the statement's space, or on the parameters alone.
isl::aff parameterOn(const isl::set& statement, const isl::id& id);
isl::pw_aff parameterValue(const isl::id& id);
isl::union_map positionOf(const isl::aff& function);
isl::union_map positionOf(const isl::set& statement, int dimension);
/// The part of a position for one statement, if it is a single affine function.
std::optional<isl::aff> functionOf(const isl::union_map& position, const isl::set& statement);
std::int64_t coefficient(const isl::aff& function, int dimension);
std::int64_t constantOf(const isl::aff& function);
/// The one dimension that `function` depends on, if it grows with it in steps of 1.
std::optional<int> soleDimension(const isl::aff& function);
isl::union_map shifted(const isl::union_map& position, std::int64_t by);

/// The values that a position takes, as a set of one dimension.
isl::set valuesOf(const isl::union_map& position, const isl::union_set& instances);
isl::pw_aff lowest(const isl::set& set, int dimension = 0);
isl::pw_aff highest(const isl::set& set, int dimension = 0);
/// Over all values of the parameters. Absent if the set is empty or has no such bound.
std::optional<std::int64_t> leastValue(const isl::set& set, int dimension = 0);
std::optional<std::int64_t> greatestValue(const isl::set& set, int dimension = 0);
/// `set` with any value in that dimension.
isl::set freed(const isl::set& set, int dimension);

/// By how much the position grows along each of the pairs.
isl::set distances(const isl::union_map& pairs, const isl::union_map& position);
/// The pairs whose ends are at one position.
isl::union_map atOnePosition(const isl::union_map& pairs, const isl::union_map& position);
isl::union_map carriedBy(const isl::union_map& pairs, const isl::union_map& position);
bool neverFalls(const isl::union_map& pairs, const isl::union_map& position);
bool neverChanges(const isl::union_map& pairs, const isl::union_map& position);
isl::union_map among(const isl::union_map& pairs, const isl::union_set& instances);
bool leads(const isl::union_map& pairs, const isl::union_set& from, const isl::union_set& to);

} // namespace heddle::strategy::affine

#include "strategy/affine/splitting.h"

#include "strategy/affine/sets.h"

namespace heddle::strategy::affine {

std::vector<Subnest> splitAtPivot(const Subnest& subnest, int dimension) {
  if (statementsIn(subnest.instances).size() != 1 || subnest.aims().simplicity > 0) return {};
  const isl::set statement = statementsIn(subnest.instances).front();
  const isl::union_map position = positionOf(statement, dimension);
  isl::union_map flows = isl::union_map::empty(statement.ctx());
  for (const Reference& read : subnest.statement(statement).references)
    if (read.reads)
      flows = flows.unite(subnest.problem->dependences.sources(statementOf(statement), read))
                  .unite(subnest.problem->dependences.overwrites(statementOf(statement), read).reverse());
  const isl::set pivots = valuesOf(position, carriedBy(among(flows, statement), position).domain());
  if (pivots.is_empty() || !pivots.is_singleton()) return {};

  const isl::pw_aff at = coordinate(statement, dimension);
  const isl::pw_aff pivot = lowest(pivots).gist(pivots.params()).insert_domain(statement.space());
  const isl::set before = statement.intersect(at.lt_set(pivot)),
                 middle = statement.intersect(at.eq_set(pivot));
  std::vector<Subnest> parts{subnest.only(before), subnest.only(middle),
                             subnest.only(statement.subtract(before).subtract(middle))};
  for (const Subnest& part : parts)
    if (!neverChanges(part.dependences, position)) return {};
  return neverFalls(subnest.dependences, position) ? parts : std::vector<Subnest>();
}

isl::set whenFreeAlong(const Subnest& subnest, const isl::set& statement, int dimension) {
  const isl::union_set others = subnest.instances.subtract(statement);
  const isl::union_set tied =
      carriedBy(among(subnest.dependences, statement), positionOf(statement, dimension)).domain();
  return statement.params()
      .subtract(isl::manage(isl_union_set_params(others.unite(tied).release())))
      .coalesce();
}

} // namespace heddle::strategy::affine

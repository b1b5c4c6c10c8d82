#include "strategy/affine/check.h"

#include "strategy/affine/sets.h"

#include <algorithm>

namespace heddle::strategy::affine {
namespace {

isl::set boxOf(const isl::set& statement, const Kernel& kernel) {
  isl::set box = statement.space().universe_set();
  for (int dimension = 0; dimension < dimensionsOf(statement); ++dimension) {
    const isl::pw_aff first = kernel.corner.at(dimension);
    const isl::pw_aff last = dimension == kernel.depth    ? isl::pw_aff(kernel.lastDepth)
                             : dimension == kernel.row    ? first.add_constant(kernel.rows - 1)
                             : dimension == kernel.column ? first.add_constant(kernel.columns - 1)
                                                          : first;
    const isl::pw_aff at = coordinate(statement, dimension);
    box = box.intersect(at.ge_set(first.insert_domain(statement.space())))
              .intersect(at.le_set(last.insert_domain(statement.space())));
  }
  return box;
}

/// Whether the reference touches one element all along a dimension of the box.
bool staysAlong(const Reference& reference, const isl::set& box, int dimension) {
  const isl::map elements = reference.elements.intersect_domain(box);
  return isl::manage(isl_map_eliminate(elements.copy(), isl_dim_in, dimension, 1)).is_single_valued();
}

class Checker {
public:
  Checker(const Nest& nest, const Dependences& dependences) : nest_(nest), dependences_(dependences) {}

  /// `expected` are the instances that the step must run.
  bool holds(const Step& step, const isl::union_set& expected) const {
    if (!expected.intersect_params(step.context).is_equal(step.instances.intersect_params(step.context)))
      return false;
    if (step.instances.is_empty()) return true;
    switch (step.kind) {
    case Step::Kind::Sequence: return holdsInTurn(step);
    case Step::Kind::Loops: return holdsInOrder(step);
    case Step::Kind::Kernel: return isSoundKernel(nest_, dependences_, step);
    default: return holdsInTiles(step);
    }
  }

private:
  bool holdsInTurn(const Step& step) const {
    const isl::union_map ordered = among(dependences_.ordered, step.instances);
    isl::union_set done = isl::union_set::empty(ordered.ctx());
    for (const Step& child : step.children) {
      if (!child.instances.is_disjoint(done) || leads(ordered, child.instances, done) ||
          !step.context.is_subset(child.context) || !holds(child, child.instances))
        return false;
      done = done.unite(child.instances).coalesce();
    }
    return done.is_equal(step.instances);
  }

  bool holdsInOrder(const Step& step) const {
    const isl::multi_union_pw_aff time =
        isl::manage(isl_multi_union_pw_aff_from_union_map(step.order.map().release()));
    const isl::union_map ordered = among(dependences_.ordered, step.instances);
    return step.order.domain().is_equal(step.instances) &&
           isl::manage(isl_union_map_lex_ge_at_multi_union_pw_aff(ordered.copy(), time.copy())).is_empty();
  }

  bool holdsInTiles(const Step& step) const {
    const Step& child = step.children.at(0);
    const isl::union_map pairs =
        among(step.kind == Step::Kind::Serial ? dependences_.ordered : dependences_.all, step.instances);
    isl::union_set tile = step.instances;
    isl::set starts = step.context;
    for (const Cut& cut : step.cuts) {
      const isl::set values = valuesOf(cut.position, step.instances);
      const isl::pw_aff at = coordinate(values, 0), first = parameterOn(values, cut.first);
      const isl::set covered = at.ge_set(cut.from.insert_domain(values.space()))
                                   .intersect(at.le_set(cut.to.insert_domain(values.space())));
      const bool keepsOrder = step.kind == Step::Kind::Parallel ? neverChanges(pairs, cut.position)
                                                                : neverFalls(pairs, cut.position);
      if (!keepsOrder || !step.instances.is_subset(cut.position.domain()) || !values.is_subset(covered))
        return false;
      const isl::set slice = at.ge_set(first).intersect(at.lt_set(first.add_constant(cut.size)));
      tile = tile.intersect(cut.position.intersect_range(slice).domain());
      const isl::pw_aff start = parameterValue(cut.first), offset = start.sub(cut.from);
      starts = starts.intersect(start.ge_set(cut.from))
                   .intersect(start.le_set(cut.to))
                   .intersect(isl::manage(isl_pw_aff_zero_set(offset.mod(cut.size).release())));
    }
    return starts.is_subset(child.context) && holds(child, tile);
  }

  const Nest& nest_;
  const Dependences& dependences_;
};

} // namespace

bool isSoundKernel(const Nest& nest, const Dependences& dependences, const Step& step) {
  const Kernel& kernel = *step.kernel;
  const std::vector<Reference>& references = nest.statements[kernel.statement].references;
  const Reference& result = references[kernel.result];
  const isl::set box = step.instances.as_set();
  const isl::union_map pairs = among(dependences.all, box);
  const auto touchesResult = [&](const Reference& other) {
    return &other != &result && other.array == result.array &&
           !box.apply(other.elements).is_disjoint(box.apply(result.elements));
  };
  const auto isOneForAllRows = [&](std::size_t read) {
    return staysAlong(references[read], box, kernel.row);
  };
  return box.is_equal(boxOf(box, kernel)) && neverChanges(pairs, positionOf(box, kernel.row)) &&
         neverChanges(pairs, positionOf(box, kernel.column)) && staysAlong(result, box, kernel.depth) &&
         std::ranges::none_of(references, touchesResult) &&
         std::ranges::all_of(kernel.packed, isOneForAllRows);
}

bool isSound(const Nest& nest, const Dependences& dependences, const Step& root) {
  return nest.known.is_subset(root.context) && Checker(nest, dependences).holds(root, instancesOf(nest));
}

} // namespace heddle::strategy::affine

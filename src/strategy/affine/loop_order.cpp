// After Allen and Kennedy: split the statements into strongly connected components, give each component a
// loop, drop the dependences that this loop carries, and repeat. The loop is the outermost legal one that the
// heaviest statement does not want innermost.
#include "strategy/affine/loop_order.h"

#include "strategy/affine/positions.h"
#include "strategy/affine/sets.h"
#include "strategy/affine/sizes.h"
#include "strategy/affine/strides.h"
#include "support/error.h"

#include <algorithm>
#include <fmt/format.h>

namespace heddle::strategy::affine {
namespace {

constexpr std::int64_t longestUnrolled = 16;

isl::schedule marked(const isl::schedule& order, const char* mark) {
  return order.root().child(0).insert_mark(isl::id(order.ctx(), mark)).schedule();
}

isl::schedule withLoop(const isl::schedule& body, const isl::union_map& position) {
  return isl::manage(isl_schedule_insert_partial_schedule(
      body.copy(), isl_multi_union_pw_aff_from_union_map(position.copy())));
}

/// Whether an instance may reach what it writes by another reference too. Told that a loop is independent,
/// GCC also reorders such accesses within an iteration.
bool meetsItself(const Subnest& subnest) {
  const isl::set statement = subnest.instances.as_set();
  const std::vector<Reference>& references = subnest.statement(statement).references;
  if (std::ranges::any_of(references,
                          [](const Reference& each) { return each.writes && each.reads && !each.isExact; }))
    return true;
  for (const Reference& write : references)
    for (const Reference& other : references)
      if (write.writes && &other != &write && other.array == write.array &&
          !write.elements.intersect_domain(statement).is_disjoint(other.elements))
        return true;
  return false;
}

/// The innermost loop of one statement. A whole strip of a few iterations counts from 0, so that it unrolls.
isl::schedule innermostLoop(const Subnest& subnest, const isl::union_map& position, bool mayUnroll) {
  const isl::schedule leaf = isl::schedule::from_domain(subnest.instances);
  const isl::set values = valuesOf(position, subnest.instances);
  if (mayUnroll) {
    const isl::pw_aff first = lowest(values), span = highest(values).sub(first);
    const isl::val least = span.min_val(), most = span.max_val();
    if (most.lt(longestUnrolled) && least.eq(most)) {
      const isl::set statement = subnest.instances.as_set();
      const isl::pw_aff fromZero = isl::pw_aff(*functionOf(position, statement))
                                       .sub(first.gist(first.domain()).insert_domain(statement.space()));
      return marked(withLoop(leaf, fromZero.as_map()), unrolledMark);
    }
  }
  const isl::schedule loop = withLoop(leaf, position);
  return subnest.dependences.is_empty() && !meetsItself(subnest) ? marked(loop, independentMark) : loop;
}

class LoopOrder {
public:
  isl::schedule of(const Subnest& subnest, const std::vector<isl::union_map>& outer) {
    isl::schedule order;
    for (const Subnest& component : subnest.components()) {
      const isl::schedule next = ofComponent(component, outer);
      order = order.is_null() ? next : isl::manage(isl_schedule_sequence(order.release(), next.copy()));
    }
    return order;
  }

  std::map<std::size_t, int> innermost; ///< The dimension that each statement has there, if it is just one.

private:
  /// The dimensions that still change when the outer loops do not.
  static std::vector<int> openDimensions(const isl::set& statement,
                                         const std::vector<isl::union_map>& outer) {
    const isl::set hull = statement.affine_hull();
    isl::union_map pairs = isl::union_map::from_domain_and_range(hull, hull);
    for (const isl::union_map& position : outer) pairs = atOnePosition(pairs, position);
    std::vector<int> open;
    for (int dimension = 0; dimension < dimensionsOf(statement); ++dimension) {
      const isl::union_map position = positionOf(statement, dimension);
      if (neverFalls(pairs, position)) continue;
      open.push_back(dimension);
      pairs = atOnePosition(pairs, position);
    }
    return open;
  }

  isl::schedule ofComponent(const Subnest& subnest, std::vector<isl::union_map> outer) {
    const isl::set heavy = heaviest(subnest);
    const std::vector<int> open = openDimensions(heavy, outer);
    const bool isAlone = statementsIn(subnest.instances).size() == 1;
    if (isAlone && open.empty()) return isl::schedule::from_domain(subnest.instances);

    const isl::union_map position = nextLoop(subnest, heavy, open, outer);
    outer.push_back(position);
    if (isAlone && openDimensions(heavy, outer).empty()) {
      const std::optional<isl::aff> function = functionOf(position, heavy);
      const std::optional<int> dimension = function ? soleDimension(*function) : std::nullopt;
      if (dimension) innermost[statementOf(heavy)] = *dimension;
      return innermostLoop(subnest, position,
                           dimension && hasLongStride(subnest.statement(heavy), *dimension));
    }
    Subnest body = subnest;
    body.dependences = atOnePosition(subnest.dependences, position);
    return withLoop(of(body, outer), position);
  }

  static isl::union_map nextLoop(const Subnest& subnest, const isl::set& heavy, const std::vector<int>& open,
                                 const std::vector<isl::union_map>& outer) {
    const auto isUsed = [&](const isl::union_map& position) {
      return std::ranges::any_of(outer, [&](const isl::union_map& used) { return position.is_subset(used); });
    };
    std::vector<isl::union_map> candidates = knownPositions(subnest);
    std::erase_if(candidates, isUsed);
    const int best = open.empty() ? -1 : bestInnermost(subnest, heavy, open);
    for (const isl::union_map& position : candidates) {
      const auto advances = [&](int dimension) { return follows(position, heavy, dimension); };
      if (std::ranges::any_of(open, advances) && (open.size() == 1 || !advances(best)) &&
          neverFalls(subnest.dependences, position))
        return position;
    }
    // The original order keeps every dependence, so the outermost loop that is left is always legal.
    ensure(!candidates.empty(), "statements depend on each other outside any loop");
    return candidates.front();
  }
};

} // namespace

Step orderLoops(const Subnest& subnest) {
  Step step = subnest.step(Step::Kind::Loops);
  if (subnest.instances.is_empty()) return step;
  LoopOrder order;
  step.order = order.of(subnest, {});
  const isl::set heavy = heaviest(subnest);
  const std::vector<int> free = freeDimensions(subnest, heavy);
  const auto innermost = order.innermost.find(statementOf(heavy));
  if (innermost == order.innermost.end() || free.empty() || innermost->second >= free.back()) return step;
  const Statement& statement = subnest.statement(heavy);
  step.gains = true;
  if (!statement.text.empty())
    step.note = fmt::format("line {} has {} innermost", statement.text.front()->location.line,
                            subnest.nest().loops[statement.loops[innermost->second]].name);
  return step;
}

Step nestLoops(const Subnest& subnest, const std::vector<isl::union_map>& positions) {
  Subnest innermost = subnest;
  for (std::size_t index = 0; index + 1 < positions.size(); ++index)
    innermost.dependences = atOnePosition(innermost.dependences, positions[index]);
  Step step = subnest.step(Step::Kind::Loops);
  step.order = innermostLoop(innermost, positions.back(), true);
  for (std::size_t index = positions.size() - 1; index-- > 0;)
    step.order = withLoop(step.order, positions[index]);
  return step;
}

} // namespace heddle::strategy::affine

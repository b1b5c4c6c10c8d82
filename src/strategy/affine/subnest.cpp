#include "strategy/affine/subnest.h"

#include "strategy/affine/sets.h"
#include "strategy/affine/sizes.h"

#include <algorithm>
#include <cmath>
#include <fmt/format.h>
#include <fmt/ranges.h>

namespace heddle::strategy::affine {
namespace {

/// -1 if the statement sees the loop's counter as the negative of its coordinate, and else 1.
int directionOf(const Statement& statement, const Loop& loop) {
  const auto isNegated = [&](const Binding& binding) {
    return binding.variable->name == loop.name && binding.value == -analysis::Poly(loop.coordinate);
  };
  return std::ranges::any_of(statement.bindings, isNegated) ? -1 : 1;
}

std::string describe(const Nest& nest, const Statement& statement, const isl::aff& function) {
  std::string text;
  const auto add = [&](std::int64_t factor, const std::string& name) {
    if (factor == 0) return;
    text += text.empty() ? (factor < 0 ? "-" : "") : (factor < 0 ? " - " : " + ");
    text += name.empty()            ? std::to_string(std::abs(factor))
            : std::abs(factor) == 1 ? name
                                    : fmt::format("{}*{}", std::abs(factor), name);
  };
  for (std::size_t depth = 0; depth < statement.loops.size(); ++depth)
    add(coefficient(function, int(depth)) * directionOf(statement, nest.loops[statement.loops[depth]]),
        nest.loops[statement.loops[depth]].name);
  add(constantOf(function), "");
  return text.empty() ? "0" : text;
}

/// The name of the innermost loop that the position follows in the heaviest statement.
std::string stemOf(const Subnest& subnest, const isl::union_map& position) {
  const isl::set heavy = heaviest(subnest);
  const std::optional<isl::aff> function = functionOf(position, heavy);
  for (int depth = dimensionsOf(heavy) - 1; function && depth >= 0; --depth)
    if (coefficient(*function, depth) != 0)
      return subnest.nest().loops[subnest.statement(heavy).loops[depth]].name;
  return "tile";
}

isl::id freshName(const Subnest& subnest, const isl::union_map& position) {
  const std::string stem = "heddle_" + stemOf(subnest, position) + "_";
  int number = 0;
  while (!subnest.problem->names.insert(stem + std::to_string(number)).second) ++number;
  return isl::id(position.ctx(), stem + std::to_string(number));
}

/// The cut around the subnest whose tiles `inner` can divide exactly, or null.
const Cut* enclosing(const Subnest& subnest, const Cut& inner) {
  for (auto outer = subnest.cuts.rbegin(); outer != subnest.cuts.rend(); ++outer)
    if (inner.size > 1 && outer->size % inner.size == 0 &&
        outer->position.intersect_domain(subnest.instances)
            .is_equal(inner.position.intersect_domain(subnest.instances)))
      return &*outer;
  return nullptr;
}

} // namespace

Subnest::Subnest(Problem& problem)
    : problem(&problem), instances(instancesOf(problem.nest)), context(problem.nest.known),
      dependences(problem.dependences.all) {}

const Statement& Subnest::statement(const isl::set& set) const { return nest().statements[statementOf(set)]; }

Subnest Subnest::only(const isl::union_set& some) const {
  Subnest part = *this;
  part.instances = some.coalesce();
  part.dependences = among(dependences, part.instances);
  return part;
}

Subnest Subnest::when(const isl::set& condition) const { return only(instances.intersect_params(condition)); }

Subnest Subnest::unless(const isl::set& condition) const {
  return when(context.subtract(condition).coalesce());
}

std::vector<Subnest> Subnest::components() const {
  const std::vector<isl::set> sets = statementsIn(instances);
  const std::size_t count = sets.size();
  if (count <= 1) return std::vector<Subnest>(count, *this);
  std::vector<std::vector<bool>> reaches(count, std::vector<bool>(count));
  for (std::size_t a = 0; a < count; ++a)
    for (std::size_t b = 0; b < count; ++b)
      reaches[a][b] =
          a == b ||
          !dependences.intersect_domain(sets[a].space()).intersect_range(sets[b].space()).is_empty();
  for (std::size_t via = 0; via < count; ++via)
    for (std::size_t a = 0; a < count; ++a)
      for (std::size_t b = 0; b < count; ++b)
        reaches[a][b] = reaches[a][b] || (reaches[a][via] && reaches[via][b]);

  std::vector<std::size_t> left(count);
  for (std::size_t a = 0; a < count; ++a) left[a] = a;
  std::vector<Subnest> parts;
  while (!left.empty()) {
    const std::size_t next = *std::ranges::find_if(left, [&](std::size_t a) {
      return std::ranges::none_of(left, [&](std::size_t b) { return reaches[b][a] && !reaches[a][b]; });
    });
    isl::union_set members = isl::union_set::empty(instances.ctx());
    std::erase_if(left, [&](std::size_t a) {
      const bool isMember = reaches[a][next] && reaches[next][a];
      if (isMember) members = members.unite(sets[a]);
      return isMember;
    });
    parts.push_back(only(members));
  }
  return parts;
}

Cut Subnest::cut(const isl::union_map& position, std::int64_t size) const {
  const isl::set values = valuesOf(position, instances);
  Cut result{position, freshName(*this, position), size, lowest(values), highest(values)};
  if (const Cut* outer = enclosing(*this, result)) result.from = parameterValue(outer->first);
  return result;
}

Subnest Subnest::inside(const Cut& cut) const {
  const isl::pw_aff first = parameterValue(cut.first);
  isl::set starts = first.ge_set(cut.from).intersect(first.le_set(cut.to));
  if (const Cut* outer = enclosing(*this, cut))
    starts =
        starts.intersect(first.le_set(parameterValue(outer->first).add_constant(outer->size - cut.size)));
  const isl::set known =
      context.intersect(isl::manage(isl_set_simple_hull(isl_set_remove_divs(starts.copy()))));

  const isl::set line =
      isl::space::unit(first.ctx()).add_param(cut.first).add_unnamed_tuple(1).universe_set();
  const isl::aff at = coordinate(line, 0);
  const isl::aff start = parameterOn(line, cut.first);
  const isl::set slice = at.ge_set(start).intersect(at.lt_set(start.add_constant(cut.size)));
  const isl::union_set tile = cut.position.intersect_range(slice).domain().intersect(instances);
  Subnest part = only(isl::manage(isl_union_set_remove_redundancies(tile.intersect_params(known).release())));
  part.context = known;
  part.cuts.push_back(cut);
  return part;
}

Step Subnest::step(Step::Kind kind, std::string note) const {
  return {.kind = kind,
          .instances = instances,
          .context = context,
          .note = std::move(note),
          .work = workOf(*this)};
}

Step cutStep(const Subnest& subnest, Step::Kind kind, const std::vector<Cut>& cuts, std::string note,
             const std::function<Step(const Subnest&)>& inner) {
  Step step = subnest.step(kind, std::move(note));
  step.cuts = cuts;
  Subnest tile = subnest;
  for (const Cut& cut : cuts) {
    step.tiles *= std::ceil(double(extentOf(subnest, cut.position)) / double(cut.size));
    tile = tile.inside(cut);
  }
  step.children.push_back(inner(tile));
  return step;
}

Step sequence(const Subnest& subnest, std::vector<Step> steps, std::string note) {
  std::erase_if(steps, [](const Step& step) { return step.instances.is_empty(); });
  if (steps.size() == 1 && note.empty()) return std::move(steps.front());
  Step step = subnest.step(Step::Kind::Sequence, std::move(note));
  step.children = std::move(steps);
  return step;
}

std::string describe(const Subnest& subnest, const isl::union_map& position) {
  std::vector<std::string> functions, placed;
  for (const isl::set& set : statementsIn(subnest.instances)) {
    const Statement& statement = subnest.statement(set);
    const std::optional<isl::aff> function = functionOf(position, set);
    if (statement.text.empty()) continue;
    functions.push_back(function ? describe(subnest.nest(), statement, *function) : "?");
    const std::string both =
        fmt::format("line {}: {}", statement.text.front()->location.line, functions.back());
    if (std::ranges::count(placed, both) == 0) placed.push_back(both);
  }
  if (functions.empty()) return "its elements";
  const bool isCommon = std::ranges::count(functions, functions.front()) == std::ssize(functions);
  return isCommon ? functions.front() : fmt::format("({})", fmt::join(placed, "; "));
}

} // namespace heddle::strategy::affine

#include "strategy/affine/dependences.h"

#include "strategy/affine/sets.h"

#include <algorithm>

namespace heddle::strategy::affine {
namespace {

isl::map timeOf(const Statement& statement, std::size_t deepest) {
  const isl::space space = statement.domain.space();
  isl::multi_aff time = space.add_unnamed_tuple(2 * deepest + 1).zero_multi_aff();
  for (std::size_t depth = 0; depth <= statement.loops.size(); ++depth) {
    time = time.set_at(int(2 * depth), space.zero_aff_on_domain().add_constant(statement.positions[depth]));
    if (depth < statement.loops.size())
      time = time.set_at(int(2 * depth + 1), coordinate(statement.domain, int(depth)));
  }
  return time.as_map().intersect_domain(statement.domain);
}

bool folds(const Statement& statement, const Reference& reference) {
  return statement.fold != ir::Op::None && &reference == &statement.references.front();
}

} // namespace

isl::union_set instancesOf(const Nest& nest) {
  isl::union_set instances = isl::union_set::empty(nest.known.ctx());
  for (const Statement& statement : nest.statements) instances = instances.unite(statement.domain);
  return instances.intersect_params(nest.known);
}

Dependences::Dependences(const Nest& nest)
    : all(isl::union_map::empty(nest.known.ctx())), ordered(all), nest_(nest) {
  std::size_t deepest = 0;
  for (const Statement& statement : nest.statements) deepest = std::max(deepest, statement.loops.size());
  for (const Statement& statement : nest.statements) times_.push_back(timeOf(statement, deepest));

  const std::vector<Statement>& statements = nest.statements;
  for (std::size_t first = 0; first < statements.size(); ++first)
    for (std::size_t second = 0; second < statements.size(); ++second)
      for (const Reference& early : statements[first].references)
        for (const Reference& late : statements[second].references) {
          if (early.array != late.array || !(early.writes || late.writes)) continue;
          const isl::map pairs = inOrder(first, early, second, late);
          const bool commutes = folds(statements[first], early) && folds(statements[second], late) &&
                                statements[first].fold == statements[second].fold &&
                                nest.arrays[early.array].element != nullptr;
          all = all.unite(pairs);
          if (!commutes) ordered = ordered.unite(pairs);
        }
  all = all.coalesce();
  ordered = ordered.coalesce();
}

isl::map Dependences::inOrder(std::size_t first, const Reference& early, std::size_t second,
                              const Reference& late) const {
  const isl::map before = isl::manage(isl_map_lex_lt_map(times_[first].copy(), times_[second].copy()));
  return early.elements.apply_range(late.elements.reverse())
      .intersect(before)
      .intersect_params(nest_.known)
      .coalesce();
}

isl::union_map Dependences::overwrites(std::size_t statement, const Reference& read) const {
  isl::union_map pairs = isl::union_map::empty(all.ctx());
  for (std::size_t other = 0; other < nest_.statements.size(); ++other)
    for (const Reference& write : nest_.statements[other].references)
      if (write.writes && write.array == read.array)
        pairs = pairs.unite(inOrder(statement, read, other, write));
  return pairs;
}

isl::union_map Dependences::sources(std::size_t statement, const Reference& read) const {
  isl::union_map pairs = isl::union_map::empty(all.ctx());
  for (std::size_t other = 0; other < nest_.statements.size(); ++other)
    for (const Reference& write : nest_.statements[other].references)
      if (write.writes && write.array == read.array)
        pairs = pairs.unite(inOrder(other, write, statement, read));
  return pairs;
}

} // namespace heddle::strategy::affine

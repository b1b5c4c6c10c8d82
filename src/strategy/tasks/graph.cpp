#include "strategy/tasks/graph.h"

#include "analysis/liveness.h"
#include "ir/rewrite.h"
#include "ir/walk.h"
#include "strategy/tasks/barriers.h"

#include <algorithm>
#include <fmt/format.h>

namespace heddle::strategy::tasks {
namespace {

using analysis::Hidden;
using analysis::Object;
using analysis::ObjectSet;
using analysis::Reason;
using analysis::Refusal;

bool isErrno(const Object& object) {
  return object.kind == Object::Kind::Hidden && object.hidden == Hidden::Errno;
}

/// An object that one of two statements writes and the other uses. The runtime puts errno in order by itself.
template <class Uses> const Object* contested(const Uses& a, const Uses& b) {
  for (const auto& [writer, other] : {std::pair(&a, &b), std::pair(&b, &a)})
    for (const Object* object : writer->writes) {
      const ObjectSet written(*object);
      if (!isErrno(*object) && (written.mayOverlap(other->reads) || written.mayOverlap(other->writes)))
        return object;
    }
  return nullptr;
}

Tie tieOver(const ir::Variable& variable, Position earlier, Position later) {
  return {earlier, later, variable.name, fmt::format("'{}'", variable.name)};
}

Tie tieOver(const Object& object, Position earlier, Position later) {
  if (object.variable) return tieOver(*object.variable, earlier, later);
  if (object.kind == Object::Kind::Hidden)
    return {earlier, later, "", std::string(analysis::describe(object.hidden))};
  return {earlier, later, "",
          object.allocation ? fmt::format("memory allocated at line {}", object.allocation->location.line)
                            : "memory that heddle cannot follow"};
}

bool yieldsValue(const ir::Function& function, const ir::Stmt& block) {
  bool found = false;
  ir::forEachExpr(*function.body, [&](const ir::Expr& expr) { found |= expr.body == &block; });
  return found;
}

} // namespace

const ir::Stmt& asIteration(const ir::Builder& build, const ir::Stmt& stmt) {
  return *build.forLoop(nullptr, build.integer(1), nullptr, build.block({&stmt}));
}

std::size_t Group::taskOf(Position position) const {
  const auto holdsIt = [&](const auto& task) { return std::ranges::binary_search(task, position); };
  return std::ranges::find_if(tasks, holdsIt) - tasks.begin();
}

const std::optional<Refusal>& Graph::barrier(Position position) {
  const auto [entry, isNew] = barriers_.try_emplace(position);
  if (isNew) entry->second = findBarrier(facts, function, at(position));
  return entry->second;
}

Graph::Node& Graph::node(Position position) {
  const auto [entry, isNew] = nodes_.try_emplace(position);
  Node& made = entry->second;
  if (!isNew) return made;
  const ir::Stmt& iteration = asIteration(build, at(position));
  made.syntax = wholeSyntaxOf(at(position));
  made.exposed = analysis::liveIntoIteration(iteration);
  made.replaced = made.syntax.assigned;
  for (const ir::Variable* kept : analysis::liveIntoIteration(iteration, made.syntax.assigned))
    made.replaced.erase(kept);
  return made;
}

const Footprint& Graph::footprint(Position position) {
  std::optional<Footprint>& known = node(position).footprint;
  if (!known) known = footprintOf(facts, at(position));
  return *known;
}

// Liveness is known after loops, so a copy of the function gets an empty one after each statement.
const analysis::VariableSet& Graph::liveAfter(Position position) {
  if (!liveAfter_.empty()) return liveAfter_[position];
  ir::Builder::Stmts marked;
  for (const ir::Stmt* stmt : block.stmts)
    marked.insert(marked.end(), {stmt, &asIteration(build, *build.empty())});
  ir::Function copy = function;
  copy.body = ir::rewrite(build.program, *function.body, {.onStmt = [&](const ir::Stmt& stmt) {
                            return &stmt == &block ? build.block(marked) : &stmt;
                          }});
  auto live = analysis::liveAroundLoops(copy);
  for (std::size_t i = 1; i < marked.size(); i += 2) liveAfter_.push_back(std::move(live[marked[i]].after));
  return liveAfter_[position];
}

/// Whether a value that `from` gives the variable may still be there when `to` starts.
bool Graph::reaches(const ir::Variable& variable, Position from, Position to) {
  for (Position between = from + 1; between < to; ++between)
    if (node(between).replaced.contains(&variable)) return false;
  return node(from).syntax.assigned.contains(&variable);
}

std::optional<Tie> Graph::tieByName(Position earlier, Position later) {
  const analysis::Syntax& a = node(earlier).syntax;
  const analysis::Syntax& b = node(later).syntax;
  for (const ir::Variable* variable : b.named) {
    if (!variable->isLocal() || facts.pointsTo.isAddressTaken(*variable)) continue;
    const bool ties =
        isCopied(*variable)
            ? node(later).exposed.contains(variable) && reaches(*variable, earlier, later)
            : a.assigned.contains(variable) || (a.named.contains(variable) && b.assigned.contains(variable));
    if (ties || a.declared.contains(variable)) return tieOver(*variable, earlier, later);
  }
  return std::nullopt;
}

std::optional<Tie> Graph::tieByMemory(Position earlier, Position later) {
  const analysis::Effects& effects = facts.effects.of(at(later));
  // The world must not see a statement start if an earlier one never ends.
  for (const Hidden hidden : {Hidden::Output, Hidden::Input, Hidden::Other})
    if (const Object& object = facts.pointsTo.object(hidden); effects.writes.contains(object))
      return tieOver(object, earlier, later);
  if (!contested(facts.effects.of(at(earlier)), effects)) return std::nullopt;
  const Object* object = contested(footprint(earlier), footprint(later));
  return object ? std::optional(tieOver(*object, earlier, later)) : std::nullopt;
}

const std::optional<Tie>& Graph::tie(Position earlier, Position later) {
  const auto [entry, isNew] = ties_.try_emplace({earlier, later});
  if (isNew) entry->second = tieByName(earlier, later);
  if (isNew && !entry->second) entry->second = tieByMemory(earlier, later);
  return entry->second;
}

std::map<const ir::Variable*, Position, analysis::InSourceOrder> Graph::results(Position first,
                                                                                Position last) {
  std::map<const ir::Variable*, Position, analysis::InSourceOrder> setters;
  for (Position position = first; position <= last; ++position)
    for (const ir::Variable* variable : node(position).syntax.assigned)
      if (isCopied(*variable) && liveAfter(last).contains(variable)) setters[variable] = position;
  return setters;
}

std::vector<Tie> Graph::finalTies(Position first, Position last) {
  std::vector<Tie> ties;
  for (const auto& [variable, setter] : results(first, last))
    for (Position earlier = first; earlier < setter; ++earlier)
      if (reaches(*variable, earlier, last + 1)) ties.push_back(tieOver(*variable, earlier, setter));
  return ties;
}

Refusal Graph::refusalFor(const Tie& tie) const {
  const ir::Location earlier = at(tie.earlier).location;
  const ir::Location later = at(tie.later).location;
  return {Reason::Dependence,
          fmt::format("line {} must wait for line {}, in another task, because of {}", later.line,
                      earlier.line, tie.what),
          tie.culprit,
          {{earlier, "this comes first"}, {later, "and this must follow it"}},
          "put both statements in one task"};
}

// After the group, errno is what the last task that set it left there.
std::optional<Refusal> Graph::checkErrno(const Group& group) {
  std::optional<Position> previous;
  for (Position position = group.first; position <= group.last; ++position) {
    if (!facts.effects.of(at(position)).writes.contains(facts.pointsTo.object(Hidden::Errno))) continue;
    if (footprint(position).assignsErrno)
      return Refusal{Reason::OrderedEffect,
                     "a task assigns to errno, which each thread has its own of",
                     "errno",
                     {{at(position).location, "here"}}};
    if (previous && group.taskOf(*previous) > group.taskOf(position))
      return refusalFor({*previous, position, "errno", "errno"});
    previous = position;
  }
  return std::nullopt;
}

std::optional<Refusal> Graph::check(const Group& group) {
  if (yieldsValue(function, block))
    return Refusal{Reason::CannotMove, "its block is a statement expression", "", {{block.location, "here"}}};
  for (Position position = group.first; position <= group.last; ++position)
    if (barrier(position)) return barrier(position);
  for (Position later = group.first; later <= group.last; ++later)
    for (Position earlier = group.first; earlier < later; ++earlier)
      if (group.taskOf(earlier) != group.taskOf(later))
        if (const std::optional<Tie>& found = tie(earlier, later)) return refusalFor(*found);
  for (const Tie& found : finalTies(group.first, group.last))
    if (group.taskOf(found.earlier) != group.taskOf(found.later)) return refusalFor(found);
  return checkErrno(group);
}

} // namespace heddle::strategy::tasks

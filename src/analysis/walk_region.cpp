// What the walker does only for a region: see region_trace.h.
#include "analysis/walker.h"

#include "ir/walk.h"

#include <algorithm>
#include <ranges>

namespace heddle::analysis {
namespace {

constexpr std::size_t maxPhases = 4;

Cond allOf(const std::vector<Cond>& path, std::size_t count) {
  Cond all;
  for (std::size_t i = 0; i < count; ++i) all = all & path[i];
  return all;
}

/// What `stmt` sets a variable to, if that is all it does with it.
const ir::Expr* valueGiven(const ir::Stmt& stmt, const ir::Variable& variable) {
  int assignments = 0;
  ir::forEachExpr(stmt,
                  [&](const ir::Expr& expr) { assignments += ir::assignedVariable(expr) == &variable; });
  const auto declared = std::ranges::find(stmt.variables, &variable);
  if (declared != stmt.variables.end())
    return assignments == 0 ? stmt.exprs[declared - stmt.variables.begin()] : nullptr;
  if (stmt.kind != ir::StmtKind::Expression) return nullptr;
  const ir::Expr& set = *stmt.exprs[0];
  return ir::assignedVariable(set) == &variable && set.op == ir::Op::None ? set.operands[1] : nullptr;
}

/// The constant that an earlier statement of the region's block leaves in a local, as in `k = 0; while …`.
std::optional<std::int64_t> constantBefore(const Facts& facts, const Loop& region,
                                           const ir::Variable& variable) {
  std::optional<std::int64_t> found;
  if (!variable.isLocal()) return found;
  ir::forEachStmt(*region.function->body, [&](const ir::Stmt& block) {
    const auto first = std::ranges::find(block.stmts, region.stmt->body().stmts.front());
    if (block.kind != ir::StmtKind::Block || first == block.stmts.end()) return;
    for (const ir::Stmt* stmt : std::ranges::subrange(block.stmts.begin(), first) | std::views::reverse) {
      if (const ir::Expr* value = valueGiven(*stmt, variable)) found = facts.constant(*value);
      const Syntax& syntax = facts.syntax(*stmt);
      if (stmt->isLoop() || syntax.assigned.contains(&variable) || !syntax.labels.empty() || syntax.strayCase)
        return;
    }
  });
  return found;
}

} // namespace

void Walker::runRegion(RegionTrace& region) {
  region_ = &region;
  region = {.hoisted = region.hoisted};
  work_ = &trace.work;
  for (const ir::Variable* variable : facts_.syntax(*loop_.stmt).assigned)
    if (trace.plain.contains(variable)) {
      const std::optional<std::int64_t> start = constantBefore(facts_, loop_, *variable);
      state_.variables[variable] = start ? Value{*start} : read(*variable);
    }
  trace.counter = symbols_.fresh({.kind = AtomKind::Counter, .depth = 1, .range = {0, 0}});
  counters_.push_back(trace.counter);
  Visit outside;
  visit_ = &outside;
  walk(loop_.stmt->body());
  region.body = std::move(outside.inside.front());
}

bool Walker::isObserving() const { return region_ && frames_.size() == 1 && !isRehearsal_; }

void Walker::observe(const ir::Stmt& stmt) {
  Visit visit{.stmt = &stmt, .path = allOf(state_.path, state_.path.size())};
  for (const auto& [variable, value] : state_.variables)
    if (isFollowed(*variable->type)) visit.values[variable] = {value.number, value.base};
  visit.firstAccess = trace.accesses.size();
  {
    const Override inside(visit_, &visit);
    const Override work(work_, &visit.work);
    const Override chance(chance_, 1);
    walkKind(stmt);
  }
  visit.endAccess = trace.accesses.size();
  work_->loops.push_back({.trips = Poly(1), .chance = chance_, .body = visit.work});
  visit_->inside.push_back(std::move(visit));
}

void Walker::noteIndices(const ir::Expr& lvalue) {
  std::vector<RegionTrace::Index>& indices = region_->indices.emplace_back();
  for (const ir::Expr* part = &lvalue;; part = &part->operand(0)) {
    if (const auto found = indices_.find(part); found != indices_.end())
      indices.insert(indices.begin(), found->second);
    else if (part->kind != ir::ExprKind::Decay && part->kind != ir::ExprKind::Member)
      return;
  }
}

/// Leaves it to the region's guards that `holds` does on each entry to the innermost loop.
bool Walker::oblige(const Cond& holds) {
  if (!region_ || isRehearsal_ || holds.isFalse() || symbols_.hasUnknown(holds)) return false;
  region_->obligations.push_back({allOf(state_.path, state_.path.size() - 1), holds});
  return true;
}

/// From the placeholders at the `start` of a rehearsal that has just ended.
Walker::Rotation Walker::findRotation(const Variables& start, const VariableSet& assigned) {
  Rotation sources;
  for (const ir::Variable* variable : assigned)
    for (const ir::Variable* source : assigned) {
      if (variable == source || !variable->type->isPointer() || !start.contains(source) ||
          !start.contains(variable))
        continue;
      const Value now = read(*variable);
      if (now.base != AtomId::None && now.sameAs(start.at(source))) sources[variable] = source;
    }
  for (const auto& [first, source] : sources) {
    Rotation cycle;
    for (const ir::Variable* at = first; sources.contains(at) && !cycle.contains(at); at = sources.at(at))
      cycle[at] = sources.at(at);
    const bool closes =
        std::ranges::any_of(cycle, [start = first](const auto& step) { return step.second == start; });
    if (closes && cycle.size() <= maxPhases) return cycle;
  }
  return {};
}

/// Walks an iteration once for each way in which the pointers can stand. They were `before` on entry.
void Walker::iterateInPhases(const ir::Stmt& loop, const Rotation& rotation, Variables before,
                             const std::function<void(const Cond&)>& onCondition) {
  const State top = state_;
  const auto phases = std::int64_t(rotation.size());
  const Poly counter = counters_.back();
  const Override chance(chance_, chance_ / double(phases));
  for (std::int64_t phase = 0; phase < phases; ++phase) {
    state_ = top;
    for (const auto& [variable, source] : rotation) state_.variables[variable] = before.at(variable);
    for (const auto& [variable, source] : rotation) before[variable] = state_.variables.at(source);
    const Cond isNow = equal(counter - symbols_.floor(counter, phases) * phases, phase);
    state_.path.insert(state_.path.end() - 1, isNow);
    iterate(loop, onCondition);
  }
}

} // namespace heddle::analysis

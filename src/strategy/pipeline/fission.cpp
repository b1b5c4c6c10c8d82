#include "strategy/pipeline/fission.h"

#include "analysis/memory_groups.h"
#include "ir/rewrite.h"
#include "ir/walk.h"

#include <algorithm>
#include <utility>

namespace heddle::strategy::pipeline {
namespace {

using analysis::Accesses;
using analysis::VariableSet;

bool meet(const VariableSet& a, const VariableSet& b) {
  return std::ranges::any_of(a, [&](const ir::Variable* variable) { return b.contains(variable); });
}

/// Whether each piece can run the header again: it has its own counter and reads nothing that changes.
bool hasRepeatableHeader(const analysis::Facts& facts, const ir::Stmt& loop) {
  const ir::Stmt* init = loop.init();
  if (!init || !loop.condition() || !loop.step() || init->exprs.size() != 1 || !init->exprs[0]) return false;
  const bool declares = !init->variables.empty();
  const ir::Variable* counter = declares ? init->variables[0] : ir::assignedVariable(*init->exprs[0]);
  if (!counter || !counter->isLocal() || !facts.isPlain(*counter) ||
      ir::assignedVariable(*loop.step()) != counter || (!declares && init->exprs[0]->op != ir::Op::None))
    return false;
  const VariableSet& changed = facts.syntax(loop.body()).assigned;
  bool isStable = !changed.contains(counter);
  const ir::Expr* start = declares ? init->exprs[0] : init->exprs[0]->operands[1];
  for (const ir::Expr* part : {start, loop.condition(), loop.step()->operands.back()}) {
    isStable &= !ir::hasSideEffects(*part) &&
                !facts.effects.of(*part).reads.mayOverlap(facts.effects.of(loop).writes);
    ir::forEachExpr(*part, [&](const ir::Expr& e) {
      isStable &= !e.variable || (!changed.contains(e.variable) && (part != start || e.variable != counter));
    });
  }
  return isStable;
}

/// Whether a variable or hidden state ties two statements together. Memory from outside is judged later.
bool areTied(const analysis::Facts& facts, const ir::Stmt& loop, const ir::Stmt& a, const ir::Stmt& b) {
  const ir::Stmt* both[] = {&a, &b};
  for (const int one : {0, 1}) {
    ir::Stmt first, second; // In blocks, so that a loop's `init` counts.
    first.kind = second.kind = ir::StmtKind::Block;
    first.stmts = {both[one]};
    second.stmts = {both[1 - one]};
    VariableSet held = analysis::syntaxOf(first).assigned;
    std::erase_if(held, [&](const ir::Variable* v) {
      return !facts.isPlain(*v) && !facts.syntax(loop).declared.contains(v);
    });
    const analysis::Effects &mine = facts.effects.of(*both[one]), &theirs = facts.effects.of(*both[1 - one]);
    const auto isShared = [&](const analysis::Object* object) {
      const bool isLocal = object->variable && facts.syntax(loop).declared.contains(object->variable);
      return (object->kind == analysis::Object::Kind::Hidden || isLocal) &&
             (theirs.reads.contains(*object) || theirs.writes.contains(*object));
    };
    // Whoever sends the input may be waiting for the output.
    const bool converses = mine.writes.contains(facts.pointsTo.object(analysis::Hidden::Input)) &&
                           theirs.writes.contains(facts.pointsTo.object(analysis::Hidden::Output));
    if (converses || meet(held, analysis::syntaxOf(second).named) ||
        std::ranges::any_of(mine.writes, isShared))
      return true;
  }
  return false;
}

Accesses between(const Accesses& all, int first, int last) {
  Accesses chosen;
  std::ranges::copy_if(all, std::back_inserter(chosen),
                       [&](const analysis::Access* a) { return a->part >= first && a->part <= last; });
  return chosen;
}

/// Whether no statement from `cut` on touches, in one iteration, what a statement before it touches in a
/// later one.
bool mayCut(analysis::MemoryGroups& memory, int cut) {
  for (const analysis::Group& a : memory.groups)
    for (const analysis::Group& b : memory.groups) {
      const Accesses after = between(a.all, cut, INT32_MAX), before = between(b.all, 0, cut - 1);
      const Accesses afterWrites = between(a.writes, cut, INT32_MAX),
                     beforeWrites = between(b.writes, 0, cut - 1);
      const bool clashes =
          (!afterWrites.empty() && !before.empty()) || (!beforeWrites.empty() && !after.empty());
      if (!clashes || !a.targets.objects.mayOverlap(b.targets.objects)) continue;
      if (&a != &b || !a.isFixed || memory.regions.nearest(afterWrites, before) ||
          memory.regions.nearest(after, beforeWrites))
        return false;
    }
  return true;
}

/// Whether the loads that the walk took to be constant are so without a guard.
bool needsNoGuard(const analysis::LoopFacts& loop, const analysis::MemoryGroups& memory) {
  for (const analysis::Group& a : memory.groups)
    for (const analysis::Group& b : memory.groups)
      if (&a != &b && !a.writes.empty() && loop.trace.trusted.contains(b.base) &&
          a.targets.objects.mayOverlap(b.targets.objects))
        return false;
  return loop.trace.assumptions.isTrue();
}

} // namespace

std::vector<ir::Builder::Stmts> fission(const analysis::Facts& facts, const analysis::Loop& loop) {
  const ir::Stmt &stmt = *loop.stmt, &body = stmt.body();
  const analysis::Syntax& syntax = facts.syntax(body);
  if (body.kind != ir::StmtKind::Block || body.stmts.size() < 2 || body.stmts.size() > 16 || syntax.breaks ||
      syntax.continues || syntax.leaves || !syntax.labels.empty() ||
      !facts.effects.of(stmt).hazards.empty() || !hasRepeatableHeader(facts, stmt) ||
      std::ranges::count(body.stmts, ir::StmtKind::DeclareOther, &ir::Stmt::kind) > 0)
    return {};
  const int count = int(body.stmts.size());
  std::vector<int> cuts;
  for (int cut = 1; cut < count; ++cut) {
    bool isFree = true;
    for (int i = 0; i < cut && isFree; ++i)
      for (int j = cut; j < count && isFree; ++j)
        isFree = !areTied(facts, stmt, *body.stmts[i], *body.stmts[j]);
    if (isFree) cuts.push_back(cut);
  }
  if (cuts.empty()) return {};
  try {
    analysis::Parts parts;
    for (int i = 0; i < count; ++i) parts.numbers[body.stmts[i]] = i;
    analysis::LoopFacts inner{.loop = loop};
    inner.trace = analysis::traceIteration(facts, loop, inner.symbols, parts);
    analysis::MemoryGroups memory(facts, inner);
    if (!inner.trace.trips || !needsNoGuard(inner, memory)) return {};
    std::erase_if(cuts, [&](int cut) { return !mayCut(memory, cut); });
  } catch (const analysis::TooComplex&) {
    return {};
  }
  cuts.push_back(count);
  std::vector<ir::Builder::Stmts> pieces;
  pieces.reserve(cuts.size());
  for (int first = 0; const int cut : cuts)
    pieces.emplace_back(body.stmts.begin() + std::exchange(first, cut), body.stmts.begin() + cut);
  return pieces;
}

const ir::Stmt* withOnly(const ir::Builder& build, const ir::Stmt& loop, const ir::Builder::Stmts& kept) {
  return ir::withChildren(build.program, loop, loop.exprs, {build.block(kept), loop.init()});
}

} // namespace heddle::strategy::pipeline

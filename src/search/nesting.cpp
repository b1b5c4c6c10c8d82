#include "search/nesting.h"

#include "ir/walk.h"
#include "plan/place.h"

#include <algorithm>
#include <fmt/format.h>

namespace heddle::search {
namespace {

using strategy::pipeline::Stream;

bool holds(const ir::Stmt& code, const ir::Stmt& part) {
  bool found = false;
  ir::forEachStmt(code, [&](const ir::Stmt& stmt) { found |= &stmt == &part; });
  return found;
}

/// Whether a pipeline might inline the function of `inner`. A plan that heddle wrote may have a section there
/// for the sake of unknown callers, and its order then stands.
bool mayInline(const analysis::Facts& facts, const Territory& pipeline, const Territory& inner,
               bool isByHand) {
  std::set<const ir::Function*> seen{pipeline.function};
  for (const ir::Function* callee = inner.function; seen.insert(callee).second;) {
    const auto& callers = facts.effects.callers(*callee);
    if (callers.size() != 1 || (!isByHand && facts.pointsTo.hasUnknownCallers(*callee))) return false;
    bool isInLoop = false;
    ir::forEachExpr(pipeline.anchor->body(),
                    [&](const ir::Expr& expr) { isInLoop |= &expr == callers.front().call; });
    if (isInLoop) return true;
    callee = callers.front().caller;
  }
  return false;
}

/// The statements from `first` to the loop that `through` names.
std::vector<const ir::Stmt*> runThrough(const ir::Program& program, const ir::Function& function,
                                        const ir::Stmt& first, const plan::Place& through) {
  const ir::Stmt* last = plan::find(program, through).stmt;
  if (!last->isLoop()) plan::fail(through.written, "this is not a loop");
  std::vector<const ir::Stmt*> run;
  if (last == &first) return {last};
  ir::forEachStmt(*function.body, [&](const ir::Stmt& block) {
    const auto from = std::ranges::find(block.stmts, &first);
    const auto to = std::find(from, block.stmts.end(), last);
    if (block.kind == ir::StmtKind::Block && to != block.stmts.end()) run.assign(from, to + 1);
  });
  if (run.empty())
    plan::fail(through.written, "'through' must name a later loop of the same block as 'parsecblock', "
                                "and neither may have a label");
  for (const ir::Stmt* stmt : run)
    if (!stmt->isLoop() && stmt->kind != ir::StmtKind::Expression && stmt->kind != ir::StmtKind::Empty)
      plan::fail(through.written,
                 fmt::format("only expression statements may stand between the loops, and line {} is none",
                             stmt->location.line));
  return run;
}

} // namespace

bool Territory::encloses(const Territory& inner) const {
  if (function != inner.function) return false;
  if (anchor->isLoop()) return holds(anchor->body(), *inner.anchor);
  return std::ranges::any_of(moved, [&](const ir::Stmt* stmt) { return holds(*stmt, *inner.anchor); });
}

bool Territory::overlaps(const Territory& other) const {
  if (function != other.function) return false;
  for (const ir::Stmt* own : moved)
    for (const ir::Stmt* theirs : other.moved)
      if (holds(*own, *theirs) || holds(*theirs, *own)) return true;
  return false;
}

bool Territory::leadsTo(const analysis::Facts& facts, const Territory& inner) const {
  return encloses(inner) || std::ranges::any_of(moved, [&](const ir::Stmt* stmt) {
           return facts.effects.reaches(
               *stmt, [&](const ir::Function& callee) { return &callee == inner.function; });
         });
}

std::vector<std::vector<const ir::Stmt*>> tasksOf(const ir::Program& program, const plan::Section& section) {
  std::vector<std::vector<const ir::Stmt*>> tasks;
  for (const plan::Thread& thread : section.threads) {
    tasks.emplace_back();
    for (const plan::Place& place : thread.includes) tasks.back().push_back(plan::find(program, place).stmt);
  }
  return tasks;
}

Territory territoryOf(const ir::Program& program, const plan::Section& section) {
  if (section.fingerprint && *section.fingerprint != plan::fingerprintOf(program, section))
    plan::fail(section.written, "the code has changed since this section was made for it; make the plan "
                                "again, or check it and remove its 'fingerprint' line");
  const plan::Found found = plan::find(program, section.block);
  Territory territory{found.function, found.stmt};
  if (section.strategy == plan::Strategy::Tasks) {
    for (const std::vector<const ir::Stmt*>& task : tasksOf(program, section))
      territory.moved.insert(territory.moved.end(), task.begin(), task.end());
    return territory;
  }
  while (territory.anchor->kind == ir::StmtKind::Block && territory.anchor->stmts.size() == 1)
    territory.anchor = &territory.anchor->body();
  if (!territory.anchor->isLoop()) plan::fail(section.block.written, "this is not a loop");
  territory.moved = section.through
                        ? runThrough(program, *found.function, *territory.anchor, *section.through)
                        : std::vector{territory.anchor};
  return territory;
}

std::vector<const plan::Section*> innerFirst(const analysis::Facts& facts,
                                             const std::vector<plan::Section>& sections) {
  std::vector<Territory> territories;
  territories.reserve(sections.size());
  for (const plan::Section& section : sections) territories.push_back(territoryOf(facts.program, section));
  const auto movesAlong = [&](std::size_t outer, std::size_t inner) {
    if (territories[outer].function == territories[inner].function)
      return territories[outer].encloses(territories[inner]);
    return sections[outer].strategy == plan::Strategy::Pipeline &&
           mayInline(facts, territories[outer], territories[inner], !sections[inner].fingerprint);
  };
  std::vector<const plan::Section*> order;
  std::set<std::size_t> seen;
  const std::function<void(std::size_t)> visit = [&](std::size_t outer) {
    if (!seen.insert(outer).second) return;
    for (std::size_t inner = 0; inner < sections.size(); ++inner)
      if (!seen.contains(inner) && movesAlong(outer, inner)) visit(inner);
    order.push_back(&sections[outer]);
  };
  for (std::size_t i = 0; i < sections.size(); ++i) visit(i);
  return order;
}

bool movesWith(const Stream& stream, const Territory& inner) {
  return (stream.loop.function == inner.function && holds(stream.whole(), *inner.anchor)) ||
         stream.parts.entered.contains(inner.function);
}

bool keepsWhole(const Stream& stream, const Territory& inner) {
  return std::ranges::any_of(
      stream.steps, [&](const strategy::pipeline::Step& step) { return holds(*step.stmt, *inner.anchor); });
}

plan::Place kernelFor(const Stream& stream, const Territory& inner) {
  for (const strategy::pipeline::Opened& opened : stream.opened)
    if (inner.anchor == inner.function->body && ir::directCallee(*opened.call) == inner.function)
      return plan::placeOf(*opened.function, *opened.call);
  return plan::placeOf(*inner.function, *inner.anchor);
}

} // namespace heddle::search

#include "strategy/irregular/irregular.h"

#include "analysis/blame.h"
#include "ir/walk.h"
#include "strategy/irregular/conflicts.h"
#include "strategy/irregular/keys.h"
#include "strategy/irregular/order.h"
#include "strategy/irregular/owners.h"
#include "strategy/irregular/reuse.h"
#include "strategy/irregular/scatter.h"
#include "strategy/irregular/slice.h"

#include <algorithm>
#include <fmt/ranges.h>

namespace heddle::strategy::irregular {
namespace {

using analysis::Reason;
using Role = analysis::Scalar::Role;

/// Whether it does nothing but step inductions.
bool onlySteps(const analysis::LoopFacts& loop, const ir::Expr& step) {
  if (step.kind == ir::ExprKind::Binary && step.op == ir::Op::Comma)
    return onlySteps(loop, step.operand(0)) && onlySteps(loop, step.operand(1));
  return std::ranges::count(loop.trace.inductions, ir::assignedVariable(step),
                            &analysis::Induction::variable) > 0 &&
         std::ranges::none_of(step.operands, [](const ir::Expr* each) { return ir::hasSideEffects(*each); });
}

/// Any iteration must be able to start from its number alone, and leave nothing but memory behind.
void checkIterations(const analysis::LoopFacts& loop) {
  const ir::Stmt& stmt = *loop.loop.stmt;
  if (stmt.kind == ir::StmtKind::DoWhile || ir::hasSideEffects(*stmt.condition()) ||
      (stmt.step() && !onlySteps(loop, *stmt.step())))
    transform::cannotMove("its header does more than count", stmt.location);
  if (loop.setsErrno) transform::cannotMove("it may set errno, which the program may read", stmt.location);
  for (const analysis::Scalar& scalar : loop.scalars)
    if (scalar.role != Role::Input && scalar.role != Role::Private &&
        (scalar.role != Role::Induction || !scalar.step.constant()))
      transform::cannotMove(fmt::format("it leaves a result in '{}'", scalar.variable->name),
                            scalar.variable->location);
}

bool mentions(const ir::Expr& expr, const analysis::VariableSet& variables) {
  bool found = false;
  ir::forEachExpr(expr,
                  [&](const ir::Expr& part) { found |= part.variable && variables.contains(part.variable); });
  return found;
}

/// The variables whose values are computed from the loop's counters.
analysis::VariableSet varyingIn(const analysis::LoopFacts& loop) {
  analysis::VariableSet varying;
  for (const analysis::Induction& induction : loop.trace.inductions) varying.insert(induction.variable);
  for (std::size_t before = 0; before < varying.size();) {
    before = varying.size();
    ir::forEachExpr(loop.loop.stmt->body(), [&](const ir::Expr& expr) {
      const ir::Variable* target = ir::assignedVariable(expr);
      if (target && mentions(expr, varying)) varying.insert(target);
    });
    ir::forEachStmt(loop.loop.stmt->body(), [&](const ir::Stmt& stmt) {
      for (std::size_t i = 0; i < std::min(stmt.variables.size(), stmt.exprs.size()); ++i)
        if (stmt.exprs[i] && mentions(*stmt.exprs[i], varying)) varying.insert(stmt.variables[i]);
    });
  }
  return varying;
}

/// A loop over time steps has contested accesses too, but no inspection would find it any freedom.
void checkVaries(const Study& study) {
  const analysis::VariableSet varying = varyingIn(*study.loop);
  for (const Contested& each : study.contested)
    if (each.isWritten && !mentions(*each.where, varying))
      throw transform::Declined{{Reason::Dependence,
                                 fmt::format("every iteration writes the same part of '{}'", each.name),
                                 each.name,
                                 {{each.where->location, "this does not depend on its counter"}}}};
}

void addSlice(const analysis::Facts& facts, const ir::Builder& build, Study& study, const Keys* keys) {
  checkIterations(*study.loop);
  study.slice = sliceOf(facts, build, study, keys);
  study.isSettled = isSettled(facts, study.loop->loop, study.slice);
}

/// An iteration may run in several parts, so it must do nothing but its updates.
void addOwners(const analysis::Facts& facts, const ir::Builder& build, Study& study) {
  const ir::Location where = study.loop->loop.stmt->location;
  if (!study.scatter->sums.empty())
    transform::cannotMove(fmt::format("it leaves a result in '{}'", (*study.scatter->sums.begin())->name),
                          where);
  if (study.mayAlias) transform::cannotMove("its updates may meet through different pointers", where);
  Keys keys = keysOf(facts, study);
  addSlice(facts, build, study, &keys);
  keepForeseen(keys, study.slice);
  study.keys = std::make_shared<Keys>(std::move(keys));
}

/// With each executor that suits it, or null if it is no scatter.
std::unique_ptr<Study> tryScatter(const analysis::Facts& facts, const ir::Builder& build,
                                  const analysis::Loop& loop) {
  std::unique_ptr<Study> found;
  try {
    found = studyScatter(facts, loop);
    addOwners(facts, build, *found);
    found->executor = plan::Executor::Auto;
  } catch (const transform::Declined&) {
    return found;
  }
  return found;
}

std::string describeReuse(const Study& study) {
  return study.isSettled ? "the schedule is kept, as nothing writes the index arrays between executions"
                         : "the schedule is kept while the index arrays compare equal";
}

std::string describeOwners(const Keys& keys) {
  std::set<std::string> updated, copied;
  for (const KeyedArray& array : keys.arrays) {
    if (array.isUpdated) updated.insert(array.name);
    if (array.firstBit) copied.insert(array.name);
  }
  return fmt::format(
      "an inspector gives each row of {} an owner, which does its updates in the loop's order{}",
      fmt::join(updated, ", "),
      copied.empty() ? "" : fmt::format(", on renumbered copies of {}", fmt::join(copied, ", ")));
}

} // namespace

std::unique_ptr<Study> study(const analysis::Facts& facts, const ir::Builder& build,
                             const analysis::Loop& loop, const plan::Section& section) try {
  if (section.executor == plan::Executor::Gather) return studyScatter(facts, loop);
  if (section.executor == plan::Executor::Owners) {
    std::unique_ptr<Study> result = studyScatter(facts, loop);
    addOwners(facts, build, *result);
    result->executor = plan::Executor::Owners;
    return result;
  }
  if (std::unique_ptr<Study> scatter =
          section.executor == plan::Executor::Auto ? tryScatter(facts, build, loop) : nullptr)
    return scatter;
  auto result = std::make_unique<Study>();
  result->loop = analysis::studyLoop(facts, loop, false);
  if (!result->loop->refusals.empty()) throw transform::Declined{result->loop->refusals.front()};
  result->estimate = model::estimate(*result->loop);
  findConflicts(facts, *result);
  checkVaries(*result);
  addSlice(facts, build, *result, nullptr);
  return result;
} catch (const analysis::TooComplex& cause) {
  throw transform::Declined{analysis::overBudget(cause)};
}

void lower(const analysis::Facts& facts, const ir::Builder& build, const Study& study,
           const plan::Section& section, transform::Edits& edits) {
  if (study.scatter && study.executor != plan::Executor::Owners)
    return lowerScatter(facts, build, study, section, edits);
  Inspector inspector(facts, build, study, section, edits);
  inspector.finish(study.keys ? executionByOwners(facts, build, study, inspector)
                              : executionByLevels(facts, build, study, inspector));
}

std::vector<std::string> describe(const Study& study) {
  if (!study.scatter) {
    std::set<std::string> names;
    for (const Contested& each : study.contested) names.insert(each.name);
    return {fmt::format("an inspector finds where iterations meet in {}", fmt::join(names, ", ")),
            describeReuse(study)};
  }
  if (!study.keys) return {describeGather(study)};
  std::vector<std::string> phrases{describeOwners(*study.keys), describeReuse(study)};
  if (study.executor == plan::Executor::Auto)
    phrases.push_back("if that is faster, " + describeGather(study));
  return phrases;
}

} // namespace heddle::strategy::irregular

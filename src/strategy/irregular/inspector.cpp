#include "strategy/irregular/inspector.h"

#include "ir/rewrite.h"
#include "strategy/irregular/slice_code.h"
#include "strategy/loop/header.h"
#include "transform/guard.h"
#include "transform/nest.h"
#include "transform/redirect.h"
#include "transform/site.h"

#include <algorithm>
#include <fmt/format.h>

namespace heddle::strategy::irregular {
namespace {

using analysis::Scalar;
using ir::Op;
using Role = Scalar::Role;
using Stmts = ir::Builder::Stmts;

void append(Stmts& to, const Stmts& more) { to.insert(to.end(), more.begin(), more.end()); }

const Scalar* scalarOf(const analysis::LoopFacts& loop, const ir::Variable& variable) {
  const auto found = std::ranges::find(loop.scalars, &variable, &Scalar::variable);
  return found == loop.scalars.end() ? nullptr : &*found;
}

} // namespace

Inspector::Inspector(const analysis::Facts& facts, const ir::Builder& build, const Study& study,
                     const plan::Section& section, transform::Edits& edits)
    : name(edits.freshName(fmt::format("heddle_{}_{}", study.loop->loop.function->name,
                                       study.loop->loop.stmt->location.line))),
      where(fmt::format("{}:{}", study.loop->loop.stmt->location.file->path,
                        study.loop->loop.stmt->location.line)),
      facts_(facts), build_(build), study_(study), loop_(*study.loop), section_(section), edits_(edits),
      reach_(facts, loop_.loop, build, edits), evaluate_(facts, loop_, build, reach_, build.types.wideType) {
  transform::checkMovable(*loop_.loop.function, *loop_.loop.stmt, edits_);
  kept_.unit = loop_.loop.function->unit;
}

void Inspector::bindIteration(transform::Outliner& outliner, const ir::Expr* number) {
  transform::Binder binder(facts_, loop_, build_, outliner);
  for (const ir::Variable* variable : outliner.outside()) {
    const Scalar* scalar = scalarOf(loop_, *variable);
    if (!scalar || scalar->role == Role::Input)
      binder.bindInput(*variable,
                       study_.mayAlias ? transform::Aliasing::Unknown : transform::Aliasing::Guarded);
    else if (scalar->role == Role::Private)
      outliner.declareOwn(*variable, variable->type, nullptr);
    else
      outliner.passValue(*variable, false, [build = build_, scalar, number](const ir::Expr* start) {
        return loop::advanced(build, *scalar, start, number, nullptr);
      });
  }
}

const ir::Stmt* Inspector::iteration(const ir::Stmt& body) const {
  return facts_.syntax(loop_.loop.stmt->body()).continues ? build_.once(&body) : &body;
}

const ir::Stmt* Inspector::launch(Stmts statements, const ir::Expr* executes) const {
  Stmts afterwards;
  for (const Scalar& scalar : loop_.scalars) {
    if (scalar.role != Role::Induction) continue;
    const ir::Expr* variable = build_.ref(*scalar.variable);
    afterwards.push_back(
        build_.set(variable, loop::advanced(build_, scalar, variable, build_.ref(trips_), nullptr)));
  }
  afterwards.push_back(build_.set(build_.ref(done_), build_.integer(1)));
  statements.push_back(build_.ifThen(executes, build_.block(afterwards)));
  return build_.block(statements);
}

const ir::Stmt* Inspector::begin(const ir::Expr* site, const ir::Expr* work) const {
  return build_.set(schedule(),
                    build_.call("heddle_schedule_begin",
                                {site, build_.addressOf(build_.ref(kept_)), build_.ref(trips_), work}));
}

const ir::Expr* Inspector::isDue() const {
  return build_.binary(Op::And, schedule(), build_.call("heddle_schedule_due", {schedule()}));
}

const ir::Stmt* Inspector::end() const {
  return build_.evaluate(build_.call("heddle_schedule_end", {schedule()}));
}

const ir::Stmt* Inspector::replace(const ir::Expr* site, const ir::Stmt* parallel) {
  const ir::Stmt& stmt = *loop_.loop.stmt;
  const ir::Expr* trips = build_.ref(trips_);
  const ir::Stmt* count = build_.set(trips, evaluate_.number(loop_.trips));
  const ir::Expr* work = loop::workOf({facts_, loop_, study_.estimate, section_}, build_, evaluate_, trips);
  const transform::Guard guard = transform::buildGuard(loop_, build_, evaluate_, reach_, false);
  ir::Builder::Exprs tests{isDue()};
  if (guard.holds) tests.push_back(build_.call("heddle_guarded", {site, guard.holds}));

  Stmts children(stmt.stmts.size());
  children[0] = &stmt.body();
  const ir::Stmt* sequential = ir::withChildren(build_.program, stmt, stmt.exprs, std::move(children));
  return build_.block({build_.declare(trips_), build_.declare(held_),
                       build_.declare(done_, build_.integer(0)), guard.tables, guard.allocation, stmt.init(),
                       count, begin(site, work), build_.ifThen(build_.chain(Op::And, tests), parallel),
                       build_.ifThen(build_.unary(Op::Not, build_.ref(done_)), sequential), end()},
                      "heddle: by an inspected schedule if that is safe and pays, and otherwise as written.");
}

/// Returns the statement that runs it.
const ir::Stmt* Inspector::define(const Execution& execution, Stmts& definitions) {
  SliceCode slice = codeOfSlice(facts_, build_, study_, name);
  Stmts statements{slice.declaration};
  append(statements, execution.setUp);
  append(statements, slice.setUp);
  slice.arguments.insert(slice.arguments.begin(), schedule());
  statements.push_back(build_.evaluate(build_.call("heddle_schedule_slice", slice.arguments)));
  definitions.push_back(build_.declare(kept_));
  append(definitions, slice.definitions);
  append(definitions, execution.definitions);
  return launch(statements, execution.executes);
}

void Inspector::finish(const Execution& execution) {
  const ir::Function& function = *loop_.loop.function;
  transform::recordAllocations(loop_.recorded, build_, edits_);
  const ir::Stmt* site =
      transform::defineSite(facts_, build_, name, loop_.loop, "irregular",
                            {section_.forced ? "HEDDLE_FORCED" : "", transform::coresFlag(section_.cores)});
  Stmts items{transform::prototypeFor(build_, function, *loop_.loop.stmt), site};
  const ir::Stmt* parallel = define(execution, items);
  std::erase(items, nullptr);
  const ir::Stmt* replacement = replace(build_.addressOf(build_.ref(*site->variables.front())), parallel);
  append(edits_.of(function).before, items);
  edits_.of(function).statements[loop_.loop.stmt] = replacement;
}

const ir::Stmt* Inspector::beforeRival(const Execution& execution, const ir::Expr* site,
                                       const ir::Stmt* rival, Stmts& definitions) {
  return build_.block({build_.declare(held_), begin(site, build_.named("heddle_work")),
                       build_.ifThen(isDue(), define(execution, definitions)),
                       build_.ifThen(build_.unary(Op::Not, build_.ref(done_)), rival), end()});
}

} // namespace heddle::strategy::irregular

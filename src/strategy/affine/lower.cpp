// Puts a nest's new code in its place. The original statements stay, for when it is unsafe or would not pay:
//
//     { int heddle_done = 0;
//       { heddle_int heddle_n = n;
//         double heddle_work = 2.0 * heddle_n * heddle_n;
//         if (heddle_guarded(…, heddle_work >= HEDDLE_SMALL_NEST && guards)) {
//           … heddle_running = heddle_nest_begin(…);
//           if (heddle_running) { heddle_f_12(&heddle_shared, heddle_running); … heddle_done = 1; } } }
//       if (!heddle_done) the loops }

#include "ir/walk.h"
#include "strategy/affine/affine.h"
#include "strategy/affine/code_work.h"
#include "strategy/affine/lower_steps.h"
#include "transform/guard.h"
#include "transform/redirect.h"
#include "transform/run.h"
#include "transform/site.h"

#include <algorithm>
#include <fmt/format.h>
#include <ranges>

namespace heddle::strategy::affine {
namespace {

using ir::Op;

class NestLowering {
public:
  NestLowering(const analysis::Facts& facts, const ir::Builder& build, const Study& study,
               const plan::Section& section, transform::Edits& edits)
      : nest_(*study.nest), loop_(*nest_.facts), function_(*nest_.region.function), build_(build),
        section_(section), edits_(edits),
        reach_(facts, {&function_, nest_.region.statements.front()}, build, edits),
        evaluate_(facts, loop_, build, reach_, build.types.wideType), code_(nest_, build, evaluate_),
        steps_(facts, code_, *study.schedule, section,
               edits.freshName(fmt::format("heddle_{}_{}", function_.name,
                                           nest_.region.statements.front()->location.line))),
        instances_(study.schedule->instances) {}

  void run() {
    transform::recordAllocations(loop_.recorded, build_, edits_);
    const Stmts& statements = nest_.region.statements;
    const ir::Stmt* prototype = transform::prototypeFor(build_, function_, *build_.block(statements));
    const ir::Stmt* replacement =
        build_.block({build_.declare(done_, build_.integer(0)), attempt(),
                      build_.ifThen(build_.unary(Op::Not, build_.ref(done_)), detached(statements))},
                     "heddle: in a new order if that is safe and pays, and otherwise as written.");
    transform::FunctionEdits& own = edits_.of(function_);
    if (prototype) own.before.push_back(prototype);
    append(own.before, steps_.definitions());
    transform::replaceRun(build_, own, statements, replacement);
  }

private:
  const ir::Stmt* detached(Stmts statements, std::string comment = {}) const {
    for (const ir::Stmt*& stmt : statements) stmt = transform::detached(build_, *stmt);
    return build_.block(std::move(statements), std::move(comment));
  }

  const ir::Expr* guarded(const Exprs& tests) const {
    return build_.call("heddle_guarded", {steps_.site(), build_.chain(Op::And, tests)});
  }

  const ir::Stmt* attempt() {
    const ir::Expr* work = workOf(code_, instances_, nest_.known);
    const ir::Stmt* launching = launch();
    Exprs early, late;
    for (const analysis::Cond& part : loop_.symbols.simplify(loop_.guards.loadable).conjuncts())
      early.push_back(evaluate_.test(part));
    for (const Code::Input& input : code_.inputs())
      if (input.mayBeHuge) early.push_back(build_.call("heddle_fits", {input.value}));
    const transform::Guard guard = transform::buildGuard(loop_, build_, evaluate_, reach_, false);
    if (!section_.forced)
      late.push_back(build_.binary(Op::GreaterEqual, build_.ref(work_), build_.named("HEDDLE_SMALL_NEST")));
    if (guard.holds) late.push_back(guard.holds);

    Stmts statements{build_.declare(work_, work), guard.tables, guard.allocation,
                     late.empty() ? launching : build_.ifThen(guarded(late), launching)};
    for (const Code::Input& input : code_.inputs() | std::views::reverse)
      if (analysis::syntaxOf(*build_.block(statements)).named.contains(input.variable))
        statements.insert(statements.begin(), build_.declare(*input.variable, input.value));
    return early.empty() ? build_.block(statements) : build_.ifThen(guarded(early), build_.block(statements));
  }

  const ir::Stmt* launch() {
    const ir::Variable& running =
        build_.variable("heddle_running", build_.pointerTo(build_.namedType("heddle_nest")));
    Stmts statements{build_.declare(shared_), build_.declare(running)};
    Stmts reservations;
    Exprs arguments{steps_.site(), build_.ref(work_)};
    for (const auto& [place, name] :
         {std::pair(Room::Place::Shared, "heddle_bytes"), std::pair(Room::Place::Own, "heddle_own_bytes")}) {
      const ir::Variable& bytes = build_.variable(name, build_.types.doubleType);
      const Stmts own = reserve(place, bytes);
      if (!own.empty()) statements.push_back(build_.declare(bytes, build_.integer(0)));
      arguments.push_back(own.empty() ? build_.integer(0) : build_.ref(bytes));
      append(reservations, own);
    }
    append(statements, reservations);
    statements.push_back(build_.set(build_.ref(running), build_.call("heddle_nest_begin", arguments)));
    statements.push_back(build_.ifThen(build_.ref(running), execute(build_.ref(running))));
    return build_.block(statements);
  }

  Stmts reserve(Room::Place place, const ir::Variable& bytes) const {
    Stmts statements;
    for (const Memory::Store& store : steps_.memory().stores())
      if (store.room.place == place && isShared(*store.offset))
        statements.push_back(build_.set(member(store.offset->name),
                                        build_.call("heddle_reserve", {build_.addressOf(build_.ref(bytes)),
                                                                       steps_.memory().bytes(store)})));
    return statements;
  }

  /// Whether the shared record has it, as it does if some function uses it.
  bool isShared(const ir::Variable& variable) const {
    return std::ranges::count(steps_.outliner().record.fields, variable.name, &ir::Field::name) > 0;
  }

  const ir::Expr* member(const std::string& name) const { return build_.member(build_.ref(shared_), name); }

  const ir::Stmt* execute(const ir::Expr* running) const {
    Stmts statements = steps_.outliner().fill(build_.ref(shared_)), copiesOut;
    for (const Code::Input& input : code_.inputs())
      if (isShared(*input.variable))
        statements.push_back(build_.set(member(input.variable->name), build_.ref(*input.variable)));
    statements.push_back(build_.set(member("heddle_memory"), build_.call("heddle_nest_memory", {running})));
    for (std::size_t index = 0; index < nest_.arrays.size(); ++index) {
      const Array& array = nest_.arrays[index];
      const Memory::Store* store = steps_.memory().ofArray(index);
      if (!store || !(array.copiesIn || array.copiesOut) || !isShared(*store->offset)) continue;
      const ir::Expr* kept = build_.deref(
          build_.cast(store->variable->type,
                      build_.call("heddle_offset", {member("heddle_memory"), member(store->offset->name)})));
      if (array.copiesIn) statements.push_back(build_.set(kept, build_.ref(*array.scalar)));
      if (array.copiesOut) copiesOut.push_back(build_.set(build_.ref(*array.scalar), kept));
    }
    statements.push_back(
        build_.evaluate(build_.call(steps_.entry(), {build_.addressOf(build_.ref(shared_)), running})));
    append(statements, copiesOut);
    statements.push_back(build_.evaluate(build_.call("heddle_nest_end", {running})));
    if (!nest_.replay.empty())
      statements.push_back(detached(nest_.replay, "What is read afterwards gets its last value."));
    statements.push_back(build_.set(build_.ref(done_), build_.integer(1)));
    return build_.block(statements);
  }

  const Nest& nest_;
  const analysis::LoopFacts& loop_;
  const ir::Function& function_;
  const ir::Builder& build_;
  const plan::Section& section_;
  transform::Edits& edits_;
  transform::Reach reach_;
  transform::Evaluator evaluate_;
  Code code_;
  StepLowering steps_;
  const isl::union_set instances_;

  const ir::Variable& shared_ = build_.variable("heddle_shared", build_.recordType(steps_.outliner().record));
  const ir::Variable& work_ = build_.variable("heddle_work", build_.types.doubleType);
  const ir::Variable& done_ = build_.variable("heddle_done", build_.types.intType);
};

} // namespace

void lower(const analysis::Facts& facts, const ir::Builder& build, const Study& study,
           const plan::Section& section, transform::Edits& edits) try {
  transform::checkRun(build, *study.nest->region.function, study.nest->region.statements, edits);
  NestLowering(facts, build, study, section, edits).run();
} catch (const isl::exception& error) {
  overBudget(fmt::format("isl could not write its new loops ({})", error.what()));
}

} // namespace heddle::strategy::affine

// The gather executor. Chunks of iterations run on any thread and log their updates, and the logs are applied
// in the chunks' order. The original loop stays, and the runtime times the two against each other:
//
//     { int i = 0;
//       heddle_lap = heddle_worth(…) ? heddle_lap_begin(…) : 0;
//       if (heddle_lap > 0 && guards && heddle_gather(…, run, apply, …)) heddle_done = 1;
//       if (!heddle_done) for (; i < n; i++) body
//       if (heddle_lap) heddle_lap_end(…); }
//
// Where the owners executor suits the loop too, it comes before heddle_gather, and is timed against that.

#include "ir/rewrite.h"
#include "strategy/irregular/gather_log.h"
#include "strategy/irregular/owners.h"
#include "strategy/loop/header.h"
#include "strategy/loop/results.h"
#include "transform/bind.h"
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

class GatherLowering {
public:
  GatherLowering(const analysis::Facts& facts, const ir::Builder& build, const Study& study,
                 const plan::Section& section, transform::Edits& edits)
      : facts_(facts), build_(build), study_(study), section_(section), edits_(edits) {}

  void run() {
    transform::checkMovable(function_, stmt_, edits_);
    transform::recordAllocations(loop_.recorded, build_, edits_);
    for (const ir::Variable* variable : outliner_.outside()) bind(*variable);
    const ir::Stmt* iterations = defineIterations();
    const ir::Stmt* site = transform::defineSite(
        facts_, build_, name_, loop_.loop, "irregular",
        {section_.forced ? "HEDDLE_FORCED" : "", transform::coresFlag(section_.cores),
         study_.estimate.isGuess ? "HEDDLE_GUESSED" : "", study_.keys ? "HEDDLE_RIVALS" : ""});
    ir::Variable& race =
        build_.variable(name_ + "_race", build_.namedType("heddle_race"), ir::Storage::Static);
    race.unit = function_.unit;
    const ir::Stmt *chunk = defineRun(*iterations->function), *apply = defineApply();
    Stmts items = records_.definitions();
    items.insert(items.end(),
                 {transform::prototypeFor(build_, function_, stmt_), build_.define(outliner_.record),
                  results_.empty() ? nullptr : build_.define(results_.record), site, build_.declare(race),
                  iterations, chunk, apply});
    std::erase(items, nullptr);
    const ir::Expr* at = build_.addressOf(build_.ref(*site->variables.front()));
    const ir::Stmt* parallel = launch(at, *chunk->function, *apply->function);
    if (study_.keys) {
      Inspector inspector(facts_, build_, study_, section_, edits_);
      parallel =
          inspector.beforeRival(executionByOwners(facts_, build_, study_, inspector), at, parallel, items);
    }
    const ir::Stmt* replacement = replace(at, build_.addressOf(build_.ref(race)), parallel);
    std::ranges::copy(items, std::back_inserter(edits_.of(function_).before));
    edits_.of(function_).statements[&stmt_] = replacement;
  }

private:
  const ir::Expr* parameter(const char* name, const ir::Type* type) const {
    return build_.ref(build_.variable(name, type, ir::Storage::Parameter));
  }
  const ir::Expr* local(const char* name, const ir::Type* type) const {
    return build_.ref(build_.variable(name, type));
  }

  void bind(const ir::Variable& variable) {
    if (sums_.contains(&variable))
      return outliner_.addMember(variable.name, build_.portable(variable.type), build_.ref(variable));
    const auto scalar = std::ranges::find(loop_.scalars, &variable, &Scalar::variable);
    switch (scalar == loop_.scalars.end() ? Role::Input : scalar->role) {
    case Role::Input:
      return binder_.bindInput(variable,
                               study_.mayAlias ? transform::Aliasing::Unknown : transform::Aliasing::Guarded);
    case Role::Induction:
      return outliner_.passValue(variable, false, [this, scalar](const ir::Expr* start) {
        return loop::advanced(build_, *scalar, start, first_, nullptr);
      });
    case Role::Private: return outliner_.declareOwn(variable, variable.type, nullptr);
    default: return results_.add(*scalar);
    }
  }

  const ir::Stmt* defineIterations() {
    const ir::Rewriter rewriter{
        .onExpr = [&](const ir::Expr& expr) { return results_.watch(*outliner_.rebind(expr)); }};
    const ir::Stmt* body = ir::rewrite(build_.program, *records_.deferred(stmt_.body()), rewriter);
    const ir::Expr* step = stmt_.step() ? ir::rewrite(build_.program, *stmt_.step(), rewriter) : nullptr;
    for (const ir::Expr* passed : {count_, log_})
      outliner_.addParameter(passed->variable->name, passed->type, [passed] { return passed; });
    Stmts statements = results_.declareFlags();
    statements.push_back(build_.declare(*cursor_->variable, build_.call("heddle_log_start", {log_})));
    const ir::Expr* goesOn = build_.binary(
        Op::GreaterEqual, build_.assign(count_, build_.integer(1), Op::Subtract), build_.integer(0));
    statements.push_back(build_.forLoop(nullptr, goesOn, step, body));
    statements.push_back(build_.evaluate(build_.call("heddle_log_flush", {log_, cursor_})));
    if (!results_.empty())
      std::ranges::copy(results_.save(outliner_.addParameter("heddle_part", build_.pointerTo(part_->type),
                                                             [this] { return build_.addressOf(part_); })),
                        std::back_inserter(statements));
    return outliner_.define(name_, statements,
                            fmt::format("Logs the updates of some iterations of the loop at {}:{}.",
                                        stmt_.location.file->path, stmt_.location.line));
  }

  /// A chunk that has flushed its log keeps the turn until it returns, so results are merged in order too.
  const ir::Stmt* defineRun(const ir::Function& iterations) const {
    Stmts statements{build_.declare(outliner_.receiver, in_),
                     results_.empty() ? nullptr : build_.declare(*part_->variable),
                     build_.evaluate(outliner_.call(iterations))};
    std::ranges::copy(results_.merge(part_), std::back_inserter(statements));
    return build_.define(build_.function(name_ + "_run", build_.types.voidType,
                                         {in_->variable, first_->variable, count_->variable, log_->variable}),
                         build_.block(statements));
  }

  const ir::Stmt* defineApply() const {
    const ir::Expr *from = parameter("heddle_cursor", cursor_->type),
                   *end = parameter("heddle_end", cursor_->type);
    Stmts statements{sums_.empty() ? build_.evaluate(build_.cast(build_.types.voidType, in_))
                                   : build_.declare(outliner_.receiver, in_)};
    for (const ir::Variable* sum : sums_)
      statements.push_back(build_.declare(build_.variable(sum->name, build_.portable(sum->type)),
                                          outliner_.received(sum->name)));
    statements.push_back(
        build_.forLoop(nullptr, build_.binary(Op::Less, from, end), nullptr, records_.replay()));
    for (const ir::Variable* sum : sums_)
      statements.push_back(build_.set(outliner_.received(sum->name), build_.ref(*sum)));
    return build_.define(build_.function(name_ + "_apply", build_.types.voidType,
                                         {in_->variable, from->variable, end->variable}),
                         build_.block(statements),
                         "Does the updates in a log. Logs come one at a time, in the loop's order.");
  }

  const ir::Stmt* launch(const ir::Expr* site, const ir::Function& chunk, const ir::Function& apply) const {
    const ir::Expr* shared = local("heddle_shared", build_.recordType(outliner_.record));
    Stmts afterwards = results_.restore(shared);
    for (const Scalar& scalar : loop_.scalars) {
      const ir::Expr* variable = build_.ref(*scalar.variable);
      if (sums_.contains(scalar.variable))
        afterwards.push_back(build_.set(variable, build_.member(shared, scalar.variable->name)));
      if (scalar.role == Role::Induction)
        afterwards.push_back(build_.set(variable, loop::advanced(build_, scalar, variable, trips_, nullptr)));
    }
    afterwards.push_back(build_.set(done_, build_.integer(1)));
    Stmts statements = outliner_.fill(shared);
    statements.insert(statements.begin(), build_.declare(*shared->variable));
    const ir::Expr* ran = build_.call("heddle_gather", {site, trips_, work_, build_.ref(chunk),
                                                        build_.ref(apply), build_.addressOf(shared)});
    statements.push_back(build_.ifThen(ran, build_.block(afterwards)));
    return build_.block(statements);
  }

  const ir::Stmt* replace(const ir::Expr* site, const ir::Expr* race, const ir::Stmt* parallel) {
    transform::Reach reach(facts_, loop_.loop, build_, edits_);
    transform::Evaluator evaluate(facts_, loop_, build_, reach, build_.types.wideType);
    const ir::Expr* lap = local("heddle_lap", build_.types.wideType);
    const ir::Stmt* count = build_.set(trips_, evaluate.number(loop_.trips));
    const ir::Expr* work = loop::workOf({facts_, loop_, study_.estimate, section_}, build_, evaluate, trips_);
    const transform::Guard guard = transform::buildGuard(loop_, build_, evaluate, reach, false);
    const ir::Expr* tests = build_.binary(Op::Greater, lap, build_.integer(0));
    if (guard.holds)
      tests = build_.binary(Op::And, tests, build_.call("heddle_guarded", {site, guard.holds}));
    Stmts children(stmt_.stmts.size());
    children[0] = &stmt_.body();
    return build_.block(
        {build_.declare(*trips_->variable), build_.declare(*work_->variable),
         build_.declare(*lap->variable, build_.integer(0)),
         build_.declare(*done_->variable, build_.integer(0)), guard.tables, guard.allocation, stmt_.init(),
         count, build_.set(work_, work),
         build_.ifThen(build_.call("heddle_worth", {site, trips_, work_}),
                       build_.set(lap, build_.call("heddle_lap_begin", {site, race, trips_, work_}))),
         build_.ifThen(tests, parallel),
         build_.ifThen(build_.unary(Op::Not, done_),
                       ir::withChildren(build_.program, stmt_, stmt_.exprs, std::move(children))),
         build_.ifThen(lap, build_.evaluate(build_.call("heddle_lap_end", {race, lap, work_})))},
        "heddle: in parallel, with the updates in order, if that is safe and pays, and otherwise as "
        "written.");
  }

  const analysis::Facts& facts_;
  const ir::Builder& build_;
  const Study& study_;
  const plan::Section& section_;
  transform::Edits& edits_;
  const analysis::LoopFacts& loop_ = *study_.loop;
  const analysis::VariableSet& sums_ = study_.scatter->sums;
  const ir::Stmt& stmt_ = *loop_.loop.stmt;
  const ir::Function& function_ = *loop_.loop.function;
  const std::string name_ =
      edits_.freshName(fmt::format("heddle_{}_{}", function_.name, stmt_.location.line));
  transform::Outliner outliner_{facts_, build_, loop_.loop,
                                *build_.forLoop(nullptr, nullptr, stmt_.step(), &stmt_.body()),
                                name_ + "_shared"};
  loop::Results results_{build_, outliner_, name_ + "_part"};
  transform::Binder binder_{facts_, loop_, build_, outliner_};

  const ir::Expr* in_ = parameter("heddle_in", build_.voidPointer());
  const ir::Expr* first_ = parameter("heddle_first", build_.types.wideType);
  const ir::Expr* count_ = parameter("heddle_count", build_.types.wideType);
  const ir::Expr* log_ = parameter("heddle_own_log", build_.pointerTo(build_.namedType("heddle_log")));
  const ir::Expr* cursor_ = local("heddle_cursor", build_.pointerTo(build_.types.charType));
  const ir::Expr* part_ = local("heddle_part", build_.recordType(results_.record));
  const ir::Expr* trips_ = local("heddle_trips", build_.types.wideType);
  const ir::Expr* work_ = local("heddle_work", build_.types.doubleType);
  const ir::Expr* done_ = local("heddle_done", build_.types.intType);
  Log records_{build_, *study_.scatter, name_, log_, cursor_};
};

} // namespace

void lowerScatter(const analysis::Facts& facts, const ir::Builder& build, const Study& study,
                  const plan::Section& section, transform::Edits& edits) {
  GatherLowering(facts, build, study, section, edits).run();
}

} // namespace heddle::strategy::irregular

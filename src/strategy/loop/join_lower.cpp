// Lowers a join. Each member keeps its own ways to run, and gains one more:
//
//     { heddle_join heddle_team = HEDDLE_JOIN(…);
//       for (t = 0; t < steps; t++) {
//         heddle_joined = heddle_joins(&heddle_team, 0, …);
//         if ((heddle_joined || heddle_worth(…)) && heddle_guarded(…))
//           heddle_done = heddle_joined ? heddle_join_post(&heddle_team, …) : heddle_for(…);
//         if (!heddle_done) { heddle_join_wait(&heddle_team); for (; i < n; i++) body }
//         … }
//       heddle_join_end(&heddle_team); }
#include "strategy/loop/header.h"
#include "strategy/loop/join.h"
#include "transform/run.h"
#include "transform/site.h"

#include <algorithm>
#include <fmt/format.h>

namespace heddle::strategy::loop {
namespace {

using ir::Op;
using Stmts = ir::Builder::Stmts;

/// Whether they may meet where no bounds show it.
bool areTangled(const Join::Member& a, const Join::Member& b) {
  return std::ranges::any_of(a.footprints, [&](const Footprint& x) {
    return std::ranges::any_of(
        b.footprints, [&](const Footprint& y) { return !(x.bounds && y.bounds) && x.mayConflict(y); });
  });
}

class JoinLowering {
public:
  JoinLowering(const analysis::Facts& facts, const ir::Builder& build, const Join& join,
               transform::Edits& edits)
      : facts_(facts), build_(build), join_(join), edits_(edits) {}

  void run() {
    Stmts statements{declareTeam()};
    transform::FunctionEdits& own = edits_.of(*join_.function);
    std::size_t member = 0;
    for (const ir::Stmt* stmt : join_.statements) {
      const bool isMember =
          member < join_.members.size() && join_.members[member].sweep->facts.loop.stmt == stmt;
      if (!join_.timeLoop)
        statements.push_back(isMember ? lowerMember(member++) : transform::detached(build_, *stmt));
      else if (isMember)
        own.statements[stmt] = lowerMember(member++);
    }
    statements.insert(statements.end(), {join_.timeLoop, callOnTeam("heddle_join_end")});
    transform::replaceRun(build_, own, join_.timeLoop ? Stmts{join_.timeLoop} : join_.statements,
                          build_.block(statements, "heddle: one team for all these loops, if that pays."));
  }

private:
  const ir::Expr* team() const { return build_.addressOf(build_.ref(team_)); }
  const ir::Stmt* callOnTeam(const char* name) const { return build_.evaluate(build_.call(name, {team()})); }

  const ir::Stmt* declareTeam() {
    const std::string name = edits_.freshName(
        fmt::format("heddle_{}_{}_join", join_.function->name, join_.anchor().location.line));
    const bool isForced =
        std::ranges::all_of(join_.members, [](const auto& each) { return each.sweep->isForced; });
    const ir::Stmt* site = transform::defineSite(facts_, build_, name, {join_.function, &join_.anchor()},
                                                 "join", {isForced ? "HEDDLE_FORCED" : ""});
    ir::Variable& joint = build_.variable(name, build_.namedType("heddle_joint"), ir::Storage::Static);
    joint.unit = join_.function->unit;
    Stmts& before = edits_.of(*join_.function).before;
    before.insert(before.end(), {site, build_.declare(joint)});
    return build_.declare(team_,
                          build_.call("HEDDLE_JOIN", {build_.addressOf(build_.ref(*site->variables.front())),
                                                      build_.addressOf(build_.ref(joint))}));
  }

  const ir::Stmt* lowerMember(std::size_t index) {
    const Join::Member& member = join_.members[index];
    Launch launch = member.sweep->launch;
    const ir::Expr* joined = build_.ref(build_.variable("heddle_joined", build_.types.intType));
    const ir::Variable& sweep = build_.variable("heddle_this", build_.namedType("heddle_sweep"));
    const ir::Expr* described = build_.addressOf(build_.ref(sweep));
    launch.declarations.push_back(build_.declare(*joined->variable));
    launch.prologue.push_back(build_.set(
        joined, build_.call("heddle_joins", {team(), build_.integer(index), launch.trips, launch.work})));
    launch.worth = build_.binary(Op::Or, joined, launch.worth);
    launch.setup.insert(launch.setup.begin(), build_.declare(sweep));
    launch.setup.push_back(build_.ifThen(joined, describe(index, described)));
    const ir::Expr* posted = build_.call("heddle_join_post", {team(), launch.site, described, launch.body,
                                                              build_.addressOf(launch.shared),
                                                              build_.sizeOf(launch.shared), launch.merge});
    launch.ran = build_.conditional(joined, posted, launch.ran);
    launch.sequential =
        build_.block({callOnTeam("heddle_join_wait"),
                      join_.timeLoop ? launch.sequential : transform::detached(build_, *launch.sequential)});
    if (member.waiter) launch.epilogue = callOnTeam("heddle_join_wait");
    return assemble(build_, launch);
  }

  /// Fills in the heddle_sweep. It runs once the loop's guards hold.
  const ir::Stmt* describe(std::size_t index, const ir::Expr* sweep) {
    const Join::Member& member = join_.members[index];
    const analysis::LoopFacts& loop = member.sweep->facts;
    transform::Reach reach(facts_, loop.loop, build_, edits_);
    transform::Evaluator evaluate(facts_, loop, build_, reach, build_.types.wideType);
    Stmts listed;
    analysis::Cond loadable, valid;
    for (const Footprint& footprint : member.footprints) {
      if (!footprint.bounds) continue;
      const Footprint::Bounds& bounds = *footprint.bounds;
      listed.push_back(build_.evaluate(
          build_.call(footprint.isWritten ? "heddle_sweep_writes" : "heddle_sweep_reads",
                      {sweep, evaluate.pointer(bounds.base), evaluate.number(bounds.stride),
                       evaluate.number(bounds.extent.begin), evaluate.number(bounds.extent.end)})));
      loadable = loadable & bounds.loadable;
      valid = valid & bounds.extent.valid;
    }
    ir::Builder::Exprs tests, later;
    for (const analysis::Cond& part : loop.symbols.simplify(loadable).conjuncts())
      tests.push_back(evaluate.test(part));
    for (const analysis::Cond& part : loop.symbols.simplify(valid).conjuncts())
      later.push_back(evaluate.test(part));
    for (const ir::Builder::Exprs& more : {evaluate.signChecks(), later})
      tests.insert(tests.end(), more.begin(), more.end());
    if (!tests.empty())
      listed = {build_.ifThen(build_.chain(Op::And, tests), build_.block(listed),
                              build_.evaluate(build_.call("heddle_sweep_anywhere", {sweep})))};

    std::int64_t tangled = 0;
    for (std::size_t other = 0; other < join_.members.size(); ++other)
      if (areTangled(member, join_.members[other])) tangled |= std::int64_t(1) << other;
    const analysis::Scalar* counter = simpleCounter(loop);
    const ir::Expr* origin =
        counter && counter->step == 1 ? evaluate.widened(build_.ref(*counter->variable)) : build_.integer(0);
    listed.insert(
        listed.begin(),
        build_.evaluate(build_.call("heddle_sweep_is", {sweep, build_.integer(index), build_.integer(tangled),
                                                        member.sweep->launch.trips, origin})));
    return build_.block(listed);
  }

  const analysis::Facts& facts_;
  const ir::Builder& build_;
  const Join& join_;
  transform::Edits& edits_;
  const ir::Variable& team_ = build_.variable("heddle_team", build_.namedType("heddle_join"));
};

} // namespace

void lowerJoin(const analysis::Facts& facts, const ir::Builder& build, const Join& join,
               transform::Edits& edits) {
  JoinLowering(facts, build, join, edits).run();
}

} // namespace heddle::strategy::loop

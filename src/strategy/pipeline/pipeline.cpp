// Lowers a pipeline onto heddle's runtime. The same stage functions serve both mappings. The original loop
// stays, and takes over between two iterations whenever the pipeline does not see the stream to its end.
#include "strategy/pipeline/pipeline.h"

#include "ir/printable.h"
#include "ir/rewrite.h"
#include "ir/walk.h"
#include "model/estimate.h"
#include "plan/place.h"
#include "strategy/pipeline/alignment.h"
#include "strategy/pipeline/describe.h"
#include "strategy/pipeline/placement.h"
#include "transform/guard.h"
#include "transform/nest.h"
#include "transform/redirect.h"
#include "transform/site.h"

#include <algorithm>
#include <fmt/format.h>

namespace heddle::strategy::pipeline {
namespace {

using analysis::Copy;
using ir::Op;
using Stmts = ir::Builder::Stmts;

/// How many iterations a stream of unknown length is taken to have.
constexpr std::int64_t longStream = 1000;
/// The exit code that hands the loop back to the original code.
constexpr int resume = -1;

void append(Stmts& to, const Stmts& more) { to.insert(to.end(), more.begin(), more.end()); }

class Lowering {
public:
  Lowering(const analysis::Facts& facts, const ir::Builder& build, Study& study, const plan::Section& section,
           transform::Edits& edits)
      : facts_(facts), build_(build), study_(study), stream_(study.stream), order_(study.order),
        loop_(*order_.loop), section_(section), edits_(edits), stmt_(*stream_.loop.stmt),
        function_(*stream_.loop.function), cut_(cutBy(facts.program, stream_, order_, section)),
        placement_(build, study, section, cut_), reach_(facts, stream_.loop, build, edits),
        evaluate_(facts, loop_, build, reach_, build.types.wideType),
        name_(edits.freshName(fmt::format("heddle_{}_{}", function_.name, stream_.whole().location.line))) {}

  Lowered run() {
    transform::checkMovable(function_, stream_.whole(), edits_);
    transform::checkMovable(function_, stmt_, edits_);
    std::erase_if(loop_.copies, [&](const Copy& copy) { return !isNeeded(copy); });
    transform::recordAllocations(loop_.recorded, build_, edits_);
    const ir::Expr* covered = placement_.isCovered([&](const ir::Variable& v) { return build_.ref(v); });
    const ir::Stmt* handBack =
        build_.block({build_.set(build_.ref(*stream_.exitCode), build_.integer(resume)),
                      build_.jump(ir::StmtKind::Break)});
    segments_.emplace(facts_, build_, edits_, stream_, order_, cut_, name_,
                      covered ? build_.ifThen(build_.unary(Op::Not, covered), handBack) : nullptr,
                      placement_.iterators);

    Stmts items{transform::prototypeFor(build_, function_, stmt_)};
    append(items, segments_->definitions);
    const bool isGuess = !loop_.trace.trips || model::estimate(loop_).isGuess;
    site_ = transform::defineSite(facts_, build_, name_, {&function_, &stream_.whole()}, "pipeline",
                                  {section_.forced ? "HEDDLE_FORCED" : "", isGuess ? "HEDDLE_GUESSED" : "",
                                   transform::nestingFlag(facts_, loop_),
                                   isStaged(section_) ? "" : transform::coresFlag(section_.cores)});
    items.push_back(site_);
    for (int stage = 0; stage < std::ssize(cut_.stages); ++stage) append(items, defineStage(stage));
    std::erase(items, nullptr);
    const ir::Stmt* replacement = replace();
    append(edits_.of(function_).before, items);
    edits_.of(function_).statements[&stmt_] = replacement;
    return describe(study_, section_, cut_, *segments_);
  }

private:
  std::pair<int, int> stagesOf(const Copy& copy) const {
    const auto [first, last] = std::ranges::minmax(copy.accesses, {}, &analysis::Access::part);
    return {cut_.stageOf(first->part), cut_.stageOf(last->part)};
  }

  bool usesAnyOther(const Copy& copy, int stage) const {
    return std::ranges::any_of(loop_.trace.accesses, [&](const analysis::Access& access) {
      return access.base == copy.base && cut_.stageOf(access.part) == stage &&
             std::ranges::count(copy.accesses, &access) == 0;
    });
  }

  /// One ordered stage can simply use the original.
  bool isNeeded(const Copy& copy) const {
    const auto [first, last] = stagesOf(copy);
    if (copy.isReplica) return first == last && !cut_.stages[first].isOrdered && !usesAnyOther(copy, first);
    return copy.snapshotAfter ? last > cut_.stageOf(*copy.snapshotAfter)
                              : first != last || !cut_.stages[first].isOrdered;
  }

  bool travels(const Copy& copy) const {
    if (copy.isReplica || copy.reduction != Op::None) return false;
    const auto [first, last] = stagesOf(copy);
    return copy.copiesIn || first != last ||
           isPointedTo(facts_, build_, stream_, loop_.symbols[copy.base].targets.objects);
  }

  const ir::Stmt* describeCopy(const ir::Expr* slot, const Copy& copy) {
    checkAlignment(loop_, copy, travels(copy) ? lineAlignment : pageAlignment);
    const auto as = [&](const std::string& mode, std::int64_t element) {
      return transform::describePrivate(loop_, build_, evaluate_, slot, copy, mode, element);
    };
    const analysis::Access& access = *copy.accesses.front();
    if (copy.reduction != Op::None)
      return as(modeOf(foldOf(copy.reduction), *access.where->type), access.size.constantTerm());
    if (copy.snapshotAfter) return as("HEDDLE_SNAPSHOT", cut_.stageOf(*copy.snapshotAfter));
    if (!travels(copy)) return as(copy.isReplica ? "HEDDLE_COPY_IN" : "HEDDLE_SCRATCH", 0);
    return as(copy.copiesIn ? "HEDDLE_TRAVELS | HEDDLE_COPY_IN" : "HEDDLE_TRAVELS", 0);
  }

  const ir::Stmt* describeParts(const ir::Expr* slot, const Reduction& reduction,
                                const ir::Expr* state) const {
    const ir::Type& type = *reduction.variable->type;
    const ir::Expr *whole = build_.member(state, reduction.variable->name),
                   *size = build_.integer(*type.size);
    return build_.evaluate(
        build_.call("heddle_private_range", {slot, build_.addressOf(whole), build_.integer(0), size,
                                             build_.named(modeOf(reduction.fold, type)), size}));
  }

  /// Fills in the array `copies`, for the shared struct `state`.
  Stmts describePrivates(const ir::Expr* copies, const ir::Expr* state) {
    Stmts statements;
    const auto next = [&] {
      return build_.addressOf(build_.index(copies, build_.integer(std::ssize(statements))));
    };
    for (const Copy& copy : loop_.copies) statements.push_back(describeCopy(next(), copy));
    for (const Reduction& reduction : cut_.spread)
      statements.push_back(describeParts(next(), reduction, state));
    return statements;
  }

  // ---- Stage functions ----

  const ir::Stmt* give(const char* flow) const {
    return build_.jump(ir::StmtKind::Return, build_.named(flow));
  }
  const ir::Expr* stops(const ir::Expr* flow) const {
    return build_.binary(Op::NotEqual, flow, build_.named("HEDDLE_NEXT"));
  }
  const ir::Expr* shared(const std::string& name) { return segments_->shared().received(name); }

  /// The first stage ends the iteration before, and only then starts its own, so as not to wait for input
  /// early.
  Stmts opening() {
    Stmts statements;
    if (const auto& ending = segments_->ending) {
      statements.push_back(
          ending->mayJump
              ? build_.ifThen(build_.binary(Op::And, shared("heddle_started"), stops(ending->expr)),
                              give("HEDDLE_STOP"))
              : build_.ifThen(shared("heddle_started"), build_.evaluate(ending->expr)));
      statements.push_back(build_.set(shared("heddle_started"), build_.integer(1)));
    }
    statements.push_back(
        build_.ifThen(build_.unary(Op::Not, build_.ref(segments_->token())), give("HEDDLE_NEXT")));
    if (order_.leavesLast)
      statements.push_back(build_.ifThen(
          build_.binary(Op::Equal, build_.assign(shared("heddle_left"), build_.integer(1), Op::Subtract),
                        build_.integer(0)),
          build_.block({build_.set(shared("heddle_exit"), build_.integer(resume)), give("HEDDLE_STOP")})));
    return statements;
  }

  Stmts defineStage(int stage) {
    const ir::Variable &in = build_.variable("heddle_in", build_.voidPointer(), ir::Storage::Parameter),
                       &out = build_.variable("heddle_out", build_.voidPointer(), ir::Storage::Parameter);
    const ir::Variable& flow = build_.variable("heddle_flow", build_.types.intType);
    Stmts code = stage == 0 ? opening() : Stmts();
    for (const Segments::Call& call : segments_->calls[stage])
      code.push_back(call.mayJump ? build_.ifThen(stops(build_.assign(build_.ref(flow), call.expr)),
                                                  build_.jump(ir::StmtKind::Return, build_.ref(flow)))
                                  : build_.evaluate(call.expr));
    append(code, segments_->handOn(stage));
    code.push_back(give("HEDDLE_NEXT"));

    const analysis::VariableSet used = syntaxOf(build_, code).named;
    Stmts body, unused;
    for (const auto& [pointer, from] :
         {std::pair(&segments_->shared().receiver, &in), std::pair(&segments_->token(), &out)}) {
      if (used.contains(pointer))
        body.push_back(build_.declare(*pointer, build_.ref(*from)));
      else
        unused.push_back(build_.evaluate(build_.cast(build_.types.voidType, build_.ref(*from))));
    }
    if (used.contains(&flow)) body.push_back(build_.declare(flow));
    append(body, unused);
    append(body, code);
    stages_.push_back(
        &build_.function(fmt::format("{}_stage{}", name_, stage + 1), build_.types.intType, {&in, &out}));
    Stmts definitions{build_.define(*stages_.back(), build_.block(body))};

    const auto read = [&](const ir::Variable& v) { return segments_->inToken(v); };
    const ir::Expr* route = placement_.namesThreads() ? placement_.route(cut_.stages[stage], read) : nullptr;
    routes_.push_back(
        route ? &build_.function(fmt::format("{}_route{}", name_, stage + 1), build_.types.intType, {&out})
              : nullptr);
    if (route)
      definitions.push_back(
          build_.define(*routes_.back(), build_.block({build_.declare(segments_->token(), build_.ref(out)),
                                                       build_.jump(ir::StmtKind::Return, route)})));
    return definitions;
  }

  // ---- In the loop's place ----

  const ir::Expr* flags() const {
    const auto calls = [&](std::initializer_list<const char*> names) {
      return facts_.program.isPartial || std::ranges::any_of(names, [&](const char* name) {
               return facts_.effects.findLibraryCall(name);
             });
    };
    const auto isErrorStream = [](const analysis::Object* named) {
      return named->variable->name == "stderr";
    };
    const bool flushes =
        calls({"fflush", "fclose", "setbuf", "setvbuf", "setlinebuf", "write", "dprintf", "perror"}) ||
        std::ranges::any_of(facts_.effects.of(stmt_).namedStatics, isErrorStream);
    const bool opens =
        calls({"fopen", "fdopen", "freopen", "popen", "open", "socket", "pipe", "accept", "dup2", "read"});
    return transform::flagsOf(build_,
                              {section_.mapping == plan::Mapping::Staged ? "HEDDLE_STAGED" : "",
                               order_.readsInput ? "HEDDLE_READS_INPUT" : "",
                               order_.readsInput && opens ? "HEDDLE_READS_OTHER" : "",
                               order_.readsInput && (flushes || order_.mayExit) ? "HEDDLE_FLUSHES" : "",
                               order_.mayExit ? "HEDDLE_MAY_EXIT" : ""});
  }

  Stmts configure(const ir::Expr* pipeline) const {
    Stmts statements;
    const auto call = [&](const char* name, ir::Builder::Exprs arguments) {
      arguments.insert(arguments.begin(), pipeline);
      statements.push_back(
          build_.evaluate(build_.call(fmt::format("heddle_pipeline_{}", name), std::move(arguments))));
    };
    const auto number = [&](std::int64_t value) {
      return build_.integer(std::min<std::int64_t>(value, INT32_MAX));
    };
    call("begin", {build_.sizeOf(segments_->token().type->element), flags(),
                   number(section_.batch.value_or(0)), number(section_.depth.value_or(0))});
    for (std::size_t stage = 0; stage < cut_.stages.size(); ++stage) {
      call("stage", {build_.ref(*stages_[stage]), number(cut_.stages[stage].isOrdered ? 1 : 0)});
      if (!placement_.namesThreads()) continue;
      const auto [first, count] = placement_.threadsOf(cut_.stages[stage]);
      call("threads",
           {number(first), number(count), routes_[stage] ? build_.ref(*routes_[stage]) : number(0)});
    }
    for (std::size_t thread = 0; thread < section_.threads.size(); ++thread) {
      const std::optional<int> core = section_.threads[thread].core;
      if (core && !placement_.namesThreads())
        plan::fail(section_.threads[thread].written,
                   "only a staged pipeline whose replicas are all numbers can place threads on cores");
      for (int i = 0; core && i < *section_.threads[thread].replicas; ++i)
        call("core", {number(placement_.firstOf(thread) + i), number(*core + i)});
    }
    for (const Sync& sync : cut_.syncs)
      call("sync", {number(sync.stage), number(sync.after), number(sync.distance)});
    return statements;
  }

  const ir::Stmt* launch(const ir::Expr* trips, const ir::Expr* work, const ir::Expr* done) {
    transform::Outliner& outliner = segments_->shared();
    const auto local = [&](const char* name, const ir::Type* type) {
      return build_.ref(build_.variable(name, type));
    };
    const auto count = std::ssize(loop_.copies) + std::ssize(cut_.spread);
    const ir::Expr *state = local("heddle_shared", build_.recordType(outliner.record)),
                   *pipeline = local("heddle_stages", build_.namedType("heddle_pipeline")),
                   *copies =
                       local("heddle_copies", build_.arrayOf(build_.namedType("heddle_private"), count)),
                   *outcome = local("heddle_outcome", build_.types.intType),
                   *exit = build_.member(state, "heddle_exit");
    Stmts statements{build_.declare(*state->variable), build_.declare(*pipeline->variable),
                     count > 0 ? build_.declare(*copies->variable) : nullptr,
                     build_.declare(*outcome->variable)};
    append(statements, outliner.fill(state));
    if (order_.leavesLast) statements.push_back(build_.set(build_.member(state, "heddle_left"), trips));
    append(statements, describePrivates(copies, state));
    append(statements, configure(build_.addressOf(pipeline)));
    statements.push_back(build_.set(
        outcome, build_.call("heddle_pipeline_run",
                             {site(), build_.addressOf(pipeline), trips, work, build_.addressOf(state),
                              count > 0 ? copies : build_.integer(0), build_.integer(count)})));
    for (const auto& entry : order_.state)
      statements.push_back(build_.set(build_.ref(*entry.first), build_.member(state, entry.first->name)));
    const ir::Expr* ended = build_.binary(Op::Equal, outcome, build_.integer(1));
    statements.push_back(build_.set(
        done, build_.binary(Op::And, ended, build_.binary(Op::NotEqual, exit, build_.integer(resume)))));
    for (std::int64_t i = 0; i < std::ssize(stream_.exits); ++i) {
      const ir::Stmt* way = stream_.exits[i];
      statements.push_back(build_.ifThen(build_.binary(Op::Equal, exit, build_.integer(i + 1)),
                                         facts_.syntax(*way).breaks ? build_.once(way) : way));
    }
    return build_.block(statements);
  }

  const ir::Expr* site() const { return build_.addressOf(build_.ref(*site_->variables.front())); }

  const ir::Stmt* replace() {
    const ir::Expr *trips = build_.ref(build_.variable("heddle_trips", build_.types.wideType)),
                   *done = build_.ref(build_.variable("heddle_done", build_.types.intType));
    const bool isCounted = loop_.trace.trips.has_value();
    const ir::Stmt* count = build_.set(trips, isCounted ? evaluate_.number(loop_.trips) : build_.integer(-1));
    const ir::Expr* work = build_.real(model::estimate(loop_).typicalIteration());
    const ir::Stmt* parallel = launch(trips, work, done);
    const transform::Guard guard = transform::buildGuard(loop_, build_, evaluate_, reach_, false);
    const ir::Expr* length = isCounted ? trips : build_.integer(longStream);
    ir::Builder::Exprs tests;
    // Guards may count on a first iteration.
    if (!isCounted && loop_.makesATrip && stmt_.kind != ir::StmtKind::DoWhile && stmt_.condition())
      tests.push_back(stmt_.condition());
    tests.push_back(build_.call("heddle_worth", {site(), length, build_.binary(Op::Multiply, work, length)}));
    if (guard.holds) tests.push_back(build_.call("heddle_guarded", {site(), guard.holds}));
    const ir::Stmt* rest =
        stmt_.init() ? ir::withChildren(build_.program, stmt_, stmt_.exprs, {&stmt_.body(), nullptr})
                     : &stmt_;
    return build_.block(
        {build_.declare(*trips->variable), build_.declare(*done->variable, build_.integer(0)), guard.tables,
         guard.allocation, stmt_.init(), count, build_.ifThen(build_.chain(Op::And, tests), parallel),
         stream_.outer ? build_.ifThen(done, build_.jump(ir::StmtKind::Break)) : nullptr,
         stream_.outer ? rest : build_.ifThen(build_.unary(Op::Not, done), rest)},
        stream_.outer
            ? "heddle: the rest of the nest as a pipeline if that is safe and pays, and otherwise as written."
            : "heddle: as a pipeline if that is safe and pays, and otherwise as written.");
  }

  const analysis::Facts& facts_;
  const ir::Builder& build_;
  const Study& study_;
  const Stream& stream_;
  const Order& order_;
  analysis::LoopFacts& loop_;
  const plan::Section& section_;
  transform::Edits& edits_;
  const ir::Stmt& stmt_;
  const ir::Function& function_;
  const Cut cut_;
  const Placement placement_;
  transform::Reach reach_;
  transform::Evaluator evaluate_;
  const std::string name_;
  std::optional<Segments> segments_;
  const ir::Stmt* site_ = nullptr;
  std::vector<const ir::Function*> stages_;
  std::vector<const ir::Function*> routes_;
};

} // namespace

Study study(const analysis::Facts& facts, const ir::Builder& build, const analysis::Loop& loop,
            const plan::Section& section, bool rewrites, bool needsCut) {
  std::set<const ir::Node*> kernels;
  for (const plan::Place& place : section.kernels) {
    const plan::Found found = plan::find(facts.program, place);
    kernels.insert(found.call ? static_cast<const ir::Node*>(found.call) : found.stmt);
  }
  Stream stream = streamOf(facts, build, loop, kernels, rewrites);
  Order order = orderOf(facts, build, stream, section, needsCut);
  return {std::move(stream), std::move(order)};
}

Lowered lower(const analysis::Facts& facts, const ir::Builder& build, Study& study,
              const plan::Section& section, transform::Edits& edits) {
  return Lowering(facts, build, study, section, edits).run();
}

} // namespace heddle::strategy::pipeline

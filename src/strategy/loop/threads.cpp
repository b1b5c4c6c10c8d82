// Lowers a loop onto heddle's runtime. The original loop stays, for when threads are unsafe or would not pay:
//
//     { int i = 0;
//       heddle_trips = n;
//       if (heddle_worth(…) && heddle_guarded(…, guards)) heddle_done = heddle_for(…, heddle_f_12_run, …);
//       if (!heddle_done) for (; i < n; i++) body }

#include "ir/printable.h"
#include "ir/rewrite.h"
#include "ir/walk.h"
#include "strategy/loop/header.h"
#include "strategy/loop/launch.h"
#include "strategy/loop/results.h"
#include "transform/bind.h"
#include "transform/borders.h"
#include "transform/guard.h"
#include "transform/nest.h"
#include "transform/redirect.h"
#include "transform/site.h"

#include <algorithm>
#include <fmt/format.h>

namespace heddle::strategy::loop {
namespace {

using analysis::Copy;
using analysis::Scalar;
using ir::Op;
using Role = Scalar::Role;
using Stmts = ir::Builder::Stmts;

void append(Stmts& to, const Stmts& more) { to.insert(to.end(), more.begin(), more.end()); }

class ThreadLowering {
public:
  ThreadLowering(const Region& region, const ir::Builder& build, transform::Edits& edits)
      : region_(region), facts_(region.facts), loop_(region.loop), stmt_(*loop_.loop.stmt),
        function_(*loop_.loop.function), build_(build), edits_(edits),
        name_(edits.freshName(fmt::format("heddle_{}_{}", function_.name, stmt_.location.line))),
        where_(fmt::format("{}:{}", stmt_.location.file->path, stmt_.location.line)),
        counter_(simpleCounter(loop_)), keepsTest_(ir::hasSideEffects(*stmt_.condition())),
        body_(*transform::withRegions(build, edits.of(function_), stmt_.body())),
        split_(*transform::splitBorders(facts_, build, function_, body_)),
        reach_(facts_, loop_.loop, build, edits),
        evaluate_(facts_, loop_, build, reach_, build.types.wideType),
        outliner_(facts_, build, loop_.loop, *movedCode(), name_ + "_shared"),
        results_(build, outliner_, name_ + "_part") {}

  Launch run() {
    transform::checkMovable(function_, stmt_, edits_);
    transform::recordAllocations(loop_.recorded, build_, edits_);
    for (const ir::Variable* variable : outliner_.outside()) bind(*variable);
    const ir::Stmt* iterations = defineIterations();
    Stmts items{transform::prototypeFor(build_, function_, stmt_),
                build_.define(outliner_.record),
                results_.empty() ? nullptr : build_.define(results_.record),
                defineSite(),
                iterations,
                defineRun(*iterations->function),
                defineMerge()};
    std::erase(items, nullptr);
    Launch launch = replace();
    append(edits_.of(function_).before, items);
    edits_.of(function_).statements[&stmt_] = assemble(build_, launch);
    return launch;
  }

private:
  const ir::Stmt* movedCode() const {
    return build_.forLoop(nullptr,
                          keepsTest_ ? stmt_.condition()
                          : counter_ ? build_.ref(*counter_->variable)
                                     : nullptr,
                          stmt_.step(), &body_);
  }

  // ---- Binding the loop's variables ----

  void bind(const ir::Variable& variable) {
    const auto scalar = std::ranges::find(loop_.scalars, &variable, &Scalar::variable);
    switch (scalar == loop_.scalars.end() ? Role::Input : scalar->role) {
    case Role::Input: return binder_.bindInput(variable, transform::Aliasing::Guarded);
    case Role::Induction: return bindInduction(*scalar);
    case Role::Private: return outliner_.declareOwn(variable, variable.type, nullptr);
    default: return results_.add(*scalar);
    }
  }

  void bindInduction(const Scalar& induction) {
    const ir::Variable& variable = *induction.variable;
    const std::string step = "heddle_step_" + variable.name;
    if (!induction.step.constant())
      outliner_.addMember(step, build_.types.wideType, evaluate_.number(induction.step));
    const auto at = [this, &induction, step](const ir::Expr* start, const ir::Variable& iterations) {
      return advanced(build_, induction, start, build_.ref(iterations),
                      induction.step.constant() ? nullptr : outliner_.received(step));
    };
    // A pointer that walks through private memory is one of the results, and those are never copied.
    outliner_.passValue(variable, binder_.isRestrict(variable),
                        [this, at](const ir::Expr* start) { return at(start, first_); });
    if (&induction == counter_)
      end_ = outliner_.addParameter("heddle_end", build_.portable(variable.type), [this, at, &variable] {
        return at(outliner_.received(variable.name), last_);
      });
  }

  // ---- The functions above the user's ----

  const ir::Stmt* defineSite() {
    static constexpr std::array schedules{"HEDDLE_BLOCK", "HEDDLE_CYCLIC", "HEDDLE_DYNAMIC"};
    return site_ = transform::defineSite(facts_, build_, name_, loop_.loop, "loop",
                                         {schedules.at(std::size_t(region_.section.schedule)),
                                          region_.section.forced ? "HEDDLE_FORCED" : "",
                                          loop_.regroupsFloats ? "HEDDLE_FIXED_RUNS" : "",
                                          region_.estimate.isGuess ? "HEDDLE_GUESSED" : "",
                                          transform::nestingFlag(facts_, loop_),
                                          transform::coresFlag(region_.section.cores)});
  }

  const ir::Stmt* defineIterations() {
    const auto own = transform::redirectToCopies(loop_, build_, edits_);
    const ir::Rewriter rewriter{.onExpr = [&](const ir::Expr& expr) {
      const auto edit = own.find(&expr.source());
      const ir::Expr* bound = outliner_.rebind(expr);
      return results_.watch(edit == own.end() ? *bound : *edit->second(*bound));
    }};
    const auto moved = [&](const auto* node) {
      return node ? ir::rewrite(build_.program, *node, rewriter) : nullptr;
    };
    const ir::Expr* test = nullptr;
    if (counter_) {
      test = build_.binary(*counter_->step.constant() > 0 ? Op::Less : Op::Greater,
                           build_.ref(*counter_->variable), end_);
    } else {
      const ir::Expr* count = outliner_.addParameter("heddle_count", build_.types.wideType, [this] {
        return build_.binary(Op::Subtract, build_.ref(last_), build_.ref(first_));
      });
      test = build_.binary(Op::GreaterEqual, build_.assign(count, build_.integer(1), Op::Subtract),
                           build_.integer(0));
      if (keepsTest_) test = build_.binary(Op::And, test, moved(stmt_.condition()));
    }
    Stmts statements = results_.declareFlags();
    statements.push_back(build_.forLoop(nullptr, test, moved(stmt_.step()), moved(&split_)));
    if (!results_.empty())
      append(statements, results_.save(outliner_.addParameter("heddle_part", partPointer(),
                                                              [this] { return build_.ref(out_); })));
    return outliner_.define(name_, statements,
                            fmt::format("One run of iterations of the loop at {}.", where_));
  }

  const ir::Type* partPointer() const { return build_.pointerTo(build_.recordType(results_.record)); }
  const ir::Stmt* receive() const { return build_.declare(outliner_.receiver, build_.ref(in_)); }
  const ir::Stmt* ignore(const ir::Variable& unused) const {
    return build_.evaluate(build_.cast(build_.types.voidType, build_.ref(unused)));
  }

  const ir::Stmt* defineRun(const ir::Function& iterations) {
    run_ = &build_.function(name_ + "_run", build_.types.voidType, {&in_, &first_, &last_, &out_});
    const bool receivesNothing = outliner_.record.fields.front().name == "heddle_nothing";
    return build_.define(*run_, build_.block({receivesNothing ? ignore(in_) : receive(),
                                              results_.empty() ? ignore(out_) : nullptr,
                                              build_.evaluate(outliner_.call(iterations))}));
  }

  const ir::Stmt* defineMerge() {
    if (results_.empty()) return nullptr;
    const ir::Variable& part = build_.variable("heddle_part", partPointer());
    Stmts statements{receive(), build_.declare(part, build_.ref(out_))};
    append(statements, results_.merge(build_.ref(part)));
    merge_ = &build_.function(name_ + "_merge", build_.types.voidType, {&in_, &out_});
    return build_.define(*merge_, build_.block(statements),
                         "Folds in the results of one run. Runs come in the loop's order.");
  }

  // ---- In the loop's place ----

  static const char* modeOf(const Copy& copy) {
    if (copy.reduction == Op::None)
      return copy.copiesIn    ? "HEDDLE_COPY_IN | HEDDLE_KEEP_LAST"
             : copy.keepsLast ? "HEDDLE_KEEP_LAST"
                              : "HEDDLE_SCRATCH";
    if (copy.accesses.front()->where->type->isFloat()) return "HEDDLE_FLOAT_SUM";
    return copy.reduction == Op::Add      ? "HEDDLE_SUM"
           : copy.reduction == Op::BitAnd ? "HEDDLE_AND"
           : copy.reduction == Op::BitOr  ? "HEDDLE_OR"
                                          : "HEDDLE_XOR";
  }

  const ir::Stmt* describe(const ir::Expr* slot, const Copy& copy) {
    const std::int64_t element = copy.reduction == Op::None ? 0 : copy.accesses.front()->size.constantTerm();
    return transform::describePrivate(loop_, build_, evaluate_, slot, copy, modeOf(copy), element);
  }

  void addCall(Launch& launch) {
    const ir::Expr *trips = launch.trips, *work = launch.work;
    const ir::Expr* shared =
        build_.ref(build_.variable("heddle_shared", build_.recordType(outliner_.record)));
    const auto count = std::int64_t(loop_.copies.size());
    const ir::Variable& copies =
        build_.variable("heddle_copies", build_.arrayOf(build_.namedType("heddle_private"), count));
    Stmts statements{build_.declare(*shared->variable), count > 0 ? build_.declare(copies) : nullptr};
    append(statements, outliner_.fill(shared));
    for (std::int64_t i = 0; i < count; ++i)
      statements.push_back(
          describe(build_.addressOf(build_.index(build_.ref(copies), build_.integer(i))), loop_.copies[i]));

    Stmts afterwards = results_.restore(shared);
    for (const Scalar& scalar : loop_.scalars) {
      if (scalar.role != Role::Induction) continue;
      const ir::Expr* step =
          scalar.step.constant() ? nullptr : build_.member(shared, "heddle_step_" + scalar.variable->name);
      afterwards.push_back(build_.set(build_.ref(*scalar.variable),
                                      advanced(build_, scalar, build_.ref(*scalar.variable), trips, step)));
    }
    const ir::Expr* none = build_.integer(0);
    launch.body = build_.ref(*run_);
    launch.shared = shared;
    launch.merge = merge_ ? build_.ref(*merge_) : none;
    launch.ran =
        build_.call("heddle_for", {site(), trips, work, launch.body, build_.addressOf(shared), launch.merge,
                                   merge_ ? build_.sizeOf(build_.recordType(results_.record)) : none,
                                   count > 0 ? build_.ref(copies) : none, build_.integer(count)});
    // The test that ends the loop has its effects too.
    if (keepsTest_)
      afterwards.push_back(build_.evaluate(build_.cast(build_.types.voidType, stmt_.condition())));
    launch.setup = std::move(statements);
    launch.afterwards = std::move(afterwards);
  }

  const ir::Expr* site() const { return build_.addressOf(build_.ref(*site_->variables.front())); }

  /// The loop without its `init`. It has the same interior as the threads' code, or the runtime would take
  /// the gain from vectors for one from threads. Regions inside it are found by their source, so those stay
  /// whole.
  const ir::Stmt* sequential() const {
    const auto with = [&](const ir::Stmt& body) {
      std::vector<const ir::Stmt*> children(stmt_.stmts.size());
      children[0] = &body;
      return ir::withChildren(build_.program, stmt_, stmt_.exprs, std::move(children));
    };
    const bool canSplit = &body_ == &stmt_.body() && stmt_.spelling && stmt_.spelling.argumentDepth == 0;
    return canSplit && !ir::firstUnprintable(*with(split_)) ? with(split_) : with(stmt_.body());
  }

  Launch replace() {
    const ir::Expr* trips = build_.ref(build_.variable("heddle_trips", build_.types.wideType));
    const ir::Expr* work = build_.ref(build_.variable("heddle_work", build_.types.doubleType));
    const ir::Stmt* count = build_.set(trips, evaluate_.number(loop_.trips));
    Launch launch{.site = site(), .trips = trips, .work = work};
    addCall(launch);
    const transform::Guard guard = transform::buildGuard(loop_, build_, evaluate_, reach_, false);
    launch.worth = build_.call("heddle_worth", {site(), trips, work});
    if (guard.holds) launch.guarded = build_.call("heddle_guarded", {site(), guard.holds});
    launch.declarations = {guard.tables, guard.allocation};
    launch.prologue = {stmt_.init(), count, build_.set(work, workOf(region_, build_, evaluate_, trips))};
    launch.sequential = sequential();
    return launch;
  }

  const Region& region_;
  const analysis::Facts& facts_;
  const analysis::LoopFacts& loop_;
  const ir::Stmt& stmt_;
  const ir::Function& function_;
  const ir::Builder& build_;
  transform::Edits& edits_;
  const std::string name_;
  const std::string where_;
  const Scalar* counter_;
  const bool keepsTest_;  ///< The condition does more than test, so each iteration evaluates it.
  const ir::Stmt& body_;  ///< With the regions inside it.
  const ir::Stmt& split_; ///< That, with border conditions split off.
  transform::Reach reach_;
  transform::Evaluator evaluate_;
  transform::Outliner outliner_;
  Results results_;
  transform::Binder binder_{facts_, loop_, build_, outliner_};

  const ir::Stmt* site_ = nullptr;
  const ir::Variable& in_ = build_.variable("heddle_in", build_.voidPointer(), ir::Storage::Parameter);
  const ir::Variable& first_ = build_.variable("heddle_first", build_.types.wideType, ir::Storage::Parameter);
  const ir::Variable& last_ = build_.variable("heddle_last", build_.types.wideType, ir::Storage::Parameter);
  const ir::Variable& out_ = build_.variable("heddle_out", build_.voidPointer(), ir::Storage::Parameter);
  const ir::Expr* end_ = nullptr;
  const ir::Function* run_ = nullptr;
  const ir::Function* merge_ = nullptr;
};

} // namespace

Launch lowerToThreads(const Region& region, const ir::Builder& build, transform::Edits& edits) {
  return ThreadLowering(region, build, edits).run();
}

} // namespace heddle::strategy::loop

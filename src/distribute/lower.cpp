#include "distribute/lower.h"

#include "distribute/share.h"
#include "ir/rewrite.h"
#include "strategy/irregular/slice_code.h"
#include "strategy/loop/header.h"
#include "transform/guard.h"
#include "transform/redirect.h"
#include "transform/site.h"

#include <algorithm>
#include <fmt/format.h>

namespace heddle::distribute {
namespace {

using analysis::Object;
using analysis::ObjectSet;
using ir::Op;
using Stmts = ir::Builder::Stmts;

void append(Stmts& to, const Stmts& more) { to.insert(to.end(), more.begin(), more.end()); }

/// For snapshots: `f8`, `i4`, `u1`, or `x1` for what is no number.
std::string codeOf(const ir::Type& type) {
  const std::int64_t size = type.size.value_or(0);
  const bool isNumber = (type.isInteger() && size <= 8) || (type.isFloat() && (size == 4 || size == 8));
  return isNumber ? fmt::format("{}{}", type.isFloat() ? 'f' : type.isSigned ? 'i' : 'u', size) : "x1";
}

class Lowering {
public:
  Lowering(const analysis::Facts& facts, const ir::Builder& build, const Region& region,
           const Classes& classes, transform::Edits& edits)
      : facts_(facts), build_(build), region_(region), classes_(classes), edits_(edits) {}

  void run(const Use& afterwards, bool isForced) {
    transform::checkMovable(function_, stmt_, edits_);
    transform::recordAllocations(loop_.recorded, build_, edits_);
    static constexpr std::array strategies{"loop", "irregular", "wavefront", "relay"};
    const ir::Stmt* site =
        transform::defineSite(facts_, build_, name_, loop_.loop, strategies.at(std::size_t(region_.kind)),
                              {isForced ? "HEDDLE_FORCED" : ""});
    Stmts items{transform::prototypeFor(build_, function_, stmt_), site};
    std::erase(items, nullptr);
    const ir::Stmt* replacement =
        replace(build_.addressOf(build_.ref(*site->variables.front())), launch(items), afterwards);
    append(edits_.of(function_).before, items);
    edits_.of(function_).statements[&stmt_] = replacement;
  }

private:
  const ir::Expr* local(const char* name, const ir::Type* type) const {
    return build_.ref(build_.variable(name, type));
  }
  const ir::Stmt* fetch(const Use& use) const {
    return use ? build_.evaluate(fetchCall(build_, use)) : nullptr;
  }

  /// What rank 0 itself touches, to describe the execution and to take its results.
  Use entryUse() const {
    Use use = stmt_.init() ? classes_.of(facts_.effects.of(*stmt_.init())) : Use();
    ObjectSet read, written;
    for (const ir::Variable* variable : facts_.syntax(stmt_).named) {
      const bool isSet =
          loop_.trace.plain.contains(variable) && facts_.syntax(stmt_).assigned.contains(variable);
      if (!variable->type->isArray() && variable->type->size <= transform::smallStruct)
        (isSet ? written : read).insert(facts_.pointsTo.object(*variable));
    }
    for (const analysis::AtomId base : loop_.trace.trusted) read.insert(loop_.symbols[base].targets.objects);
    for (const Area& area : region_.areas) {
      if (area.slots) read.insert(loop_.symbols[area.slots->table].targets.objects);
      if (area.isScratch) written.insert(region_.objectsOf(area));
    }
    for (const ir::Expr* lvalue : region_.study->slice.loads) read.insert(facts_.pointsTo.ofLvalue(*lvalue));
    return use |= classes_.of(read, written);
  }

  const ir::Stmt* describe(const Area& area) {
    const ir::Expr* flags = transform::flagsOf(
        build_, {area.isWritten ? "HEDDLE_AREA_WRITTEN" : "", area.isWhole ? "HEDDLE_AREA_WHOLE" : "",
                 loop_.symbols[area.base].targets.mayBeShifted ? "HEDDLE_AREA_SHIFTED" : "",
                 area.keyedRows ? "HEDDLE_AREA_KEYED" : "", area.slots ? "HEDDLE_AREA_ROWS" : "",
                 area.isScratch ? "HEDDLE_AREA_SCRATCH" : ""});
    return build_.evaluate(build_.call(
        "heddle_spread_area",
        {area.keyedRows ? area.keyedRows : evaluate_.pointer(area.slots ? area.slots->table : area.base),
         evaluate_.number(area.begin), evaluate_.number(area.end), evaluate_.number(area.stride), flags,
         bitsOf(build_, classes_.of(region_.objectsOf(area))), build_.string(area.name),
         build_.string(codeOf(*area.element))}));
  }

  Stmts describeMemory() {
    Stmts statements;
    ObjectSet all;
    for (const Area& area : region_.areas) all.insert(region_.objectsOf(area));
    for (const Object* object : all)
      if (const ir::Variable* variable = object->variable;
          variable && !variable->isLocal() && !variable->type->innermost().isConst)
        statements.push_back(build_.evaluate(build_.call(
            "heddle_spread_static", {reach_.addressOf(*variable), build_.integer(*variable->type->size),
                                     bitsOf(build_, classes_.of(ObjectSet(*object)))})));
    for (const Area& area : region_.areas) {
      if (const std::optional<Slots>& slots = area.slots) {
        ir::Builder::Exprs bounds;
        for (const analysis::Poly& each :
             {slots->begin, slots->end, slots->stride, slots->all.begin, slots->all.end})
          bounds.push_back(evaluate_.number(each));
        statements.push_back(build_.evaluate(build_.call("heddle_spread_table", bounds)));
      }
      statements.push_back(describe(area));
    }
    return statements;
  }

  const ir::Stmt* launch(Stmts& items) {
    const ShareCode code(facts_, build_, region_, name_);
    append(items, code.definitions());
    const ir::Expr* shared = local("heddle_shared", code.sharedType());
    Stmts statements{build_.declare(*shared->variable)};
    if (region_.kind == Kind::Scatter) {
      const strategy::irregular::SliceCode slice = codeOfSlice(facts_, build_, *region_.study, name_);
      append(items, slice.definitions);
      statements.push_back(slice.declaration);
      append(statements, slice.setUp);
      statements.push_back(build_.evaluate(build_.call("heddle_spread_slice", slice.arguments)));
    }
    append(statements, code.prepare(shared));
    append(statements, describeMemory());
    statements.push_back(build_.set(done_, code.run(shared)));
    statements.push_back(build_.ifThen(build_.binary(Op::Greater, done_, build_.integer(0)),
                                       build_.block(code.conclude(shared, trips_))));
    return build_.block(statements);
  }

  const char* how() const {
    switch (region_.kind) {
    case Kind::Scatter: return "HEDDLE_BY_KEYS";
    case Kind::Wavefront: return "HEDDLE_IN_TURN";
    case Kind::Relay: return "HEDDLE_CARRYING";
    default: return region_.schedule == plan::Schedule::Cyclic ? "HEDDLE_BY_CYCLES" : "HEDDLE_BY_BLOCKS";
    }
  }

  const ir::Stmt* replace(const ir::Expr* site, const ir::Stmt* distributed, const Use& afterwards) {
    const Use use = classes_.of(facts_.effects.of(stmt_));
    const ir::Stmt* count = build_.set(trips_, evaluate_.number(loop_.trips));
    const plan::Section section;
    const ir::Expr* work =
        strategy::loop::workOf({facts_, loop_, region_.study->estimate, section}, build_, evaluate_, trips_);
    const ir::Expr* tests = build_.call("heddle_spread_begin", {site, build_.named(how()), trips_, work,
                                                                bitsOf(build_, use.read | use.written)});
    const transform::Guard guard = transform::buildGuard(loop_, build_, evaluate_, reach_, false);
    if (guard.holds) tests = build_.binary(Op::And, tests, guard.holds);
    Stmts children(stmt_.stmts.size());
    children[0] = &stmt_.body();
    const ir::Stmt* asWritten = ir::withChildren(build_.program, stmt_, stmt_.exprs, std::move(children));
    const ir::Stmt* whole = build_.block(
        {build_.declare(*trips_->variable), build_.declare(*done_->variable, build_.integer(0)), guard.tables,
         guard.allocation, stmt_.init(), count, build_.ifThen(tests, distributed),
         use ? build_.ifThen(build_.unary(Op::Not, done_), fetch(use)) : nullptr,
         build_.ifThen(build_.binary(Op::LessEqual, done_, build_.integer(0)), asWritten), fetch(afterwards)},
        "heddle: on all ranks if that is safe and pays, and otherwise as written.");
    const ir::Stmt* first = fetch(entryUse());
    return first ? build_.block({first, whole}) : whole;
  }

  const analysis::Facts& facts_;
  const ir::Builder& build_;
  const Region& region_;
  const Classes& classes_;
  transform::Edits& edits_;
  const analysis::LoopFacts& loop_ = region_.facts();
  const ir::Stmt& stmt_ = *loop_.loop.stmt;
  const ir::Function& function_ = *loop_.loop.function;
  const std::string name_ =
      edits_.freshName(fmt::format("heddle_{}_{}", function_.name, stmt_.location.line));
  transform::Reach reach_{facts_, loop_.loop, build_, edits_};
  transform::Evaluator evaluate_{facts_, loop_, build_, reach_, build_.types.wideType};
  const ir::Expr* trips_ = local("heddle_trips", build_.types.wideType);
  const ir::Expr* done_ = local("heddle_done", build_.types.intType);
};

} // namespace

void lower(const analysis::Facts& facts, const ir::Builder& build, const Region& region,
           const Classes& classes, const Use& afterwards, bool isForced, transform::Edits& edits) {
  Lowering(facts, build, region, classes, edits).run(afterwards, isForced);
}

} // namespace heddle::distribute

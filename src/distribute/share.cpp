#include "distribute/share.h"

#include "ir/rewrite.h"
#include "ir/walk.h"
#include "strategy/irregular/keys.h"
#include "strategy/irregular/owners.h"
#include "strategy/irregular/scatter.h"
#include "strategy/loop/header.h"

#include <algorithm>
#include <fmt/format.h>

namespace heddle::distribute {
namespace {

using analysis::Scalar;
using ir::Op;
using Role = Scalar::Role;
using Stmts = ir::Builder::Stmts;

/// HEDDLE_MAX_AHEAD.
constexpr std::ptrdiff_t mostPrefetched = 8;

void append(Stmts& to, const Stmts& more) { to.insert(to.end(), more.begin(), more.end()); }

/// As `heddle.h` defines it. The members' types do not matter here.
const ir::Type* shareType(const ir::Builder& build) {
  ir::Record& record = build.record("heddle_share");
  for (const char* name : {"heddle_calls", "heddle_each", "heddle_parts", "heddle_owners", "heddle_rank"})
    build.addField(record, name, build.voidPointer());
  return build.recordType(record);
}

} // namespace

ShareCode::ShareCode(const analysis::Facts& facts, const ir::Builder& build, const Region& region,
                     const std::string& name)
    : facts_(facts), build_(build), region_(region),
      outliner_(facts, build, loop_.loop, *build.forLoop(nullptr, nullptr, stmt_.step(), &stmt_.body()),
                name + "_shared"),
      results_(build, outliner_, name + "_part"),
      sums_(region.study->scatter ? region.study->scatter->sums : analysis::VariableSet()),
      share_(parameter("heddle_of", build.pointerTo(shareType(build)))) {
  for (const ir::Variable* variable : outliner_.outside()) bind(*variable);
  const ir::Stmt* iterations = defineIterations(name);
  definitions_ = {build.define(outliner_.record), results_.empty() ? nullptr : build.define(results_.record),
                  iterations, defineRun(*iterations->function), defineMerge(name)};
  std::erase(definitions_, nullptr);
}

const ir::Expr* ShareCode::parameter(const char* name, const ir::Type* type) const {
  return build_.ref(build_.variable(name, type, ir::Storage::Parameter));
}

void ShareCode::bind(const ir::Variable& variable) {
  if (sums_.contains(&variable))
    return outliner_.addMember(variable.name, build_.portable(variable.type), build_.ref(variable));
  const auto scalar = std::ranges::find(loop_.scalars, &variable, &Scalar::variable);
  if (scalar == loop_.scalars.end() || !facts_.syntax(stmt_).assigned.contains(&variable))
    return binder_.bindInput(variable, region_.isInTurn() ? transform::Aliasing::Unknown
                                                          : transform::Aliasing::Guarded);
  if (scalar->role == Role::Private) return outliner_.declareOwn(variable, variable.type, nullptr);
  if (scalar->role == Role::Induction)
    return outliner_.passValue(variable, false, [this, scalar](const ir::Expr* start) {
      return strategy::loop::advanced(build_, *scalar, start, number_, nullptr);
    });
  if (!region_.isInTurn()) return results_.add(*scalar);
  outliner_.passValue(variable, false);
  carried_.insert(&variable);
}

const ir::Expr* ShareCode::moved(const ir::Expr& expr) const {
  return ir::rewrite(build_.program, expr, {.onExpr = [&](const ir::Expr& part) {
                       return results_.watch(*outliner_.rebind(part));
                     }});
}

/// A sum's term is logged, and an element is updated by its owner.
const ir::Stmt* ShareCode::movedUpdate(const ir::Stmt& stmt) const {
  const strategy::irregular::Scatter* scatter = region_.study->scatter.get();
  if (!scatter || !scatter->updates.contains(&stmt.source())) return &stmt;
  const strategy::irregular::Update& update = scatter->updates.at(&stmt.source());
  const ir::Variable* sum = update.target->variable;
  if (!sum || !sums_.contains(sum)) {
    const ir::Expr* key = moved(region_.study->keys->accesses.at(update.target).key());
    return updateIf(build_, build_.binary(Op::Equal, build_.index(owners_, key), rank_), stmt, update,
                    [&](const ir::Expr& part) { return moved(part); });
  }
  const ir::Expr* value = update.value ? moved(*update.value) : build_.integer(1);
  const ir::Type* type = update.value && update.value->type->isFloat() ? update.value->type : sum->type;
  if (value->isImplicit || type == sum->type)
    value = build_.cast(build_.portable(build_.unqualified(type)), value);
  const char* operation = update.op == Op::Add        ? "HEDDLE_PLUS"
                          : update.op == Op::Subtract ? "HEDDLE_MINUS"
                                                      : "HEDDLE_TIMES";
  return build_.evaluate(build_.call(
      "heddle_add_term", {share_, number_, build_.integer(std::distance(sums_.begin(), sums_.find(sum))),
                          build_.named(operation), value}));
}

const ir::Stmt* ShareCode::defineIterations(const std::string& name) {
  const auto pass = [&](const char* text, const ir::Type* type, const ir::Expr* value) {
    return outliner_.addParameter(text, type, [value] { return value; });
  };
  const ir::Expr* count = pass("heddle_count", build_.types.wideType,
                               region_.kind == Kind::Scatter ? build_.integer(1) : ofShare("heddle_each"));
  const ir::Expr* step = stmt_.step() ? moved(*stmt_.step()) : nullptr;
  if (!sums_.empty()) {
    pass("heddle_of", share_->type, share_);
    pass("heddle_number", number_->type, number_);
    step = step ? build_.binary(Op::Comma, step, build_.increment(number_)) : build_.increment(number_);
  }
  if (region_.kind == Kind::Scatter) {
    owners_ =
        pass("heddle_owners", build_.asRestrict(build_.pointerTo(build_.asConst(build_.unsignedOfSize(1)))),
             ofShare("heddle_owners"));
    rank_ = pass("heddle_rank", build_.types.intType, ofShare("heddle_rank"));
  }
  const ir::Stmt* body =
      ir::rewrite(build_.program, stmt_.body(),
                  {.onExpr = [&](const ir::Expr& part) { return results_.watch(*outliner_.rebind(part)); },
                   .onStmt = [&](const ir::Stmt& stmt) { return movedUpdate(stmt); }});
  Stmts statements = results_.declareFlags();
  statements.push_back(
      build_.forLoop(nullptr,
                     build_.binary(Op::GreaterEqual, build_.assign(count, build_.integer(1), Op::Subtract),
                                   build_.integer(0)),
                     step, body));
  const ir::Type* parts = build_.pointerTo(build_.recordType(results_.record));
  if (!results_.empty())
    append(statements,
           results_.save(pass("heddle_part", parts,
                              build_.binary(Op::Add, build_.cast(parts, ofShare("heddle_parts")), call_))));
  const ir::Expr* carried =
      carried_.empty() ? nullptr
                       : pass("heddle_carried", outliner_.receiver.type, build_.ref(outliner_.receiver));
  for (const ir::Variable* variable : carried_)
    statements.push_back(build_.set(build_.member(carried, variable->name), outliner_.stored(*variable)));
  return outliner_.define(name, statements,
                          fmt::format("Some iterations of the loop at {}:{}, on any rank.",
                                      stmt_.location.file->path, stmt_.location.line));
}

const ir::Stmt* ShareCode::defineRun(const ir::Function& iterations) {
  const auto ignore = [&](const ir::Expr* unused) {
    return build_.evaluate(build_.cast(build_.types.voidType, unused));
  };
  const std::int64_t keyed = std::min(std::ranges::count_if(region_.areas, &Area::keyedRows), mostPrefetched);
  const ir::Stmt* one = build_.block(
      {build_.declare(build_.variable("heddle_number", number_->type),
                      build_.call("heddle_run_start", {share_, call_})),
       keyed > 0 ? build_.evaluate(build_.call("heddle_look_ahead", {share_, call_, build_.integer(keyed)}))
                 : nullptr,
       build_.evaluate(outliner_.call(iterations))});
  run_ = &build_.function(iterations.name + "_run", build_.types.voidType, {in_->variable, share_->variable});
  const bool receivesNothing = outliner_.record.fields.front().name == "heddle_nothing";
  return build_.define(
      *run_, build_.block({build_.declare(*call_->variable, build_.integer(0)),
                           receivesNothing ? ignore(in_) : build_.declare(outliner_.receiver, in_),
                           build_.forLoop(nullptr, build_.binary(Op::Less, call_, ofShare("heddle_calls")),
                                          build_.increment(call_), one)}));
}

const ir::Stmt* ShareCode::defineMerge(const std::string& name) {
  if (results_.empty()) return nullptr;
  const ir::Expr* out = parameter("heddle_out", build_.voidPointer());
  const ir::Variable& part =
      build_.variable("heddle_part", build_.pointerTo(build_.recordType(results_.record)));
  Stmts statements{build_.declare(outliner_.receiver, in_), build_.declare(part, out)};
  append(statements, results_.merge(build_.ref(part)));
  merge_ = &build_.function(name + "_merge", build_.types.voidType, {in_->variable, out->variable});
  return build_.define(*merge_, build_.block(statements),
                       "Folds in the results of one run. Runs come in the loop's order.");
}

Stmts ShareCode::prepare(const ir::Expr* shared) const {
  Stmts statements = outliner_.fill(shared);
  for (const ir::Variable* sum : sums_)
    statements.push_back(
        build_.evaluate(build_.call("heddle_spread_sum", {build_.addressOf(build_.member(shared, sum->name)),
                                                          build_.integer(*sum->type->size)})));
  if (merge_)
    statements.push_back(build_.evaluate(build_.call(
        "heddle_spread_results", {build_.ref(*merge_), build_.sizeOf(build_.recordType(results_.record))})));
  return statements;
}

const ir::Expr* ShareCode::run(const ir::Expr* shared) const {
  return build_.call("heddle_spread_run",
                     {build_.ref(*run_), build_.addressOf(shared), build_.sizeOf(shared)});
}

Stmts ShareCode::conclude(const ir::Expr* shared, const ir::Expr* trips) const {
  Stmts statements = results_.restore(shared);
  for (const Scalar& scalar : loop_.scalars) {
    const ir::Expr* variable = build_.ref(*scalar.variable);
    if (sums_.contains(scalar.variable) || carried_.contains(scalar.variable))
      statements.push_back(build_.set(variable, build_.member(shared, scalar.variable->name)));
    if (scalar.role == Role::Induction)
      statements.push_back(
          build_.set(variable, strategy::loop::advanced(build_, scalar, variable, trips, nullptr)));
  }
  return statements;
}

} // namespace heddle::distribute

#include "strategy/irregular/gather_log.h"

#include "ir/rewrite.h"
#include "ir/walk.h"

#include <fmt/format.h>

namespace heddle::strategy::irregular {
namespace {

using ir::Op;
using Stmts = ir::Builder::Stmts;

/// So that a record fits in HEDDLE_LARGEST_RECORD.
constexpr std::size_t mostUpdates = 24;

/// How many elements `b` lies after `a`, if they are `x[1]` and `x[2]` or the like.
std::optional<std::int64_t> distance(const ir::Expr& a, const ir::Expr& b) {
  if (a.kind != ir::ExprKind::Index || b.kind != ir::ExprKind::Index ||
      !ir::sameExpr(a.operand(0), b.operand(0)))
    return std::nullopt;
  const std::int64_t from = a.operand(1).constant.value_or(-1), to = b.operand(1).constant.value_or(-1);
  return from >= 0 && to >= 0 ? std::optional(to - from) : std::nullopt;
}

} // namespace

/// Whether it is an update that changes nothing else, so that its neighbours' addresses stay the same.
bool Log::mayShare(const ir::Stmt& stmt) const {
  const auto found = scatter_.updates.find(&stmt);
  return found != scatter_.updates.end() && !ir::hasSideEffects(*found->second.target) &&
         (!found->second.value || !ir::hasSideEffects(*found->second.value));
}

const ir::Stmt* Log::deferred(const ir::Stmt& code) {
  if (scatter_.updates.contains(&code)) return addKind({&code});
  Stmts children = code.stmts;
  for (std::size_t i = 0; i < children.size();) {
    Stmts run;
    while (code.kind == ir::StmtKind::Block && i + run.size() < children.size() && run.size() < mostUpdates &&
           mayShare(*children[i + run.size()]))
      run.push_back(children[i + run.size()]);
    if (children[i]) children[i] = run.empty() ? deferred(*children[i]) : addKind(run);
    ++i;
    for (std::size_t rest = 1; rest < run.size(); ++rest) children[i++] = nullptr;
  }
  return ir::withChildren(build_.program, code, code.exprs, std::move(children));
}

/// Returns the statement that writes such a record.
const ir::Stmt* Log::addKind(const Stmts& updates) {
  ir::Record& record = build_.record(fmt::format("{}_record_{}", stem_, kinds_.size()));
  const ir::Variable& variable =
      build_.variable("heddle_record", build_.pointerTo(build_.recordType(record)));
  const ir::Expr *own = build_.ref(variable), *size = build_.sizeOf(build_.recordType(record));
  const ir::Stmt* advance =
      build_.evaluate(build_.assign(cursor_, build_.call("HEDDLE_RECORD_BYTES", {size}), Op::Add));
  Stmts writes{build_.declare(variable, build_.call("heddle_log_room", {log_, build_.addressOf(cursor_)})),
               advance};
  Stmts reads{build_.declare(variable, build_.cast(build_.voidPointer(), cursor_)), advance};
  const auto keep = [&](const std::string& name, const ir::Type* type, const ir::Expr* value) {
    build_.addField(record, name, type);
    writes.push_back(build_.set(build_.member(own, name), value));
    return build_.member(own, name);
  };
  keep("heddle_kind", build_.types.intType, build_.integer(std::int64_t(kinds_.size())));

  const ir::Expr *anchor = nullptr, *address = nullptr;
  for (std::size_t i = 0; i < updates.size(); ++i) {
    const Update& update = scatter_.updates.at(updates[i]);
    const ir::Expr* target = update.target;
    if (target->variable && scatter_.sums.contains(target->variable)) {
      target = build_.ref(*target->variable);
    } else {
      if (!anchor || !distance(*anchor, *target)) {
        anchor = target;
        address = keep(fmt::format("heddle_at_{}", i), build_.voidPointer(), build_.addressOf(target));
      }
      const ir::Type* pointer = build_.pointerTo(build_.portable(target->type));
      target =
          build_.index(build_.cast(pointer, address), build_.integer(distance(*anchor, *target).value_or(0)));
    }
    const ir::Expr* value = update.value
                                ? keep(fmt::format("heddle_value_{}", i),
                                       build_.portable(build_.unqualified(update.value->type)), update.value)
                                : build_.integer(1);
    reads.push_back(build_.evaluate(build_.assign(target, value, update.op)));
  }
  kinds_.push_back({&record, build_.block(reads)});
  return build_.block(writes);
}

Stmts Log::definitions() const {
  Stmts all;
  for (const Kind& kind : kinds_) all.push_back(build_.define(*kind.record));
  return all;
}

const ir::Stmt* Log::replay() const {
  const ir::Stmt* chain = kinds_.back().replay;
  for (std::size_t i = kinds_.size() - 1; i-- > 0;)
    chain = build_.ifThen(build_.binary(Op::Equal, build_.call("heddle_record_kind", {cursor_}),
                                        build_.integer(std::int64_t(i))),
                          kinds_[i].replay, chain);
  return chain;
}

} // namespace heddle::strategy::irregular

#include "strategy/irregular/owners.h"

#include "ir/rewrite.h"
#include "ir/walk.h"
#include "strategy/irregular/keys.h"
#include "strategy/irregular/scatter.h"

#include <algorithm>
#include <cctype>
#include <fmt/format.h>

namespace heddle::strategy::irregular {
namespace {

using ir::Op;
using Stmts = ir::Builder::Stmts;

/// As `heddle.h` defines it. The members' types do not matter here.
const ir::Type* ownerType(const ir::Builder& build) {
  ir::Record& record = build.record("heddle_owner");
  for (const char* name : {"heddle_numbers", "heddle_count", "heddle_slots", "heddle_owned", "heddle_copies"})
    build.addField(record, name, build.pointerTo(build.voidPointer()));
  return build.recordType(record);
}

class OwnersLowering {
public:
  OwnersLowering(const analysis::Facts& facts, const ir::Builder& build, const Study& study,
                 Inspector& inspector)
      : facts_(facts), build_(build), study_(study), inspector_(inspector) {}

  Inspector::Execution run() {
    inspector_.bindIteration(
        outliner_,
        build_.cast(build_.types.wideType, build_.index(build_.member(part_, "heddle_numbers"), at_)));
    bindCopies();
    const ir::Stmt* iteration = outliner_.define(
        inspector_.name, {inspector_.iteration(*moved(body_))},
        fmt::format("One iteration of the loop at {}, with the updates that a part owns.", inspector_.where));
    const ir::Stmt* part = definePart(*iteration->function);

    const ir::Expr* shared =
        build_.ref(build_.variable("heddle_owned_in", build_.recordType(outliner_.record)));
    Stmts setUp = outliner_.fill(shared);
    setUp.insert(setUp.begin(), {build_.declare(*shared->variable), build_.declare(*owning_->variable)});
    return {{build_.define(outliner_.record), iteration, part}, setUp, executes(*part->function, shared)};
  }

private:
  const ir::Expr* fromPart(const std::string& name, const ir::Type* type, const ir::Expr* value) {
    return outliner_.addParameter(name, type, [value] { return value; });
  }

  void bindCopies() {
    const ir::Type* slot = build_.namedType("unsigned");
    slots_ = fromPart("heddle_slots", build_.asRestrict(build_.pointerTo(build_.asConst(slot))),
                      build_.member(part_, "heddle_slots"));
    owned_ = fromPart("heddle_owned", slot, build_.member(part_, "heddle_owned"));
    std::map<std::size_t, const ir::Expr*> copies;
    for (std::size_t i = 0; i < keys_.arrays.size(); ++i) {
      const KeyedArray& array = keys_.arrays[i];
      if (!array.firstBit) continue;
      std::string name = fmt::format("heddle_{}_{}", array.name, copies.size());
      std::ranges::replace_if(name, [](unsigned char letter) { return std::isalnum(letter) == 0; }, '_');
      const ir::Expr* copy =
          build_.index(build_.member(part_, "heddle_copies"), build_.integer(std::int64_t(copies.size())));
      copies[i] = fromPart(name, build_.asRestrict(build_.pointerTo(array.pointer->type->element)), copy);
    }
    for (const auto& [lvalue, access] : keys_.accesses)
      if (copies.contains(access.array)) copyOf_[access.row] = copies[access.array];
  }

  const ir::Expr* bound(const ir::Expr& expr) const {
    const auto copy = copyOf_.find(&expr.source());
    return copy == copyOf_.end() ? outliner_.rebind(expr)
                                 : build_.index(copy->second, build_.index(slots_, expr.operands[1]));
  }

  const ir::Expr* moved(const ir::Expr& expr) const {
    return ir::rewrite(build_.program, expr, {.onExpr = [&](const ir::Expr& part) { return bound(part); }});
  }

  const ir::Stmt* ifOwned(const ir::Stmt& stmt, const Update& update) const {
    const ir::Expr* slot = build_.index(slots_, moved(keys_.accesses.at(update.target).key()));
    return updateIf(build_, build_.binary(Op::Less, slot, owned_), stmt, update,
                    [&](const ir::Expr& part) { return moved(part); });
  }

  const ir::Stmt* moved(const ir::Stmt& code) const {
    const auto guard = [&](const ir::Stmt& stmt) {
      const auto update = study_.scatter->updates.find(&stmt.source());
      return update == study_.scatter->updates.end() ? &stmt : ifOwned(stmt, update->second);
    };
    return ir::rewrite(build_.program, code,
                       {.onExpr = [&](const ir::Expr& part) { return bound(part); }, .onStmt = guard});
  }

  const ir::Stmt* definePart(const ir::Function& iteration) const {
    const ir::Variable& in = build_.variable("heddle_in", build_.voidPointer(), ir::Storage::Parameter);
    const ir::Stmt* each =
        build_.forLoop(nullptr, build_.binary(Op::Less, at_, build_.member(part_, "heddle_count")),
                       build_.increment(at_), build_.evaluate(outliner_.call(iteration)));
    return build_.define(
        build_.function(inspector_.name + "_part", build_.types.voidType, {&in, part_->variable}),
        build_.block({build_.declare(outliner_.receiver, build_.ref(in)),
                      build_.declare(*at_->variable, build_.integer(0)), each}));
  }

  /// An array's pointer is loaded only if the loop uses the array.
  const ir::Expr* executes(const ir::Function& part, const ir::Expr* shared) const {
    const ir::Expr* owning = build_.addressOf(owning_);
    ir::Builder::Exprs steps;
    std::int64_t bytes = 0;
    for (const KeyedArray& array : keys_.arrays) {
      if (!array.firstBit) continue;
      bytes += array.rowBytes;
      const ir::Expr* isUsed = build_.call(
          "heddle_owners_use", {owning, build_.integer(*array.firstBit), build_.integer(array.rowBytes),
                                build_.integer(array.pieceBytes), build_.integer(array.isUpdated ? 1 : 0)});
      steps.push_back(build_.binary(Op::Or, build_.unary(Op::Not, isUsed),
                                    build_.call("heddle_owners_array", {owning, array.pointer})));
    }
    steps.insert(steps.begin(),
                 build_.call("heddle_owners_begin", {inspector_.schedule(), owning, build_.integer(bytes)}));
    steps.push_back(build_.call("heddle_owners", {owning, build_.ref(part), build_.addressOf(shared)}));
    return build_.chain(Op::And, steps);
  }

  const analysis::Facts& facts_;
  const ir::Builder& build_;
  const Study& study_;
  Inspector& inspector_;
  const Keys& keys_ = *study_.keys;
  const ir::Stmt& body_ = study_.loop->loop.stmt->body();
  transform::Outliner outliner_{facts_, build_, study_.loop->loop, *build_.block({&body_}),
                                inspector_.name + "_shared"};

  const ir::Expr* part_ = build_.ref(build_.variable(
      "heddle_of", build_.pointerTo(build_.asConst(ownerType(build_))), ir::Storage::Parameter));
  const ir::Expr* at_ = build_.ref(build_.variable("heddle_at", build_.types.wideType));
  const ir::Expr* owning_ = build_.ref(build_.variable("heddle_arrays", build_.namedType("heddle_owning")));
  const ir::Expr* slots_ = nullptr;
  const ir::Expr* owned_ = nullptr;
  std::map<const ir::Expr*, const ir::Expr*> copyOf_; ///< By the row that the source names.
};

} // namespace

const ir::Stmt* updateIf(const ir::Builder& build, const ir::Expr* owns, const ir::Stmt& stmt,
                         const Update& update, const transform::ExprEdit& moved) {
  if (!update.value || !ir::hasSideEffects(*update.value)) return build.block({build.ifThen(owns, &stmt)});
  const ir::Variable& value =
      build.variable("heddle_value", build.portable(build.unqualified(update.value->type)));
  return build.block(
      {build.declare(value, moved(*update.value)),
       build.ifThen(owns, build.evaluate(build.assign(moved(*update.target), build.ref(value), update.op)))});
}

Inspector::Execution executionByOwners(const analysis::Facts& facts, const ir::Builder& build,
                                       const Study& study, Inspector& inspector) {
  return OwnersLowering(facts, build, study, inspector).run();
}

} // namespace heddle::strategy::irregular

#include "strategy/loop/results.h"

#include "ir/walk.h"

#include <algorithm>
#include <fmt/format.h>

namespace heddle::strategy::loop {

using analysis::Scalar;
using ir::Op;
using Role = Scalar::Role;

namespace {

/// The bits of a flag.
constexpr int wasSet = 1, metNan = 2;

bool isLogical(const Scalar& scalar) { return scalar.op == Op::And || scalar.op == Op::Or; }

bool isMaximum(const analysis::Selection& selection) {
  return selection.replacesIf == Op::Greater || selection.replacesIf == Op::GreaterEqual;
}

/// How the new value compares with the old one when the old one stays.
Op keepsIf(const analysis::Selection& selection) {
  if (isMaximum(selection)) return selection.replacesIf == Op::Greater ? Op::LessEqual : Op::Less;
  return selection.replacesIf == Op::Less ? Op::GreaterEqual : Op::Greater;
}

} // namespace

Results::Results(const ir::Builder& build, transform::Outliner& outliner, const std::string& structName)
    : record(build.record(structName)), build_(build), outliner_(outliner) {}

/// A partial sum may overflow where the whole does not, so integers are summed unsigned.
const ir::Type* Results::partialType(const ir::Type& type) const {
  if (type.kind != ir::TypeKind::Integer) return build_.portable(&type);
  return build_.unsignedOfSize(std::max(*type.size, *build_.types.intType->size));
}

void Results::add(const Scalar& scalar) {
  const ir::Variable& variable = *scalar.variable;
  if (!variable.type->isScalar())
    transform::cannotMove(fmt::format("the vector '{}' is read after the loop", variable.name),
                          variable.location);
  const bool accumulates = scalar.role == Role::Accumulated;
  const ir::Type* kept = accumulates ? partialType(*variable.type) : outliner_.storedType(variable);
  if (scalar.selection.takesNan) {
    // An earlier run may forget the first value, so no run starts from that, unless there can be no NaN.
    const ir::Expr* infinity = build_.call("__builtin_inff", {});
    const ir::Expr* worst = isMaximum(scalar.selection) ? build_.unary(Op::Negate, infinity) : infinity;
    outliner_.passValue(variable, false, [build = build_, worst](const ir::Expr* first) {
      return build.conditional(build.named("__FINITE_MATH_ONLY__"), first, worst);
    });
  } else if (scalar.role == Role::Selected) {
    outliner_.passValue(variable, false);
  } else {
    const ir::Expr* zero = variable.type->isFloat() && accumulates ? build_.unary(Op::Negate, build_.real(0))
                                                                   : build_.integer(0);
    const bool isAll = scalar.op == Op::BitAnd && variable.type->kind != ir::TypeKind::Bool;
    const ir::Expr* start = isAll ? build_.unary(Op::Complement, build_.cast(kept, zero))
                            : scalar.op == Op::Multiply || scalar.op == Op::BitAnd || scalar.op == Op::And
                                ? build_.integer(1)
                                : zero;
    outliner_.declareOwn(variable, accumulates ? kept : variable.type, start);
    outliner_.addMember(variable.name, outliner_.storedType(variable),
                        accumulates ? build_.ref(variable) : nullptr);
  }
  build_.addField(record, variable.name, kept);
  if (scalar.role == Role::LastIfSet || !scalar.selection.payload.empty() || scalar.selection.takesNan ||
      isLogical(scalar)) {
    const ir::Variable& flag = build_.variable("heddle_set_" + variable.name, build_.types.intType);
    flags_[&variable] = &flag;
    build_.addField(record, flag.name, flag.type);
    outliner_.addMember(flag.name, flag.type, build_.integer(0));
  }
  scalars_.push_back(scalar);
}

const ir::Expr* Results::watch(const ir::Expr& expr) const {
  const ir::Variable* target = expr.op == Op::None ? ir::assignedVariable(expr) : nullptr;
  if (!target || !flags_.contains(target)) return &expr;
  const ir::Expr* flag = build_.ref(*flags_.at(target));
  if (!std::ranges::find(scalars_, target, &Scalar::variable)->selection.takesNan)
    return build_.binary(Op::Comma, build_.assign(flag, build_.integer(wasSet)), &expr);
  const ir::Expr* isNan = build_.call("__builtin_isnan", {build_.ref(*target)});
  const ir::Expr* bits = build_.conditional(isNan, build_.integer(metNan), build_.integer(wasSet));
  return build_.binary(Op::Comma, &expr, build_.assign(flag, bits, Op::BitOr));
}

/// The flag that says whether a run, or any run, set this scalar. Null if that is certain or does not matter.
const ir::Variable* Results::flagOf(const Scalar& scalar) const {
  const auto owner = std::ranges::find_if(
      scalars_, [&](const Scalar& other) { return other.selection.payload.contains(scalar.variable); });
  const auto flag = flags_.find(owner == scalars_.end() ? scalar.variable : owner->variable);
  return flag == flags_.end() ? nullptr : flag->second;
}

ir::Builder::Stmts Results::declareFlags() const {
  ir::Builder::Stmts statements;
  for (const auto& entry : flags_) statements.push_back(build_.declare(*entry.second, build_.integer(0)));
  return statements;
}

ir::Builder::Stmts Results::save(const ir::Expr* part) const {
  ir::Builder::Stmts statements;
  for (const Scalar& scalar : scalars_)
    statements.push_back(
        build_.set(build_.member(part, scalar.variable->name), outliner_.stored(*scalar.variable)));
  for (const auto& entry : flags_)
    statements.push_back(build_.set(build_.member(part, entry.second->name), build_.ref(*entry.second)));
  return statements;
}

const ir::Stmt* Results::mergeOne(const Scalar& scalar, const ir::Expr* part) const {
  const auto take = [&](const ir::Variable& variable) {
    return build_.set(outliner_.received(variable.name), build_.member(part, variable.name));
  };
  const ir::Variable& variable = *scalar.variable;
  const ir::Expr *total = outliner_.received(variable.name), *own = build_.member(part, variable.name);
  if (scalar.role == Role::Accumulated && !isLogical(scalar))
    return build_.evaluate(build_.assign(total, own, scalar.op));
  if (scalar.selection.function)
    return build_.set(total, build_.call(*scalar.selection.function, {total, own}));

  ir::Builder::Exprs tests;
  ir::Builder::Stmts taken{isLogical(scalar) ? build_.set(total, build_.binary(scalar.op, total, own))
                                             : take(variable)};
  for (const ir::Variable* other : scalar.selection.payload)
    if (std::ranges::count(scalars_, other, &Scalar::variable) > 0) taken.push_back(take(*other));
  if (const ir::Variable* flag = flagOf(scalar)) {
    tests.push_back(build_.member(part, flag->name));
    taken.push_back(take(*flag));
  }
  if (scalar.selection.takesNan)
    tests.push_back(
        build_.binary(Op::Or, build_.binary(Op::BitAnd, tests.front(), build_.integer(metNan)),
                      build_.unary(Op::Not, build_.binary(keepsIf(scalar.selection), own, total))));
  else if (scalar.role == Role::Selected)
    tests.push_back(build_.binary(scalar.selection.replacesIf, own, total));
  const ir::Stmt* all = taken.size() == 1 ? taken[0] : build_.block(taken);
  return tests.empty() ? all : build_.ifThen(build_.chain(Op::And, tests), all);
}

ir::Builder::Stmts Results::merge(const ir::Expr* part) const {
  ir::Builder::Stmts statements;
  for (const Scalar& scalar : scalars_)
    if (scalar.role != Role::Payload) statements.push_back(mergeOne(scalar, part));
  return statements;
}

ir::Builder::Stmts Results::restore(const ir::Expr* shared) const {
  ir::Builder::Stmts statements;
  for (const Scalar& scalar : scalars_) {
    const ir::Stmt* copy =
        build_.set(build_.ref(*scalar.variable), build_.member(shared, scalar.variable->name));
    const ir::Variable* flag = flagOf(scalar);
    statements.push_back(flag ? build_.ifThen(build_.member(shared, flag->name), copy) : copy);
  }
  return statements;
}

} // namespace heddle::strategy::loop

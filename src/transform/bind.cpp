#include "transform/bind.h"

#include "transform/reach.h"

#include <algorithm>

namespace heddle::transform {
namespace {

using analysis::AtomId;
using analysis::AtomKind;

bool isAssignable(const ir::Type& type) {
  return !type.isConst &&
         (!type.isRecord() || std::ranges::all_of(type.record->fields, [](const ir::Field& f) {
           return isAssignable(f.type->innermost());
         }));
}

bool isGlobal(const ir::Variable& variable) {
  return !variable.function && variable.storage == ir::Storage::Static;
}

template <class Items> std::set<AtomId> basesOf(const Items& items) {
  std::set<AtomId> bases;
  for (const auto& item : items) bases.insert(item.base);
  return bases;
}

bool holds(const analysis::Symbols& symbols, const std::set<AtomId>& bases, const ir::Variable& variable,
           AtomKind kind) {
  return std::ranges::any_of(
      bases, [&](AtomId id) { return symbols[id].kind == kind && symbols[id].variable == &variable; });
}

} // namespace

bool Binder::isAmong(const std::set<AtomId>& bases, const ir::Variable& variable, AtomKind kind) const {
  return holds(loop_.symbols, bases, variable, kind);
}

Outliner::Convert Binder::toCopy(const ir::Variable& variable, AtomKind kind) const {
  if (!isAmong(basesOf(loop_.copies), variable, kind)) return {};
  return [build = build_](const ir::Expr* pointer) {
    return build.call("heddle_mine", {pointer}, build.voidPointer());
  };
}

bool isRestrict(const analysis::LoopFacts& loop, const ir::Variable& variable) {
  const auto isAmong = [&](const std::set<AtomId>& bases) {
    return holds(loop.symbols, bases, variable, AtomKind::Entry);
  };
  return variable.type->isPointer() && variable.type->element->kind != ir::TypeKind::Function &&
         isAmong(basesOf(loop.trace.accesses)) && !isAmong(loop.aliased) && !isAmong(loop.trace.leaked);
}

/// Whether the loop has no other way to the same objects, with or without guards.
bool Binder::isOnlyWay(const ir::Variable& variable, AtomKind kind) const {
  const std::set<AtomId> bases = basesOf(loop_.trace.accesses);
  const auto own = std::ranges::find_if(bases, [&](AtomId id) { return isAmong({id}, variable, kind); });
  if (!variable.isLocal() || own == bases.end() || loop_.trace.leaksAny || loop_.trace.leaked.contains(*own))
    return false;
  const analysis::ObjectSet& objects = loop_.symbols[*own].targets.objects;
  const analysis::Syntax& syntax = facts_.syntax(*loop_.loop.stmt);
  const auto isOtherBase = [&](AtomId id) {
    return id != *own && loop_.symbols[id].targets.objects.mayOverlap(objects);
  };
  const auto isOtherPointer = [&](const ir::Variable* other) {
    return other != &variable && other->type->isPointer() && !syntax.declared.contains(other) &&
           facts_.pointsTo.ofVariable(*other).objects.mayOverlap(objects);
  };
  return std::ranges::none_of(bases, isOtherBase) && std::ranges::none_of(syntax.named, isOtherPointer);
}

void Binder::bindInput(const ir::Variable& variable, Aliasing aliasing) {
  if (std::ranges::count(loop_.scalars, &variable, &analysis::Scalar::variable) == 0)
    return bindMemory(variable, aliasing);
  if (isGlobal(variable) && !variable.type->isPointer() && facts_.isSetOnce(variable)) return;
  if (variable.type->isArithmetic() && facts_.isSetOnce(variable) && outliner_.tryRedeclare(variable)) return;
  if (const auto constant = facts_.constant(variable))
    return outliner_.declareOwn(variable, variable.type, build_.integer(*constant));
  const bool isApart =
      aliasing == Aliasing::Guarded || (aliasing == Aliasing::Traced && isOnlyWay(variable, AtomKind::Entry));
  outliner_.passValue(variable, isApart && isRestrict(variable), toCopy(variable, AtomKind::Entry));
}

/// A constant that is declared again lasts for one call of the new function, so no pointer to it may last
/// longer: to the end of the loop, or into another stage of a pipeline.
bool Binder::mayRedeclare(const ir::Variable& variable) const {
  const auto keepsPointer = [&](const analysis::Scalar& scalar) {
    if (scalar.role == analysis::Scalar::Role::Input || !scalar.variable->type->isPointer()) return false;
    const analysis::ObjectSet& targets = facts_.pointsTo.ofVariable(*scalar.variable).objects;
    return targets.contains(facts_.pointsTo.object(variable)) || targets.contains(facts_.pointsTo.unknown());
  };
  const auto isInLaterPart = [](const analysis::Access& access) { return access.part != 0; };
  return variable.type->isConst && !isAmong(loop_.trace.leaked, variable, AtomKind::Address) &&
         std::ranges::none_of(loop_.scalars, keepsPointer) &&
         std::ranges::none_of(loop_.trace.accesses, isInLaterPart);
}

void Binder::bindMemory(const ir::Variable& variable, Aliasing aliasing) {
  const Outliner::Convert convert = toCopy(variable, AtomKind::Address);
  const ir::Stmt& stmt = *loop_.loop.stmt;
  if (isGlobal(variable) && !convert) return;
  if (mayRedeclare(variable) && outliner_.tryRedeclare(variable)) return;
  const bool isWritten =
      facts_.syntax(stmt).assigned.contains(&variable) ||
      facts_.effects.of(stmt).writes.mayOverlap(analysis::ObjectSet(facts_.pointsTo.object(variable)));
  const bool isSmall =
      variable.type->size <= smallStruct && !variable.type->isArray() && isFileScope(*variable.type);
  if (!isWritten && isSmall && (variable.type->isScalar() || isAssignable(*variable.type)) &&
      outliner_.onlyLoads(variable))
    return outliner_.passValue(variable, false);
  outliner_.passAddress(variable, convert,
                        aliasing != Aliasing::Unknown && isOnlyWay(variable, AtomKind::Address));
}

} // namespace heddle::transform

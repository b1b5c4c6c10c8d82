// Answers questions from the solved constraints. points_to_graph.h explains the analysis.
#include "analysis/points_to.h"

#include "analysis/points_to_builder.h"
#include "ir/walk.h"

#include <algorithm>

namespace heddle::analysis {
namespace {

using ir::ExprKind;

bool byId(const Object* a, const Object* b) { return a->id < b->id; }

bool isWritable(const Object* object) { return object->kind != Object::Kind::Constant; }

bool unknownMeetsEscaped(const ObjectSet& withUnknown, const ObjectSet& other) {
  return !withUnknown.empty() && (*withUnknown.begin())->kind == Object::Kind::Unknown &&
         std::ranges::any_of(other,
                             [](const Object* object) { return object->escapes && isWritable(object); });
}

} // namespace

bool ObjectSet::insert(const Object& object) {
  const auto position = std::ranges::lower_bound(list(), &object, byId);
  if (position != end() && *position == &object) return false;
  const auto index = position - begin();
  if (objects_.use_count() != 1) objects_ = std::make_shared<List>(list());
  objects_->insert(objects_->begin() + index, &object);
  return true;
}

bool ObjectSet::insert(const ObjectSet& other) {
  if (includes(other)) return false;
  if (other.includes(*this)) {
    objects_ = other.objects_;
    return true;
  }
  if (other.size() == 1) return insert(**other.begin());
  List both;
  both.reserve(size() + other.size());
  std::ranges::set_union(list(), other.list(), std::back_inserter(both), byId);
  objects_ = std::make_shared<List>(both);
  return true;
}

bool ObjectSet::includes(const ObjectSet& other) const {
  constexpr std::size_t stepsOfSearch = 8;
  if (objects_ == other.objects_) return true;
  if (other.size() * stepsOfSearch < size())
    return std::ranges::all_of(other, [&](const Object* object) { return contains(*object); });
  return other.size() <= size() && std::ranges::includes(list(), other.list(), byId);
}

bool ObjectSet::contains(const Object& object) const {
  return std::ranges::binary_search(list(), &object, byId);
}

bool ObjectSet::mayOverlap(const ObjectSet& other) const {
  if (size() > other.size()) return other.mayOverlap(*this);
  const auto isShared = [&](const Object* object) { return isWritable(object) && other.contains(*object); };
  return std::ranges::any_of(list(), isShared) || unknownMeetsEscaped(*this, other) ||
         unknownMeetsEscaped(other, *this);
}

struct PointsTo::Solution {
  Solution(const ir::Program& program, const Library& library) : builder(program, library) {}

  pointers::Builder builder;
  std::unordered_map<const ir::Expr*, Targets> values;
  std::unordered_map<const ir::Variable*, Targets> variables;
  std::unordered_map<const ir::Expr*, std::vector<const ir::Function*>> callees;
};

PointsTo::PointsTo(const ir::Program& program, const Library& library)
    : solution_(std::make_unique<Solution>(program, library)) {}

PointsTo::~PointsTo() = default;

const Targets& PointsTo::ofValue(const ir::Expr& pointer) const {
  const auto [entry, isNew] = solution_->values.try_emplace(&pointer.source());
  if (isNew) entry->second = solution_->builder.targetsOf(pointer.source());
  return entry->second;
}

const Targets& PointsTo::ofVariable(const ir::Variable& pointer) const {
  const auto [entry, isNew] = solution_->variables.try_emplace(&pointer);
  if (isNew) entry->second = solution_->builder.targetsOf(pointer);
  return entry->second;
}

Targets PointsTo::ofMember(const ir::Expr& loadedStruct, const ir::Field& member) const {
  return solution_->builder.targetsOf(loadedStruct.source(), member);
}

ObjectSet PointsTo::ofLvalue(const ir::Expr& lvalue) const {
  switch (lvalue.kind) {
  case ExprKind::Variable:
  case ExprKind::CompoundLiteral: {
    ObjectSet objects(object(*lvalue.variable));
    if (lvalue.variable->isUnusual) objects.insert(unknown());
    return objects;
  }
  case ExprKind::Deref:
  case ExprKind::Index: return ofValue(lvalue.operand(0)).objects;
  case ExprKind::Member: return ofLvalue(lvalue.operand(0));
  case ExprKind::String:
  case ExprKind::FunctionName: return ObjectSet(solution_->builder.constants());
  case ExprKind::Function: return ObjectSet(solution_->builder.object(*lvalue.function));
  case ExprKind::Opaque:
    return !lvalue.operands.empty() && lvalue.operand(0).isLvalue ? ofLvalue(lvalue.operand(0))
                                                                  : ObjectSet(unknown());
  default: return ofValue(lvalue).objects;
  }
}

const Object& PointsTo::object(const ir::Variable& variable) const {
  return solution_->builder.object(variable);
}
const Object& PointsTo::object(Hidden hidden) const { return solution_->builder.object(hidden); }
const Object& PointsTo::unknown() const { return solution_->builder.unknown(); }

const std::vector<const ir::Function*>& PointsTo::callees(const ir::Expr& call) const {
  const auto [entry, isNew] = solution_->callees.try_emplace(&call.source());
  if (!isNew) return entry->second;
  const ir::Function* direct = ir::directCallee(call.source());
  return entry->second = direct ? std::vector{direct} : solution_->builder.calleesOf(call.source());
}

bool PointsTo::hasUnknownCallers(const ir::Function& function) const {
  return solution_->builder.hasUnknownCallers(function);
}

bool PointsTo::isAddressTaken(const ir::Variable& variable) const {
  return solution_->builder.isAddressTaken(variable) || object(variable).escapes;
}

} // namespace heddle::analysis

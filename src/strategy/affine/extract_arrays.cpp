// Turns each group of accesses into an array, and the accesses into references to it.
#include "analysis/blame.h"
#include "ir/walk.h"
#include "strategy/affine/subscripts.h"
#include "transform/edits.h"

#include <algorithm>
#include <fmt/format.h>

namespace heddle::strategy::affine {

using namespace analysis;
using ir::ExprKind;

namespace {

using Touches = std::vector<const Touch*>;

bool isSameType(const ir::Type& a, const ir::Type& b) {
  return a.kind == b.kind && a.size == b.size && a.isSigned == b.isSigned && a.record == b.record &&
         a.builtinName == b.builtinName && (!a.isPointer() || isSameType(*a.element, *b.element));
}

/// Whether it is a whole lvalue in the region's own text.
bool isOwnLvalue(const Access& access) {
  const ir::Expr& where = *access.where;
  return !access.via && access.isSure && where.isLvalue && where.type->size == access.size.constant() &&
         !(where.field && where.field->isBitField);
}

/// How many subscripts follow the variable in `a[i][j]`; 0 if it has any other form.
std::size_t chainLength(const ir::Expr& lvalue) {
  if (lvalue.kind != ExprKind::Index) return 0;
  const ir::Expr& pointer = lvalue.operand(0);
  if (pointer.kind != ExprKind::Decay && pointer.kind != ExprKind::Load) return 0;
  if (pointer.operand(0).kind == ExprKind::Variable) return 1;
  const std::size_t outer = pointer.kind == ExprKind::Decay ? chainLength(pointer.operand(0)) : 0;
  return outer == 0 ? 0 : outer + 1;
}

class ArrayMaker {
public:
  explicit ArrayMaker(Extraction& region)
      : region_(region), nest_(region.nest), symbols_(region.symbols), affine_(*nest_.affine) {
    for (std::size_t index = 0; index < region.pieces.size(); ++index)
      for (const Part* part : region.pieces[index].parts)
        for (std::size_t at = part->visit->firstAccess; at < part->visit->endAccess; ++at)
          owners_[&region.trace.accesses[at]] = index;
    for (const Group& group : region.memory.groups)
      for (const Access* access : group.all)
        if (!group.writes.empty()) changed_.insert(access->where);
  }

  void add(const Group& group) {
    std::vector<Touch> touches;
    for (const Access* access : group.all)
      if (owners_.contains(access)) touches.push_back(touchOf(*access));
    if (touches.empty()) return;
    group_ = &group;
    if (!group.isFixed) return addArray(touches);
    for (std::vector<Touch>& member : splitMembers(region_, touches)) addArray(member);
  }

private:
  void addArray(std::vector<Touch>& touches) {
    const auto writes = [](const Touch& touch) { return touch.access->isWrite; };

    array_ = nest_.arrays.size();
    nest_.arrays.push_back({.name = nameOf(*touches[0].access), .element = elementOf(touches)});
    if (touches.size() == group_->all.size()) region_.wholeGroups[array_] = group_;
    if (!group_->isFixed && group_->slotStride == 0) {
      for (const Touch& touch : touches)
        nest_.statements[touch.statement].references.push_back(
            {.array = array_, .elements = toWhole(nest_, touch.statement, array_), .reads = true});
      return;
    }
    rank_ = splitOffsets(region_, touches, std::ranges::any_of(touches, writes));
    for (const Touches& alike : sorted(touches)) addReference(alike);
  }

  std::string nameOf(const Access& access) const {
    return access.member && !access.via ? nameFor(*access.where) : group_->name();
  }

  Touch touchOf(const Access& access) {
    const std::size_t index = owners_.at(&access);
    const Piece& piece = region_.pieces[index];
    const auto place = [&](const auto& value) { return inCoordinates(symbols_, piece.scope(), value); };
    Touch touch{index, &access, place(access.offset), place(access.size)};
    for (const RegionTrace::Index& each : region_.walked.indices[&access - region_.trace.accesses.data()])
      touch.indices.push_back({place(region_.inputs.straighten(each.value, access.domain, false)),
                               region_.inputs.straighten(each.stride, access.domain)});
    const std::vector<Cond> given = piece.parts.front()->path.conjuncts();
    for (const Cond& part : access.domain.conjuncts())
      if (std::ranges::count(given, part) == 0) touch.condition = touch.condition & place(part);
    touch.instances = piece.instances.intersect(affine_.holds(withoutData(touch)));
    return touch;
  }

  /// Its condition, less the tests of data that its address does not depend on.
  Cond withoutData(const Touch& touch) const {
    const auto isInAddress = [&](AtomId id) {
      const auto isIt = [&](AtomId other) { return other == id; };
      return symbols_[id].kind == AtomKind::Unknown &&
             (symbols_.any(touch.offset, isIt) || symbols_.any(touch.size, isIt));
    };
    const auto isData = [&](AtomId id) {
      return symbols_[id].kind == AtomKind::Unknown ||
             (symbols_[id].kind == AtomKind::Load && !isInBounds(id));
    };
    return touch.condition.map([&](const Cond& literal) {
      return symbols_.any(literal, isData) && !symbols_.any(literal, isInAddress) ? Cond() : literal;
    });
  }

  /// Whether some loop's trips depend on it.
  bool isInBounds(AtomId id) const {
    return std::ranges::any_of(region_.trace.innerTrips, [&](const Poly& trips) {
      return symbols_.any(trips, [&](AtomId other) { return other == id; });
    });
  }

  const ir::Type* elementOf(const std::vector<Touch>& touches) const {
    const ir::Type& type = *touches[0].access->where->type;
    const auto agrees = [&](const Touch& touch) {
      const ir::Expr& where = *touch.access->where;
      return where.isLvalue && isSameType(*where.type, type) && touch.size.constant() == type.size;
    };
    return std::ranges::all_of(touches, agrees) ? region_.build.unqualified(&type) : nullptr;
  }

  Poly slotOf(const Touch& touch) {
    const Poly bytes = region_.inputs.straighten(symbols_[touch.access->base].a, touch.access->domain);
    const Poly placed = inCoordinates(symbols_, region_.pieces[touch.statement].scope(), bytes);
    return symbols_.floor(placed, group_->slotStride);
  }

  /// Whether the statement's bindings are enough to find the lvalue.
  bool standsAlone(const ir::Expr& lvalue, const Piece& piece) const {
    bool does = !ir::hasSideEffects(lvalue);
    ir::forEachExpr(lvalue, [&](const ir::Expr& part) {
      does &= &part == &lvalue || !changed_.contains(&part);
      if (!part.variable) return;
      does &= !piece.syntax.declared.contains(part.variable);
      if (region_.changing.contains(part.variable))
        does &= region_.bound.contains(part.variable) && !piece.syntax.assigned.contains(part.variable);
    });
    return does;
  }

  bool isExact(const Touch& touch) {
    const Piece& piece = region_.pieces[touch.statement];
    return !touch.subscripts.empty() && touch.count == 1 && isOwnLvalue(*touch.access) &&
           standsAlone(*touch.access->where, piece) &&
           region_.inputs.isAffine(elementsOf(touch), coordinatesOf(nest_, piece.scope()));
  }

  /// An lvalue has several in a loop of the statement's own that swaps pointers.
  bool hasOneMeaning(const Touch& touch) const {
    const Access& own = *touch.access;
    return std::ranges::none_of(owners_, [&](const auto& owner) {
      const Access& other = *owner.first;
      return owner.second == touch.statement && other.where == own.where &&
             (other.base != own.base || other.offset != own.offset);
    });
  }

  /// The touches that make each reference.
  std::vector<Touches> sorted(const std::vector<Touch>& touches) {
    std::vector<Touches> references;
    std::map<std::tuple<std::size_t, AtomId, Poly, Poly, bool, Cond>, std::size_t> places;
    for (const Touch& touch : touches) {
      const bool exact = isExact(touch);
      if (exact) exact_.insert(touch.access);
      const auto [entry, isNew] = places.try_emplace({touch.statement, touch.access->base, touch.offset,
                                                      touch.size, exact, exact ? Cond() : touch.condition},
                                                     references.size());
      if (isNew) references.emplace_back();
      references[entry->second].push_back(&touch);
      if (!touch.access->via && touch.count == 1 && chainLength(*touch.access->where) == rank_ &&
          std::ranges::equal(touch.subscripts, touch.indices, {}, {}, &RegionTrace::Index::value) &&
          hasOneMeaning(touch))
        region_.spelledOut.emplace(touch.statement, touch.access->where);
    }
    return references;
  }

  std::vector<isl::id> dimensions() const {
    std::vector<isl::id> ids;
    if (group_->slotStride != 0) ids.push_back(affine_.name("row"));
    for (std::size_t d = 0; d < rank_; ++d) ids.push_back(affine_.name(fmt::format("d{}", d)));
    return ids;
  }

  /// With the dimensions as parameters.
  isl::set elementsOf(const Touch& touch) {
    const std::vector<isl::id> ids = dimensions();
    isl::set set = affine_.universe();
    if (group_->slotStride != 0) set = affine_.parameter(ids[0]).eq_set(affine_.value(slotOf(touch)));
    for (std::size_t d = 0; d < touch.subscripts.size(); ++d) {
      const isl::pw_aff at = affine_.parameter(ids[ids.size() - rank_ + d]),
                        first = affine_.value(touch.subscripts[d]);
      set = set.intersect(d + 1 < rank_ || touch.count == 1
                              ? at.eq_set(first)
                              : at.ge_set(first).intersect(at.lt_set(first.add(affine_.value(touch.count)))));
    }
    return set;
  }

  /// Whether each instance makes one of the touches, whatever its data are.
  bool isSure(const Touches& alike, bool writes) {
    const Piece& piece = region_.pieces[alike[0]->statement];
    isl::set left = piece.instances;
    for (const Touch* touch : alike) {
      if (writes && !touch->access->isWrite) continue;
      if (touch->condition.isTrue()) return true;
      // The region is a loop too.
      const std::vector<AtomId> outer = coordinatesOf(nest_, piece.scope());
      std::vector<AtomId> all = outer;
      all.insert(all.end(), touch->access->counters.begin() + std::ssize(outer) + 1,
                 touch->access->counters.end());
      const isl::set when = affine_.withRanges(affine_.holds(touch->condition));
      if (all == outer)
        left = left.subtract(affine_.holds(touch->condition));
      else if (region_.inputs.isAffine(when, all))
        left = left.subtract(region_.inputs.keepAffine(when, outer));
    }
    return left.is_empty();
  }

  void addReference(const Touches& alike) {
    const Touch& first = *alike[0];
    Reference reference{.array = array_, .isExact = exact_.contains(first.access)};
    const bool startsAfresh = reference.isExact && first.access->isWrite && first.condition.isTrue() &&
                              first.access->unsequenced.empty();
    isl::set instances = first.instances;
    for (const Touch* touch : alike) {
      const Access& access = *touch->access;
      reference.reads |= !access.isWrite && !startsAfresh;
      reference.writes |= access.isWrite;
      if (!access.via && std::ranges::count(reference.where, access.where) == 0)
        reference.where.push_back(access.where);
      if (touch->condition != first.condition) instances = instances.unite(touch->instances);
    }
    reference.isSure = reference.isExact && isSure(alike, reference.writes);
    const Piece& piece = region_.pieces[first.statement];
    if (reference.isSure) instances = piece.instances;
    isl::set touched = instances.intersect(elementsOf(first));
    if (!reference.isSure)
      touched = region_.inputs.keepAffine(affine_.withRanges(touched), coordinatesOf(nest_, piece.scope()));
    reference.elements = touched.unbind_params(tupleOf(affine_, fmt::format("A{}", array_), dimensions()))
                             .unbind_params_insert_domain(instanceTuple(nest_, first.statement))
                             .coalesce();
    nest_.statements[first.statement].references.push_back(std::move(reference));
  }

  Extraction& region_;
  Nest& nest_;
  Symbols& symbols_;
  Affine& affine_;
  std::map<const Access*, std::size_t> owners_;
  std::set<const ir::Expr*> changed_; ///< Lvalues in memory that the region writes.
  std::set<const Access*> exact_;

  // The array in hand.
  const Group* group_ = nullptr;
  std::size_t array_ = 0;
  std::size_t rank_ = 0;
};

[[noreturn]] void mayAlias(const Extraction& region, const Group& written, const Group& other) {
  const Dependence edge = edgeOf(*written.writes.front(), *other.all.front(), Dependence::Cure::None);
  throw transform::Declined{blame(Reason::MayAlias, edge, region.nest.facts->loop)};
}

void checkWritten(Extraction& region, Group& group) {
  const ir::Location where = group.writes.front()->where->location;
  if (!group.isFixed && group.slotStride == 0)
    notAffine(fmt::format("where '{}' points depends on data", group.name()), where, group.name());
  if (group.slotStride == 0) return;
  // The walker does not see that a write through one row may be to another that it took to be constant.
  for (const Access* access : group.all)
    if (region.trace.trusted.contains(access->base)) mayAlias(region, group, group);
  if (!region.memory.addRows(group)) mayAlias(region, group, group);
}

void keepGroupsApart(Extraction& region) {
  std::vector<Group>& groups = region.memory.groups;
  for (Group& group : groups)
    if (!group.writes.empty()) checkWritten(region, group);
  for (std::size_t i = 0; i < groups.size(); ++i)
    for (std::size_t j = 0; j < i; ++j) {
      const bool firstWrites = !groups[j].writes.empty();
      Group &a = groups[firstWrites ? j : i], &b = groups[firstWrites ? i : j];
      if (!a.writes.empty() && a.targets.objects.mayOverlap(b.targets.objects) &&
          !region.memory.keepApart(a, b))
        mayAlias(region, a, b);
    }
}

} // namespace

void addArrays(Extraction& region) {
  keepGroupsApart(region);
  ArrayMaker maker(region);
  for (const Group& group : region.memory.groups) {
    region.nest.affine->renewBudget();
    maker.add(group);
  }
}

} // namespace heddle::strategy::affine

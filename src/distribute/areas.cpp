#include "distribute/areas.h"

#include "analysis/blame.h"
#include "strategy/irregular/keys.h"

#include <algorithm>
#include <fmt/format.h>

namespace heddle::distribute {
namespace {

using analysis::Access;
using analysis::Atom;
using analysis::AtomId;
using analysis::AtomKind;
using analysis::Cond;
using analysis::Object;
using analysis::Poly;
using transform::cannotMove;

/// Accesses whose offsets differ by less than about this share an area.
constexpr std::int64_t nearby = 64;

class AreaFinder {
public:
  AreaFinder(const analysis::Facts& facts, analysis::LoopFacts& loop, const strategy::irregular::Keys* keys)
      : facts_(facts), loop_(loop), symbols_(loop.symbols), keys_(keys) {}

  std::vector<Area> run() {
    for (const Access& access : loop_.trace.accesses) {
      if (symbols_[access.base].isLocal || isConstant(access)) continue;
      checkBase(access);
      if (isScratch(access))
        addScratch(access);
      else if (keys_ && !access.via && keys_->accesses.contains(access.where))
        addKeyed(access);
      else
        add(access);
    }
    for (const auto& [key, group] : groups_) addBounded(std::get<Poly>(key), group);
    return areas_;
  }

private:
  bool isConstant(const Access& access) const {
    return std::ranges::all_of(symbols_[access.base].targets.objects, [](const Object* object) {
      return object->kind == Object::Kind::Constant || object->kind == Object::Kind::Function ||
             (object->variable && object->variable->storage == ir::Storage::Static &&
              object->variable->unit && object->variable->type->innermost().isConst);
    });
  }

  bool isData(AtomId id) const {
    return symbols_[id].depth > 0 &&
           (symbols_[id].kind == AtomKind::Unknown || symbols_[id].kind == AtomKind::Load);
  }
  template <class Value> bool hasData(const Value& value) const {
    return symbols_.any(value, [&](AtomId id) { return isData(id); });
  }

  /// Whether the loop uses the base whenever its inner loops make trips, so that it is not a stray pointer.
  bool isSurelyUsed(AtomId base) const {
    const auto isBound = [&](const Cond& part) { return symbols_.depth(part) > 0 && !hasData(part); };
    const std::vector<Cond> given = loop_.trace.continues.conjuncts();
    return std::ranges::any_of(loop_.trace.accesses, [&](const Access& access) {
      return access.base == base && std::ranges::all_of(access.domain.conjuncts(), [&](const Cond& part) {
               return isBound(part) || std::ranges::count(given, part) > 0;
             });
    });
  }

  bool isSurelySet(const Atom& base) const {
    const ir::Variable* variable =
        base.kind == AtomKind::Load && symbols_[base.base].kind == AtomKind::Address
            ? symbols_[base.base].variable
            : base.variable;
    return variable && (variable->storage != ir::Storage::Automatic || facts_.initializer(*variable));
  }

  void require(const Cond& cond, const Access& access) {
    if (cond.isFalse())
      cannotMove(fmt::format("what it needs of '{}' cannot be computed before it", access.name),
                 access.where->location);
  }

  void requireLoadable(const Poly& poly, const Access& access) {
    const Cond loadable = whenLoadable(loop_, poly);
    require(loadable, access);
    loop_.guards.loadable = loop_.guards.loadable & loadable;
  }

  /// The runtime finds a block by the base. It must not take another block for one that the loop writes.
  void checkBase(const Access& access) {
    const Atom& base = symbols_[access.base];
    const ir::Location where = access.where->location;
    const bool isInTable = analysis::isRow(base) && symbols_[base.base].depth == 0 && !hasData(base.a) &&
                           !base.targets.mayBeShifted;
    if ((base.depth > 0 && !isInTable) || base.kind > AtomKind::Load)
      cannotMove(fmt::format("it reaches '{}' through a pointer that changes from one iteration to the next",
                             access.name),
                 where);
    bool onHeap = false;
    for (const Object* object : base.targets.objects) {
      onHeap |= object->kind == Object::Kind::Heap;
      const ir::Variable* variable = object->variable;
      if (object->escapes || object->kind == Object::Kind::Unknown || object->kind == Object::Kind::Hidden ||
          (variable && (variable->isUnusual || (variable->name.empty() && !variable->isLocal()) ||
                        variable->storage == ir::Storage::ThreadLocal ||
                        (!variable->isLocal() && (!variable->unit || !variable->type->size)))))
        cannotMove(fmt::format("code that heddle does not see may use '{}'", access.name), where);
    }
    const bool mayMislead = base.targets.mayBeShifted || (access.isWrite && !isSurelySet(base));
    if (onHeap && mayMislead && !isSurelyUsed(access.base))
      cannotMove(fmt::format("it is not clear into which block '{}' leads", access.name), where);
    requireLoadable(isInTable ? base.base : access.base, access);
  }

  static Area startArea(const Access& access) {
    return {
        .base = access.base, .name = access.name, .element = access.where->type, .isWritten = access.isWrite};
  }

  bool isScratch(const Access& access) const {
    return std::ranges::count(loop_.copies, access.base, &analysis::Copy::base) > 0;
  }

  void addScratch(const Access& access) {
    if (symbols_[access.base].targets.mayBeShifted &&
        std::ranges::any_of(symbols_[access.base].targets.objects, &Object::allocation))
      cannotMove(fmt::format("it is not clear into which block '{}' leads", access.name),
                 access.where->location);
    if (std::ranges::count(areas_, access.base, &Area::base) > 0) return;
    Area& area = areas_.emplace_back(startArea(access));
    area.isWritten = false;
    area.isScratch = area.isWhole = true;
  }

  void addKeyed(const Access& access) {
    const strategy::irregular::KeyedArray& array = keys_->arrays[keys_->accesses.at(access.where).array];
    if (std::ranges::count(areas_, array.pointer, &Area::keyedRows) > 0) return;
    Area& area = areas_.emplace_back(startArea(access));
    area.isWritten = array.isUpdated;
    area.end = area.stride = array.rowBytes;
    area.keyedRows = array.pointer;
  }

  void addWhole(const Access& access) {
    const analysis::Targets& targets = symbols_[access.base].targets;
    if (access.isWrite || targets.mayBeShifted || symbols_[access.base].depth > 0)
      cannotMove(fmt::format("its subscripts of '{}' have no known bounds", access.name),
                 access.where->location);
    if (std::ranges::none_of(areas_,
                             [&](const Area& area) { return area.isWhole && area.base == access.base; }))
      areas_.emplace_back(startArea(access)).isWhole = true;
  }

  Poly unwrapped(const Poly& poly) {
    return symbols_.substitute(poly, [&](AtomId id) {
      const Atom atom = symbols_[id];
      return atom.kind == AtomKind::Wrap && atom.depth > 0 ? unwrapped(atom.a) : Poly(id);
    });
  }

  /// Whether data decide how far one of the counters in its offset runs.
  bool runsByData(const Access& access) const {
    return std::ranges::any_of(access.domain.conjuncts(), [&](const Cond& part) {
      return hasData(part) && symbols_.any(part, [&](AtomId id) {
        return symbols_[id].kind == AtomKind::Counter && id != loop_.trace.counter && access.offset.has(id);
      });
    });
  }

  /// Takes out of the offset what grows with the loop's counter.
  Poly takeStride(Access& access) {
    Poly stride = unwrapped(access.offset).slope(loop_.trace.counter);
    if (symbols_.depth(stride) > 0) stride = 0;
    access.offset = access.offset - stride * loop_.trace.counter;
    return stride;
  }

  /// Adds to the guards what makes it right.
  std::optional<analysis::Extent> extentOf(const std::vector<Access>& group, const Poly& stride) {
    analysis::Accesses all;
    for (const Access& access : group) all.push_back(&access);
    std::optional<analysis::Extent> extent = regions_.extent(all);
    if (!extent) return std::nullopt;
    require(extent->valid, group.front());
    for (const Poly& part : {extent->begin, extent->end, stride}) requireLoadable(part, group.front());
    extent->valid.forEachPoly([&](const Poly& part) { requireLoadable(part, group.front()); });
    loop_.guards.inputs = loop_.guards.inputs & extent->valid;
    return extent;
  }

  /// For accesses to one row.
  Slots slotsOf(std::vector<Access> group) {
    const Atom row = symbols_[group.front().base];
    for (Access& access : group) {
      access.base = row.base;
      access.offset = row.a;
      access.size = *row.type->size;
    }
    const std::optional<analysis::Extent> all = extentOf(group, 0);
    Poly stride;
    for (Access& access : group) stride = takeStride(access);
    const std::optional<analysis::Extent> each = extentOf(group, stride);
    require(Cond::of(all && each), group.front());
    return {row.base, each->begin, each->end, stride, *all};
  }

  void add(Access access) {
    if (hasData(access.offset + access.size) || runsByData(access)) {
      if (access.row && !access.row->first.constant() && !hasData(access.row->first))
        access.member = access.row;
      if (!access.member || hasData(access.member->first)) return addWhole(access);
      std::tie(access.offset, access.size) = *access.member;
    }
    const Poly stride = takeStride(access);
    const std::int64_t constant = access.offset.constantTerm();
    groups_[{access.base, access.isWrite, stride, (access.offset - constant).terms(), constant / nearby}]
        .push_back(access);
  }

  void addBounded(const Poly& stride, const std::vector<Access>& group) {
    const std::optional<analysis::Extent> extent = extentOf(group, stride);
    if (!extent) return addWhole(group.front());
    Area area = startArea(group.front());
    if (symbols_[area.base].depth > 0) area.slots = slotsOf(group);
    area.begin = extent->begin;
    area.end = extent->end;
    area.stride = stride;
    if (std::ranges::none_of(areas_, [&](Area& known) { return joins(known, area); })) areas_.push_back(area);
  }

  /// Widens `known` if that takes in `added` at little cost.
  static bool joins(Area& known, const Area& added) {
    const std::optional<std::int64_t> before = (known.begin - added.begin).constant(),
                                      after = (added.end - known.end).constant();
    if (known.isWhole || known.keyedRows || known.slots || known.base != added.base ||
        known.isWritten != added.isWritten || known.stride != added.stride || !before || !after ||
        std::abs(*before) > nearby || std::abs(*after) > nearby)
      return false;
    if (*before > 0) known.begin = added.begin;
    if (*after > 0) known.end = added.end;
    return true;
  }

  const analysis::Facts& facts_;
  analysis::LoopFacts& loop_;
  analysis::Symbols& symbols_;
  const strategy::irregular::Keys* keys_;
  analysis::Regions regions_{symbols_, loop_.trace};
  std::map<std::tuple<AtomId, bool, Poly, std::vector<Poly::Term>, std::int64_t>, std::vector<Access>>
      groups_;
  std::vector<Area> areas_;
};

} // namespace

std::vector<Area> areasOf(const analysis::Facts& facts, analysis::LoopFacts& loop,
                          const strategy::irregular::Keys* keys) {
  try {
    return AreaFinder(facts, loop, keys).run();
  } catch (const analysis::TooComplex& cause) {
    throw transform::Declined{analysis::overBudget(cause)};
  }
}

} // namespace heddle::distribute

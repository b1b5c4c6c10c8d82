#include "analysis/memory_groups.h"

#include "analysis/region_trace.h"

#include <algorithm>
#include <numeric>

namespace heddle::analysis {
namespace {

using Cure = Dependence::Cure;

constexpr std::size_t maxPairsForBlame = 24;
constexpr std::size_t maxGuards = 48;
/// A variable up to this size is copied whole, whatever part of it the loop uses.
constexpr std::int64_t smallVariable = 4096;

Dependence::End endOf(const Access& access) {
  return {access.name, access.where->location, access.via ? access.via->location : ir::Location()};
}

bool isHeap(const Object* object) { return object->kind == Object::Kind::Heap; }

/// A record outlasts its block, so it could be taken for any other memory that may come to lie there.
bool isHeapOrStatic(const Object* object) {
  return isHeap(object) || (object->variable && object->variable->storage == ir::Storage::Static);
}

} // namespace

Dependence edgeOf(const Access& first, const Access& second, Cure cure) {
  using Kind = Dependence::Kind;
  return {!first.isWrite   ? Kind::Anti
          : second.isWrite ? Kind::Output
                           : Kind::Flow,
          cure, endOf(first), endOf(second)};
}

MemoryGroups::MemoryGroups(const Facts& facts, LoopFacts& result)
    : regions(result.symbols, result.trace), facts_(facts), result_(result), symbols_(result.symbols),
      trace_(result.trace) {
  formGroups();
}

/// When the loop would load all that `parts` do. Each part is a Poly or a Cond.
template <class... Values> Cond MemoryGroups::loadable(const Values&... parts) const {
  Cond needed;
  const auto add = [&](const Poly& poly) { needed = needed & whenLoadable(result_, poly); };
  const auto visit = [&]<class Part>(const Part& part) {
    if constexpr (std::is_same_v<Part, Cond>)
      part.forEachPoly(add);
    else
      add(part);
  };
  (visit(parts), ...);
  return needed;
}

/// The distance between the slots that rows are loaded from, for each table.
std::map<AtomId, std::int64_t> MemoryGroups::slotStrides() const {
  std::map<AtomId, std::int64_t> strides;
  for (const Access& access : trace_.accesses)
    if (const Atom& base = symbols_[access.base]; isRow(base))
      strides[base.base] = std::gcd(strides[base.base], (base.a - base.a.constantTerm()).content());
  return strides;
}

void MemoryGroups::formGroups() {
  const std::map<AtomId, std::int64_t> strides = slotStrides();
  std::map<std::pair<AtomId, std::int64_t>, Group> byBase;
  const auto isIndexedInRegion = [&](AtomId row) {
    const auto isIndexed = [](const auto& source) {
      return source.first->operand(0).kind == ir::ExprKind::Index;
    };
    return isRegion(trace_, symbols_) && trace_.sources.contains(row) &&
           std::ranges::all_of(trace_.sources.at(row), isIndexed);
  };
  for (const Access& access : trace_.accesses) {
    const Atom& base = symbols_[access.base];
    std::int64_t stride =
        base.kind == AtomKind::Load && strides.contains(base.base) ? strides.at(base.base) : 0;
    // A fixed member beside a table, as `m->name` is beside `m->row[i]`, is not one of its rows.
    if (stride != 0 && !isRow(base) &&
        ((base.a.constant() && !isIndexedInRegion(access.base)) ||
         (base.a - base.a.constantTerm()).content() % stride != 0))
      stride = 0;
    const std::int64_t column = stride == 0 ? -1 : (base.a.constantTerm() % stride + stride) % stride;
    Group& group = byBase[{stride == 0 ? access.base : base.base, column}];
    group.base = stride == 0 ? access.base : base.base;
    group.slotStride = stride;
    group.isFixed = stride == 0 && base.depth == 0;
    group.targets.objects.insert(base.targets.objects);
    // It may be another name for something else.
    if (base.kind == AtomKind::Address && base.variable->isUnusual)
      group.targets.objects.insert(facts_.pointsTo.unknown());
    group.targets.mayBeShifted |= base.targets.mayBeShifted;
    const std::vector<AtomId> choices = base.depth == 0 ? std::vector{access.base} : base.choices;
    group.isListed = (group.all.empty() || group.isListed) && !choices.empty();
    group.choices.insert(choices.begin(), choices.end());
    group.all.push_back(&access);
    if (access.isWrite) group.writes.push_back(&access);
  }
  for (auto& entry : byBase) groups.push_back(std::move(entry.second));
}

/// Adds `condition` to the guards, unless it is false or needs a load that may not be safe.
bool MemoryGroups::require(const Cond& condition, const Cond& alsoLoadable) {
  const Cond needed = alsoLoadable & loadable(condition);
  if (condition.isFalse() || needed.isFalse()) return false;
  result_.guards.loadable = result_.guards.loadable & needed;
  result_.guards.inputs = result_.guards.inputs & symbols_.simplify(condition);
  return true;
}

bool MemoryGroups::admit(AtomId base, const std::optional<Extent>& extent) {
  return extent && require(extent->valid, loadable(Poly(base), extent->begin, extent->end));
}

/// Whether the loop would not notice that the memory has moved.
bool MemoryGroups::mayCopy(const Group& group) const {
  const auto keepsPointer = [&](const Scalar& scalar) {
    const bool isResult = scalar.role != Scalar::Role::Input && scalar.role != Scalar::Role::Private;
    return isResult && scalar.variable->type->isPointer() &&
           facts_.pointsTo.ofVariable(*scalar.variable).objects.mayOverlap(group.targets.objects);
  };
  const auto isBase = [&](AtomId id) { return id == group.base; };
  const bool decidesOnIt = std::ranges::any_of(trace_.accesses, [&](const Access& access) {
    return std::ranges::any_of(access.offset.terms(), [&](const Poly::Term& term) {
      return std::ranges::any_of(term.atoms, isBase);
    });
  });
  return group.isFixed && !trace_.leaksAny && !trace_.leaked.contains(group.base) && !decidesOnIt &&
         std::ranges::none_of(result_.scalars, keepsPointer);
}

bool MemoryGroups::isLive(const Group& group) const {
  const ir::Stmt& loop = *result_.loop.stmt;
  const Atom& base = symbols_[group.base];
  if (base.kind == AtomKind::Address && base.variable->isLocal() &&
      !facts_.pointsTo.isAddressTaken(*base.variable))
    return facts_.liveAfter(result_.loop).contains(base.variable);
  const ObjectSet& objects = group.targets.objects;
  const auto isRead = [&](const Object* object) {
    return object->kind == Object::Kind::Unknown || facts_.effects.isReadOutside(*object, loop);
  };
  const auto sharesIt = [&](const Group& other) {
    return &other != &group && other.targets.objects.mayOverlap(objects);
  };
  return std::ranges::any_of(objects, isRead) || std::ranges::any_of(groups, sharesIt) ||
         (loop.init() && facts_.effects.of(*loop.init()).reads.mayOverlap(objects));
}

bool MemoryGroups::addCopy(Group& group, Copy copy) {
  const Atom& base = symbols_[group.base];
  const bool isVariable =
      base.kind == AtomKind::Address && (base.variable->type->size || base.variable->type->length);
  const bool isCheapWhole = isVariable && (base.variable->type->size <= smallVariable ||
                                           (!copy.copiesIn && copy.reduction == ir::Op::None));
  if (!isCheapWhole) copy.extent = regions.extent(group.all, copy.copiesIn);
  if (!admit(group.base, copy.extent)) {
    copy.extent.reset();
    if (!isVariable && !(require({}, loadable(Poly(group.base))) && record(group.targets))) return false;
  }
  copy.base = group.base;
  copy.name = group.name();
  copy.accesses = group.all;
  result_.copies.push_back(std::move(copy));
  return group.isCopied = true;
}

/// Has the runtime record every allocation that the pointer may lead into. Elsewhere, tests then fail.
bool MemoryGroups::record(const Targets& targets) {
  if (targets.mayBeShifted || std::ranges::none_of(targets.objects, isHeap) ||
      !std::ranges::all_of(targets.objects, isHeapOrStatic))
    return false;
  std::ranges::copy_if(targets.objects, std::inserter(result_.recorded, result_.recorded.end()), isHeap);
  return true;
}

/// The two accesses that best show why iterations meet: a write and a later read, if there are such.
Dependence MemoryGroups::culprit(const Group& group, const Access* read) {
  std::vector<std::pair<const Access*, const Access*>> pairs;
  for (const int round : {0, 1, 2})
    for (const Access* write : group.writes)
      for (const Access* other : read&& round == 0 ? Accesses{read} : group.all)
        if (other->isWrite == (round == 2) && pairs.size() < (round + 1) * maxPairsForBlame)
          pairs.push_back(round == 1 ? std::pair(other, write) : std::pair(write, other));
  const auto found = std::ranges::find_if(
      pairs, [&](const auto& pair) { return regions.mayFollow(*pair.first, *pair.second); });
  const auto [first, second] = found != pairs.end() ? *found : pairs.front();
  Dependence edge = edgeOf(*first, *second, Cure::None);
  edge.distance = regions.distance(*first, *second);
  return edge;
}

/// The guard reads every slot that the loop might, but the table may be null or short if the loop does not.
/// Slots are there if they are inside a variable, a recorded allocation, or two that the loop surely reads.
bool MemoryGroups::admitSlots(const Group& group, Span& span) {
  if (!admit(group.base, span.slots)) return false;
  const Atom& table = symbols_[group.base];
  const Extent& slots = *span.slots;
  if (table.kind == AtomKind::Address && table.variable->type->size && !table.variable->isUnusual)
    return require(atLeast(slots.begin, 0) & atLeast(*table.variable->type->size, slots.end));

  std::set<Poly> unsure;
  for (const Access* access : group.all) unsure.insert(symbols_[access->base].a);
  Cond hasFirst = Cond::of(false), hasLast = Cond::of(false);
  std::set<std::pair<Poly, Cond>> seen;
  for (const Access& read : trace_.accesses) {
    if (read.base != group.base || !read.isSure || symbols_.hasUnknown(read.domain) ||
        !seen.emplace(read.offset, read.domain).second)
      continue;
    const std::optional<Extent> sure = regions.extent({&read}, true);
    if (!sure || loadable(sure->valid, sure->begin, sure->end).isFalse()) continue;
    unsure.erase(read.offset);
    hasFirst = symbols_.simplify(hasFirst | (sure->valid & atLeast(slots.begin, sure->begin)));
    hasLast = symbols_.simplify(hasLast | (sure->valid & atLeast(sure->end, slots.end)));
    if (hasFirst.isTrue() && hasLast.isTrue()) return true;
  }
  span.needsRecord = !unsure.empty() && record(table.targets);
  return span.needsRecord || require(hasFirst & hasLast);
}

const std::optional<Span>& MemoryGroups::spanOf(Group& group) {
  if (group.span) return *group.span;
  group.span.emplace();
  if (!group.isFixed && group.slotStride == 0) return *group.span;
  std::optional<Extent> extent = regions.extent(group.all), slots;
  const Atom& base = symbols_[group.base];
  if (!extent && group.isFixed && base.kind == AtomKind::Address && base.variable->type->size)
    extent = Extent{0, *base.variable->type->size};
  if (group.slotStride != 0) slots = regions.tableExtent(group.all);
  if (!admit(group.base, extent)) return *group.span;
  Span span{group.base, group.name(), *extent, slots, group.slotStride, !group.writes.empty()};
  if (group.slotStride == 0 || admitSlots(group, span)) *group.span = std::move(span);
  return *group.span;
}

bool MemoryGroups::addRows(Group& group) {
  const std::optional<Span>& span = spanOf(group);
  if (span && inRowGuard_.insert(&group).second) result_.guards.rows.push_back(*span);
  return span.has_value();
}

/// Whether the user has promised that they do not overlap, and that is not cheap to test all the same.
bool MemoryGroups::areRestricted(Group& a, Group& b) {
  const auto isParameter = [&](const Group& group, bool restricted) {
    const Atom& base = symbols_[group.base];
    return base.kind == AtomKind::Entry && base.variable->storage == ir::Storage::Parameter &&
           facts_.isSetOnce(*base.variable) && (!restricted || base.variable->type->isRestrict);
  };
  const auto excludes = [&](const Group& one, const Group& other) {
    return isParameter(one, true) &&
           (isParameter(other, false) || symbols_[other.base].kind == AtomKind::Address);
  };
  return (excludes(a, b) || excludes(b, a)) && !(regions.extent(a.all) && regions.extent(b.all));
}

bool MemoryGroups::addRange(Group& a, Group& b) {
  if (!spanOf(a) || !spanOf(b)) return false;
  Guards::Apart guard{*spanOf(a), *spanOf(b)};
  const bool mayCoincide = !isRegion(trace_, symbols_) && !a.isCopied && !b.isCopied &&
                           !trace_.trusted.contains(a.base) && !trace_.trusted.contains(b.base);
  const auto isElementwise = [&](const Access* access) {
    return std::ranges::count(a.all, access->offset, &Access::offset) > 0;
  };
  if (mayCoincide && std::ranges::all_of(b.all, isElementwise)) {
    const Cond inPlace = regions.whenIndependent(a.writes, b.all) & regions.whenIndependent(b.writes, a.all);
    if (!inPlace.isFalse() && require({}, loadable(inPlace))) {
      guard.orIfEqual = inPlace;
      result_.aliased.insert({a.base, b.base});
    }
  }
  result_.guards.ranges.push_back(std::move(guard));
  return true;
}

bool MemoryGroups::addDistinct(const Group& a, const Group& b) {
  if (!a.isListed || !b.isListed) return false;
  Guards::Distinct guard;
  Targets heap{{}, a.targets.mayBeShifted || b.targets.mayBeShifted};
  for (const Group* side : {&a, &b})
    for (const Object* object : side->targets.objects) {
      if (object->kind == Object::Kind::Unknown) return false;
      const bool isShared = a.targets.objects.contains(*object) && b.targets.objects.contains(*object);
      if (object->kind == Object::Kind::Heap) heap.objects.insert(*object);
      guard.onHeap |= isShared && object->kind == Object::Kind::Heap;
      if (!isShared || side == &b || !object->variable) continue;
      if (object->variable->storage != ir::Storage::Static || !object->variable->type->size) return false;
      guard.variables.push_back(object->variable);
    }
  // Two pointers into the one variable that either can reach would always fail.
  const bool isHopeless = !guard.onHeap && a.targets.objects.size() == 1 && b.targets.objects.size() == 1;
  const auto suitsRecords = [](const Group& group) {
    return std::ranges::all_of(group.targets.objects, isHeapOrStatic);
  };
  if (heap.mayBeShifted || isHopeless || (guard.onHeap && !(suitsRecords(a) && suitsRecords(b))))
    return false;
  Cond needed;
  for (const Group* side : {&a, &b})
    for (const AtomId base : side->choices) needed = needed & loadable(Poly(base));
  const auto isInBoth = [&](AtomId base) { return b.choices.contains(base); };
  if (std::ranges::any_of(a.choices, isInBoth) || !require({}, needed) || (guard.onHeap && !record(heap)))
    return false;
  for (const AtomId x : a.choices)
    for (const AtomId y : b.choices) {
      guard.a = {x, a.name()};
      guard.b = {y, b.name()};
      if (distinct_.insert(std::minmax(x, y)).second) result_.guards.objects.push_back(guard);
    }
  return true;
}

bool MemoryGroups::keepApart(Group& a, Group& b) {
  const bool hasRows = a.slotStride != 0 || b.slotStride != 0, hasCopy = a.isCopied || b.isCopied;
  bool isGuarded = hasRows ? !hasCopy && spanOf(a) && spanOf(b) && addRows(a) && addRows(b)
                           : a.isFixed && b.isFixed && (areRestricted(a, b) || addRange(a, b));
  isGuarded = isGuarded || addDistinct(a, b);
  if (result_.guards.ranges.size() + result_.guards.objects.size() > maxGuards)
    throw TooComplex(maxGuards, "tests on entry");
  // A callee finds its copy by the pointer's value.
  return isGuarded && (!hasCopy || !a.isFixed || !b.isFixed || require(!equal(a.base, b.base)));
}

} // namespace heddle::analysis

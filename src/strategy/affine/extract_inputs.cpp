#include "strategy/affine/extract_inputs.h"

#include "strategy/affine/extraction.h"

#include <algorithm>

namespace heddle::strategy::affine {

using namespace analysis;

namespace {

constexpr std::int64_t typicalTrips = 4;
/// Bounds are sums of a few inputs with small factors, and must fit 64 bits.
constexpr std::int64_t largestInput = std::int64_t{1} << 40;
constexpr std::int64_t largestFactor = std::int64_t{1} << 31;
constexpr std::int64_t largestValue = std::int64_t{1} << 62;
/// A guard with a larger constant is about the width of a type, and would only slow isl down.
constexpr std::int64_t largestKnown = std::int64_t{1} << 24;

/// Whether it is `max(a, 0)`, as the trips of a loop are.
bool isClamp(const Atom& atom) {
  return atom.kind == AtomKind::Select && atom.depth == 0 && atom.b.isZero() &&
         atom.condition == atLeast(atom.a, 0);
}

Cond within(const Poly& value, std::int64_t limit) { return atLeast(value, -limit) & atLeast(limit, value); }

} // namespace

Poly applyTo(Symbols& symbols, const Atom& atom, const Poly& a, const Poly& b, const Cond& condition) {
  switch (atom.kind) {
  case AtomKind::Wrap: return symbols.wrap(a, *atom.type);
  case AtomKind::Quotient: return symbols.quotient(a, b);
  case AtomKind::Remainder: return symbols.remainder(a, b);
  case AtomKind::Floor: return symbols.floor(a, b.constantTerm());
  case AtomKind::Select: return symbols.select(condition, a, b);
  case AtomKind::Operation: return symbols.bitwise(atom.op, a, b, *atom.type);
  default: return a;
  }
}

Inputs::Inputs(LoopFacts& loop, Affine& affine, MemoryGroups& memory)
    : loop_(loop), symbols_(loop.symbols), affine_(affine), memory_(memory), known_(affine.universe()),
      busy_(affine.universe()) {
  for (const Poly& trips : std::set(loop.trace.innerTrips.begin(), loop.trace.innerTrips.end())) {
    if (trips.constant() || !isInput(trips)) continue;
    const isl::set busier = busy_.intersect(affine.holds(atLeast(trips, typicalTrips)));
    if (!busier.is_empty()) busy_ = busier.coalesce();
  }
  require(loop.trace.assumptions);
}

bool Inputs::isInput(const Poly& poly) {
  const auto isAddress = [&](const Atom& atom) {
    return atom.kind == AtomKind::Address || (atom.type && atom.type->isPointer());
  };
  for (const Poly::Term& term : poly.terms())
    for (const AtomId id : term.atoms) {
      const Atom& atom = symbols_[id];
      if (!inputs_.contains(id)) {
        bool is = atom.depth == 0 && !isAddress(atom) && !whenLoadable(loop_, id).isFalse();
        if (is && isFunction(atom)) {
          is = isInput(atom.a) && isInput(atom.b);
          atom.condition.forEachPoly([&](const Poly& part) { is = is && isInput(part); });
        }
        inputs_[id] = is;
      }
      if (!inputs_[id]) return false;
    }
  return true;
}

bool Inputs::isKept(const isl::id& id, const std::vector<AtomId>& counters) {
  const Monomial* atoms = affine_.meaning(id);
  return !atoms || (atoms->size() == 1 && std::ranges::count(counters, atoms->front()) > 0) ||
         isInput(Poly(*atoms, 1));
}

bool Inputs::isAffine(const isl::set& set, const std::vector<AtomId>& counters) {
  return std::ranges::all_of(affine_.parameters(set),
                             [&](const isl::id& id) { return isKept(id, counters); });
}

isl::set Inputs::keepAffine(isl::set set, const std::vector<AtomId>& counters) {
  for (const isl::id& id : affine_.parameters(set))
    if (!isKept(id, counters)) set = set.project_out_param(id);
  return set;
}

isl::set Inputs::withWidths(isl::set set) {
  for (const isl::id& id : affine_.parameters(set)) {
    const Poly input(*affine_.meaning(id), 1);
    const Interval range = symbols_.range(input);
    set =
        set.intersect(affine_.holds(atLeast(input, std::max(range.low.value_or(INT64_MIN), -largestInput)) &
                                    atLeast(std::min(range.high.value_or(INT64_MAX), largestInput), input)));
  }
  return set;
}

std::optional<Cond> Inputs::excluding(const isl::set& unwanted) {
  const isl::set inputs =
      isl::manage(isl_set_drop_unused_params(keepAffine(affine_.withRanges(unwanted), {}).release()));
  isl::set bad = isl::set::empty(inputs.space());
  inputs.foreach_basic_set([&](const isl::set& part) {
    if (part.intersect(known_).is_empty()) return;
    if (withWidths(part).is_empty())
      use(part);
    else
      bad = bad.unite(part);
  });
  if (bad.is_empty()) return Cond();
  const isl::set safe = isl::manage(isl_set_remove_divs(bad.copy())).coalesce().complement();
  const isl::set usual = safe.intersect(typical());
  if (usual.is_empty()) return std::nullopt;
  if (safe.n_basic_set() == 1) return affine_.toCond(safe, known_);
  // What the guard comes to at typical sizes is often enough at all of them.
  const Cond lean = affine_.toCond(usual, typical());
  return affine_.holds(lean).intersect(bad).intersect(known_).is_empty() ? lean
                                                                         : affine_.toCond(safe, known_);
}

void Inputs::require(const Cond& guard) {
  guard.forEachPoly([&](const Poly& poly) { use(poly); });
  if (!memory_.require(guard)) notAffine("its sizes cannot be tested before it starts");
  for (const Cond& part : guard.conjuncts()) {
    bool isModest = true;
    part.forEachPoly(
        [&](const Poly& poly) { isModest &= std::abs(poly.constantTerm()) < largestKnown && isInput(poly); });
    if (!isModest) continue;
    const isl::set holds = affine_.holds(part);
    known_ = known_.intersect(holds.n_basic_set() > 1 ? isl::set(holds.unshifted_simple_hull()) : holds);
  }
}

void Inputs::use(const Poly& poly) {
  Guards& guards = loop_.guards;
  for (const Poly::Term& term : poly.terms()) {
    Monomial fixed = term.atoms;
    std::erase_if(fixed, [&](AtomId id) { return symbols_[id].depth > 0; });
    // Tests of the factors go in front of that of their product.
    const Poly product(fixed, 1);
    if (!fixed.empty() && isInput(product) && used_.insert(fixed).second) {
      guards.loadable = guards.loadable & whenLoadable(loop_, product);
      guards.inputs = symbols_.simplify(within(product, largestInput)) & guards.inputs;
    }
    for (const AtomId id : term.atoms) {
      const Atom& atom = symbols_[id];
      if (fixed.size() > 1 && atom.depth == 0 && isInput(id))
        guards.inputs = symbols_.simplify(within(id, largestFactor)) & guards.inputs;
      if (!isFunction(atom)) continue;
      use(atom.a);
      use(atom.b);
      atom.condition.forEachPoly([&](const Poly& part) { use(part); });
    }
  }
}

void Inputs::use(const isl::set& set) {
  for (const isl::id& id : affine_.parameters(set)) use(Poly(*affine_.meaning(id), 1));
}

bool Inputs::ensure(const Cond& claim, const Cond& path, bool mayGuard) {
  if (symbols_.simplify(claim).isTrue()) return true;
  const Cond sure =
      path.map([&](const Cond& literal) { return symbols_.hasUnknown(literal) ? Cond() : literal; });
  const std::optional<Cond> guard = excluding(affine_.holds(sure & !claim));
  if (!guard || (!mayGuard && !guard->isTrue())) return false;
  require(*guard);
  return true;
}

bool Inputs::neverWraps(const Poly& value, const ir::Type& type, const Cond& path, bool mayGuard) {
  if (symbols_.hasUnknown(value)) return false;
  const Interval limits = Interval::of(type);
  const auto fits = [&](const Poly& least, const Poly& most) {
    return atLeast(least, limits.low.value_or(-largestValue)) &
           atLeast(limits.high.value_or(largestValue), most);
  };
  const auto isLinear = [&](const Poly::Term& term) {
    return term.atoms.size() < 2 || symbols_.depth(Poly(term.atoms, 1)) == 0;
  };
  if (std::ranges::all_of(value.terms(), isLinear)) return ensure(fits(value, value), path, mayGuard);
  if (!mayGuard) return false;
  const Access values{.offset = value, .size = 1, .domain = path};
  const std::optional<Extent> taken = memory_.regions.extent({&values});
  return taken && ensure(taken->valid & fits(taken->begin, taken->end - 1), {});
}

Poly Inputs::straighten(AtomId id, const Cond& path, bool mayGuard) {
  const Atom& atom = symbols_[id];
  const auto isBent = [&](AtomId part) {
    return symbols_[part].kind == AtomKind::Wrap || isClamp(symbols_[part]);
  };
  if (!isFunction(atom) || !symbols_.any(Poly(id), isBent)) return id;
  const auto key = std::tuple(id, atom.depth == 0 ? Cond() : path, mayGuard);
  if (const auto found = straightened_.find(key); found != straightened_.end()) return found->second;
  const Cond& given = std::get<Cond>(key);
  const Cond test = straighten(atom.condition, given, mayGuard);
  const Poly a = straighten(atom.a, given & test, mayGuard);
  const bool isSame = atom.kind == AtomKind::Wrap ? neverWraps(a, *atom.type, given, mayGuard)
                                                  : isClamp(atom) && ensure(test, {}, mayGuard);
  return straightened_[key] =
             isSame ? a : applyTo(symbols_, atom, a, straighten(atom.b, given & !test, mayGuard), test);
}

Poly Inputs::straighten(const Poly& poly, const Cond& path, bool mayGuard) {
  return symbols_.substitute(poly, [&](AtomId id) { return straighten(id, path, mayGuard); });
}

Cond Inputs::straighten(const Cond& cond, const Cond& path, bool mayGuard) {
  if (cond.isLiteral()) return Cond::literal(cond.kind, straighten(cond.poly, path, mayGuard));
  // A part matters only where those before it have not decided.
  const bool isAll = cond.kind == Cond::Kind::All;
  Cond result = Cond::of(isAll);
  for (const Cond& part : cond.parts) {
    const Cond next = straighten(part, path & (isAll ? result : !result), mayGuard);
    result = isAll ? result & next : result | next;
  }
  return result;
}

} // namespace heddle::strategy::affine

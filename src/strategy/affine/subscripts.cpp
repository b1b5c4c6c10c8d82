#include "strategy/affine/subscripts.h"

#include "analysis/layout.h"

#include <algorithm>

namespace heddle::strategy::affine {

using namespace analysis;

namespace {

/// A constant factor this large is taken for the length of a row; and from the second on, trusted enough to
/// be guarded.
constexpr std::int64_t shortestRow = 3;
constexpr std::int64_t shortestGuardedRow = 16;

using Subscripts = std::vector<Poly>; ///< Innermost first, as in a Layout.

const Poly::Term& termOf(const Poly& stride) { return stride.terms().front(); }

bool divides(const Poly& a, const Poly& b) {
  return std::ranges::includes(termOf(b).atoms, termOf(a).atoms) &&
         termOf(b).coefficient % termOf(a).coefficient == 0;
}

void addIfNests(std::vector<Poly>& strides, const Poly& stride) {
  const auto nests = [&](const Poly& other) { return divides(other, stride) != divides(stride, other); };
  if (std::ranges::all_of(strides, nests))
    strides.insert(std::ranges::find_if(strides, [&](const Poly& other) { return divides(stride, other); }),
                   stride);
}

/// Each term goes to the outermost strides that it is a multiple of, or with `rounds` nearly one of.
Subscripts byCoefficients(const Layout& layout, const Poly& offset, bool rounds) {
  Subscripts result(layout.strides.size());
  const Poly inUnits = offset.over(layout.unit);
  for (Poly::Term term : inUnits.terms())
    for (std::size_t d = result.size(); d-- > 0;) {
      const Poly::Term& stride = termOf(layout.strides[d]);
      if (!std::ranges::includes(term.atoms, stride.atoms)) continue;
      Monomial rest;
      std::ranges::set_difference(term.atoms, stride.atoms, std::back_inserter(rest));
      const std::int64_t slack = rounds ? (stride.coefficient - 1) / 2 * (term.coefficient < 0 ? -1 : 1) : 0;
      const std::int64_t times = (term.coefficient + slack) / stride.coefficient;
      result[d] = result[d] + Poly(rest, times);
      term.coefficient -= times * stride.coefficient;
    }
  return result;
}

class Splitter {
public:
  Splitter(Extraction& region, std::vector<Touch>& touches, bool isWritten)
      : region_(region), affine_(*region.nest.affine), touches_(touches), isWritten_(isWritten) {
    if (isWritten && isFlat()) moveOrigin();
    std::vector<Poly> offsets, sizes;
    for (const Touch& touch : touches) {
      offsets.push_back(touch.offset);
      sizes.push_back(touch.size);
    }
    symbolic_ = Layout::of(region.symbols, offsets, sizes, AtomId::None);
  }

  std::size_t run() {
    const Layout typed = withTypes(true), bare = withTypes(false);
    const Layout guessed = withGuesses(typed);
    const bool isSafeToGuard = guessed.strides.size() < 2 || !guessed.strides[1].constant() ||
                               guessed.strides[1].constant() >= shortestGuardedRow;
    if (guessed.strides != typed.strides && tryLayout(guessed, isSafeToGuard, false))
      return guessed.strides.size();
    if (typed.strides != bare.strides && tryLayout(typed, true, !isWritten_)) return typed.strides.size();
    tryLayout(bare, true, true);
    return bare.strides.size();
  }

private:
  bool isFlat() const {
    return std::ranges::none_of(touches_, [](const Touch& touch) { return touch.indices.size() > 1; });
  }

  /// Drops the inputs that all offsets start with, as in `a[first + i * n + j]`.
  void moveOrigin() {
    const Poly first = touches_[0].offset;
    for (const Poly::Term& term : first.terms()) {
      const Poly shift(term.atoms, term.coefficient);
      const auto hasIt = [&](const Touch& touch) {
        return std::ranges::count(touch.offset.terms(), term) > 0;
      };
      if (shift.constant() || !region_.inputs.isInput(shift) || !std::ranges::all_of(touches_, hasIt))
        continue;
      for (Touch& touch : touches_) touch.offset = touch.offset - shift;
    }
  }

  /// The strides of array types, and those that products show.
  Layout withTypes(bool withConstants) const {
    Layout layout{symbolic_.unit, {1}};
    std::set<Poly> typed;
    for (const Touch& touch : touches_)
      for (const RegionTrace::Index& index : touch.indices)
        if (index.stride.terms().size() == 1 && termOf(index.stride).coefficient > 0 &&
            index.stride.content() % layout.unit == 0 && region_.inputs.isInput(index.stride))
          typed.insert(index.stride.over(layout.unit));
    for (const Poly& stride : typed)
      if (!stride.constant()) addIfNests(layout.strides, stride);
    for (const Poly& stride : symbolic_.strides) {
      const auto isAlike = [&](const Poly& other) { return termOf(other).atoms == termOf(stride).atoms; };
      if (std::ranges::none_of(layout.strides, isAlike)) addIfNests(layout.strides, stride);
    }
    for (const Poly& stride : typed)
      if (stride.constant() && withConstants) addIfNests(layout.strides, stride);
    return layout;
  }

  /// An array that is only ever subscripted once may have rows all the same.
  Layout withGuesses(Layout layout) const {
    if (!isFlat()) return layout;
    std::set<std::int64_t> factors;
    for (const Touch& touch : touches_) {
      std::set<std::int64_t> own;
      for (const Poly::Term& term : touch.offset.terms())
        if (term.atoms.size() == 1 && region_.symbols[term.atoms[0]].kind == AtomKind::Counter)
          own.insert(std::abs(term.coefficient) / layout.unit);
      // The smallest is the step along a row.
      if (!own.empty()) factors.insert(std::next(own.begin()), own.end());
    }
    for (const std::int64_t factor : factors)
      if (factor >= shortestRow) addIfNests(layout.strides, factor);
    return layout;
  }

  /// The subscripts as written, if they are those of this layout.
  static std::optional<Subscripts> asWritten(const Layout& layout, const Touch& touch) {
    if (touch.indices.size() != layout.strides.size()) return std::nullopt;
    Subscripts result;
    Poly offset;
    for (std::size_t d = 0; d < layout.strides.size(); ++d) {
      result.push_back(touch.indices[touch.indices.size() - 1 - d].value);
      offset = offset + result.back() * layout.strides[d] * layout.unit;
    }
    return offset == touch.offset ? std::optional(result) : std::nullopt;
  }

  /// Carries between subscripts until each lies within its row, and returns what that takes of the inputs.
  std::optional<Cond> fit(const Layout& layout, const Touch& touch, Subscripts& subscripts) {
    Cond guard;
    for (std::size_t d = 0; d + 1 < subscripts.size(); ++d) {
      const Poly length = layout.length(d), count = d == 0 ? touch.size.over(layout.unit) : 1;
      std::optional<Cond> needed;
      for (const std::int64_t carry : {0, 1, -1}) {
        const Poly first = subscripts[d] - length * carry;
        needed = whenNever(touch, below(first, 0) | below(length, first + count));
        if (!needed) continue;
        subscripts[d] = first;
        subscripts[d + 1] = subscripts[d + 1] + carry;
        break;
      }
      if (!needed) return std::nullopt;
      guard = guard & *needed;
    }
    return guard;
  }

  std::optional<Cond> whenNever(const Touch& touch, const Cond& spills) {
    const auto [entry, isNew] = answers_.try_emplace({touch.statement, touch.condition, spills});
    if (isNew) entry->second = region_.inputs.excluding(touch.instances.intersect(affine_.holds(spills)));
    return entry->second;
  }

  std::optional<Cond> split(const Layout& layout, Touch& touch) {
    std::vector<Subscripts> tries{byCoefficients(layout, touch.offset, true),
                                  byCoefficients(layout, touch.offset, false)};
    if (const std::optional<Subscripts> written = asWritten(layout, touch))
      tries.insert(tries.begin(), *written);
    touch.count = touch.size.over(layout.unit);
    touch.subscripts.clear();
    if (!isWritten_) touch.subscripts.assign(tries[0].rbegin(), tries[0].rend());
    for (Subscripts& subscripts : tries)
      if (std::optional<Cond> guard = fit(layout, touch, subscripts)) {
        touch.subscripts.assign(subscripts.rbegin(), subscripts.rend());
        return guard;
      }
    return std::nullopt;
  }

  bool tryLayout(const Layout& layout, bool mayGuard, bool mayMiss) {
    Cond guards;
    for (Touch& touch : touches_) {
      const std::optional<Cond> guard = split(layout, touch);
      if ((!guard && !mayMiss) || (guard && !guard->isTrue() && !mayGuard)) return false;
      if (guard) guards = guards & *guard;
    }
    if (!isWritten_) return true;
    region_.inputs.require(guards);
    for (const Poly& stride : layout.strides) region_.inputs.use(stride);
    if (!guards.isTrue())
      for (const Touch& touch : touches_) noteInvalid(layout, touch);
    return true;
  }

  void noteInvalid(const Layout& layout, const Touch& touch) {
    const std::optional<Subscripts> written = asWritten(layout, touch);
    if (!written || touch.access->isWrite || !touch.access->isSure) return;
    Cond spills = Cond::of(false);
    for (std::size_t d = 0; d + 1 < written->size(); ++d)
      spills = spills | below((*written)[d], 0) | atLeast((*written)[d], layout.length(d));
    const isl::set when =
        affine_.withRanges(touch.instances.intersect(affine_.holds(touch.condition & spills)));
    std::vector<AtomId> counters = coordinatesOf(region_.nest, region_.pieces[touch.statement].scope());
    counters.insert(counters.end(), touch.access->counters.begin(), touch.access->counters.end());
    if (region_.inputs.isAffine(when, counters))
      region_.invalid.push_back(region_.inputs.keepAffine(when, {}));
  }

  Extraction& region_;
  Affine& affine_;
  std::vector<Touch>& touches_;
  const bool isWritten_;
  Layout symbolic_;
  std::map<std::tuple<std::size_t, Cond, Cond>, std::optional<Cond>> answers_;
};

} // namespace

std::vector<std::vector<Touch>> splitMembers(Extraction& region, std::vector<Touch> touches) {
  using Bytes = std::pair<std::int64_t, std::int64_t>;
  if (std::ranges::none_of(touches, [](const Touch& touch) { return touch.access->member.has_value(); }))
    return {touches};
  std::map<Bytes, std::vector<Touch>> members;
  Cond guards;
  for (Touch touch : touches) {
    const auto [begin, size] = touch.access->member.value_or(std::pair(touch.offset, touch.size));
    if (!begin.constant() || !size.constant()) return {touches};
    touch.offset = touch.offset - begin;
    const Cond spills = below(touch.offset, 0) | below(size, touch.offset + touch.size);
    const std::optional<Cond> guard =
        region.inputs.excluding(touch.instances.intersect(region.nest.affine->holds(spills)));
    if (!guard) return {touches};
    guards = guards & *guard;
    members[{*begin.constant(), *begin.constant() + *size.constant()}].push_back(touch);
  }
  const auto overlap = [](const auto& a, const auto& b) { return a.first.second > b.first.first; };
  if (std::ranges::adjacent_find(members, overlap) != members.end()) return {touches};
  region.inputs.require(guards);
  std::vector<std::vector<Touch>> lists;
  lists.reserve(members.size());
  for (auto& [bytes, list] : members) lists.push_back(std::move(list));
  return lists;
}

std::size_t splitOffsets(Extraction& region, std::vector<Touch>& touches, bool isWritten) {
  return Splitter(region, touches, isWritten).run();
}

} // namespace heddle::strategy::affine

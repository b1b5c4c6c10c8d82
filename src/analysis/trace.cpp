#include "analysis/trace.h"

#include "analysis/walker.h"

#include <algorithm>

namespace heddle::analysis {
namespace {

constexpr int maxWalks = 8;
constexpr std::size_t maxComparisons = 2'000'000;

/// The writes of one walk, each distinct one once.
class Writes {
public:
  Writes(const Symbols& symbols, const Trace& trace) : symbols_(symbols) {
    for (const Access& access : trace.accesses) {
      if (!access.isWrite) continue;
      const Atom& base = symbols[access.base];
      if (base.depth == 0)
        fixed_[access.base].insert({{access.offset, access.size}, access.member});
      else if (!isRow(base))
        anywhere_.insert(base.targets.objects);
    }
  }

  /// Whether one may change what `load` reads, in a way that no guard could rule out.
  bool reach(const Assumption& load) {
    if (anywhere_.mayOverlap(symbols_[load.base].targets.objects)) return true;
    return std::ranges::any_of(fixed_[load.base], [&](const Write& write) {
      if (++comparisons_ > maxComparisons) throw TooComplex(maxComparisons, "pairs of a load and a store");
      return !misses(load, write.bytes) && !(write.member && misses(load, *write.member));
    });
  }

private:
  using Bytes = std::pair<Poly, Poly>; ///< The first, and how many.
  struct Write {
    Bytes bytes;
    std::optional<Bytes> member;
    std::strong_ordering operator<=>(const Write&) const = default;
  };

  bool misses(const Assumption& load, const Bytes& bytes) const {
    const auto& [begin, size] = bytes;
    if (const auto at = load.offset.constant(), first = begin.constant(), count = size.constant();
        at && first && count)
      return __int128{*first} >= __int128{*at} + load.size || __int128{*at} >= __int128{*first} + *count;
    return symbols_.simplify(atLeast(begin, load.offset + load.size) | atLeast(load.offset, begin + size))
        .isTrue();
  }

  const Symbols& symbols_;
  std::map<AtomId, std::set<Write>> fixed_; ///< By their invariant base.
  ObjectSet anywhere_;                      ///< Where those with a changing base may lead.
  std::size_t comparisons_ = 0;
};

// Loads and cells are taken to be constant until a write is seen to reach them; then the walk is done again.
Trace settle(const Facts& facts, const Loop& loop, Symbols& symbols, const Parts& parts,
             RegionTrace* region) {
  Corrections corrections;
  for (int walk = 0; walk < maxWalks; ++walk) {
    const std::size_t known = corrections.size();
    Walker walker(facts, loop, symbols, parts, corrections);
    if (region)
      walker.runRegion(*region);
    else
      walker.run();
    Writes writes(symbols, walker.trace);
    for (const Assumption& load : walker.assumed) {
      walker.trace.trusted.insert(load.base);
      if (!corrections.loads.contains(load.key) && writes.reach(load)) corrections.loads.insert(load.key);
    }
    if (corrections.size() == known) return std::move(walker.trace);
  }
  throw TooComplex(maxWalks, "walks");
}

} // namespace

VariableSet plainIn(const Facts& facts, const Loop& loop, const Parts& parts) {
  const Syntax& syntax = facts.syntax(*loop.stmt);
  const ObjectSet shared = facts.effects.namedByCallees(*loop.stmt);
  VariableSet plain;
  for (const VariableSet* named : {&syntax.named, &parts.restarted})
    for (const ir::Variable* variable : *named)
      if (facts.isPlain(*variable) && !syntax.declared.contains(variable) &&
          (variable->isLocal() || !shared.contains(facts.pointsTo.object(*variable))))
        plain.insert(variable);
  return plain;
}

Trace traceIteration(const Facts& facts, const Loop& loop, Symbols& symbols, const Parts& parts) {
  return settle(facts, loop, symbols, parts, nullptr);
}

Trace traceRegion(const Facts& facts, const Loop& loop, Symbols& symbols, RegionTrace& region) {
  return settle(facts, loop, symbols, {}, &region);
}

} // namespace heddle::analysis

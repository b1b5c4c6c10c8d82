#include "analysis/trace.h"

#include "analysis/walker.h"

#include <algorithm>

namespace heddle::analysis {
namespace {

constexpr int maxWalks = 8;

bool surelyApart(const Symbols& symbols, const Access& load, const Poly& begin, const Poly& size) {
  return symbols.simplify(atLeast(begin, load.offset + load.size) | atLeast(load.offset, begin + size))
      .isTrue();
}

/// Whether `write` may change what `load` reads, in a way that no guard could rule out.
bool overwrites(const Symbols& symbols, const Access& write, const Access& load) {
  if (write.base == load.base)
    return !surelyApart(symbols, load, write.offset, write.size) &&
           !(write.member && surelyApart(symbols, load, write.member->first, write.member->second));
  const Atom& base = symbols[write.base];
  return base.depth > 0 && !isRow(base) &&
         base.targets.objects.mayOverlap(symbols[load.base].targets.objects);
}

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
    std::vector<const Access*> writes;
    for (const Access& access : walker.trace.accesses)
      if (access.isWrite) writes.push_back(&access);

    for (const auto& [key, load] : walker.assumed) {
      walker.trace.trusted.insert(load.base);
      for (const Access* write : writes)
        if (overwrites(symbols, *write, load)) corrections.loads.insert(key);
    }
    if (corrections.size() == known) return std::move(walker.trace);
  }
  throw TooComplex();
}

} // namespace

Trace traceIteration(const Facts& facts, const Loop& loop, Symbols& symbols, const Parts& parts) {
  return settle(facts, loop, symbols, parts, nullptr);
}

Trace traceRegion(const Facts& facts, const Loop& loop, Symbols& symbols, RegionTrace& region) {
  return settle(facts, loop, symbols, {}, &region);
}

} // namespace heddle::analysis

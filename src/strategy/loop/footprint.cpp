// An offset is split into `stride * k + rest`. The extent of `rest` over the whole loop then bounds every
// iteration: `a[(i - 1) * n + j]` gives a stride of one row, and one row of extent.
#include "strategy/loop/footprint.h"

#include <algorithm>

namespace heddle::strategy::loop {
namespace {

using analysis::Access;
using analysis::AtomId;
using analysis::AtomKind;
using analysis::Poly;

/// HEDDLE_MAX_FOOTPRINTS.
constexpr int mostBounded = 24;

/// Accesses that move together. Without a base, they cannot be bounded.
struct Bundle {
  AtomId base = AtomId::None;
  Poly stride;
  Footprint footprint;
  std::vector<Access> rests;
};

bool isBoundable(const analysis::Symbols& symbols, const Access& access) {
  const analysis::Atom& base = symbols[access.base];
  return base.depth == 0 && base.kind <= AtomKind::Load && !symbols.hasUnknown(access.offset) &&
         !symbols.hasUnknown(access.size);
}

void addAccess(std::vector<Bundle>& bundles, const analysis::LoopFacts& loop, const Access& access) {
  const AtomId base = isBoundable(loop.symbols, access) ? access.base : AtomId::None;
  Poly stride = access.offset.slope(loop.trace.counter);
  if (base == AtomId::None || loop.symbols.depth(stride) > 0) stride = 0;
  auto bundle = std::ranges::find_if(bundles, [&](const Bundle& each) {
    return each.base == base && each.stride == stride && each.footprint.isWritten == access.isWrite &&
           each.footprint.name == access.name;
  });
  if (bundle == bundles.end())
    bundle = bundles.insert(bundle, {base, stride, {.name = access.name, .isWritten = access.isWrite}});
  bundle->footprint.objects.insert(loop.symbols[access.base].targets.objects);
  if (base == AtomId::None) return;
  Access& rest = bundle->rests.emplace_back(access);
  if (!stride.isZero()) rest.offset = access.offset.without(loop.trace.counter);
}

std::optional<Footprint::Bounds> boundsOf(const Bundle& bundle, const analysis::LoopFacts& loop,
                                          analysis::Regions& regions) try {
  analysis::Accesses rests;
  for (const Access& rest : bundle.rests) rests.push_back(&rest);
  const std::optional<analysis::Extent> extent = regions.extent(rests);
  if (!extent || extent->valid.isFalse()) return std::nullopt;
  analysis::Cond loadable;
  const auto need = [&](const Poly& poly) { loadable = loadable & analysis::whenLoadable(loop, poly); };
  for (const Poly& poly : {Poly(bundle.base), bundle.stride, extent->begin, extent->end}) need(poly);
  extent->valid.forEachPoly(need);
  if (loadable.isFalse()) return std::nullopt;
  return Footprint::Bounds{bundle.base, bundle.stride, *extent, loadable};
} catch (const analysis::TooComplex&) {
  return std::nullopt;
}

} // namespace

std::vector<Footprint> footprintsOf(analysis::LoopFacts& loop, const analysis::ObjectSet& read,
                                    const analysis::ObjectSet& written) {
  std::vector<Bundle> bundles;
  for (const Access& access : loop.trace.accesses) {
    const analysis::ObjectSet& objects = loop.symbols[access.base].targets.objects;
    if (objects.mayOverlap(written) || (access.isWrite && objects.mayOverlap(read)))
      addAccess(bundles, loop, access);
  }
  analysis::Regions regions(loop.symbols, loop.trace);
  std::vector<Footprint> footprints;
  int bounded = 0;
  for (Bundle& bundle : bundles) {
    if (bundle.base != AtomId::None && bounded++ < mostBounded)
      bundle.footprint.bounds = boundsOf(bundle, loop, regions);
    footprints.push_back(std::move(bundle.footprint));
  }
  return footprints;
}

} // namespace heddle::strategy::loop

#include "search/genetic/option.h"

#include <algorithm>

namespace heddle::search::genetic {

Kind kindOf(const model::Region& region, const model::Layout& layout) {
  if (region.strategy == plan::Strategy::Tasks) return Kind::Tasks;
  if (region.strategy != plan::Strategy::Pipeline) return Kind::Loop;
  return layout.mapping == plan::Mapping::Dealt ? Kind::Dealt : Kind::Staged;
}

Outcome inSequence(const Outcome& first, const Outcome& second) {
  const model::Cost &a = first.cost, &b = second.cost;
  Outcome both{.cost = {.seconds = a.seconds + b.seconds,
                        .joules = a.joules + b.joules,
                        .communication = a.communication + b.communication,
                        .cores = std::max(a.cores, b.cores),
                        .bufferBytes = std::max(a.bufferBytes, b.bufferBytes),
                        .latency = std::max(a.latency, b.latency),
                        .codeSize = a.codeSize + b.codeSize},
               .kind = join(first.kind, second.kind)};
  for (std::size_t k = 0; k < model::mostClasses; ++k)
    both.usage[k] = std::max(first.usage[k], second.usage[k]);
  return both;
}

} // namespace heddle::search::genetic

#include "report/packed_spans.h"

#include <llvm/Support/Base64.h>
#include <llvm/Support/LEB128.h>

#include <algorithm>
#include <cmath>

namespace heddle::report {

double tickOf(const model::Simulation& simulation) {
  constexpr double ticksInShortSpan = 8;
  constexpr double mostTicks = 1e14; // JavaScript's integers end near 9e15.
  std::vector<double> lengths;
  for (const auto& thread : simulation.threads)
    for (const auto& span : thread.spans)
      if (span.end > span.start) lengths.push_back(span.end - span.start);
  if (lengths.empty()) return 1;
  const auto shortSpan = lengths.begin() + std::ssize(lengths) / 20;
  std::ranges::nth_element(lengths, shortSpan);
  return std::max(*shortSpan / ticksInShortSpan, simulation.cost.seconds / mostTicks);
}

std::string packSpans(const std::vector<model::Simulation::Span>& spans, double tick) {
  std::string bytes;
  llvm::raw_string_ostream stream(bytes);
  std::int64_t now = 0;
  const auto advance = [&](std::size_t code, double seconds) {
    const std::int64_t until = std::llround(seconds / tick);
    if (until <= now) return;
    llvm::encodeULEB128(code, stream);
    llvm::encodeULEB128(until - std::exchange(now, until), stream);
  };
  for (const auto& [start, end, activity, kernel] : spans) {
    advance(0, start);
    advance(1 + static_cast<std::size_t>(activity) + model::activityCount * (kernel + 1), end);
  }
  return llvm::encodeBase64(bytes);
}

} // namespace heddle::report

#include "report/traces.h"

namespace heddle::report {

std::vector<Gap> gapsOf(const model::Simulation& simulation) {
  std::vector<Gap> gaps;
  if (!simulation.isAbridged) return gaps;
  double covered = 0;
  const auto reach = [&](double time) {
    if (time > covered * (1 + 1e-9)) gaps.push_back({covered, time});
  };
  for (const model::Simulation::Span& span : simulation.threads.front().spans) {
    reach(span.start);
    covered = span.end;
  }
  reach(simulation.cost.seconds);
  return gaps;
}

} // namespace heddle::report

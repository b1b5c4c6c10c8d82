#include "report/hot_loops.h"

#include "report/json_parts.h"
#include "support/text.h"

#include <fmt/format.h>

#include <ranges>

namespace heddle::report {
namespace {

constexpr int formatVersion = 1;
constexpr std::size_t mostLines = 20;
constexpr double leastShare = 0.005;

double meanTrips(const model::LoopCost& loop) {
  return loop.runs > 0 ? double(loop.iterations) / double(loop.runs) : 0;
}

std::string lineFor(const model::LoopCost& cost) {
  const ir::Location& location = cost.loop->location;
  return fmt::format("{:5.1f}% {:>12} {:>12.1f}  {}:{} in '{}'\n", 100 * cost.share, cost.runs,
                     meanTrips(cost), toPrintable(location.file->path), location.line, cost.function->name);
}

} // namespace

std::string describeHotLoops(const model::Profile& profile, const std::vector<model::LoopCost>& loops) {
  std::string table;
  for (const model::LoopCost& loop : loops | std::views::take(mostLines))
    if (loop.share >= leastShare) table += lineFor(loop);
  return fmt::format("{} training {} took {:.3g} s\n", profile.trainingRuns,
                     profile.trainingRuns == 1 ? "run" : "runs", profile.nodes.front().seconds) +
         (table.empty() ? ""
                        : fmt::format("{:>6} {:>12} {:>12}  loop\n{}", "share", "runs", "mean trips", table));
}

std::string hotLoopsAsJson(const model::Profile& profile, const std::vector<model::LoopCost>& loops) {
  const auto encodeLoop = [](const model::LoopCost& cost) {
    return placed(cost.loop->location, {{"function", encode(cost.function->name)},
                                        {"share", cost.share},
                                        {"runs", cost.runs},
                                        {"mean_trips", meanTrips(cost)}});
  };
  const Json object = {{"version", formatVersion},
                       {"training_runs", profile.trainingRuns},
                       {"seconds", profile.nodes.front().seconds},
                       {"loops", arrayOf(loops, encodeLoop)}};
  return object.dump(2) + '\n';
}

} // namespace heddle::report

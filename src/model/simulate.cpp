#include "model/simulate.h"

#include "model/objectives.h"
#include "model/sim_bottleneck.h"
#include "model/sim_timeline.h"
#include "support/error.h"

#include <fmt/format.h>
#include <numeric>
#include <set>
#include <utility>

namespace heddle::model {
namespace {

using sim::Program;
using sim::Replay;
using sim::Setup;

constexpr double leastJobs = 16000;
constexpr double spansPerJob = 2.5;

/// A thread has the name that it has in the longest region that gives it one.
std::string threadName(const Program& program, std::size_t thread) {
  std::string name = thread == 0 ? "main" : fmt::format("worker {}", thread);
  double longest = -1;
  for (const auto& [node, section] : program.sections()) {
    const std::vector<std::string>& names = section.replay.setup.layout.threadNames;
    const bool isNamed = std::cmp_less(thread, section.replay.setup.team) && thread < names.size();
    if (section.isNested || !isNamed || names[thread].empty() || section.replay.tally.seconds <= longest)
      continue;
    name = names[thread];
    longest = section.replay.tally.seconds;
  }
  return name;
}

void addThreads(const Program& program, Simulation& simulation) {
  const sim::Usage& usage = program.usageOf(0);
  for (auto [core, seconds] : usage.threads) {
    sim::during(seconds, Activity::Idle) = 0;
    for (double& value : seconds) value = std::max(value, 0.0);
    const double rest = usage.seconds - std::accumulate(seconds.begin(), seconds.end(), 0.0);
    sim::during(seconds, Activity::Idle) = rest > usage.seconds * 1e-9 ? rest : 0;
    simulation.threads.push_back({threadName(program, simulation.threads.size()), core, {}, seconds});
  }
}

double bytesAfter(const Setup& setup, int stage) {
  double bytes = 0;
  for (const Flow& flow : setup.region.flows)
    if (setup.layout.stageOf[flow.from] <= stage && stage < setup.layout.stageOf[flow.to])
      bytes += flow.bytes;
  return bytes * setup.region.iterations;
}

void addFifos(const Replay& replay, Simulation& simulation) {
  const Setup& setup = replay.setup;
  for (int stage = 0; setup.isStaged() && stage + 1 < setup.stageCount(); ++stage)
    simulation.fifos.push_back(
        {.name = fmt::format("{} -> {}", stageName(setup, stage), stageName(setup, stage + 1)),
         .capacity = setup.slots,
         .meanFill = replay.tally.seconds > 0 ? replay.tally.fillSeconds[stage] / replay.tally.seconds : 0,
         .mostFill = replay.mostFills[stage],
         .bytes = bytesAfter(setup, stage)});
}

/// The two syncs of a loopsync bound one skew.
std::vector<std::optional<std::size_t>> addSkews(const Setup& setup, Simulation& simulation) {
  std::vector<std::optional<std::size_t>> skews;
  std::set<std::pair<int, int>> seen;
  for (const Sync& sync : setup.layout.syncs) {
    const auto [early, late] = std::minmax(sync.stage, sync.after);
    skews.emplace_back();
    if (!setup.isPipeline() || !seen.emplace(early, late).second) continue;
    skews.back() = simulation.skews.size();
    simulation.skews.push_back(
        {fmt::format("{} ahead of {}", stageName(setup, early), stageName(setup, late))});
  }
  return skews;
}

int coresOf(const sim::Usage& usage, const Platform& platform) {
  std::vector<int> used(platform.classes.size());
  for (const auto& [core, seconds] : usage.threads)
    used[core.kind] = std::min(used[core.kind] + 1, platform.classes[core.kind].count);
  return std::accumulate(used.begin(), used.end(), 0);
}

/// Time, energy, communication and cores are the replay's. The rest does not depend on timing.
Cost costOf(const Program& program, const Scenario& scenario) {
  const sim::Usage& usage = program.usageOf(0);
  Cost cost = predict(program.graph(), scenario, program.platform());
  cost.seconds = usage.seconds;
  cost.joules = usage.joules;
  cost.communication = usage.bytes;
  cost.cores = coresOf(usage, program.platform());
  return cost;
}

} // namespace

std::string_view nameOf(Activity activity) {
  constexpr std::array<std::string_view, activityCount> names{"idle",
                                                              "working",
                                                              "starting threads",
                                                              "moving data",
                                                              "waits for input",
                                                              "waits for room",
                                                              "waits for its turn",
                                                              "waits for a loopsync",
                                                              "waits for the bus",
                                                              "waits for a core",
                                                              "waits for the others"};
  return names[std::size_t(activity)];
}

Simulation simulate(const TaskGraph& graph, const Scenario& scenario, const Platform& platform,
                    std::size_t mostSpans) {
  ensure(!graph.nodes.empty(), "a task graph without a root");
  const Program program(graph, scenario, platform,
                        {std::max(leastJobs, double(mostSpans) / spansPerJob), mostSpans > 0});
  Simulation simulation{.cost = costOf(program, scenario),
                        .sequential = sequentialCost(graph.nodes.front().seconds, {}, platform)};
  addThreads(program, simulation);
  std::map<NodeId, sim::Signals> signals;
  for (const auto& [node, section] : program.sections()) {
    signals[node] = {simulation.fifos.size(), addSkews(section.replay.setup, simulation)};
    addFifos(section.replay, simulation);
  }
  simulation.bottleneck = bottleneckOf(program, simulation.threads);
  if (mostSpans > 0)
    drawTimeline(program, signals, scenario.main, mostSpans, simulation);
  else
    simulation.isAbridged = true;
  return simulation;
}

} // namespace heddle::model

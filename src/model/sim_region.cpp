// A region that runs often is replayed for some of its runs, and the totals are scaled.
//
// A stream that is too long is replayed twice, for one lap of its workload and for two. Both fill and drain
// the pipeline once, so their difference is what a lap costs in the steady state, and that is added for the
// rest.
#include "model/sim_region.h"

#include "model/objectives.h"
#include "model/pace.h"
#include "model/sim_owners.h"
#include "support/error.h"

#include <cmath>

namespace heddle::model::sim {
namespace {

constexpr std::int64_t leastRoundsInLap = 4;
constexpr double worthyNestedSeconds = 200e-6; ///< A shorter loop or block inside a region runs inline.

double secondsAlone(const Setup& setup) {
  const double speed = setup.platform.speed(setup.layout.threads.front());
  double seconds = 0;
  for (const StageLoad& stage : setup.stages) seconds += stage.demand.secondsAt(speed);
  return seconds;
}

std::vector<StageLoad> loadsOf(const Region& region, const Layout& layout, std::span<const Demand> demands) {
  const bool hasStages = hasThreads(region.strategy);
  std::vector<StageLoad> loads(hasStages ? layout.stages.size() : 1);
  for (std::size_t i = 0; i < region.parts.size(); ++i) {
    StageLoad& load = loads[hasStages ? layout.stageOf[i] : 0];
    load.parts.push_back(i);
    load.stateBytes += region.parts[i].stateBytes;
    load.sharedBytes += region.parts[i].sharedBytes;
    load.inputBytes += region.parts[i].inputBytes;
    load.demand.add(demands[i]);
  }
  return loads;
}

void sizePipeline(Setup& setup) {
  const PipelineShape shape(setup.region, setup.layout);
  setup.team = shape.team;
  setup.batch = batchOf(setup.region, setup.layout, setup.platform);
  setup.slots = shape.slots;
  if (setup.team == 1) return;
  for (StageLoad& stage : setup.stages) stage.callSeconds = callSeconds;
  for (const Stage& stage : setup.layout.stages)
    ensure(!shape.isStaged || stage.firstThread + stage.threadCount <= setup.team,
           "a stage without its threads");
}

/// With the threads, batches and memory that the runtime would choose.
Setup withTeam(Setup setup, double secondsOfRun) {
  if (setup.region.strategy == plan::Strategy::Pipeline) {
    sizePipeline(setup);
  } else if (setup.region.strategy == plan::Strategy::Tasks) {
    setup.team = std::min(int(setup.layout.threads.size()), mostTeam);
  } else {
    setup.team = loopTeamOf(setup.region, setup.layout, secondsOfRun);
    setup.pieces = piecesOf(setup.region, setup.layout, secondsOfRun, setup.team);
  }
  return setup;
}

double jobsPerIteration(const Setup& setup) {
  return setup.stageCount() * (1 / double(setup.batch) + (setup.isStaged() ? routeChanges(setup.layout) : 0));
}

double jobsPerRun(const Setup& setup, double trips) {
  const double least = 2.0 * setup.team + setup.stageCount();
  return least + (setup.isPipeline() ? jobsPerIteration(setup) * trips : double(setup.pieces));
}

/// Whole rounds, in which each replica has a batch.
std::int64_t lapOf(const Setup& setup, double jobs) {
  std::int64_t width = setup.isStaged() ? 1 : setup.team;
  for (const Stage& stage : setup.layout.stages) width = std::max<std::int64_t>(width, stage.threadCount);
  const std::int64_t round = width * setup.batch;
  const auto fitting = std::int64_t(jobs / 3 / jobsPerIteration(setup));
  if (setup.isStaged() && routeChanges(setup.layout) > 0) return std::max(fitting, leastRoundsInLap * width);
  return std::max(fitting / round, leastRoundsInLap) * round;
}

/// With nothing replayed yet. A lap of its workload does `share` of all the region's work.
Replay prepare(const Setup& setup, std::span<const Demand> parts, std::int64_t lap, double share) {
  std::vector<double> means;
  for (const Demand& part : parts) means.push_back(part.secondsAt(1) * share / double(lap));
  const double trips = setup.region.iterations / setup.region.runs;
  return {setup, Workload(setup.region, setup.layout, means, lap, trips),
          Tally(setup.team, setup.stages.size())};
}

std::unique_ptr<Policy> policyOf(const Setup& setup, const Workload& workload) {
  if (!setup.isPipeline()) return lanePolicy(setup);
  return setup.isStaged() ? stagedPolicy(setup, workload) : dealtPolicy(setup);
}

Replay replayRuns(const Setup& setup, std::span<const Demand> parts, Effort effort) {
  const Region& region = setup.region;
  const double trips = region.iterations / region.runs;
  const double fitting = setup.team == 1 && !effort.keepsTraces ? 1 : effort.jobs / jobsPerRun(setup, trips);
  const auto runs = std::int64_t(std::max(std::min(std::round(region.runs), fitting), 1.0));
  const std::int64_t lap = std::max<std::int64_t>(std::llround(trips * double(runs)), 1);
  const auto firstOf = [&](std::int64_t run) { return lap / runs * run + lap % runs * run / runs; };

  Replay replay = prepare(setup, parts, lap, double(runs) / region.runs);
  const auto policy = policyOf(setup, replay.workload);
  Machine machine(setup, replay.workload, effort.keepsTraces);
  for (std::int64_t run = 0; run < runs; ++run) {
    const Range range{firstOf(run), firstOf(run + 1) - firstOf(run)};
    replay.traces.push_back(range.count > 0 ? machine.run(*policy, range) : Trace{});
  }
  replay.tally.add(machine.tally(), region.runs / double(runs));
  replay.mostFills = machine.mostFills();
  return replay;
}

/// A ring that held a whole lap would never be seen to fill. So a large one grows with the laps, in such a
/// way that it has its real size for the real stream.
std::int64_t ringFor(const Setup& setup, std::int64_t lap, std::int64_t laps) {
  const double slots = double(setup.slots);
  const double allLaps = double(tripsOf(setup.region)) / double(lap);
  const double first = std::min(slots, std::max(double(lap) / 2, slots / allLaps));
  return std::max(std::int64_t(first + (slots - first) * double(laps - 1) / (allLaps - 1)), setup.batch);
}

Replay replayStream(const Setup& setup, std::span<const Demand> parts, std::int64_t lap, bool keepsTraces) {
  const Region& region = setup.region;
  Replay replay = prepare(setup, parts, lap, double(lap) / region.iterations);
  const auto replayLaps = [&](std::int64_t laps, bool isTraced) {
    Setup shortened = setup;
    shortened.slots = ringFor(setup, lap, laps);
    Machine machine(shortened, replay.workload, isTraced);
    replay.traces.resize(1);
    replay.traces.front() = machine.run(*policyOf(shortened, replay.workload), {0, laps * lap});
    replay.mostFills = machine.mostFills();
    return machine.tally();
  };
  const Tally once = replayLaps(1, false);
  const Tally twice = replayLaps(2, keepsTraces);

  const double moreLaps = region.iterations / region.runs / double(lap) - 2;
  replay.tally.add(twice, region.runs * (1 + moreLaps));
  replay.tally.add(once, -region.runs * moreLaps);
  replay.tally.balance();
  replay.omittedSeconds = moreLaps * (twice.seconds - once.seconds);
  return replay;
}

Replay replayAll(const Setup& setup, std::span<const Demand> parts, Effort effort) {
  if (setup.isPipeline())
    if (const std::int64_t lap = lapOf(setup, effort.jobs); 3 * lap < tripsOf(setup.region))
      return replayStream(setup, parts, lap, effort.keepsTraces);
  return replayRuns(setup, parts, effort);
}

/// A thread without a core draws nothing, so waiting threads share the idle time of the cores that they have.
double idleShare(const Replay& replay, std::size_t kind) {
  double threads = 0;
  double busy = 0;
  for (int thread = 0; thread < replay.setup.team; ++thread) {
    if (replay.setup.layout.threads[thread].kind != kind) continue;
    ++threads;
    busy += busySeconds(replay.tally.threads[thread]);
  }
  const double cores = std::min<double>(threads, replay.setup.platform.classes[kind].count);
  const double idle = cores * replay.tally.seconds - busy;
  return idle > 0 ? idle / (threads * replay.tally.seconds - busy) : 0;
}

} // namespace

Replay replayRegion(const Region& region, const Layout& layout, const Platform& platform,
                    std::span<const Demand> parts, Effort effort, bool isNested) {
  const Setup alone{region, layout, platform, loadsOf(region, layout, parts)};
  const double seconds = secondsAlone(alone);
  const bool isPipeline = region.strategy == plan::Strategy::Pipeline;
  const double worthy = isNested && !isPipeline ? worthyNestedSeconds : worthySeconds;
  const bool isTooShort = !layout.isForced && seconds < worthy * region.runs;
  if (!isTooShort) {
    Replay together = replayAll(withTeam(alone, seconds / region.runs), parts, effort);
    const double margin = isPipeline ? pipelineGain : 1;
    if (layout.isForced || together.tally.seconds * margin < seconds) return together;
  }
  Replay replay = replayRuns(alone, parts, effort);
  replay.verdict = isTooShort ? Verdict::TooShort : Verdict::NoGain;
  return replay;
}

double joulesOf(const Replay& replay) {
  const Platform& platform = replay.setup.platform;
  const Tally& tally = replay.tally;
  double joules = tally.tasks * platform.task.joules + tally.messages * platform.message.joules +
                  tally.bytes * platform.byte.joules;
  for (int thread = 0; thread < replay.setup.team; ++thread) {
    const Core core = replay.setup.layout.threads[thread];
    const double busy = busySeconds(tally.threads[thread]);
    joules += busy * platform.activeWatts(core) +
              (tally.seconds - busy) * idleShare(replay, core.kind) * platform.idleWatts(core);
  }
  return joules;
}

} // namespace heddle::model::sim

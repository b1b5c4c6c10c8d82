#include "model/rank_run.h"
#include "support/files.h"

#include <gmock/gmock.h>

#include <numeric>

namespace heddle::model {
namespace {

constexpr double rows = 2048, rowBytes = 8192, steps = 50, sweepSeconds = 0.1;

/// The shipped cluster, with one core in a node.
Platform clusterOf(Topology topology = Topology::Switch) {
  Platform platform = readPlatform(readFile(HEDDLE_SOURCE_DIR "/platforms/cluster.toml"), "cluster");
  platform.classes.front().count = 1;
  platform.cluster->topology = topology;
  return platform;
}

Footprint rowsOf(std::vector<std::size_t> arrays, bool isWritten, double halo = 0) {
  return {std::move(arrays), -halo * rowBytes, (1 + halo) * rowBytes, rowBytes, isWritten};
}

/// Sequential code writes both arrays, the loop runs `times` times, and sequential code reads the first
/// array.
RankProgram programOf(SpreadLoop loop, double times = steps) {
  loop.trips = rows;
  loop.seconds = sweepSeconds;
  return {.arrays = {{}, {}},
          .regions = {{"loop", loop.spread}},
          .loops = {loop},
          .main = {.steps = {{.seconds = 1e-3, .writes = {0, 1}},
                             {.times = times, .loop = 0},
                             {.seconds = 1e-3, .reads = {0}}}}};
}

RankProgram stencil(double times = steps) {
  return programOf({.footprints = {rowsOf({0, 1}, false, 1), rowsOf({1, 0}, true)}}, times);
}

RankProgram sweeps(Spread spread) {
  return programOf(
      {.spread = spread, .footprints = {rowsOf({0}, false, 1), rowsOf({0}, true)}, .isForced = true});
}

RankProgram scatter() {
  Footprint read = rowsOf({1}, false), updated = rowsOf({0}, true), renewed = rowsOf({1}, true);
  read.isKeyed = updated.isKeyed = true;
  RankProgram program =
      programOf({.spread = Spread::Scatter, .footprints = {read, updated}, .keys = rows, .joinsKeys = true});
  program.loops.push_back({.trips = rows, .footprints = {renewed}});
  program.main.steps[1].steps = {{.loop = 1}};
  return program;
}

const Traffic& trafficOf(const RankRun& run, Purpose purpose) { return run.traffic[std::size_t(purpose)]; }
double workIn(const RankRun& run) { return std::accumulate(run.working.begin(), run.working.end(), 0.0); }
double secondsOf(const RankProgram& program, int ranks, const Platform& platform = clusterOf()) {
  return simulateRanks(program, platform, ranks).seconds;
}

TEST(Ranks, OneIsTheSequentialProgram) {
  for (const RankProgram& program :
       {stencil(), sweeps(Spread::Wavefront), sweeps(Spread::Relay), scatter()}) {
    const RankRun run = simulateRanks(program, clusterOf(), 1);
    EXPECT_NEAR(run.sequentialSeconds, steps * sweepSeconds + 2e-3, 1e-9);
    EXPECT_NEAR(run.seconds, run.sequentialSeconds, 1e-9);
    EXPECT_NEAR(run.joules, run.sequentialJoules, 1e-6);
    EXPECT_EQ(run.allTraffic().messages, 0);
  }
}

TEST(Ranks, ConserveWorkTimeAndBytes) {
  for (const RankProgram& program : {stencil(), stencil(0.25), stencil(3.5), sweeps(Spread::Wavefront),
                                     sweeps(Spread::Relay), sweeps(Spread::Cycles)})
    for (const int ranks : {2, 7, 1024}) {
      const RankRun run = simulateRanks(program, clusterOf(), ranks);
      EXPECT_NEAR(run.sequentialSeconds, secondsOf(program, 1), 1e-9);
      EXPECT_NEAR(workIn(run), run.sequentialSeconds, 1e-9);
      EXPECT_GE(run.seconds, std::ranges::max(run.working));
      EXPECT_GE(run.joules, run.sequentialJoules);
      EXPECT_NEAR(run.lines[0].seconds + run.lines[1].seconds, run.seconds, 1e-9);
      EXPECT_NEAR(run.lines[0].traffic.bytes + run.lines[1].traffic.bytes, run.allTraffic().bytes, 1);
    }
}

TEST(Ranks, DistributeOnceAndThenExchangeHalos) {
  const RankRun run = simulateRanks(stencil(), clusterOf(), 4);
  // Three blocks of both arrays, the first halos, and the row past the end of the other array.
  EXPECT_NEAR(trafficOf(run, Purpose::Distribution).bytes, (2 * rows * 3 / 4 + 7) * rowBytes, rowBytes);
  EXPECT_EQ(trafficOf(run, Purpose::Exchange).bytes, (steps - 1) * 6 * rowBytes);
  EXPECT_EQ(trafficOf(run, Purpose::Exchange).messages, (steps - 1) * 6);
  EXPECT_EQ(trafficOf(run, Purpose::Gather).bytes, rows * 3 / 4 * rowBytes);
  EXPECT_EQ(trafficOf(run, Purpose::Order).messages, (steps + 1) * 3);
}

TEST(Ranks, PayForSequentialCodeBetweenLoops) {
  RankProgram program = stencil();
  program.main.steps[1].writes = {0, 1};
  EXPECT_GT(simulateRanks(program, clusterOf(), 4).allTraffic().bytes,
            20 * simulateRanks(stencil(), clusterOf(), 4).allTraffic().bytes);
}

TEST(Ranks, GainWhileThereIsWorkAndSendMore) {
  RankRun fewer = simulateRanks(stencil(), clusterOf(), 1);
  for (int ranks = 2; ranks <= 256; ranks *= 2) {
    const RankRun run = simulateRanks(stencil(), clusterOf(), ranks);
    EXPECT_LT(run.seconds, fewer.seconds) << ranks;
    EXPECT_GT(run.seconds, fewer.seconds / 2) << ranks;
    EXPECT_GT(run.allTraffic().bytes, fewer.allTraffic().bytes) << ranks;
    fewer = run;
  }
}

TEST(Ranks, LoseOnAWorseNetwork) {
  for (const RankProgram& program : {stencil(), sweeps(Spread::Wavefront), scatter()})
    for (const auto& [figure, factor] : {std::pair(&Cluster::latency, 100.0),
                                         {&Cluster::overhead, 100.0},
                                         {&Cluster::bytesPerSecond, 0.1}}) {
      Platform worse = clusterOf();
      *worse.cluster.*figure *= factor;
      EXPECT_GT(secondsOf(program, 64, worse), secondsOf(program, 64));
    }
}

TEST(Ranks, AddUpRepetitionsAsIfEachWereFollowed) {
  for (const RankProgram& program : {stencil(), sweeps(Spread::Wavefront), sweeps(Spread::Relay)}) {
    RankProgram unrolled = program;
    if (program.loops[0].spread == Spread::Blocks)
      unrolled.main.steps[1].times = 2;
    else
      unrolled.main.steps[1].times = 1;
    const RankStep some = unrolled.main.steps[1];
    unrolled.main.steps.insert(unrolled.main.steps.begin() + 1, std::size_t(steps / some.times) - 1, some);
    EXPECT_NEAR(secondsOf(program, 32) / secondsOf(unrolled, 32), 1, 0.03);
  }
}

TEST(Ranks, OverlapAWavefrontButNotARelay) {
  const double alone = steps * sweepSeconds, ranks = 8;
  EXPECT_NEAR(secondsOf(sweeps(Spread::Wavefront), ranks), (steps + ranks - 1) * sweepSeconds / ranks, 0.02);
  EXPECT_GT(secondsOf(sweeps(Spread::Relay), ranks), alone);
}

TEST(Ranks, KeepLoopsOnRank0WhereTheRuntimeWould) {
  RankProgram relay = sweeps(Spread::Relay), small = stencil(), clashing = stencil();
  relay.loops[0].isForced = false;
  small.loops[0].operations = 1000;
  clashing.loops[0].footprints[1].end += 8;
  for (const RankProgram& program : {relay, small, clashing}) {
    const RankRun run = simulateRanks(program, clusterOf(), 8);
    EXPECT_EQ(run.lines[0].distributed, 0);
    EXPECT_NEAR(run.seconds, run.sequentialSeconds, 1e-9);
  }
}

TEST(Ranks, GiveUpALoopWhoseDataKeepGoingBack) {
  RankProgram kept = stencil();
  kept.loops[0].operations = rows * rowBytes / 8;
  RankProgram takenBack = kept;
  takenBack.main.steps[1].writes = {0, 1};
  EXPECT_EQ(simulateRanks(kept, clusterOf(), 4).lines[0].distributed, steps);
  EXPECT_EQ(simulateRanks(takenBack, clusterOf(), 4).lines[0].distributed, 0);
}

TEST(Ranks, BalanceATriangleByCycles) {
  RankProgram blocks = programOf({.weights = {1, 3, 5, 7}, .footprints = {rowsOf({0}, true)}}),
              cycles = blocks;
  cycles.loops[0].spread = Spread::Cycles;
  EXPECT_NEAR(secondsOf(blocks, 4) / secondsOf(cycles, 4), 7.0 / 4, 0.02);
}

TEST(Ranks, SendEveryTermOfASumToRank0) {
  const RankRun run = simulateRanks(programOf({.termsEach = 10}), clusterOf(), 4);
  EXPECT_EQ(trafficOf(run, Purpose::Result).bytes, steps * 3 * (rows / 4 * 10 * 16 + 16));
  EXPECT_GT(run.working[0], run.working[1] + 2e-3);
}

TEST(Ranks, RepeatTheBordersOfAMesh) {
  const RankRun few = simulateRanks(scatter(), clusterOf(), 4),
                many = simulateRanks(scatter(), clusterOf(), 64);
  EXPECT_GT(workIn(few), 1.01 * few.sequentialSeconds);
  EXPECT_GT(workIn(many), workIn(few));
  EXPECT_EQ(trafficOf(few, Purpose::Exchange).messages, (steps - 1) * 8);
}

TEST(Ranks, UseTheCoresOfANodeForIndependentLoops) {
  Platform platform = clusterOf();
  platform.classes.front().count = 4;
  EXPECT_LT(secondsOf(stencil(), 2, platform), secondsOf(stencil(), 2) / 3);
  EXPECT_EQ(secondsOf(scatter(), 2, platform), secondsOf(scatter(), 2));
}

TEST(Ranks, FeelTheTopology) {
  RankRun nearer;
  for (const Topology topology : {Topology::Switch, Topology::Hypercube, Topology::Mesh, Topology::Ring}) {
    const RankRun run = simulateRanks(programOf({.hasResults = true}), clusterOf(topology), 1024);
    EXPECT_GT(run.seconds, nearer.seconds) << nameOf(topology);
    EXPECT_GT(run.joules, nearer.joules) << nameOf(topology);
    nearer = run;
  }
}

TEST(Hops, AreThoseOfTheRuntime) {
  EXPECT_EQ(Hops(Topology::Switch, 16).between(1, 14), 1);
  EXPECT_EQ(Hops(Topology::Ring, 16).between(1, 14), 3);
  EXPECT_EQ(Hops(Topology::Mesh, 15).between(0, 14), 5);
  EXPECT_EQ(Hops(Topology::Hypercube, 16).between(1, 14), 4);
}

} // namespace
} // namespace heddle::model

#include "simulation_fixture.h"

#include <gmock/gmock.h>

namespace heddle::model::fixture {
namespace {

using testing::ElementsAre;
using testing::HasSubstr;

/// The calls of stages add 2 ns to iterations of a millisecond.
MATCHER_P(IsAbout, expected, "") { return std::abs(arg - expected) <= 1e-4 * std::abs(expected); }
MATCHER_P2(IsWithin, share, expected, "") { return std::abs(arg - expected) <= share * expected; }

std::size_t spanCount(const Simulation& run) {
  std::size_t count = 0;
  for (const Simulation::Thread& thread : run.threads) count += thread.spans.size();
  return count;
}

std::vector<std::string> kernelsOf(const Simulation& run, std::size_t thread) {
  std::vector<std::string> names;
  for (const Simulation::Span& span : run.threads[thread].spans)
    if (span.kernel >= 0) names.push_back(run.kernels[span.kernel]);
  return names;
}

/// Each of two stages takes 10 ms once in 20 iterations, at different times, and otherwise nothing.
Case bursty() {
  Case made = staged({ordered("a", ms / 2), ordered("b", ms / 2)}, 2000);
  made.region().samples.resize(40);
  made.region().samples[0] = made.region().samples[21] = 10 * ms;
  return made;
}

TEST(Sequential, RunsOnTheMainCoreAndNamesItsLargestPiece) {
  Case program;
  program.platform.classes.push_back({"little", 2, 0.5, 0.1, 0.01, {{500, 1}}});
  program.addNode("load", 1);
  program.addNode("sort", 3);
  program.scenario.main = {.kind = 1};
  const Simulation run = program.run(100);
  EXPECT_THAT(run.sequential.seconds, IsAbout(4));
  EXPECT_THAT(run.cost.seconds, IsAbout(8));
  EXPECT_THAT(run.cost.joules, IsAbout(0.8));
  EXPECT_THAT(kernelsOf(run, 0), ElementsAre("load", "sort"));
  EXPECT_THAT(run.bottleneck, HasSubstr("'sort'"));
}

TEST(Sequential, LimitsAProgramWithAShortRegion) {
  Case program;
  program.addNode("parse", 1);
  program.addLoop(ms, 1024, 4);
  const Simulation run = program.run();
  EXPECT_THAT(run.cost.seconds, IsAbout(1.256));
  EXPECT_THAT(run.cost.joules, IsAbout(2.024));
  EXPECT_THAT(secondsIn(run, 3, Activity::Idle), IsAbout(1));
  EXPECT_THAT(run.bottleneck, HasSubstr("sequential code outside parallel regions: it takes 80%"));
  EXPECT_THAT(run.bottleneck, HasSubstr("'parse'"));
}

TEST(Staged, BalancedStagesOverlap) {
  const Simulation run = staged({ordered("a", ms), ordered("b", ms), ordered("c", ms)}, 100).run();
  EXPECT_THAT(run.cost.seconds, IsAbout(102 * ms));
  EXPECT_THAT(run.cost.joules, IsAbout((300 + 6 * 0.25) * ms));
  EXPECT_EQ(run.cost.cores, 3);
}

TEST(Staged, AShortStreamIsMostlyFillingAndDraining) {
  const Simulation run = staged({ordered("a", ms), ordered("b", ms), ordered("c", ms)}, 4, 1000).run();
  EXPECT_THAT(run.cost.seconds, IsAbout(6));
  EXPECT_THAT(run.bottleneck, HasSubstr("only 4 batches"));
}

TEST(Staged, ASlowStageFillsItsFifoAndStarvesTheNext) {
  Case program = staged({ordered("read", ms), ordered("code", 4 * ms), ordered("write", ms)}, 100);
  program.layout().threadNames = {"reader", "coder", "writer"};
  const Simulation run = program.run();
  EXPECT_THAT(run.cost.seconds, IsAbout(402 * ms));
  EXPECT_GT(secondsIn(run, 0, Activity::WaitsRoom), 270 * ms);
  EXPECT_THAT(secondsIn(run, 2, Activity::WaitsInput), IsAbout(302 * ms));
  ASSERT_EQ(run.fifos.size(), 2);
  EXPECT_EQ(run.fifos[0].name, "read -> code");
  EXPECT_EQ(run.fifos[0].capacity, 7);
  EXPECT_GT(run.fifos[0].meanFill, 5);
  EXPECT_EQ(run.fifos[1].meanFill, 0);
  EXPECT_THAT(run.bottleneck, HasSubstr("ordered stage 'code': thread 'coder' is in it for 100%"));
}

TEST(Staged, ReplicasShareAStage) {
  Case program = staged({ordered("a", ms), unordered("b", 4 * ms)}, 100);
  program.layout().stages[1].threadCount = 4;
  program.layout().threads.resize(5);
  EXPECT_THAT(program.run().cost.seconds, IsAbout(104 * ms));
}

TEST(Staged, StagesOnOneThreadAddUpAndHandNothingOver) {
  Case program = staged({ordered("a", ms), ordered("b", ms), ordered("c", 2 * ms)}, 100);
  program.layout().stages[2].firstThread = 0;
  program.layout().threads.resize(2);
  program.region().flows = {{0, 1, 10}, {0, 2, 1000}};
  const Simulation run = program.run();
  EXPECT_THAT(run.cost.seconds, IsAbout(300 * ms));
  EXPECT_THAT(run.cost.communication, IsAbout(1000));
  EXPECT_THAT(run.bottleneck, HasSubstr("imbalance: thread 'main' is busy for 100%"));
}

TEST(Staged, RangesRouteIterationsAndOrderedOnesTakeTurns) {
  Case program = staged({ordered("test", 0), unordered("rows", ms)}, 400);
  program.layout().stages[1].threadCount = 2;
  program.layout().threads.resize(3);
  program.layout().routes = {{}, {1, 1, 1, 2}};
  const Simulation run = program.run();
  EXPECT_THAT(run.cost.seconds, IsAbout(300 * ms));
  EXPECT_THAT(secondsIn(run, 2, Activity::Working), IsAbout(100 * ms));

  program.layout().stages[1].isOrdered = true;
  const Simulation inTurn = program.run();
  EXPECT_THAT(inTurn.cost.seconds, IsAbout(400 * ms));
  EXPECT_THAT(secondsIn(inTurn, 2, Activity::WaitsTurn), IsAbout(300 * ms));
}

TEST(Staged, DeepFifosAbsorbBursts) {
  Case program = bursty();
  program.layout().depth = 1;
  const Simulation shallow = program.run();
  EXPECT_THAT(shallow.cost.seconds, IsAbout(2.0));
  EXPECT_THAT(shallow.bottleneck, HasSubstr("FIFO from 'a' to 'b', which is too shallow at depth 1"));
  program.layout().depth = 32;
  EXPECT_THAT(program.run().cost.seconds, IsAbout(1.01));
}

TEST(Staged, ALoopsyncBoundsTheSkew) {
  Case program = staged({ordered("a", ms), ordered("b", ms)}, 100);
  program.layout().syncs = {{0, 1, 1}, {1, 0, 0}};
  const Simulation run = program.run(10000);
  EXPECT_THAT(run.cost.seconds, IsAbout(200 * ms));
  EXPECT_THAT(secondsIn(run, 0, Activity::WaitsSync), IsAbout(99 * ms));
  EXPECT_THAT(run.bottleneck, HasSubstr("loopsync"));
  ASSERT_EQ(run.skews.size(), 1);
  EXPECT_EQ(std::ranges::max(run.skews[0].values, {}, &Simulation::Change::value).value, 1);
  program.layout().syncs[0].distance = 2;
  EXPECT_THAT(program.run().cost.seconds, IsAbout(101 * ms));
}

TEST(Staged, TheReceiverPaysForEachBatchAndByte) {
  Case program = staged({ordered("a", ms), ordered("b", ms)}, 100);
  program.platform.message = {5 * ms, 1};
  program.platform.byte = {us, 0.001};
  program.region().flows = {{0, 1, 1000}};
  program.layout().batch = 10;
  const Simulation run = program.run();
  EXPECT_THAT(run.cost.seconds, IsAbout((10 + 10 * 25) * ms));
  EXPECT_THAT(run.cost.communication, IsAbout(1e5));
  EXPECT_THAT(run.cost.joules, IsAbout(10 + 100 + (350 + 170 * 0.25) * ms));
  EXPECT_THAT(run.bottleneck, HasSubstr("hand-off overhead"));
}

TEST(Staged, TransfersShareTheBus) {
  Case program = staged({ordered("a", us), ordered("b", us), ordered("c", us)}, 1000);
  program.region().flows = {{0, 1, 1000}, {1, 2, 1000}};
  program.platform.busBytesPerSecond = 1e6;
  const Simulation run = program.run();
  EXPECT_THAT(run.cost.seconds, IsWithin(0.002, 2.0));
  EXPECT_THAT(run.bottleneck, HasSubstr("the bus"));
}

TEST(Staged, MoreThreadsThanCoresShareThem) {
  Case program = staged({ordered("a", ms), ordered("b", ms), ordered("c", ms), ordered("d", ms)}, 1000);
  program.platform = idealPlatform(2);
  const Simulation run = program.run();
  EXPECT_THAT(run.cost.seconds, IsWithin(0.002, 2.0));
  EXPECT_THAT(run.cost.joules, IsWithin(0.002, 4.0));
  EXPECT_EQ(run.cost.cores, 2);
  EXPECT_THAT(run.bottleneck, HasSubstr("too few cores"));
}

TEST(Dealt, ThreadsShareAllStagesUntilAnOrderedOneIsFull) {
  const std::vector parts{ordered("read", ms), unordered("work", 6 * ms), ordered("write", 2 * ms)};
  EXPECT_THAT(dealt(parts, 100, 2).run().cost.seconds, IsAbout(452 * ms));
  EXPECT_THAT(dealt(parts, 100, 2).run().bottleneck, HasSubstr("too few threads"));
  const Simulation run = dealt(parts, 100, 8).run();
  EXPECT_THAT(run.cost.seconds, IsAbout(207 * ms));
  EXPECT_THAT(run.bottleneck, HasSubstr("ordered stage 'write'"));
  EXPECT_TRUE(run.fifos.empty());
}

TEST(Dealt, StateFollowsTheTurn) {
  Case program = dealt({ordered("read", 0), ordered("hash", ms)}, 100, 2);
  program.region().parts[1].stateBytes = 1000;
  program.region().flows = {{0, 1, 1e6}};
  program.platform.byte.seconds = us;
  const Simulation run = program.run();
  EXPECT_THAT(run.cost.communication, IsAbout(99 * 1000));
  EXPECT_THAT(run.cost.seconds, IsAbout(199 * ms));
}

TEST(Dealt, ALoopsyncLimitsTheBatchesInFlight) {
  Case program = dealt({ordered("test", 0), unordered("rows", ms)}, 100, 4);
  program.layout().syncs = {{1, 1, 2}};
  const Simulation run = program.run();
  EXPECT_THAT(run.cost.seconds, IsAbout(50 * ms));
  EXPECT_THAT(run.bottleneck, HasSubstr("loopsync"));
}

TEST(Loop, ThreadsAreStartedOneAfterTheOther) {
  Case program;
  program.addLoop(ms, 3, 3, 1000);
  program.platform.task = {0.4 * ms, 0.01};
  const Simulation run = program.run();
  EXPECT_THAT(run.cost.seconds, IsAbout(1.8));
  EXPECT_THAT(run.cost.joules, IsAbout(20 + 3.8 + 1.6 * 0.25));
  EXPECT_THAT(run.bottleneck, HasSubstr("starting and joining"));
}

TEST(Loop, ABigCoreStealsFromALittleOne) {
  Case program;
  program.addLoop(ms, 64, 2);
  program.platform.classes.push_back({"little", 1, 1.0 / 3, 0.1, 0, {{500, 1}}});
  program.layout().threads[1].kind = 1;
  const Simulation run = program.run();
  EXPECT_THAT(run.cost.seconds, IsAbout(48 * ms));
  EXPECT_THAT(run.cost.joules, IsAbout(48 * 1.1 * ms));
}

TEST(Loop, ALowerLevelIsSlowerAndCheaper) {
  Case program;
  program.addLoop(ms, 64, 2);
  program.platform.classes[0].levels.push_back({500, 0.5});
  program.layout().threads.assign(2, {.level = 1});
  const Simulation run = program.run();
  EXPECT_THAT(run.cost.seconds, IsAbout(64 * ms));
  EXPECT_THAT(run.cost.joules, IsAbout(128 * ms * program.platform.activeWatts({.level = 1})));
}

TEST(Loop, BusyCoresSlowEachOtherDown) {
  Case program;
  program.addLoop(ms, 64, 2);
  program.platform = idealPlatform(2);
  program.platform.crowding = 1.25;
  EXPECT_THAT(program.run().cost.seconds, IsAbout(40 * ms));
}

TEST(Loop, FineRunsCopeWithWorkThatIsAllAtTheStart) {
  Case program;
  program.addLoop(us, 1 << 20, 2);
  program.region().samples.resize(64);
  program.region().samples[0] = 64 * us;
  const Simulation block = program.run();
  EXPECT_THAT(block.cost.seconds, IsAbout(block.sequential.seconds));
  EXPECT_THAT(block.bottleneck, HasSubstr("imbalance"));
  for (const auto schedule : {plan::Schedule::Cyclic, plan::Schedule::Dynamic}) {
    program.layout().schedule = schedule;
    EXPECT_THAT(program.run().cost.seconds, IsAbout(block.sequential.seconds / 2));
  }
}

TEST(Loop, SharedDataLoadsTheBusAndTakesTimeOnlyWithoutCoherence) {
  Case program;
  program.addLoop(ms, 2, 2);
  program.region().parts[0].sharedBytes = 300;
  program.region().parts[0].inputBytes = 700;
  program.platform.byte.seconds = us;
  EXPECT_THAT(program.run().cost.communication, IsAbout(1000));
  EXPECT_THAT(program.run().cost.seconds, IsAbout(ms));
  program.platform.isCoherent = false;
  EXPECT_THAT(program.run().cost.seconds, IsAbout(2 * ms));
  program.platform.isCoherent = true;
  program.platform.busBytesPerSecond = 1e5;
  EXPECT_THAT(program.run().cost.seconds, IsAbout(10 * ms));
}

TEST(Unforced, StaysSequentialWhereThreadsLose) {
  Case loop;
  loop.addLoop(us, 10, 2, 1000);
  loop.layout().isForced = false;
  EXPECT_THAT(loop.run().cost.seconds, IsAbout(10 * ms));
  EXPECT_EQ(loop.run().threads.size(), 1);
  EXPECT_THAT(loop.run().bottleneck, HasSubstr("too short for threads"));

  Case pipeline = staged({ordered("a", ms), ordered("b", 20 * ms)}, 100);
  EXPECT_THAT(pipeline.run().cost.seconds, IsAbout(2.001));
  pipeline.layout().isForced = false;
  EXPECT_THAT(pipeline.run().cost.seconds, IsAbout(2.1));
  EXPECT_THAT(pipeline.run().bottleneck, HasSubstr("stays sequential"));
}

TEST(Tasks, AFreeThreadTakesATaskThatHasNotStarted) {
  Case program;
  program.add(plan::Strategy::Tasks, {unordered("a", 3), unordered("b", 1), unordered("c", 1)}, 1);
  program.layout().threads.resize(2);
  program.layout().stages[2].firstThread = 0;
  const Simulation run = program.run(100);
  EXPECT_THAT(run.cost.seconds, IsAbout(3));
  EXPECT_THAT(kernelsOf(run, 1), ElementsAre("b", "c"));
}

TEST(Tasks, ANestedRegionHasThreadsOfItsOwn) {
  Case program;
  const NodeId block = program.add(plan::Strategy::Tasks, {unordered("a", 1), unordered("b", 3)}, 1);
  program.graph.nodes[0].seconds = program.graph.nodes[block].seconds = 1;
  const NodeId loop = program.addLoop(1.0 / 32, 96, 3, 1, block);
  EXPECT_THAT(program.run().cost.seconds, IsAbout(3));

  program.graph.regions[0].parts[1].inner = {loop};
  const Simulation run = program.run(1000);
  EXPECT_THAT(run.cost.seconds, IsAbout(1));
  EXPECT_THAT(run.cost.joules, IsAbout(4));
  ASSERT_EQ(run.threads.size(), 4);
  EXPECT_THAT(kernelsOf(run, 1), ElementsAre("body"));
  EXPECT_THAT(kernelsOf(run, 3), ElementsAre("body"));
  EXPECT_THAT(run.threads[3].spans.back().end, IsAbout(1));

  program.platform = idealPlatform(2);
  EXPECT_THAT(program.run().cost.seconds, IsAbout(2));
}

TEST(Tasks, AShortNestedLoopRunsInlineUnlessForced) {
  Case program;
  const NodeId block = program.add(plan::Strategy::Tasks, {unordered("a", ms), unordered("b", 0.1)}, 1);
  program.graph.nodes[0].seconds = program.graph.nodes[block].seconds = ms;
  const NodeId loop = program.addLoop(25 * us, 4, 2, 1000, block);
  program.graph.regions[0].parts[1].inner = {loop};
  EXPECT_THAT(program.run().cost.seconds, IsAbout(0.05));
  program.layout().isForced = false;
  EXPECT_THAT(program.run().cost.seconds, IsAbout(0.1));
}

TEST(Timeline, RegionsTakeTurnsInsideALoop) {
  Case program;
  program.addNode("start", 1);
  const NodeId steps = program.addNode("steps", 0);
  program.addLoop(ms, 2, 2, 3, steps);
  program.addNode("swap", 3 * ms, 3, steps);
  program.addNode("finish", 1);
  const Simulation run = program.run(1000);
  EXPECT_FALSE(run.isAbridged);
  EXPECT_THAT(kernelsOf(run, 0),
              ElementsAre("start", "body", "swap", "body", "swap", "body", "swap", "finish"));
  ASSERT_EQ(run.threads[1].spans.size(), 3);
  EXPECT_THAT(run.threads[1].spans[2].start, IsAbout(1.004));
  EXPECT_THAT(run.threads[0].spans.back().end, IsAbout(run.cost.seconds));
}

TEST(Timeline, EndsOnTimeIfRunsAreAveraged) {
  Case program;
  const NodeId steps = program.addNode("steps", 0);
  const NodeId loop = program.addLoop(ms, 2, 2, 2.5, steps);
  program.graph.nodes[loop].runs = 6;
  program.addNode("swap", 6 * ms, 6, steps);
  const Simulation run = program.run(1000);
  EXPECT_FALSE(run.isAbridged);
  EXPECT_THAT(run.threads[0].spans.back().end, IsAbout(run.cost.seconds));
}

TEST(Timeline, SpansAddUpToTheTotals) {
  Case program = bursty();
  program.platform.message.seconds = program.platform.task.seconds = 10 * us;
  const Simulation run = program.run(100000);
  EXPECT_FALSE(run.isAbridged);
  for (const Simulation::Thread& thread : run.threads) {
    std::array<double, activityCount> seconds{};
    for (const Simulation::Span& span : thread.spans)
      seconds[std::size_t(span.activity)] += span.end - span.start;
    for (std::size_t i = 1; i < activityCount; ++i) EXPECT_NEAR(seconds[i], thread.seconds[i], 1e-9);
  }
}

TEST(Abridging, TheLengthOfAStreamAddsNoSpans) {
  for (const double trips : {1e6, 1e8, 1e12}) {
    Case program = staged({ordered("a", ms), ordered("b", 2 * ms)}, trips);
    program.addNode("finish", trips * ms);
    const Simulation run = program.run(2000);
    EXPECT_TRUE(run.isAbridged);
    EXPECT_LE(spanCount(run), 2000);
    EXPECT_THAT(run.cost.seconds, IsAbout(3 * trips * ms));
    EXPECT_THAT(secondsIn(run, 0, Activity::WaitsRoom), IsAbout(trips * ms));
    EXPECT_THAT(run.threads[0].spans.back().start, IsAbout(2 * trips * ms));
  }
}

TEST(Abridging, ManyRunsAreAddedUp) {
  Case program;
  const NodeId steps = program.addNode("steps", 0);
  program.addLoop(ms, 64, 4, 1e9, steps);
  program.addNode("swap", 1e9 * ms, 1e9, steps);
  const Simulation run = program.run(2000);
  EXPECT_TRUE(run.isAbridged);
  EXPECT_LE(spanCount(run), 2000);
  EXPECT_THAT(run.cost.seconds, IsAbout(17e9 * ms));
}

TEST(Abridging, SeesEveryPhaseOfALongStream) {
  Case program = staged({ordered("a", ms), ordered("b", ms)}, 1e7);
  for (int i = 0; i < 100000; ++i)
    for (const bool isHeavy : {i < 50000, i >= 50000})
      program.region().samples.push_back(isHeavy ? 1.5 * ms : 0.5 * ms);
  const Simulation run = program.run();
  EXPECT_THAT(run.cost.seconds, IsWithin(0.01, 1.5e7 * ms));
  EXPECT_THAT(secondsIn(run, 0, Activity::Working), IsAbout(1e7 * ms));
}

TEST(Simulation, IsRepeatable) {
  const auto endsOf = [](const Simulation& run) {
    std::vector<double> ends{run.cost.seconds, run.cost.joules};
    for (const Simulation::Thread& thread : run.threads)
      for (const Simulation::Span& span : thread.spans) ends.push_back(span.end);
    return ends;
  };
  EXPECT_EQ(endsOf(bursty().run(5000)), endsOf(bursty().run(5000)));
  EXPECT_EQ(bursty().run(5000).cost.seconds, bursty().run(0).cost.seconds);
}

TEST(Simulation, SkipsARegionThatNeverRan) {
  Case program;
  program.addLoop(ms, 0, 2, 0);
  const Simulation run = program.run(100);
  EXPECT_EQ(run.cost.seconds, 0);
  EXPECT_THAT(run.bottleneck, HasSubstr("no time"));
}

} // namespace
} // namespace heddle::model::fixture

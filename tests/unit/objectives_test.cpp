#include "model/objectives.h"

#include <gmock/gmock.h>

#include <algorithm>
#include <cmath>
#include <cstdlib>
#include <numeric>
#include <random>

namespace {
std::size_t allocations = 0;
}

[[gnu::noinline]] void* operator new(std::size_t size) {
  ++allocations;
  if (void* block = std::malloc(std::max<std::size_t>(size, 1))) return block;
  throw std::bad_alloc();
}
[[gnu::noinline]] void operator delete(void* block) noexcept { std::free(block); }
[[gnu::noinline]] void operator delete(void* block, std::size_t /*size*/) noexcept { std::free(block); }

namespace heddle::model {
namespace {

using plan::Mapping;
using plan::Strategy;
using testing::HasSubstr;

constexpr double stageCall = 2e-9;
constexpr Core big{0, 0}, slowBig{0, 1}, little{1, 0};

testing::Matcher<double> near(double value, double share = 1e-9) {
  return testing::DoubleNear(value, value * share);
}

/// Threads and transfers are free on it.
Platform ideal(int cores = 128) {
  return {.classes = {{"big", cores, 1, 4, 1, {{2000, 1}, {1000, 0.5}}},
                      {"little", cores, 0.25, 0.5, 0.1, {{1, 1}}}},
          .busBytesPerSecond = 1e18};
}

Platform priced() {
  Platform platform = ideal();
  platform.task = {2e-6, 1e-5};
  platform.message = {3e-7, 1e-7};
  platform.byte = {1e-9, 2e-9};
  return platform;
}

/// A region with a stage for each part.
struct Case {
  Case(Strategy strategy, double trips, std::vector<Core> threads, Mapping mapping = Mapping::Dealt)
      : region{.strategy = strategy, .iterations = trips},
        layout{.threads = std::move(threads), .mapping = mapping, .batch = 1, .isForced = true} {}

  /// `seconds` is for one iteration.
  Case& add(double seconds, Stage stage = {}) {
    region.parts.push_back({.seconds = seconds * region.iterations, .isOrdered = stage.isOrdered});
    layout.stageOf.push_back(int(layout.stages.size()));
    layout.stages.push_back(stage);
    return *this;
  }

  Cost on(const Platform& platform, std::span<const Inner> inner = {}) const {
    return predict(region, layout, platform, inner);
  }

  Region region;
  Layout layout;
};

Case loop(double trips, double seconds, std::vector<Core> threads) {
  return Case(Strategy::Loop, trips, std::move(threads)).add(seconds);
}

Case staged(double trips, int threads) {
  return {Strategy::Pipeline, trips, std::vector<Core>(threads), Mapping::Staged};
}

Case dealt(double trips, std::vector<Core> threads) {
  return {Strategy::Pipeline, trips, std::move(threads)};
}

Stage ordered(int thread = 0, int count = 1) { return {true, thread, count}; }
Stage replicated(int thread, int count) { return {false, thread, count}; }

// ---- Against the unrolled formula ----

/// The path cost of each stage of each batch, from those of its predecessors, and the sums that go with it.
class Unrolled {
public:
  Unrolled(const Case& pipeline, const Platform& platform)
      : region_(pipeline.region), layout_(pipeline.layout), platform_(platform),
        batch_(batchOf(region_, layout_, platform)), threadEnd_(layout_.threads.size()),
        busy_(layout_.threads.size()), ends_(layout_.stages.size()) {
    for (int batch = 0; batch * batch_ * region_.runs < region_.iterations; ++batch) addBatch(batch);
  }

  double seconds() const {
    return region_.runs * (std::ranges::max(threadEnd_) + tasks() * platform_.task.seconds);
  }
  double communication() const { return region_.runs * bytes_; }
  double longestBatch() const { return region_.runs * (longestBatch_ + platform_.message.seconds); }

  /// If all runs take `seconds`.
  double joules(double seconds) const {
    double sum = tasks() * platform_.task.joules + messages_ * platform_.message.joules +
                 bytes_ * platform_.byte.joules;
    for (std::size_t thread = 0; thread < busy_.size(); ++thread)
      sum += busy_[thread] * platform_.activeWatts(layout_.threads[thread]) +
             (seconds / region_.runs - busy_[thread]) * platform_.idleWatts(layout_.threads[thread]);
    return region_.runs * sum;
  }

private:
  bool isStaged() const { return layout_.mapping == Mapping::Staged; }
  double tasks() const { return double(busy_.size() - 1); }

  void addBatch(int batch) {
    const int firstFree = int(std::ranges::min_element(threadEnd_) - threadEnd_.begin());
    threads_.clear();
    for (const Stage& stage : layout_.stages)
      threads_.push_back(isStaged() ? stage.firstThread + batch % stage.threadCount : firstFree);
    double total = 0;
    for (int stage = 0; stage < std::ssize(ends_); ++stage) {
      const int thread = threads_[stage];
      const double seconds = executionTime(stage) + communicationTime(stage);
      threadEnd_[thread] = std::max(threadEnd_[thread], predecessors(stage, batch)) + seconds;
      ends_[stage].push_back(threadEnd_[thread]);
      busy_[thread] += seconds;
      total += seconds;
    }
    longestBatch_ = std::max(longestBatch_, total);
  }

  double executionTime(int stage) const {
    double seconds = stageCall;
    for (std::size_t part = 0; part < region_.parts.size(); ++part)
      if (layout_.stageOf[part] == stage) seconds += region_.parts[part].seconds / region_.iterations;
    return batch_ * seconds / platform_.speed(layout_.threads[threads_[stage]]);
  }

  double communicationTime(int stage) {
    const bool takesTurns =
        layout_.stages[stage].isOrdered && (!isStaged() || layout_.stages[stage].threadCount > 1);
    const int messages = int(takesTurns) + int(stage > 0 && threads_[stage] != threads_[stage - 1]);
    double bytes = 0;
    for (std::size_t part = 0; part < region_.parts.size(); ++part)
      if (takesTurns && layout_.stageOf[part] == stage) bytes += region_.parts[part].stateBytes;
    for (const Flow& flow : region_.flows)
      if (layout_.stageOf[flow.to] == stage && threads_[layout_.stageOf[flow.from]] != threads_[stage])
        bytes += batch_ * flow.bytes;
    messages_ += messages;
    bytes_ += bytes;
    return messages * platform_.message.seconds + bytes * platform_.byte.seconds;
  }

  double predecessors(int stage, int batch) const {
    double latest = 0;
    const auto after = [&](int other, std::int64_t distance, double delay = 0) {
      if (distance <= batch) latest = std::max(latest, ends_[other][batch - distance] + delay);
    };
    const int last = int(ends_.size()) - 1;
    if (stage > 0) after(stage - 1, 0);
    if (layout_.stages[stage].isOrdered) after(stage, 1);
    if (isStaged() && stage == 0) after(last, depthOf(layout_) * last + int(busy_.size()));
    for (const Sync& sync : layout_.syncs)
      if (sync.stage == stage) after(sync.after, sync.distance / batch_, platform_.message.seconds);
    return latest;
  }

  const Region& region_;
  const Layout& layout_;
  const Platform& platform_;
  int batch_;
  std::vector<double> threadEnd_;
  std::vector<double> busy_;
  std::vector<std::vector<double>> ends_; ///< For each stage and batch.
  std::vector<int> threads_;              ///< For each stage, of the latest batch.
  double messages_ = 0;
  double bytes_ = 0;
  double longestBatch_ = 0;
};

class RandomGraphs : public testing::Test {
protected:
  static constexpr int count = 1000;

  int between(int least, int most) { return least + int(engine_() % (most - least + 1)); }
  Core anyCore() { return std::array{big, slowBig, little}[between(0, 2)]; }

  Case graph(Mapping mapping, int batches) {
    const int batch = between(1, 4), runs = between(1, 3);
    Case made(Strategy::Pipeline, batches * batch * runs, {}, mapping);
    made.region.runs = runs;
    made.layout.batch = batch;
    made.layout.depth = between(0, 3);
    for (int stage = 0, stages = between(2, 7); stage < stages; ++stage) {
      made.layout.stages.push_back({.isOrdered = stage == 0 || between(0, 2) == 0});
      for (int parts = between(1, 3); parts > 0; --parts) addPart(made, stage);
    }
    return made;
  }

  Case stagedGraph(int mostReplicas, bool sharesThreads = false) {
    Case made = graph(Mapping::Staged, between(1, 150));
    std::vector<Core>& threads = made.layout.threads;
    for (Stage& stage : made.layout.stages) {
      if (sharesThreads && !threads.empty() && between(0, 1) == 0) {
        stage = {stage.isOrdered, (&stage - 1)->firstThread, (&stage - 1)->threadCount};
        if (!stage.isOrdered || stage.threadCount == 1) continue;
      }
      stage = {stage.isOrdered, int(threads.size()), threads.empty() ? 1 : between(1, mostReplicas)};
      threads.insert(threads.end(), stage.threadCount, anyCore());
    }
    return made;
  }

  Case dealtGraph() {
    const int threads = between(2, 12);
    Case made = graph(Mapping::Dealt, between(threads, 150));
    made.layout.threads.assign(threads, anyCore());
    return made;
  }

  /// Their distances leave the batch as it is.
  Case withSyncs(Case made) {
    Layout& layout = made.layout;
    for (int syncs = between(1, 3); syncs > 0; --syncs) {
      const int after = between(0, int(layout.stages.size()) - 1);
      const int least = layout.batch == 1 ? 1 : layout.batch * int(layout.threads.size());
      layout.syncs.push_back({between(0, after), after, least + between(0, 5)});
    }
    return made;
  }

  void expectExact(const Case& made) {
    const Cost cost = made.on(platform);
    const Unrolled unrolled(made, platform);
    ASSERT_THAT(cost.seconds, near(unrolled.seconds()));
    ASSERT_THAT(cost.communication, near(unrolled.communication()));
    ASSERT_THAT(cost.joules, near(unrolled.joules(cost.seconds)));
  }

  /// The time is never longer, and short by less than one batch takes through all stages.
  void expectWithinABatch(const Case& made) {
    const Cost cost = made.on(platform);
    const Unrolled unrolled(made, platform);
    ASSERT_LE(cost.seconds, unrolled.seconds() * (1 + 1e-9));
    ASSERT_GE(cost.seconds, unrolled.seconds() - unrolled.longestBatch());
    ASSERT_THAT(cost.communication, near(unrolled.communication()));
    ASSERT_THAT(cost.joules, near(unrolled.joules(cost.seconds)));
  }

  const Platform platform = priced();

private:
  void addPart(Case& made, int stage) {
    Region& region = made.region;
    const double seconds = 1e-7 * std::pow(1.1, between(0, 60));
    for (int flows = region.parts.empty() ? 0 : between(0, 2); flows > 0; --flows)
      region.flows.push_back({std::size_t(between(0, int(region.parts.size()) - 1)), region.parts.size(),
                              double(between(1, 2000))});
    region.parts.push_back({.seconds = seconds * region.iterations, .stateBytes = double(between(0, 500))});
    made.layout.stageOf.push_back(stage);
  }

  std::mt19937 engine_{20121};
};

TEST_F(RandomGraphs, StagesOnAThreadEachAreExact) {
  for (int i = 0; i < count && !HasFailure(); ++i) expectExact(stagedGraph(1));
}

TEST_F(RandomGraphs, DealtOnEqualCoresIsExact) {
  for (int i = 0; i < count && !HasFailure(); ++i) expectExact(dealtGraph());
}

TEST_F(RandomGraphs, ReplicasAreWithinABatch) {
  for (int i = 0; i < count && !HasFailure(); ++i) expectWithinABatch(stagedGraph(5));
}

TEST_F(RandomGraphs, SyncsAreWithinABatch) {
  for (int i = 0; i < count && !HasFailure(); ++i) {
    expectWithinABatch(withSyncs(stagedGraph(5)));
    expectWithinABatch(withSyncs(dealtGraph()));
  }
}

TEST_F(RandomGraphs, NeighboursThatShareThreadsAreWithinABatch) {
  for (int i = 0; i < count && !HasFailure(); ++i) {
    const Case made = stagedGraph(3, true);
    const Unrolled unrolled(made, platform);
    EXPECT_NEAR(made.on(platform).seconds, unrolled.seconds(), unrolled.longestBatch());
    EXPECT_THAT(made.on(platform).communication, near(unrolled.communication()));
  }
}

TEST_F(RandomGraphs, DealtOnUnequalCoresIsClose) {
  std::vector<double> errors;
  for (int i = 0; i < count; ++i) {
    Case made = graph(Mapping::Dealt, 200);
    made.layout.threads.assign(between(1, 4), big);
    made.layout.threads.insert(made.layout.threads.end(), between(1, 4), little);
    errors.push_back(std::abs(made.on(platform).seconds / Unrolled(made, platform).seconds() - 1));
  }
  std::ranges::sort(errors);
  EXPECT_LT(errors[count / 2], 0.04);
  EXPECT_LT(errors[count * 9 / 10], 0.2);
  EXPECT_LT(errors.back(), 0.5);
}

TEST_F(RandomGraphs, LoopsOfFewIterationsFollowTheFreeThread) {
  for (int i = 0; i < count; ++i) {
    const bool isEqual = i % 2 == 0;
    std::vector<Core> threads(between(1, 8), anyCore());
    if (!isEqual) std::ranges::generate(threads, [&] { return anyCore(); });
    const int trips = between(int(threads.size()), 32 * int(threads.size()));
    std::vector<double> ends(threads.size());
    for (int trip = 0; trip < trips; ++trip) {
      const auto first = std::ranges::min_element(ends);
      *first += 1 / platform.speed(threads[first - ends.begin()]);
    }
    const double seconds = loop(trips, 1, threads).on(ideal()).seconds, listed = std::ranges::max(ends);
    EXPECT_GE(seconds, listed - 1e-9);
    EXPECT_LE(seconds, listed + (isEqual ? 1e-9 : 1 / platform.speed(little)));
  }
}

// ---- Pipelines ----

TEST(Pipeline, SpendsItsBatchesOnTheDearestCycle) {
  const auto over = [](double trips) {
    return staged(trips, 4).add(1, ordered(0)).add(6, replicated(1, 2)).add(2, ordered(3)).on(ideal());
  };
  EXPECT_THAT(over(10).seconds, near(35, 1e-6));
  EXPECT_THAT(over(1e15).seconds, near(3e15, 1e-6));
}

TEST(Pipeline, AddsUpStagesThatShareAThread) {
  const Case ends = staged(1e6, 2).add(2, ordered(0)).add(3, ordered(1)).add(2, ordered(0));
  EXPECT_THAT(ends.on(ideal()).seconds, near(4e6, 1e-5));
}

TEST(Pipeline, GoesAtThePaceOfItsSlowestReplica) {
  Case mixed = staged(1e6, 3).add(0, ordered(0)).add(1, replicated(1, 2));
  mixed.layout.threads[2] = little;
  EXPECT_THAT(mixed.on(ideal()).seconds, near(2e6, 1e-5));
}

TEST(Pipeline, BalancesUnequalCoresUnlessTheyMeetWithEqualBatches) {
  Case open = dealt(1e8, {big, little}).add(0, ordered()).add(1e-6);
  EXPECT_THAT(open.on(ideal()).seconds, near(100 / 1.25, 0.01));
  Case meeting = open.add(0, ordered());
  EXPECT_THAT(meeting.on(ideal()).seconds, near(100 / 0.5, 0.01));
  meeting.layout.batch = 0;
  EXPECT_THAT(meeting.on(ideal()).seconds, near(100 / 1.25, 0.01));
}

TEST(Pipeline, ChoosesBatchesAsTheRuntimeDoes) {
  const auto batch = [](Mapping mapping, double trips, double seconds, const auto& change) {
    Case made =
        Case(Strategy::Pipeline, trips, {big, big}, mapping).add(0, ordered(0)).add(seconds, ordered(1));
    made.layout.batch = 0;
    change(made);
    return batchOf(made.region, made.layout, ideal());
  };
  const auto asItIs = [](Case&) {};
  EXPECT_EQ(batch(Mapping::Dealt, 1e6, 4.9e-6, asItIs), 10);
  EXPECT_EQ(batch(Mapping::Staged, 1e6, 4.9e-6, asItIs), 20);
  EXPECT_EQ(batch(Mapping::Dealt, 1e6, 1, asItIs), 1);
  EXPECT_EQ(batch(Mapping::Dealt, 1e6, 0, asItIs), 4096);
  EXPECT_EQ(batch(Mapping::Dealt, 80, 0, asItIs), 10);
  EXPECT_EQ(batch(Mapping::Dealt, 1e6, 4.9e-6, [](Case& made) { made.layout.threads = {little, little}; }),
            2);
  EXPECT_EQ(batch(Mapping::Dealt, 1e6, 0, [](Case& made) { made.region.tokenBytes = 1000; }), 255);
  EXPECT_EQ(batch(Mapping::Staged, 1e6, 0, [](Case& made) { made.region.tokenBytes = 1000; }), 63);
  EXPECT_EQ(batch(Mapping::Dealt, 1e6, 1, [](Case& made) { made.layout.batch = 5000; }), 5000);
  EXPECT_EQ(batch(Mapping::Dealt, 1e6, 0, [](Case& made) { made.layout.syncs = {{0, 1, 14}}; }), 7);
  EXPECT_EQ(batch(Mapping::Dealt, 1e6, 0, [](Case& made) { made.layout.syncs = {{1, 0, 14}}; }), 4096);
  EXPECT_EQ(depthOf({}), 2);
  EXPECT_EQ(depthOf({.depth = 5}), 5);
}

TEST(Pipeline, CountsItsTokensAndCopies) {
  Case made = staged(1000, 3).add(1, ordered(0)).add(1, replicated(1, 2));
  made.region.tokenBytes = 100;
  made.region.privateBytes = 1000;
  made.region.codeSize = 77;
  made.layout.batch = 4;
  made.layout.depth = 3;
  Cost cost = made.on(ideal());
  EXPECT_EQ(cost.latency, 4 * (3 + 3));
  EXPECT_EQ(cost.bufferBytes, 24 * 129 + 3000);
  EXPECT_EQ(cost.codeSize, 77);
  EXPECT_EQ(cost.cores, 3);
  made.layout.mapping = Mapping::Dealt;
  cost = made.on(ideal());
  EXPECT_EQ(cost.latency, 4 * 3);
  EXPECT_EQ(cost.bufferBytes, 12 * 129 + 3000);
}

// ---- Loops and tasks ----

TEST(Loop, SharesItsWorkBySpeed) {
  EXPECT_THAT(loop(1e6, 1e-6, {big, big, big, big}).on(ideal()).seconds, near(0.25));
  Case unequal = loop(1e6, 1e-6, {big, little});
  const double inBlocks = unequal.on(ideal()).seconds;
  unequal.layout.schedule = plan::Schedule::Dynamic;
  EXPECT_THAT(unequal.on(ideal()).seconds, near(0.8, 0.01));
  EXPECT_GT(inBlocks, unequal.on(ideal()).seconds);
}

TEST(Affine, PaysAMessageForEachHandOver) {
  Case wavefront = loop(1024, 1e-3, {big, big});
  wavefront.region.strategy = plan::Strategy::Affine;
  wavefront.region.handOvers = 100;
  Platform platform = ideal();
  platform.message.seconds = 1e-3;
  EXPECT_THAT(wavefront.on(platform).seconds, near(0.512 + 0.05));
}

TEST(Loop, TakesNoMoreThreadsThanItCanUse) {
  EXPECT_EQ(loop(3, 1, std::vector<Core>(8)).on(ideal()).cores, 3);
  Case brief = loop(1000, 45e-9, std::vector<Core>(8));
  EXPECT_EQ(brief.on(ideal()).cores, 8);
  brief.layout.isForced = false;
  EXPECT_EQ(brief.on(ideal()).cores, 4);
}

TEST(Loop, LosesLessToUnevenIterationsInSmallPieces) {
  Case uneven = loop(1e4, 1e-4, {big, big});
  uneven.region.samples.assign(100, 1e-4F);
  EXPECT_THAT(uneven.on(ideal()).seconds, near(0.5, 1e-6));
  std::fill_n(uneven.region.samples.begin(), 50, 0);
  std::fill_n(uneven.region.samples.rbegin(), 50, 2e-4F);
  EXPECT_THAT(uneven.on(ideal()).seconds, near(0.5 + 0.5 / 64, 1e-6));
  uneven.layout.schedule = plan::Schedule::Dynamic;
  EXPECT_THAT(uneven.on(ideal()).seconds, near(0.5 + 0.5 / 512, 1e-6));
}

TEST(Loop, PaysForSharedDataInTimeOnlyWithoutCoherence) {
  Case made = loop(1000, 1e-3, {big, big, big, big});
  made.region.parts[0].sharedBytes = 8;
  made.region.parts[0].inputBytes = 100;
  Platform platform = ideal();
  platform.byte = {1e-6, 1e-3};
  EXPECT_THAT(made.on(platform).communication, near(6300));
  EXPECT_THAT(made.on(platform).seconds, near(0.25));
  EXPECT_THAT(made.on(platform).joules, near(4 + 6.3));
  platform.isCoherent = false;
  EXPECT_THAT(made.on(platform).seconds, near(0.25 + 2100e-6));
  platform.busBytesPerSecond = 6300;
  EXPECT_THAT(made.on(platform).seconds, near(1));
}

TEST(Tasks, TakeAsLongAsTheBusiestThreadWhileTheOthersIdle) {
  Case made(Strategy::Tasks, 1, {big, little});
  made.add(3).add(2).add(1, {.firstThread = 1});
  made.region.parts[0].sharedBytes = 1000;
  made.region.parts[2].sharedBytes = 50;
  const Cost cost = made.on(ideal());
  EXPECT_THAT(cost.seconds, near(5));
  EXPECT_THAT(cost.joules, near(5 * 4 + 4 * 0.5 + 1 * 0.1));
  EXPECT_EQ(cost.communication, 50);
}

// ---- All regions ----

TEST(Region, SharesCoresAmongTooManyThreads) {
  const Cost cost = staged(1e6, 3).add(1, ordered(0)).add(1, ordered(1)).add(1, ordered(2)).on(ideal(2));
  EXPECT_THAT(cost.seconds, near(1.5e6, 1e-6));
  EXPECT_THAT(cost.joules, near(3e6 * 4, 1e-6));
  EXPECT_EQ(cost.cores, 2);
}

TEST(Region, SlowsDownWhenCoresCrowd) {
  Platform platform = ideal(5);
  platform.classes.pop_back();
  platform.crowding = 1.4;
  EXPECT_THAT(loop(1500, 1, std::vector<Core>(5)).on(platform).seconds, near(300 * 1.4));
  EXPECT_THAT(loop(1500, 1, std::vector<Core>(3)).on(platform).seconds, near(500 * 1.2));
}

TEST(Region, StaysSequentialWhereThreadsLose) {
  Case chatty = staged(1e6, 2).add(1e-8, ordered(0)).add(1e-8, ordered(1));
  Case marginal = staged(1e3, 2).add(1, ordered(0)).add(0.05, ordered(1));
  Case tiny = loop(100, 1e-7, {big, big});
  for (Case* made : {&chatty, &marginal, &tiny}) {
    EXPECT_EQ(made->on(priced()).cores, 2);
    made->layout.isForced = false;
    made->region.codeSize = 9;
    const Cost cost = made->on(priced());
    const double seconds =
        made->region.parts.front().seconds + (made == &tiny ? 0 : made->region.parts[1].seconds);
    EXPECT_THAT(cost.seconds, near(seconds));
    EXPECT_THAT(cost.joules, near(4 * seconds));
    EXPECT_EQ(cost.cores, 1);
    EXPECT_EQ(cost.codeSize, 9);
  }
}

TEST(Region, HasAFiniteCostWithoutRunsIterationsOrWork) {
  for (Case made : {loop(0, 0, {big, little}), dealt(0, {big, little}).add(0, ordered()).add(0, ordered()),
                    staged(0, 2).add(0, ordered(0)).add(0, ordered(1))})
    for (const double runs : {0, 5}) {
      made.region.runs = runs;
      EXPECT_NEAR(made.on(priced()).seconds, 0, 1e-4);
      EXPECT_NEAR(made.on(priced()).joules, 0, 1e-3);
    }
}

TEST(Region, CountsWhatIsNestedInAPart) {
  const Case made = staged(1e6, 2).add(1, ordered(0)).add(5, ordered(1));
  const Cost inside = loop(4e6, 1, {big, big, big, big}).on(ideal());
  const std::array inner{Inner{1, 4e6, inside}};
  const Cost cost = made.on(ideal(), inner);
  EXPECT_THAT(cost.seconds, near(2e6, 1e-5));
  EXPECT_THAT(cost.joules, near(6e6 * 4 + 1e6 * 1, 1e-5));
  EXPECT_EQ(cost.cores, 5);
  Platform small = ideal(2);
  small.classes.pop_back();
  EXPECT_THAT(made.on(small, inner).seconds, near(3e6, 1e-5));
}

TEST(Region, IsPredictedWithoutAllocating) {
  const Platform platform = priced();
  Case made = staged(1e9, 90);
  for (int stage = 0; stage < 30; ++stage) made.add(1e-3, stage == 0 ? ordered() : replicated(3 * stage, 3));
  made.region.parts.resize(96);
  made.layout.stageOf.resize(96, 29);
  made.layout.syncs = {{3, 9, 500}};
  const std::array inner{Inner{1, 1, {.seconds = 0.5, .cores = 2}}};
  const Case wide = loop(1e9, 1e-6, std::vector<Core>(300));
  const std::size_t before = allocations;
  const double asStaged = made.on(platform, inner).seconds;
  made.layout.mapping = Mapping::Dealt;
  const double asDealt = made.on(platform, inner).seconds, asLoop = wide.on(platform).seconds;
  EXPECT_EQ(allocations, before);
  EXPECT_THAT(asStaged, near(1e6, 0.01));
  EXPECT_THAT(asDealt, near(1e6, 0.01));
  EXPECT_THAT(asLoop, near(1e3 / 128, 0.01));
}

TEST(Region, NeedsCoherenceForAllButFifosAndArguments) {
  Platform local = ideal();
  local.isCoherent = false;
  const auto why = [&](const auto& change) -> std::string {
    Case made = staged(100, 3).add(1, ordered(0)).add(1, replicated(1, 2)).add(1, ordered(0));
    made.region.flows = {{0, 1, 8}, {0, 2, 8, "kept", true}};
    made.region.parts[2].writesInPlace = true;
    change(made);
    EXPECT_EQ(whyNotAdmitted(made.region, made.layout, ideal()), nullptr);
    const char* reason = whyNotAdmitted(made.region, made.layout, local);
    return reason ? reason : "admitted";
  };
  EXPECT_EQ(why([](Case&) {}), "admitted");
  EXPECT_THAT(why([](Case& made) { made.layout.mapping = Mapping::Dealt; }), HasSubstr("dealt"));
  EXPECT_THAT(why([](Case& made) { made.region.parts[1].writesInPlace = true; }), HasSubstr("in place"));
  EXPECT_THAT(why([](Case& made) { made.region.flows[0].isInPlace = true; }), HasSubstr("not in a FIFO"));
  EXPECT_THAT(why([](Case& made) { made.layout.stages[1].isOrdered = true; }), HasSubstr("take turns"));
  EXPECT_THAT(why([](Case& made) { made.layout.syncs = {{0, 1, 4}}; }), HasSubstr("loopsync"));
  EXPECT_EQ(why([](Case& made) { made = loop(9, 1, {big, big}); }), "admitted");
  EXPECT_THAT(why([](Case& made) { (made = loop(9, 1, {big, big})).region.parts[0].writesInPlace = true; }),
              HasSubstr("in place"));
}

TEST(Program, AddsItsRegionsToWhatStaysSequential) {
  Case outer = Case(Strategy::Tasks, 1, {big, big}).add(2).add(6, {.firstThread = 1});
  Case inner = loop(1024, 4.0 / 1024, {big, big});
  outer.region.node = 1;
  inner.region.node = 3;
  inner.layout.region = 1;
  TaskGraph graph{.nodes = {{.seconds = 10, .children = {1}},
                            {.seconds = 8, .children = {2}},
                            {.seconds = 5, .children = {3}},
                            {.seconds = 4}},
                  .regions = {outer.region, inner.region}};
  EXPECT_THAT(predict(graph, {little, {}}, ideal()).seconds, near(40));
  EXPECT_THAT(predict(graph, {little, {}}, ideal()).joules, near(20));
  EXPECT_THAT(predict(graph, {big, {inner.layout}}, ideal()).seconds, near(8));

  const Scenario both{big, {inner.layout, outer.layout}};
  EXPECT_THAT(predict(graph, both, ideal()).seconds, near(8));
  EXPECT_EQ(predict(graph, both, ideal()).cores, 2);
  graph.regions[0].parts[1].inner = {2};
  EXPECT_THAT(predict(graph, both, ideal()).seconds, near(6));
  EXPECT_THAT(predict(graph, both, ideal()).joules, near(10 * 4 + 2 * 1));
  EXPECT_EQ(predict(graph, both, ideal()).cores, 3);
}

} // namespace
} // namespace heddle::model

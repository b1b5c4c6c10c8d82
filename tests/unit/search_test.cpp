#include "hypervolume.h"
#include "legal_scenario.h"
#include "random_graph.h"
#include "search/pick.h"

#include <fmt/format.h>
#include <gmock/gmock.h>

namespace heddle::search {
namespace {

using model::Cost;
using model::Layout;
using model::TaskGraph;
using plan::Mapping;
using plan::Strategy;
using testing::Each;
using testing::ElementsAre;

constexpr GraphShape medium{.nodes = 14, .regions = 7, .leastParts = 3, .mostParts = 9};
constexpr double quick = 0.1;

std::vector<Solution> allOf(const Front& front) {
  std::vector<Solution> all = front.solutions;
  all.insert(all.end(), front.dominated.begin(), front.dominated.end());
  return all;
}

std::vector<Layout> layoutsIn(const Front& front) {
  std::vector<Layout> layouts;
  for (const Solution& solution : allOf(front))
    layouts.insert(layouts.end(), solution.scenario.layouts.begin(), solution.scenario.layouts.end());
  return layouts;
}

std::string textOf(const Cost& cost) {
  return fmt::format("{} {} {} {} {} {} {}", cost.seconds, cost.joules, cost.communication, cost.cores,
                     cost.bufferBytes, cost.latency, cost.codeSize);
}

std::string textOf(const Front& front) {
  std::string text = std::to_string(front.statistics.mutations);
  for (const Solution& solution : allOf(front)) text += '\n' + textOf(solution.cost);
  for (const Layout& layout : layoutsIn(front))
    text += fmt::format("\n{} {} {} {} {}", layout.region, layout.threads.size(),
                        fmt::join(layout.stageOf, ","), layout.batch, layout.depth);
  return text;
}

double bestSpeedup(const Front& front) {
  return front.solutions.front().cost.seconds / front.solutions.back().cost.seconds;
}

/// A program of one second that is one region.
TaskGraph oneRegion(Strategy strategy, std::vector<model::Part> parts) {
  const double iterations = strategy == Strategy::Tasks ? 1 : 1024;
  return {{{.seconds = 1, .regions = {0}}},
          {{.strategy = strategy, .iterations = iterations, .parts = std::move(parts)}}};
}

model::Part ordered(double seconds) { return {.seconds = seconds, .isOrdered = true}; }
model::Part unordered(double seconds) { return {.seconds = seconds}; }

/// Calls `check` with the fronts of random graphs on each kind of platform. They are searched once.
void forEachFront(const std::function<void(const TaskGraph&, const model::Platform&, const Front&)>& check) {
  struct Case {
    TaskGraph graph;
    model::Platform platform;
    Front front;
  };
  static const std::vector<Case> cases = [] {
    model::Platform uneven = shippedPlatform("biglittle");
    uneven.classes[0].count = 1;
    uneven.classes.push_back(uneven.classes[1]);
    uneven.classes[1].levels.resize(1);
    std::vector<Case> made;
    for (const model::Platform& platform : {equalCores(2), equalCores(4), equalCores(64), uneven,
                                            shippedPlatform("biglittle"), shippedPlatform("many64")})
      for (int i = 0; i < 2; ++i) {
        const TaskGraph graph = randomGraph(medium, made.size());
        made.push_back({graph, platform, searchFront(graph, platform, {.effort = quick})});
      }
    return made;
  }();
  for (const Case& one : cases) {
    SCOPED_TRACE(fmt::format("case {}", &one - cases.data()));
    check(one.graph, one.platform, one.front);
  }
}

TEST(Search, ReturnsOnlyWhatAParSpecCanStateAtTheModelsCost) {
  forEachFront([](const TaskGraph& graph, const model::Platform& platform, const Front& front) {
    for (const Solution& solution : allOf(front)) {
      expectLegal(graph, platform, solution.scenario);
      EXPECT_EQ(textOf(solution.cost), textOf(model::predict(graph, solution.scenario, platform)));
    }
  });
}

TEST(Search, StartsWithTheSequentialProgramAndThenGetsFaster) {
  forEachFront([](const TaskGraph&, const model::Platform&, const Front& front) {
    EXPECT_TRUE(front.solutions.front().scenario.layouts.empty());
    EXPECT_EQ(front.solutions.front().scenario.main, model::Core{});
    EXPECT_TRUE(std::ranges::is_sorted(std::span(front.solutions).subspan(1), std::greater{},
                                       [](const Solution& solution) { return solution.cost.seconds; }));
    EXPECT_GT(bestSpeedup(front), 1.3);
    EXPECT_THAT(front.solutions.size(), testing::AllOf(testing::Ge(8), testing::Le(40)));
    EXPECT_THAT(front.dominated.size(), testing::AllOf(testing::Ge(8), testing::Le(60)));
  });
}

TEST(Search, SolutionsNeitherDominateNorResembleEachOther) {
  const auto isNear = [](double a, double b) { return std::abs(a - b) <= 0.009 * std::max(a, b); };
  forEachFront([&](const TaskGraph&, const model::Platform&, const Front& front) {
    for (const Solution& a : front.solutions)
      for (const Solution& b : std::span(front.solutions).subspan(1)) {
        EXPECT_FALSE(dominates(a.cost, b.cost, Settings{}.objectives));
        EXPECT_EQ(std::ranges::equal(cornerOf(a.cost), cornerOf(b.cost), isNear), &a == &b);
      }
  });
}

TEST(Search, EveryRegionOfASolutionGainsSomething) {
  forEachFront([](const TaskGraph& graph, const model::Platform& platform, const Front& front) {
    for (const Solution& solution : front.solutions)
      for (std::size_t i = 0; i < solution.scenario.layouts.size(); ++i) {
        model::Scenario without = solution.scenario;
        without.layouts.erase(without.layouts.begin() + i);
        EXPECT_FALSE(std::ranges::equal(cornerOf(model::predict(graph, without, platform)),
                                        cornerOf(solution.cost), std::less_equal{}));
      }
  });
}

TEST(Search, DependsOnTheSeedButNotOnTheThreads) {
  const auto searched = [](std::uint64_t seed, unsigned threads) {
    return textOf(searchFront(randomGraph(medium, 3), shippedPlatform("biglittle"),
                              {.seed = seed, .effort = quick, .threads = threads}));
  };
  const std::string alone = searched(1, 1);
  EXPECT_EQ(searched(1, 2), alone);
  EXPECT_EQ(searched(1, 7), alone);
  EXPECT_NE(searched(2, 1), alone);
}

TEST(Search, ReportsProgressAndCountsItsWork) {
  std::vector<double> shares;
  const Statistics counts =
      searchFront(
          randomGraph(medium, 1), equalCores(4),
          {.effort = quick, .threads = 4, .onProgress = [&](double share) { shares.push_back(share); }})
          .statistics;
  ASSERT_GT(shares.size(), medium.regions);
  EXPECT_TRUE(std::ranges::is_sorted(shares));
  EXPECT_EQ(shares.back(), 1);
  EXPECT_EQ(counts.nodes, medium.nodes);
  EXPECT_GT(counts.individuals, counts.populations);
  EXPECT_THAT((std::array{counts.populations, counts.mutations, counts.crossovers}), Each(testing::Gt(0)));
}

TEST(Search, AnExceptionFromProgressReachesTheCaller) {
  const Settings settings{
      .effort = quick, .threads = 4, .onProgress = [](double) { throw std::range_error(""); }};
  EXPECT_THROW(searchFront(randomGraph(medium, 1), equalCores(4), settings), std::range_error);
}

TEST(Search, KeepsToTheStrategiesAndTheMapping) {
  const TaskGraph graph = randomGraph(medium, 2);
  for (const Strategy strategy : {Strategy::Loop, Strategy::Pipeline, Strategy::Tasks}) {
    std::set<Strategy> used;
    for (const Layout& layout :
         layoutsIn(searchFront(graph, equalCores(4), {.strategies = {strategy}, .effort = quick})))
      used.insert(graph.regions[layout.region].strategy);
    EXPECT_THAT(used, ElementsAre(strategy));
  }
  for (const Mapping mapping : {Mapping::Dealt, Mapping::Staged}) {
    std::set<Mapping> used;
    const Settings settings{.strategies = {Strategy::Pipeline}, .mapping = mapping, .effort = quick};
    for (const Layout& layout : layoutsIn(searchFront(graph, equalCores(4), settings)))
      used.insert(layout.mapping);
    EXPECT_THAT(used, ElementsAre(mapping));
  }
}

TEST(Search, KeepsToTheCoresTheLatencyAndTheNumberOfSolutions) {
  const TaskGraph graph = randomGraph(medium, 4);
  const model::Platform platform = shippedPlatform("biglittle");
  const Front unlimited = searchFront(graph, platform, {.effort = quick});
  ASSERT_GT(unlimited.solutions.back().cost.cores, 3);
  ASSERT_GT(unlimited.solutions.back().cost.latency, 6);
  const Front front =
      searchFront(graph, platform, {.mostCores = 3, .mostLatency = 6, .mostSolutions = 5, .effort = quick});
  EXPECT_EQ(front.solutions.size(), 5U);
  EXPECT_EQ(front.solutions.back().cost.cores, 3);
  for (const Solution& solution : allOf(front)) {
    EXPECT_LE(solution.cost.cores, 3);
    EXPECT_LE(solution.cost.latency, 6);
  }
}

TEST(Search, CoresAsAnObjectiveGiveAPlanForEachCount) {
  const TaskGraph graph = oneRegion(Strategy::Loop, {unordered(1)});
  const auto coresOf = [&](const std::set<Objective>& objectives) {
    std::vector<int> cores;
    for (const Solution& solution : searchFront(graph, equalCores(4), {objectives}).solutions)
      cores.push_back(solution.cost.cores);
    return cores;
  };
  EXPECT_THAT(coresOf({Objective::Time}), ElementsAre(1, 4));
  EXPECT_THAT(coresOf({Objective::Time, Objective::Cores}), ElementsAre(1, 2, 3, 4));
}

TEST(Search, ChoosingCoresMeetsADeadlineWithLessEnergy) {
  const TaskGraph graph = oneRegion(Strategy::Pipeline, {ordered(0.05), unordered(0.85), ordered(0.1)});
  const auto energyOf = [&](bool choosesCores) {
    const Front front = searchFront(graph, shippedPlatform("biglittle"), {.choosesCores = choosesCores});
    for (const Layout& layout : choosesCores ? std::vector<Layout>{} : layoutsIn(front))
      for (int thread = 0; thread < std::ssize(layout.threads); ++thread)
        EXPECT_EQ(layout.threads[thread], model::Core{thread >= 4});
    std::vector<Cost> costs;
    costs.reserve(front.solutions.size());
    for (const Solution& solution : front.solutions) costs.push_back(solution.cost);
    const Picked picked = pick(costs, costs.front(), {.goal = Goal::LeastEnergy, .leastSpeedup = 1.9});
    EXPECT_EQ(picked.shortfall, "");
    return costs[picked.index].joules;
  };
  EXPECT_LT(energyOf(true), 0.8 * energyOf(false));
}

TEST(Search, BalancesReplicasAndGivesATestNoThread) {
  const TaskGraph graph =
      oneRegion(Strategy::Pipeline,
                {{.isOrdered = true, .isTestOnly = true}, unordered(0.5), ordered(0.125), unordered(0.375)});
  const Front front = searchFront(graph, equalCores(8), {.mapping = Mapping::Staged});
  std::vector<std::pair<int, int>> threads;
  for (const model::Stage& stage : front.solutions.back().scenario.layouts.at(0).stages)
    threads.emplace_back(stage.firstThread, stage.threadCount);
  EXPECT_EQ(threads, (decltype(threads){{0, 1}, {0, 4}, {4, 1}, {5, 3}}));
}

TEST(Search, LeavesBatchAndDepthToTheRuntimeUnlessTheyMatter) {
  const TaskGraph graph = oneRegion(Strategy::Pipeline, {ordered(0.5), ordered(0.5)});
  const Layout layout = searchFront(graph, equalCores(4), {}).solutions.back().scenario.layouts.at(0);
  EXPECT_EQ(layout.batch, 0);
  EXPECT_EQ(layout.depth, 0);
  EXPECT_EQ(
      searchFront(graph, equalCores(4), {.mostLatency = 3}).solutions.back().scenario.layouts.at(0).depth, 1);
}

TEST(Search, NestsALoopInATaskOrAStage) {
  for (const Strategy strategy : {Strategy::Tasks, Strategy::Pipeline}) {
    TaskGraph graph = oneRegion(strategy, {ordered(0.25), ordered(0.75)});
    graph.regions[0].parts[1].inner = graph.nodes[0].children = {1};
    graph.nodes.push_back({.seconds = 0.75, .regions = {1}});
    graph.regions.push_back({.node = 1, .runs = 1024, .iterations = 1e6, .parts = {unordered(0.75)}});
    const Front front = searchFront(graph, equalCores(4), {});
    EXPECT_GT(bestSpeedup(front), 3.8);
    EXPECT_EQ(front.solutions.back().scenario.layouts.at(1).threads.size(), 3U);
  }
}

TEST(Search, KeepsWritersWithTheCallerWithoutCoherence) {
  std::vector<model::Part> parts(24, unordered(1.0 / 24));
  for (std::size_t i = 0; i < parts.size(); i += 4) parts[i].writesInPlace = true;
  const Front front =
      searchFront(oneRegion(Strategy::Tasks, parts), shippedPlatform("many64"), {.effort = quick});
  EXPECT_NEAR(bestSpeedup(front), 4, 0.05);
}

TEST(Search, ShowsTheFastestOfAMappingThatLoses) {
  TaskGraph graph = oneRegion(Strategy::Pipeline, {ordered(0.05), unordered(0.9), ordered(0.05)});
  graph.regions[0].flows = {{0, 1, 100}, {1, 2, 100}};
  const Settings staged{.objectives = {Objective::Time}, .mapping = Mapping::Staged};
  const Front front = searchFront(graph, equalCores(4), {staged.objectives});
  EXPECT_EQ(front.solutions.back().scenario.layouts.at(0).mapping, Mapping::Dealt);
  double fastest = HUGE_VAL;
  for (const Solution& loser : front.dominated)
    if (loser.scenario.layouts.at(0).mapping == Mapping::Staged)
      fastest = std::min(fastest, loser.cost.seconds);
  EXPECT_NEAR(fastest / searchFront(graph, equalCores(4), staged).solutions.back().cost.seconds, 1, 0.01);
}

TEST(Search, LeavesAProgramWithNothingToGainSequential) {
  TaskGraph tiny = oneRegion(Strategy::Loop, {unordered(1)}), unreached = tiny;
  tiny.regions[0].runs = 1e7;
  tiny.regions[0].iterations = 1e8;
  unreached.regions[0].runs = unreached.regions[0].iterations = 0;
  for (const TaskGraph& graph :
       {tiny, unreached, TaskGraph{{{}}}, oneRegion(Strategy::Pipeline, {ordered(1)}),
        oneRegion(Strategy::Tasks, {unordered(1)})}) {
    EXPECT_EQ(searchFront(graph, equalCores(4), {.choosesCores = false}).solutions.size(), 1U);
    for (const Solution& solution : searchFront(graph, shippedPlatform("biglittle"), {}).solutions)
      EXPECT_TRUE(solution.scenario.layouts.empty());
  }
  EXPECT_TRUE(layoutsIn(searchFront(randomGraph(medium, 1), equalCores(1), {})).empty());
}

TEST(Search, StaysWithinASectionsThreads) {
  std::vector<model::Part> parts;
  for (int i = 0; i < 40; ++i) parts.insert(parts.end(), {ordered(0.0125), unordered(0.0125)});
  for (const Strategy strategy : {Strategy::Pipeline, Strategy::Tasks}) {
    const TaskGraph graph = oneRegion(strategy, parts);
    const Front front = searchFront(graph, equalCores(64), {.effort = quick});
    EXPECT_GT(bestSpeedup(front), 20);
    for (const Solution& solution : allOf(front)) expectLegal(graph, equalCores(64), solution.scenario);
  }
}

TEST(Search, EnumeratesEachLayoutOnce) {
  const auto count = [](const TaskGraph& graph, int cores) {
    const Settings settings{.mapping = Mapping::Staged, .choosesCores = false};
    return searchFront(graph, equalCores(cores), settings).statistics.individuals;
  };
  // Five parts fall into two tasks in 15 ways and into three in 25, and any task may be the caller's.
  EXPECT_EQ(count(oneRegion(Strategy::Tasks, std::vector(5, unordered(0.2))), 3), 15 * 2 + 25 * 3U);
  // One stage, or two with one to three threads for the second; 11 batch sizes; 5 depths.
  EXPECT_EQ(count(oneRegion(Strategy::Pipeline, {ordered(0.3), unordered(0.7)}), 4), (1 + 3) * 11 * 5U);
}

TEST(Search, BreedingNearsTheTrueFrontWithAFractionOfTheWork) {
  for (const std::uint64_t seed : {1, 2}) {
    const TaskGraph graph = randomGraph({.nodes = 2, .regions = 1, .leastParts = 8, .mostParts = 8}, seed);
    const Front truth = searchFront(graph, equalCores(4), unthinned(Method::Exhaustive));
    const Front bred = searchFront(graph, equalCores(4), unthinned(Method::Genetic));
    EXPECT_THAT(shareOf(bred, truth), testing::AllOf(testing::Ge(0.99), testing::Le(1 + 1e-6)));
    EXPECT_LT(10 * bred.statistics.individuals, truth.statistics.individuals);
  }
}

TEST(Search, BreedingBeatsChanceAtEqualEffort) {
  for (const std::uint64_t seed : {1, 2}) {
    const TaskGraph graph = randomGraph({.nodes = 4, .regions = 2, .leastParts = 20, .mostParts = 25}, seed);
    const model::Platform platform = shippedPlatform("biglittle");
    const Settings settings{.mapping = Mapping::Staged, .effort = 0.3};
    Settings chance = settings;
    chance.method = Method::Random;
    const Front bred = searchFront(graph, platform, settings), drawn = searchFront(graph, platform, chance);
    EXPECT_LT(shareOf(drawn, bred), 0.99);
    EXPECT_LE(bred.statistics.individuals, drawn.statistics.individuals);
  }
}

TEST(Hypervolume, CountsOverlapsOnce) {
  const Front front{{{{}, {1, 3, 0}}, {{}, {2, 1, 2}}, {{}, {3, 3, 3}}, {{}, {5, 0, 0}}}};
  EXPECT_DOUBLE_EQ(hypervolume(front, {4, 4, 4}), 3 * 1 * 4 + 2 * 3 * 2 - 2 * 1 * 2);
}

} // namespace
} // namespace heddle::search

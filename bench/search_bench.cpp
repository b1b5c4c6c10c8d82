// Measures the search on random task graphs: against the true front, against random search, and for speed.
// Each section is named by an argument; without any, all run. It fails if the search misses a target.
#include "hypervolume.h"
#include "random_graph.h"

#include <ctime>
#include <fmt/format.h>
#include <numeric>

namespace heddle::search {
namespace {

constexpr int graphs = 8;
constexpr int timedRuns = 3;
constexpr GraphShape large{.nodes = 100, .regions = 30, .leastParts = 4, .mostParts = 25};
constexpr GraphShape longPipeline{.nodes = 2, .regions = 1, .leastParts = 25, .mostParts = 25};
constexpr double leastShare = 0.99;
constexpr double leastIndividualsPerSecond = 300'000;
constexpr double mostSeconds = 2;

struct Series {
  std::vector<double> values;

  void add(double value) { values.push_back(value); }
  double sum() const { return std::accumulate(values.begin(), values.end(), 0.0); }
  double mean() const { return sum() / static_cast<double>(values.size()); }
  double least() const { return std::ranges::min(values); }
  double most() const { return std::ranges::max(values); }
};

struct Target {
  std::string name;
  model::Platform platform;
};

std::vector<Target> targets() {
  return {{"2 cores", equalCores(2)},   {"arm4", shippedPlatform("arm4")},
          {"8 cores", equalCores(8)},   {"biglittle", shippedPlatform("biglittle")},
          {"64 cores", equalCores(64)}, {"many64", shippedPlatform("many64")}};
}

bool compareWithTruth(const Target& target, GraphShape shape) {
  Series found, returned, space, tried;
  for (int seed = 1; seed <= graphs; ++seed) {
    const model::TaskGraph graph = randomGraph(shape, seed);
    const Front truth = searchFront(graph, target.platform, unthinned(Method::Exhaustive));
    const Front bred = searchFront(graph, target.platform, unthinned(Method::Genetic));
    found.add(shareOf(bred, truth));
    returned.add(shareOf(searchFront(graph, target.platform, {.method = Method::Genetic}), truth));
    space.add(static_cast<double>(truth.statistics.individuals));
    tried.add(static_cast<double>(bred.statistics.individuals));
  }
  fmt::print("{:<10} {:>7} {:>9.0f} {:>9.0f} {:>8.2f}% {:>8.2f}% {:>8.2f}% {:>8.2f}%\n", target.name,
             shape.regions, space.mean(), tried.mean(), 100 * found.mean(), 100 * found.least(),
             100 * returned.mean(), 100 * returned.least());
  return found.least() >= leastShare;
}

bool againstTruth() {
  fmt::print(
      "Share of the true front's hypervolume, without enumeration: all that is found, and the thinned front\n"
      "{:<10} {:>7} {:>9} {:>9} {:>9} {:>9} {:>9} {:>9}\n",
      "platform", "regions", "layouts", "evaluated", "found", "worst", "thinned", "worst");
  const std::vector<Target> all = targets();
  bool isGood = compareWithTruth(all[1], {.nodes = 2, .regions = 1, .leastParts = 8, .mostParts = 9});
  isGood &= compareWithTruth(all[1], {.nodes = 6, .regions = 3, .leastParts = 7, .mostParts = 8});
  isGood &= compareWithTruth(all[2], {.nodes = 2, .regions = 1, .leastParts = 6, .mostParts = 6});
  isGood &= compareWithTruth(all[3], {.nodes = 2, .regions = 1, .leastParts = 4, .mostParts = 4});
  return isGood;
}

bool compareWithChance(const Target& target) {
  Series ratio, faster, bredCount, drawnCount;
  for (int seed = 1; seed <= graphs; ++seed) {
    const model::TaskGraph graph =
        randomGraph({.nodes = 12, .regions = 5, .leastParts = 20, .mostParts = 25}, seed);
    const Front bred = searchFront(graph, target.platform, {.mostSolutions = 100, .method = Method::Genetic});
    const Front drawn = searchFront(graph, target.platform, {.mostSolutions = 100, .method = Method::Random});
    ratio.add(1 / shareOf(drawn, bred));
    faster.add(drawn.solutions.back().cost.seconds / bred.solutions.back().cost.seconds);
    bredCount.add(static_cast<double>(bred.statistics.individuals));
    drawnCount.add(static_cast<double>(drawn.statistics.individuals));
  }
  fmt::print("{:<10} {:>9.0f} {:>9.0f} {:>9.3f} {:>9.3f} {:>9.3f}\n", target.name, bredCount.mean(),
             drawnCount.mean(), ratio.mean(), ratio.least(), faster.mean());
  return ratio.mean() > 1;
}

bool againstChance() {
  fmt::print("Genetic over random search at equal effort: the hypervolume, and the best speedup\n"
             "{:<10} {:>9} {:>9} {:>9} {:>9} {:>9}\n",
             "platform", "bred", "drawn", "volume", "worst", "speedup");
  bool isGood = true;
  for (const Target& target : targets()) isGood &= compareWithChance(target);
  return isGood;
}

double cpuSeconds() { return static_cast<double>(std::clock()) / CLOCKS_PER_SEC; }

struct Timing {
  Series seconds;
  Series individuals;

  double rate() const { return individuals.sum() / seconds.sum(); }
};

Timing timeSearches(GraphShape shape, const model::Platform& platform) {
  Timing timing;
  for (int seed = 1; seed <= graphs / 2; ++seed) {
    const model::TaskGraph graph = randomGraph(shape, seed);
    Statistics statistics;
    Series runs;
    for (int run = 0; run < timedRuns; ++run) {
      const double start = cpuSeconds();
      statistics = searchFront(graph, platform, {.threads = 1}).statistics;
      runs.add(cpuSeconds() - start);
    }
    timing.seconds.add(runs.least());
    timing.individuals.add(static_cast<double>(statistics.individuals));
  }
  return timing;
}

/// The large graph's time includes combining the regions' fronts, which evaluates no individuals.
bool time(const Target& target) {
  const Timing whole = timeSearches(large, target.platform),
               one = timeSearches(longPipeline, target.platform);
  fmt::print("{:<10} {:>9.2f} {:>9.2f} {:>11.0f} {:>9.0f} {:>13.0f}\n", target.name, whole.seconds.mean(),
             whole.seconds.most(), whole.individuals.mean(), whole.rate(), one.rate());
  return one.rate() >= leastIndividualsPerSecond && whole.seconds.most() < mostSeconds;
}

bool forSpeed() {
  fmt::print("CPU time on one core, best of {}: {} nodes with {} regions, and the rate for one pipeline of "
             "{} parts\n"
             "{:<10} {:>9} {:>9} {:>11} {:>9} {:>13}\n",
             timedRuns, large.nodes, large.regions, longPipeline.mostParts, "platform", "seconds", "worst",
             "individuals", "a second", "one pipeline");
  bool isGood = true;
  for (const Target& target : targets()) isGood &= time(target);
  return isGood;
}

} // namespace
} // namespace heddle::search

int main(int argc, char** argv) {
  using namespace heddle::search;
  const std::map<std::string, bool (*)()> sections{
      {"truth", againstTruth}, {"random", againstChance}, {"speed", forSpeed}};
  std::vector<std::string> names(argv + 1, argv + argc);
  if (names.empty()) names = {"truth", "random", "speed"};
  if (!std::ranges::all_of(names, [&](const std::string& name) { return sections.contains(name); })) {
    fmt::print(stderr, "usage: search_bench [truth] [random] [speed]\n");
    return 2;
  }
  bool isGood = true;
  for (const std::string& name : names) {
    const bool isMet = sections.at(name)();
    fmt::print("{}\n", isMet ? "" : "A target is missed.\n");
    isGood &= isMet;
  }
  return isGood ? 0 : 1;
}

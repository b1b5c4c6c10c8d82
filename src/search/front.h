// The multi-objective search: the trade-offs that a task graph offers on a platform.
#pragma once

#include "model/scenario.h"

#include <functional>
#include <set>

namespace heddle::search {

enum class Objective : std::uint8_t { Time, Energy, Communication, Cores, Buffers, CodeSize };

/// How a region's layouts are searched. All but the first are for judging the search itself.
enum class Method : std::uint8_t {
  Automatic, ///< Exhaustive where the layouts are few, and else genetic.
  Genetic,
  Exhaustive,
  Random,
};

struct Settings {
  std::set<Objective> objectives{Objective::Time, Objective::Energy, Objective::Communication};
  std::set<plan::Strategy> strategies{plan::Strategy::Loop, plan::Strategy::Pipeline, plan::Strategy::Tasks,
                                      plan::Strategy::Affine, plan::Strategy::Irregular};
  std::optional<plan::Mapping> mapping;
  std::optional<int> mostCores;
  std::optional<double> mostLatency;
  bool choosesCores = true; ///< Otherwise threads take the classes in order, each at its first level.
  std::uint64_t seed = 1;
  std::size_t mostSolutions = 40;
  double resolution = 0.01; ///< Solutions that differ by less than this share count as one.
  Method method = Method::Automatic;
  double effort = 1;    ///< A factor on the number of individuals.
  unsigned threads = 0; ///< That do the search. 0 is one for each CPU.
  /// Told the share of the work that is done, by one thread at a time.
  std::function<void(double)> onProgress;
};

struct Solution {
  model::Scenario scenario;
  model::Cost cost;
};

struct Statistics {
  std::size_t nodes = 0;
  std::size_t populations = 0;
  std::size_t individuals = 0;
  std::size_t mutations = 0;
  std::size_t crossovers = 0;
  double seconds = 0;
};

struct Front {
  std::vector<Solution> solutions; ///< The sequential program, and the rest from the slowest to the fastest.
  std::vector<Solution> dominated; ///< Some of those that lost, of every kind.
  Statistics statistics;
};

/// The same graph, platform and settings give the same front, on any number of threads.
Front searchFront(const model::TaskGraph& graph, const model::Platform& platform, const Settings& settings);

/// Whether `a` is no worse than `b` in all the objectives, and better in one.
bool dominates(const model::Cost& a, const model::Cost& b, const std::set<Objective>& objectives);

} // namespace heddle::search

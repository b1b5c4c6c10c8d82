// The best individuals that a search has seen, whatever became of them in the population.
#pragma once

#include "search/genetic/chromosome.h"
#include "search/genetic/pareto.h"

namespace heddle::search::genetic {

struct Individual {
  Chromosome chromosome;
  Outcome outcome;
  Point point{};
};

class Archive {
public:
  Archive(const Axes& axes, Grain grain) : axes_(axes), grain_(grain) {}

  /// Keeps it if nothing dominates it.
  void offer(const Individual& individual);
  /// Keeps it if it is the fastest of its kind, dominated or not.
  void time(const Individual& individual);

  /// Of those offered, of which there must be one.
  const Individual& any(Random& random) const { return members_[random.below(members_.size())]; }
  /// Of those timed, of which there must be one.
  const Individual& fastest() const { return *fastest_[fastestKind_]; }
  /// The front, thinned to the grain, and the fastest of each kind.
  std::vector<Individual> takeAll();

private:
  void prune();

  const Axes& axes_;
  Grain grain_;
  std::vector<Individual> members_;
  std::vector<Point> points_; ///< The members', close together.
  std::array<std::optional<Individual>, kindCount> fastest_;
  std::size_t fastestKind_ = 0;
};

} // namespace heddle::search::genetic

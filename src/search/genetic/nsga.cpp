#include "search/genetic/nsga.h"

#include <algorithm>

namespace heddle::search::genetic {
namespace {

using Verdict = Trials::Verdict;

constexpr std::size_t leastPopulation = 12, mostPopulation = 48;
constexpr std::size_t leastGenerations = 30;
constexpr std::size_t mostFoundingDraws = 500;
constexpr double crossOverRate = 0.4;
/// Where parents come from, if not from the population. The fastest plan is the one that is picked most.
constexpr double archiveRate = 0.45, fastestRate = 0.15;
/// Of mutating once more.
constexpr double mutationRate = 0.35;
/// Further mutations of an offspring that has been seen before.
constexpr int mostRetries = 3;

class Population {
public:
  Population(Trials& trials, Random& random)
      : trials_(trials), random_(random),
        size_(std::clamp(trials.budget() / leastGenerations, leastPopulation, mostPopulation)) {}

  /// From the space's seeds, and from chance. False if nothing legal turns up.
  bool found() {
    for (Genes& genes : trials_.space.seeds()) {
      vacancy().chromosome.genes = std::move(genes);
      admitIf(trials_.tryOut(vacancy()));
    }
    for (std::size_t draw = 0; draw < (alive_ > 0 ? size_ : mostFoundingDraws); ++draw)
      admitIf(trials_.tryAny(vacancy(), random_));
    return alive_ > 0;
  }

  void breed() {
    while (alive_ < parents_ + size_ && !trials_.areOver()) admitIf(conceive(vacancy()));
  }

  /// Leaves the survivors first in the pool, the best of them first. New ones on the front go to the archive.
  void select() {
    points_.clear();
    for (std::size_t i = 0; i < alive_; ++i) points_.push_back(pool_[i]->point);
    const Ranking ranking = rank(points_, trials_.axes, size_);
    for (const std::size_t index : ranking.front)
      if (index >= parents_) trials_.archive.offer(*pool_[index]);
    for (const std::size_t index : ranking.best) next_.push_back(std::move(pool_[index]));
    for (std::unique_ptr<Individual>& rest : pool_)
      if (rest) next_.push_back(std::move(rest));
    pool_.swap(next_);
    next_.clear();
    parents_ = alive_ = ranking.best.size();
    ++trials_.statistics.populations;
  }

private:
  /// Where the next individual is made. The dead are used again, so that breeding allocates nothing.
  Individual& vacancy() {
    if (alive_ == pool_.size())
      pool_.push_back(std::make_unique<Individual>(Individual{trials_.space.blank()}));
    return *pool_[alive_];
  }

  void admitIf(Verdict verdict) { alive_ += verdict == Verdict::Legal; }

  /// The better of two, or one from the archive, or the fastest so far.
  const Chromosome& parent() {
    const double source = random_.fraction();
    if (source < fastestRate) return trials_.archive.fastest().chromosome;
    if (source < fastestRate + archiveRate) return trials_.archive.any(random_).chromosome;
    const std::size_t first = random_.below(parents_), second = random_.below(parents_);
    return pool_[std::min(first, second)]->chromosome;
  }

  Verdict conceive(Individual& child) {
    child.chromosome = parent();
    if (random_.chance(crossOverRate)) {
      crossOver(child.chromosome, parent(), random_);
      ++trials_.statistics.crossovers;
    } else {
      mutate(child);
    }
    while (random_.chance(mutationRate)) mutate(child);
    Verdict verdict = trials_.tryOut(child);
    for (int retry = 0; retry < mostRetries && verdict == Verdict::Repeated; ++retry) {
      mutate(child);
      verdict = trials_.tryOut(child);
    }
    return verdict;
  }

  void mutate(Individual& child) {
    trials_.space.mutate(child.chromosome, random_);
    ++trials_.statistics.mutations;
  }

  Trials& trials_;
  Random& random_;
  const std::size_t size_;
  std::vector<std::unique_ptr<Individual>> pool_; ///< The parents, their offspring, and then the dead.
  std::vector<std::unique_ptr<Individual>> next_;
  std::vector<Point> points_;
  std::size_t parents_ = 0;
  std::size_t alive_ = 0;
};

} // namespace

void evolve(Trials& trials, Random& random) {
  Population population(trials, random);
  if (!population.found()) return;
  population.select();
  while (!trials.areOver()) {
    population.breed();
    population.select();
  }
}

} // namespace heddle::search::genetic

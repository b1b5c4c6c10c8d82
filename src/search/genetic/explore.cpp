#include "search/genetic/explore.h"

#include "search/genetic/nsga.h"

#include <algorithm>
#include <cmath>

namespace heddle::search::genetic {
namespace {

constexpr int probes = 48;
constexpr double leastBudget = 40;
/// Evaluations for each doubling of a space's size, of which no more than `mostBits` count.
constexpr double budgetPerBit = 700;
constexpr double mostBits = 48;
/// A space is enumerated if it has no more than this many chromosomes for each evaluation of its budget.
constexpr std::size_t mostOverrun = 2;
/// The estimate of a size is seldom this many times too large.
constexpr double mostError = 10;

/// Knuth's estimate of a tree's leaves, from random paths.
double estimateSize(Space& space, Random& random) {
  Chromosome chromosome = space.blank();
  double sum = 0;
  for (int probe = 0; probe < probes; ++probe) {
    Reader reader(chromosome, random);
    space.decode(reader);
    sum += reader.rarity();
  }
  return sum / probes;
}

bool hasAtMost(Space& space, std::size_t most, double estimate) {
  if (estimate > mostError * static_cast<double>(most)) return false;
  Chromosome chromosome = space.blank();
  for (std::size_t count = 0; count < most; ++count) {
    Reader reader(chromosome);
    space.decode(reader);
    if (!advance(chromosome)) return true;
  }
  return false;
}

void drawAtRandom(Trials& trials, Random& random) {
  Individual individual{trials.space.blank()};
  while (!trials.areOver())
    if (trials.tryAny(individual, random) == Trials::Verdict::Legal) trials.archive.offer(individual);
}

} // namespace

Harvest explore(Space& space, const Axes& axes, Grain grain, Effort effort, Random random) {
  const double size = estimateSize(space, random);
  const double budget =
      leastBudget + budgetPerBit * effort.weight * std::clamp(std::log2(size), 0.0, mostBits);
  Trials trials(space, axes, grain, static_cast<std::size_t>(budget));
  Method method = effort.method;
  if (method == Method::Automatic)
    method = hasAtMost(space, mostOverrun * trials.budget(), size) ? Method::Exhaustive : Method::Genetic;
  if (method == Method::Exhaustive)
    trials.tryAll();
  else if (method == Method::Random)
    drawAtRandom(trials, random);
  else
    evolve(trials, random);
  return trials.harvest();
}

} // namespace heddle::search::genetic

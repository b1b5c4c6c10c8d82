// The critical paths of loops, affine regions and tasks, which have no FIFOs.
#include "model/run.h"

#include "support/error.h"

#include <algorithm>
#include <cmath>

namespace heddle::model {
namespace {

/// The time for `count` equal pieces of one second's work in all, when a free thread takes the next. No piece
/// starts after all the others could have been done. That is exact on equal cores, and else an upper bound.
double timeForPieces(const Run& run, double count) {
  const double lastStart = (count - 1) / run.totalSpeed() * (1 + 1e-12);
  double end = 0;
  for (int thread = 0; thread < run.team(); ++thread)
    if (const double speed = run.speed(thread); thread == 0 || speed != run.speed(thread - 1))
      end = std::max(end, (std::floor(lastStart * speed) + 1) / speed);
  return end / count;
}

/// The standard deviation of an iteration's time over its mean, from a few evenly spaced samples.
double unevenness(const Region& region) {
  constexpr std::size_t mostLooks = 16;
  const std::size_t count = region.samples.size(), looks = std::min(count, mostLooks);
  double sum = 0, squares = 0;
  for (std::size_t look = 0; look < looks; ++look) {
    const double seconds = region.samples[count == looks ? look : (2 * look + 1) * count / (2 * mostLooks)];
    sum += seconds;
    squares += seconds * seconds;
  }
  return sum > 0 ? std::sqrt(std::max(squares * double(looks) / (sum * sum) - 1, 0.0)) : 0;
}

} // namespace

double timeLoop(Run& run) {
  const double alone = run.work() / run.platform.speed(run.layout.threads.front());
  run.hire(loopTeamOf(run.region, run.layout, alone));
  const double trips = double(tripsOf(run.region));
  const double pieces = double(piecesOf(run.region, run.layout, alone, run.team()));
  const double others = run.team() - 1, even = run.work() / run.totalSpeed();

  const Load& load = run.loads().front();
  const double fetched = load.sharedBytes * (1 - run.speed(0) / run.totalSpeed()) + load.inputBytes * others;
  const double fetching = others > 0 ? run.fetch(fetched) / others : 0;
  const double handing = others > 0 ? run.send(run.region.handOvers, 0) / run.team() : 0;
  for (int thread = 0; thread < run.team(); ++thread)
    run.occupy(thread, even + handing + (thread > 0 ? fetching : 0));

  const double path = run.work() * std::max(timeForPieces(run, pieces), timeForPieces(run, trips));
  const double straggling = unevenness(run.region) * even * others / pieces;
  return std::min(path + straggling, run.work() / run.slowestSpeed()) + fetching + handing;
}

double timeTasks(Run& run) {
  run.hire(std::min(int(run.layout.threads.size()), mostTeam));
  double path = 0;
  for (std::size_t task = 0; task < run.loads().size(); ++task) {
    const Load& load = run.loads()[task];
    const int thread = run.layout.stages[task].firstThread;
    ensure(thread < run.team(), "a task without a thread");
    const double fetching = thread > 0 ? run.fetch(load.sharedBytes + load.inputBytes) : 0;
    run.occupy(thread, load.seconds / run.speed(thread) + fetching);
    path = std::max(path, run.busy(thread));
  }
  return path;
}

} // namespace heddle::model

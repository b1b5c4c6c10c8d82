// The critical path of a pipeline, without unrolling it.
//
// Unrolled, a pipeline is a graph with a node for each stage of each batch. Forward edges lead a batch
// through the stages. Every other edge leads to a later batch and to the same or an earlier stage: a thread
// or a turn becomes free, a slot of the ring does, or a sync is met. So each path is one batch's way through
// all stages, and some *cycles*, each of which repeats a stretch of stages and moves on by its distance in
// batches. The longest path spends the batches on the cycle that costs most for each.
//
// With stages of 1, 6 and 2 s, the second on two threads, the cycles are 1 s, 6 s for two batches, and 2 s.
// Ten batches take 9 s for the first, 4 x 6 s for eight more, and 2 s for the last.
//
// What the dearest cycle leaves over goes only to cycles of distance 1. So the result can be short, by less
// than one cycle.
#include "model/run.h"

#include "support/error.h"

#include <algorithm>
#include <cmath>
#include <numeric>

namespace heddle::model {
namespace {

using PerStage = std::array<double, mostStages>;

/// The dearest way to get from the first batch to the last.
class Cycles {
public:
  /// `unit` is the dearest cycle of distance 1.
  Cycles(double batches, double unit) : steps_(batches - 1), unit_(unit) {}

  void add(double seconds, double distance) {
    const double excess = seconds - distance * unit_;
    if (excess > 0) excess_ = std::max(excess_, std::floor(steps_ / distance) * excess);
  }

  double seconds() const { return steps_ * unit_ + excess_; }

private:
  double steps_;
  double unit_;
  double excess_ = 0;
};

/// The share of batches that two stages do on different threads.
double shareApart(const Stage& a, const Stage& b) {
  const int common = std::min(a.firstThread + a.threadCount, b.firstThread + b.threadCount) -
                     std::max(a.firstThread, b.firstThread);
  if (common <= 0 || (a.firstThread - b.firstThread) % std::gcd(a.threadCount, b.threadCount) != 0) return 1;
  return 1 - double(common) / std::lcm(a.threadCount, b.threadCount);
}

class Pipeline {
public:
  explicit Pipeline(Run& run)
      : run_(run), stages_(run.layout.stages), shape_(run.region, run.layout),
        calls_(double(shape_.trips) * callSeconds), work_(run.work() + double(stages_.size()) * calls_) {
    run.hire(shape_.team);
    batch_ = batchAt(run.totalSpeed() / run.team());
    batches_ = std::ceil(double(shape_.trips) / batch_);
    const double inFlight = shape_.isStaged ? double(shape_.slots) : batch_ * run.team();
    run.hold(double(shape_.slots) * shape_.slotBytes, std::min(inFlight, double(shape_.trips)));
  }

  double timeStaged();
  double timeDealt();

private:
  double batchAt(double speed) const { return shape_.batch(work_ / double(shape_.trips) / speed); }
  double workOf(std::size_t stage) const { return run_.loads()[stage].seconds + calls_; }
  double takeTurns(std::size_t stage) {
    return run_.send(batches_, batches_ * run_.loads()[stage].stateBytes);
  }
  double fill() const { return std::accumulate(times_.begin(), times_.begin() + stages_.size(), 0.0); }
  void receiveFlows();
  double bookStage(std::size_t index);
  double busiestSharedThread() const;
  double paceLimit() const;
  void addSyncs(Cycles& cycles) const;
  template <class Visit> void forEachSync(Visit visit) const;
  double unitOfSyncs() const;

  Run& run_;
  std::span<const Stage> stages_;
  PipelineShape shape_;
  double calls_; ///< Of one stage, in the profile's time.
  double work_;
  double batch_ = 1;
  double batches_ = 1;
  PerStage times_; ///< For a batch, once the stage is booked. Until then, what it spends on its flows.
};

/// Visits the seconds and the distance of each sync's cycle. One on an earlier stage holds anyway.
template <class Visit> void Pipeline::forEachSync(Visit visit) const {
  for (const Sync& sync : run_.layout.syncs)
    if (sync.after >= sync.stage)
      visit(std::accumulate(&times_[sync.stage], &times_[sync.after] + 1, run_.platform.message.seconds),
            std::max(std::floor(double(sync.distance) / batch_), 1.0));
}

double Pipeline::unitOfSyncs() const {
  double unit = 0;
  forEachSync(
      [&](double seconds, double distance) { unit = distance == 1 ? std::max(unit, seconds) : unit; });
  return unit;
}

void Pipeline::addSyncs(Cycles& cycles) const {
  forEachSync([&](double seconds, double distance) { cycles.add(seconds, distance); });
}

// ---- Staged ----

void Pipeline::receiveFlows() {
  const double trips = run_.region.iterations / run_.region.runs;
  times_[0] = 0;
  for (std::size_t stage = 1; stage < stages_.size(); ++stage)
    times_[stage] = run_.send(batches_ * shareApart(stages_[stage - 1], stages_[stage]), 0);
  for (const Flow& flow : run_.region.flows) {
    const int from = run_.layout.stageOf[flow.from], to = run_.layout.stageOf[flow.to];
    if (from != to) times_[to] += run_.send(0, flow.bytes * trips * shareApart(stages_[from], stages_[to]));
  }
}

/// Replicas get equal shares, so the slowest sets the stage's time. Returns what a replica fetches at first.
double Pipeline::bookStage(std::size_t index) {
  const Stage& stage = stages_[index];
  const Load& load = run_.loads()[index];
  ensure(stage.threadCount >= 1 && stage.firstThread + stage.threadCount <= run_.team(),
         "a stage without its threads");
  const double share = 1.0 / stage.threadCount, others = stage.threadCount - (stage.firstThread == 0 ? 1 : 0);
  double moving = times_[index] + run_.fetch(load.sharedBytes * others * share);
  if (stage.isOrdered && stage.threadCount > 1) moving += takeTurns(index);
  double slowest = 0;
  for (int thread = stage.firstThread; thread < stage.firstThread + stage.threadCount; ++thread) {
    const double seconds = workOf(index) / run_.speed(thread) + moving;
    run_.occupy(thread, seconds * share);
    slowest = std::max(slowest, seconds);
  }
  times_[index] = slowest / batches_;
  return others > 0 && load.inputBytes > 0 ? run_.fetch(load.inputBytes * others) / others : 0;
}

/// The most that a thread with several stages works for a batch, or 0 if there is none.
double Pipeline::busiestSharedThread() const {
  double busiest = 0;
  int taken = 0; // by earlier stages, and perhaps all below
  for (const Stage& stage : stages_) {
    const int end = stage.firstThread + stage.threadCount;
    const auto serves = [](int thread, const Stage& other) {
      return thread >= other.firstThread && thread < other.firstThread + other.threadCount;
    };
    for (int thread = stage.firstThread; thread < std::min(end, taken); ++thread)
      if (run_.busy(thread) > busiest &&
          std::any_of(stages_.data(), &stage, [&](const Stage& other) { return serves(thread, other); }))
        busiest = run_.busy(thread);
    taken = std::max(taken, end);
  }
  return busiest / batches_;
}

double Pipeline::timeStaged() {
  receiveFlows();
  double start = 0, unit = 0;
  for (std::size_t stage = 0; stage < stages_.size(); ++stage) {
    start = std::max(start, bookStage(stage));
    if (stages_[stage].isOrdered || stages_[stage].threadCount == 1) unit = std::max(unit, times_[stage]);
  }
  const double first = fill();
  Cycles cycles(batches_, std::max({unit, busiestSharedThread(), unitOfSyncs()}));
  for (std::size_t stage = 0; stage < stages_.size(); ++stage)
    cycles.add(times_[stage], stages_[stage].threadCount);
  if (shape_.slots < shape_.trips) cycles.add(first, std::floor(double(shape_.slots) / batch_));
  addSyncs(cycles);
  return start + first + cycles.seconds();
}

// ---- Dealt ----

/// The speed beyond which a thread only waits longer. No batch overtakes another before the last ordered
/// stage. Over that stretch threads go round together, and a fast one does more only if its batches are
/// larger.
double Pipeline::paceLimit() const {
  const double slowest = run_.slowestSpeed(), fastest = run_.fastestSpeed();
  if (slowest == fastest) return fastest;
  double passed = 0, inStep = 0;
  for (std::size_t stage = 0; stage < stages_.size(); ++stage) {
    passed += workOf(stage);
    if (stages_[stage].isOrdered) inStep = passed;
  }
  return std::lerp(fastest, slowest * batchAt(fastest) / batchAt(slowest), inStep / work_);
}

double Pipeline::timeDealt() {
  const int team = run_.team();
  const double limit = paceLimit();
  const auto pace = [&](int thread) { return std::min(run_.speed(thread), limit); };
  const auto usedShare = [&](int thread) {
    return run_.speed(thread) > limit ? limit / run_.speed(thread) : 1;
  };
  double totalPace = 0, working = 0;
  for (int thread = 0; thread < team; ++thread) {
    totalPace += pace(thread);
    working += usedShare(thread);
  }
  const double slowness = working / totalPace, elsewhere = 1 - pace(0) / totalPace;

  double moving = 0, inputBytes = 0, unit = 0;
  for (std::size_t stage = 0; stage < stages_.size(); ++stage) {
    const Load& load = run_.loads()[stage];
    const bool isOrdered = stages_[stage].isOrdered;
    const double moves =
        run_.fetch(load.sharedBytes * elsewhere) + (isOrdered && team > 1 ? takeTurns(stage) : 0);
    times_[stage] = (workOf(stage) * slowness + moves) / batches_;
    if (isOrdered) unit = std::max(unit, times_[stage]);
    moving += moves;
    inputBytes += load.inputBytes;
  }
  const double even = work_ / totalPace, movingEach = moving / team;
  for (int thread = 0; thread < team; ++thread) run_.occupy(thread, even * usedShare(thread) + movingEach);

  Cycles cycles(batches_, std::max(unit, unitOfSyncs()));
  const double round = (even + movingEach) * team / batches_;
  cycles.add(round, team);
  addSyncs(cycles);
  const double onSlowest = work_ * std::min(batchAt(run_.slowestSpeed()) / batch_, 1.0) / batches_;
  const double start = team > 1 ? run_.fetch(inputBytes * (team - 1)) / (team - 1) : 0;
  return start + std::max(round + cycles.seconds(), onSlowest / run_.slowestSpeed());
}

} // namespace

double timePipeline(Run& run) {
  Pipeline pipeline(run);
  return run.layout.mapping == plan::Mapping::Staged ? pipeline.timeStaged() : pipeline.timeDealt();
}

} // namespace heddle::model

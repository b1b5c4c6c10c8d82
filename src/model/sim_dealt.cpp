// The dealt mapping, as in runtime/heddle_dealt.c. Whoever gets the gate takes a batch through every stage,
// and enters the ordered ones in turn. Their state follows the turn from core to core.
#include "model/sim_machine.h"

#include <deque>

namespace heddle::model::sim {
namespace {

class Dealt final : public Policy {
public:
  explicit Dealt(const Setup& setup) : setup_(setup), stations_(setup.stages.size()) {
    for (int stage = 0; stage < setup.stageCount(); ++stage)
      stations_[stage].isTracked = stations_[stage].isOrdered =
          stage == 0 || setup.layout.stages[stage].isOrdered;
    for (const Sync& sync : setup.layout.syncs) stations_[sync.after].isTracked = true;
  }

  void begin(Range run) override {
    run_ = run;
    position_ = run.first;
    finished_ = 0;
    isGateTaken_ = false;
    atGate_.assign(1, 0);
    hands_.assign(setup_.team, {});
    for (Station& station : stations_) {
      station.passed = run.first;
      station.lastThread = 0;
    }
  }

  void dispatch(Machine& machine, int thread) override {
    Hand& hand = hands_[thread];
    if (hand.isLeaving && !leaveStage(machine, thread)) return;
    if (hand.batch.count == 0 && !takeGate(machine, thread)) return;
    if (mayEnter(machine, thread)) machine.start(thread, enter(thread));
  }

  void finish(Machine& machine, int thread, const Job& job) override {
    hands_[thread].isLeaving = true;
    if (job.stage == 0) openGate(machine);
  }

  bool isDone() const override { return finished_ == run_.count; }

private:
  struct Hand {
    Range batch;
    int stage = 0;
    bool isLeaving = false; ///< It has done the stage, and not yet said so.
  };
  struct Waiter {
    std::int64_t count = 0;
    int thread = 0;

    auto operator<=>(const Waiter&) const = default;
  };
  struct Station {
    bool isOrdered = false;
    bool isTracked = false; ///< It keeps `passed` up to date.
    std::int64_t passed = 0;
    int lastThread = 0;
    std::priority_queue<Waiter, std::vector<Waiter>, std::greater<>> waiters;
  };

  /// Batches shrink near the end, to leave work for the other threads.
  std::int64_t nextBatchSize() const {
    const std::int64_t left = run_.end() - position_;
    if (setup_.layout.batch > 0) return std::min(setup_.batch, left);
    return std::clamp<std::int64_t>(left / setup_.team / 2, 1, setup_.batch);
  }

  bool takeGate(Machine& machine, int thread) {
    if (position_ == run_.end()) {
      machine.wait(thread, Activity::WaitsOthers);
      return false;
    }
    const bool isNext = atGate_.empty() || atGate_.front() == thread;
    if (isGateTaken_ || !isNext) {
      atGate_.push_back(thread);
      machine.wait(thread, Activity::WaitsTurn);
      return false;
    }
    if (!atGate_.empty()) atGate_.pop_front();
    isGateTaken_ = true;
    hands_[thread] = {.batch = {position_, nextBatchSize()}};
    position_ = hands_[thread].batch.end();
    return true;
  }

  void openGate(Machine& machine) {
    isGateTaken_ = false;
    if (position_ == run_.end())
      for (const int thread : atGate_) machine.wake(thread);
    else if (!atGate_.empty())
      machine.wake(atGate_.front());
  }

  /// Whether that many iterations have passed the stage. If not, the thread waits for them.
  bool await(Machine& machine, int thread, int stage, std::int64_t count, Activity reason) {
    if (stations_[stage].passed >= count) return true;
    stations_[stage].waiters.push({count, thread});
    machine.wait(thread, reason, stage);
    return false;
  }

  bool mayEnter(Machine& machine, int thread) {
    const auto [batch, stage, isLeaving] = hands_[thread];
    for (const Sync& sync : setup_.layout.syncs) {
      if (sync.stage != stage || sync.after < std::max(stage, 1)) continue;
      const std::int64_t needed = std::min(batch.end() - sync.distance, batch.first);
      if (!await(machine, thread, sync.after, needed, Activity::WaitsSync)) return false;
    }
    return !stations_[stage].isOrdered || await(machine, thread, stage, batch.first, Activity::WaitsTurn);
  }

  Job enter(int thread) {
    const Hand& hand = hands_[thread];
    Station& station = stations_[hand.stage];
    const bool stateMoves = station.isOrdered && station.lastThread != thread;
    station.lastThread = thread;
    return {hand.stage, hand.batch, stateMoves ? 1 : 0,
            stateMoves ? setup_.stages[hand.stage].stateBytes : 0};
  }

  bool leaveStage(Machine& machine, int thread) {
    Hand& hand = hands_[thread];
    if (stations_[hand.stage].isTracked) {
      if (!await(machine, thread, hand.stage, hand.batch.first, Activity::WaitsSync)) return false;
      publish(machine, hand.stage, hand.batch.end());
    }
    hand.isLeaving = false;
    if (++hand.stage < setup_.stageCount()) return true;
    finished_ += hand.batch.count;
    hand = {};
    return true;
  }

  void publish(Machine& machine, int stage, std::int64_t count) {
    Station& station = stations_[stage];
    station.passed = count;
    for (; !station.waiters.empty() && station.waiters.top().count <= count; station.waiters.pop())
      machine.wake(station.waiters.top().thread);
    for (int i = 0; const Sync& sync : setup_.layout.syncs) {
      const auto [early, late] = std::minmax(sync.stage, sync.after);
      if (stage == early || stage == late) machine.noteSkew(i, progressOf(early) - progressOf(late));
      ++i;
    }
  }

  /// The iterations before the first that has not left the stage.
  std::int64_t progressOf(int stage) const {
    if (stations_[stage].isTracked) return stations_[stage].passed;
    std::int64_t least = position_;
    for (const Hand& hand : hands_)
      if (hand.batch.count > 0 && hand.stage <= stage) least = std::min(least, hand.batch.first);
    return least;
  }

  const Setup& setup_;
  std::vector<Station> stations_;
  std::vector<Hand> hands_;
  std::deque<int> atGate_; ///< The caller is the first.
  Range run_;
  std::int64_t position_ = 0;
  std::int64_t finished_ = 0;
  bool isGateTaken_ = false;
};

} // namespace

std::unique_ptr<Policy> dealtPolicy(const Setup& setup) { return std::make_unique<Dealt>(setup); }

} // namespace heddle::model::sim

// The staged mapping, as in runtime/heddle_staged.c. Tokens stay in one ring, each thread of a stage has a
// cursor in it, and a thread does whatever is ready in any of its stages, going round them in order.
#include "model/sim_owners.h"

namespace heddle::model::sim {
namespace {

class Staged final : public Policy {
public:
  Staged(const Setup& setup, const Workload& workload) : setup_(setup), hands_(setup.team) {
    for (int stage = 0; stage < setup.stageCount(); ++stage) addStation(workload, stage);
    bool routeFollows = false;
    for (auto at = stations_.rbegin(); at != stations_.rend(); ++at) {
      at->feedsRoute = routeFollows && !at->owners.isRouted();
      routeFollows |= at->owners.isRouted();
    }
  }

  void begin(Range run) override {
    run_ = run;
    for (Hand& hand : hands_) hand.nextDuty = 0;
    for (Station& at : stations_) {
      at.owners.begin(run);
      at.passed = run.first;
      at.lastThread = -1;
      for (int replica = 0; replica < at.owners.count(); ++replica)
        at.cursors[replica] = at.owners.nextOf(replica, run.first);
    }
  }

  void dispatch(Machine& machine, int thread) override {
    Hand& hand = hands_[thread];
    Offer blocked{.stage = 0, .reason = Activity::WaitsOthers};
    for (std::size_t i = 0; i < hand.duties.size(); ++i) {
      const std::size_t duty = (hand.nextDuty + i) % hand.duties.size();
      const Offer offer = offerOf(hand.duties[duty]);
      if (offer.reason == Activity::Working) {
        hand.nextDuty = stations_[offer.stage].feedsRoute ? duty : duty + 1;
        take(machine, thread, offer);
        return;
      }
      if (isMoreTelling(offer, blocked)) blocked = offer;
    }
    hand.nextDuty = 0;
    machine.wait(thread, blocked.reason, blocked.stage);
  }

  void finish(Machine& machine, int thread, const Job& job) override {
    Station& at = stations_[job.stage];
    const int replica = thread - at.owners.threadOf(0);
    at.cursors[replica] = at.owners.nextOf(replica, job.range.end());
    at.passed = std::ranges::min(at.cursors);
    if (job.stage + 1 < setup_.stageCount()) {
      machine.changeFill(job.stage, job.range.count);
      wakeOwners(machine, job.stage + 1, job.range);
    } else {
      machine.wake(stations_.front().owners.threadOf(0));
    }
    if (at.takesTurns && at.passed < run_.end()) machine.wake(threadFor(job.stage, at.passed));
    updateSyncs(machine, job.stage);
  }

  bool isDone() const override { return stations_.back().passed == run_.end(); }

private:
  struct Duty {
    int stage = 0;
    int replica = 0;
  };
  struct Hand {
    std::vector<Duty> duties;
    std::size_t nextDuty = 0;
  };
  /// Bytes that each iteration takes from an earlier stage.
  struct Source {
    int stage = 0;
    double bytes = 0;
  };
  struct Station {
    Owners owners;
    std::vector<std::int64_t> cursors; ///< Each replica's next iteration.
    std::vector<Source> sources;
    bool takesTurns = false;
    bool feedsRoute = false; ///< It runs as far ahead as it can.
    std::int64_t passed = 0; ///< The least cursor.
    int lastThread = -1;
  };
  /// What a thread could do in a stage: the range if the reason is Working, and else why nothing.
  struct Offer {
    int stage = 0;
    Activity reason = Activity::Working;
    Range range;
  };

  void addStation(const Workload& workload, int stage) {
    Station& at = stations_.emplace_back(Station{Owners(setup_, workload, stage)});
    at.cursors.resize(at.owners.count());
    at.takesTurns = setup_.layout.stages[stage].isOrdered && at.owners.count() > 1;
    for (int replica = 0; replica < at.owners.count(); ++replica)
      hands_[at.owners.threadOf(replica)].duties.push_back({stage, replica});
    std::vector<double> bytes(stage);
    for (const Flow& flow : setup_.region.flows) {
      const int from = setup_.layout.stageOf[flow.from];
      if (setup_.layout.stageOf[flow.to] == stage && from < stage) bytes[from] += flow.bytes;
    }
    for (int from = 0; from < stage; ++from)
      if (bytes[from] > 0) at.sources.push_back({from, bytes[from]});
  }

  /// A sync or a turn is named before a FIFO. Of two FIFOs, the later one holds up the earlier.
  static bool isMoreTelling(const Offer& offer, const Offer& other) {
    const auto rank = [](const Offer& one) {
      const bool isFifo = one.reason == Activity::WaitsInput || one.reason == Activity::WaitsRoom;
      return std::pair(one.reason == Activity::WaitsOthers ? 0 : isFifo ? 1 : 2, one.stage);
    };
    return rank(offer) > rank(other);
  }

  int threadFor(int stage, std::int64_t iteration) const {
    const Owners& owners = stations_[stage].owners;
    return owners.threadOf(owners.replicaOf(iteration));
  }

  /// The first iteration that the syncs keep out of a stage.
  std::int64_t syncLimit(int stage) const {
    std::int64_t limit = run_.end();
    for (const Sync& sync : setup_.layout.syncs)
      if (sync.stage == stage) limit = std::min(limit, stations_[sync.after].passed + sync.distance);
    return limit;
  }

  /// The end of what the stage before has finished without a break, from `first` on.
  std::int64_t inputLimit(int stage, std::int64_t first) const {
    const Station& before = stations_[stage - 1];
    return std::min(before.cursors[before.owners.replicaOf(first)], before.owners.endOfStretch(first));
  }

  Offer offerOf(Duty duty) const {
    const Station& at = stations_[duty.stage];
    const std::int64_t first = at.cursors[duty.replica];
    if (first == run_.end()) return {duty.stage, Activity::WaitsOthers};
    std::int64_t end = std::min(first + setup_.batch, at.owners.endOfStretch(first));
    if (duty.stage > 0) end = std::min(end, inputLimit(duty.stage, first));
    if (end <= first) return {duty.stage, Activity::WaitsInput};
    if (at.takesTurns && at.passed != first) return {duty.stage, Activity::WaitsTurn};
    end = std::min(end, syncLimit(duty.stage));
    if (end <= first) return {duty.stage, Activity::WaitsSync};
    if (duty.stage == 0 && stations_.back().passed + setup_.slots < end) return {0, Activity::WaitsRoom};
    return {duty.stage, Activity::Working, {first, end - first}};
  }

  /// The thread that receives pays for a hand-off.
  void take(Machine& machine, int thread, const Offer& offer) {
    Station& at = stations_[offer.stage];
    Job job{offer.stage, offer.range};
    if (offer.stage > 0) {
      machine.changeFill(offer.stage - 1, -offer.range.count);
      if (threadFor(offer.stage - 1, offer.range.first) != thread) ++job.messages;
    }
    for (const Source& source : at.sources)
      if (threadFor(source.stage, offer.range.first) != thread)
        job.bytes += source.bytes * double(offer.range.count);
    if (at.takesTurns && at.lastThread >= 0 && at.lastThread != thread) {
      ++job.messages;
      job.bytes += setup_.stages[offer.stage].stateBytes;
    }
    at.lastThread = thread;
    machine.start(thread, job);
  }

  void wakeOwners(Machine& machine, int stage, Range range) const {
    for (std::int64_t i = range.first; i < range.end(); i = stations_[stage].owners.endOfStretch(i))
      machine.wake(threadFor(stage, i));
  }

  void updateSyncs(Machine& machine, int stage) const {
    for (int i = 0; const Sync& sync : setup_.layout.syncs) {
      const Owners& waiters = stations_[sync.stage].owners;
      for (int replica = 0; sync.after == stage && replica < waiters.count(); ++replica)
        machine.wake(waiters.threadOf(replica));
      const auto [early, late] = std::minmax(sync.stage, sync.after);
      if (stage == early || stage == late)
        machine.noteSkew(i, stations_[early].passed - stations_[late].passed);
      ++i;
    }
  }

  const Setup& setup_;
  std::vector<Station> stations_;
  std::vector<Hand> hands_;
  Range run_;
};

} // namespace

std::unique_ptr<Policy> stagedPolicy(const Setup& setup, const Workload& workload) {
  return std::make_unique<Staged>(setup, workload);
}

} // namespace heddle::model::sim

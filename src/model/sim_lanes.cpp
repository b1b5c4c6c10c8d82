// Loops and tasks, as in runtime/heddle_loop.c and heddle_pool.c. Each thread takes runs from the front of
// its own lane, and then from the back of the others'.
#include "model/sim_machine.h"

namespace heddle::model::sim {
namespace {

class Lanes final : public Policy {
public:
  explicit Lanes(const Setup& setup) : setup_(setup), lanes_(setup.team) {}

  void begin(Range run) override {
    for (Lane& lane : lanes_) {
      lane.jobs.clear();
      lane.front = 0;
      lane.lanesDrained = 0;
    }
    if (setup_.team == 1 || setup_.region.strategy == plan::Strategy::Tasks)
      dealStages(run);
    else
      dealRuns(run);
  }

  void dispatch(Machine& machine, int thread) override {
    for (int& drained = lanes_[thread].lanesDrained; drained < setup_.team && left_ > 0; ++drained) {
      Lane& lane = lanes_[(thread + drained) % setup_.team];
      if (lane.front == lane.jobs.size()) continue;
      --left_;
      machine.start(thread, drained == 0 ? lane.jobs[lane.front++] : steal(lane));
      return;
    }
    machine.wait(thread, Activity::WaitsOthers);
  }

  void finish(Machine&, int, const Job&) override {}
  bool isDone() const override { return left_ == 0; }

private:
  struct Lane {
    std::vector<Job> jobs;
    std::size_t front = 0;
    int lanesDrained = 0; ///< By its thread, starting with this one.
  };

  static Job steal(Lane& lane) {
    Job job = lane.jobs.back();
    lane.jobs.pop_back();
    ++job.messages;
    return job;
  }

  void dealStages(Range run) {
    left_ = setup_.stageCount();
    for (int stage = 0; stage < setup_.stageCount(); ++stage)
      lanes_[setup_.layout.stages[stage].firstThread % setup_.team].jobs.push_back({stage, run});
  }

  void dealRuns(Range run) {
    const std::int64_t runs = left_ = std::min(setup_.pieces, run.count);
    const std::int64_t team = std::min<std::int64_t>(setup_.team, runs);
    const auto firstOf = [&](std::int64_t i) { return run.count / runs * i + run.count % runs * i / runs; };
    const auto handOversBefore = [&](std::int64_t i) {
      return std::int64_t(std::min(setup_.region.handOvers, 1e9) * double(i) / double(runs));
    };
    for (std::int64_t i = 0; i < runs; ++i) {
      const bool isCyclic = setup_.layout.schedule == plan::Schedule::Cyclic;
      const std::int64_t owner = isCyclic ? i % team : ((i + 1) * team - 1) / runs;
      lanes_[owner].jobs.push_back({0, {run.first + firstOf(i), firstOf(i + 1) - firstOf(i)}});
      lanes_[owner].jobs.back().messages = int(handOversBefore(i + 1) - handOversBefore(i));
    }
  }

  const Setup& setup_;
  std::vector<Lane> lanes_;
  std::int64_t left_ = 0;
};

} // namespace

std::unique_ptr<Policy> lanePolicy(const Setup& setup) { return std::make_unique<Lanes>(setup); }

} // namespace heddle::model::sim

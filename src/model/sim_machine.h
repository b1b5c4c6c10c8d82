// The event loop of a replay. A policy says what each thread does next, and the machine says how long it
// takes.
#pragma once

#include "model/sim_record.h"
#include "model/sim_resource.h"

#include <memory>

namespace heddle::model::sim {

/// What a part or a stage takes in all runs.
struct Demand {
  double ownSeconds = 0;    ///< In the profile, without the nodes in it that have regions.
  double nestedSeconds = 0; ///< Of those nodes on the platform, whichever thread reaches them.
  std::array<double, mostClasses> nestedBusySeconds{}; ///< Of the cores of each class, in those nodes.

  double secondsAt(double speed) const { return ownSeconds / speed + nestedSeconds; }
  void add(const Demand& other);
};

/// What the machine needs to know of a stage, summed over its parts.
struct StageLoad {
  std::vector<std::size_t> parts;
  double callSeconds = 0; ///< What the runtime adds to each iteration.
  double stateBytes = 0;
  double sharedBytes = 0;
  double inputBytes = 0;
  Demand demand;
};

/// A region as it is replayed.
struct Setup {
  const Region& region;
  const Layout& layout;
  const Platform& platform;
  std::vector<StageLoad> stages;
  int team = 1;            ///< The first so many of the layout's threads take part.
  std::int64_t pieces = 1; ///< Into which a loop is cut.
  std::int64_t batch = 1;  ///< Of a pipeline.
  std::int64_t slots = 1;  ///< In the ring of a staged pipeline.

  int stageCount() const { return int(stages.size()); }
  bool isPipeline() const { return team > 1 && region.strategy == plan::Strategy::Pipeline; }
  bool isStaged() const { return isPipeline() && layout.mapping == plan::Mapping::Staged; }
};

/// Iterations of a stage, and what the thread must fetch from other cores first.
struct Job {
  int stage = 0;
  Range range;
  int messages = 0;
  double bytes = 0;
};

class Machine;

/// One of the runtime's ways of sharing work among threads.
class Policy {
public:
  virtual ~Policy() = default;
  virtual void begin(Range run) = 0;
  /// Calls either `start` or `wait` for the thread.
  virtual void dispatch(Machine& machine, int thread) = 0;
  /// Wakes the threads that may now be able to go on.
  virtual void finish(Machine& machine, int thread, const Job& job) = 0;
  virtual bool isDone() const = 0;
};

/// A job has two phases: the thread fetches data, then it works. Each may need both its core and the bus.
class Machine {
public:
  Machine(const Setup& setup, const Workload& workload, bool keepsTraces);

  /// Replays one run, and adds it to the tally. The trace has only its length unless traces are kept.
  Trace run(Policy& policy, Range iterations);
  const Tally& tally() const { return tally_; }
  const std::vector<std::int64_t>& mostFills() const { return mostFills_; }

  void start(int thread, const Job& job);
  void wait(int thread, Activity reason, int stage = 0);
  /// Has the thread dispatched again, if it is waiting.
  void wake(int thread);
  void changeFill(int fifo, std::int64_t by);
  void noteSkew(int sync, std::int64_t skew);

private:
  struct Thread {
    Activity activity = Activity::Idle;
    double since = 0;
    Job job;
    int pending = 0;    ///< The resources that its phase still needs.
    double held = 0;    ///< Its cores' clock when the phase began, and then how long it held one.
    double coreEnd = 0; ///< When it stopped needing a core.
    double backgroundBytes = 0;
    bool isWoken = false;
  };
  struct Fill {
    std::int64_t value = 0;
    double since = 0;
  };

  void startNextWorker();
  void beginPhase(int thread, Activity activity, double bytes);
  void need(int thread, Resource& resource, double seconds, double width = 1);
  void beginWork(int thread);
  void endPhase(Policy& policy, int thread);
  void dispatchWoken(Policy& policy);
  bool step(Policy& policy);
  void book(int thread, Activity activity, double end);
  double ambientBytes(int thread, const Job& job);
  double switchSeconds(int thread) const;
  double pace() const;
  Resource& coresOf(int thread) { return resources_[setup_.layout.threads[thread].kind]; }
  Resource& bus() { return resources_.back(); }

  const Setup& setup_;
  const Workload& workload_;
  bool keepsTraces_;
  std::vector<double> speeds_;
  std::vector<int> threadsOfClass_;
  std::vector<Resource> resources_; ///< The classes of cores, then the bus.
  std::vector<Thread> threads_;
  std::vector<int> woken_;
  std::vector<bool> hasInput_; ///< By thread, then stage.
  std::vector<Fill> fills_;
  std::vector<std::int64_t> mostFills_;
  int started_ = 0;
  double now_ = 0;
  Tally tally_;
  Trace trace_;
};

/// Loops and tasks: runs in a lane for each thread, and stealing.
std::unique_ptr<Policy> lanePolicy(const Setup& setup);
std::unique_ptr<Policy> dealtPolicy(const Setup& setup);
std::unique_ptr<Policy> stagedPolicy(const Setup& setup, const Workload& workload);

} // namespace heddle::model::sim

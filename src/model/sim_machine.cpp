#include "model/sim_machine.h"

#include "support/error.h"

#include <utility>

namespace heddle::model::sim {

void Demand::add(const Demand& other) {
  ownSeconds += other.ownSeconds;
  nestedSeconds += other.nestedSeconds;
  for (std::size_t kind = 0; kind < mostClasses; ++kind)
    nestedBusySeconds[kind] += other.nestedBusySeconds[kind];
}

Machine::Machine(const Setup& setup, const Workload& workload, bool keepsTraces)
    : setup_(setup), workload_(workload), keepsTraces_(keepsTraces),
      threadsOfClass_(setup.platform.classes.size()), mostFills_(setup.stages.size()),
      tally_(setup.team, setup.stages.size()) {
  for (int thread = 0; thread < setup.team; ++thread) {
    speeds_.push_back(setup.platform.speed(setup.layout.threads[thread]));
    ++threadsOfClass_[setup.layout.threads[thread].kind];
  }
  for (const CoreClass& cores : setup.platform.classes) resources_.emplace_back(std::max(cores.count, 1));
  resources_.emplace_back(1);
}

Trace Machine::run(Policy& policy, Range iterations) {
  now_ = 0;
  started_ = 1;
  threads_.assign(setup_.team, {});
  hasInput_.assign(setup_.team * setup_.stages.size(), false);
  fills_.assign(setup_.stages.size(), {});
  policy.begin(iterations);
  startNextWorker();
  do dispatchWoken(policy);
  while (step(policy));
  ensure(policy.isDone(), "the replay is deadlocked");
  for (int thread = 0; thread < setup_.team; ++thread) book(thread, threads_[thread].activity, now_);
  tally_.seconds += now_;
  trace_.seconds = now_;
  return std::exchange(trace_, {});
}

/// The caller gives the workers their work one after the other, and then starts on its own.
void Machine::startNextWorker() {
  if (started_ == setup_.team) {
    threads_[0].activity = Activity::Idle;
    wake(0);
    return;
  }
  ++tally_.tasks;
  beginPhase(0, Activity::Starting, 0);
  need(0, coresOf(0), setup_.platform.task.seconds);
}

/// Dispatching one thread may wake others.
void Machine::dispatchWoken(Policy& policy) {
  for (std::size_t i = 0; i < woken_.size(); ++i) {
    threads_[woken_[i]].isWoken = false;
    policy.dispatch(*this, woken_[i]);
  }
  woken_.clear();
}

/// Of a thread that holds a core.
double Machine::pace() const {
  if (setup_.platform.crowding == 1) return 1;
  double busy = 0;
  for (std::size_t kind = 0; kind < threadsOfClass_.size(); ++kind) busy += resources_[kind].unitsInUse();
  return 1 / setup_.platform.slowdown(std::max(busy, 1.0));
}

/// Goes on to the next event. Returns false if there is none.
bool Machine::step(Policy& policy) {
  const double corePace = pace();
  const auto paceOf = [&](const Resource& resource) { return &resource == &bus() ? 1 : corePace; };
  Resource* next = nullptr;
  double seconds = std::numeric_limits<double>::infinity();
  for (Resource& resource : resources_)
    if (const double left = resource.secondsLeft(paceOf(resource)); left < seconds)
      std::tie(next, seconds) = std::pair(&resource, left);
  if (next == nullptr) return false;

  for (Resource& resource : resources_) resource.advance(seconds, paceOf(resource));
  now_ += seconds;
  const int thread = next->leave();
  Thread& state = threads_[thread];
  if (next == &coresOf(thread)) state.held = next->held() - state.held;
  if (next != &bus()) state.coreEnd = now_;
  if (--state.pending == 0) endPhase(policy, thread);
  return true;
}

void Machine::need(int thread, Resource& resource, double seconds, double width) {
  ++threads_[thread].pending;
  resource.enter(thread, seconds, width);
}

/// The bytes cross the bus meanwhile. The caller says what the phase needs of the cores.
void Machine::beginPhase(int thread, Activity activity, double bytes) {
  threads_[thread].activity = activity;
  threads_[thread].held = coresOf(thread).held();
  tally_.bytes += bytes;
  if (bytes <= 0 || setup_.platform.busBytesPerSecond <= 0) return;
  const double busSeconds = bytes / setup_.platform.busBytesPerSecond;
  tally_.busSeconds += busSeconds;
  need(thread, bus(), busSeconds);
}

void Machine::endPhase(Policy& policy, int thread) {
  Thread& state = threads_[thread];
  const bool hadItsCore = state.held >= (state.coreEnd - state.since) * (1 - 1e-6);
  if (!hadItsCore) book(thread, Activity::WaitsCore, state.coreEnd - state.held);
  book(thread, state.activity, state.coreEnd);
  book(thread, Activity::WaitsBus, now_);
  if (state.activity == Activity::Transfer) {
    beginWork(thread);
  } else if (state.activity == Activity::Starting) {
    ++started_;
    wake(started_ - 1);
    startNextWorker();
  } else {
    wake(thread);
    policy.finish(*this, thread, state.job);
  }
}

/// What the stage shares with the code around the region, which the caller has at hand.
double Machine::ambientBytes(int thread, const Job& job) {
  if (thread == 0) return 0;
  const StageLoad& stage = setup_.stages[job.stage];
  auto hasInput = hasInput_[thread * setup_.stages.size() + job.stage];
  const double input = hasInput ? 0 : stage.inputBytes;
  hasInput = true;
  return input + stage.sharedBytes * double(job.range.count);
}

/// A thread that waits gives up its core if cores are short, and must be brought back.
double Machine::switchSeconds(int thread) const {
  const std::size_t kind = setup_.layout.threads[thread].kind;
  const bool isCrowded = threadsOfClass_[kind] > setup_.platform.classes[kind].count;
  const Thread& state = threads_[thread];
  return isCrowded && state.activity != Activity::Idle && state.since < now_ ? setup_.platform.task.seconds
                                                                             : 0;
}

void Machine::start(int thread, const Job& job) {
  const Platform& platform = setup_.platform;
  Thread& state = threads_[thread];
  const double ambient = ambientBytes(thread, job);
  const double bytes = job.bytes + (platform.isCoherent ? 0 : ambient);
  const double seconds =
      job.messages * platform.message.seconds + bytes * platform.byte.seconds + switchSeconds(thread);
  book(thread, state.activity, now_);
  state.job = job;
  state.backgroundBytes = platform.isCoherent ? ambient : 0;
  tally_.messages += job.messages;
  if (seconds <= 0 && bytes <= 0) return beginWork(thread);
  beginPhase(thread, Activity::Transfer, bytes);
  need(thread, coresOf(thread), seconds);
}

/// With regions nested in it, a stage keeps as many cores of each class busy as they do on average.
void Machine::beginWork(int thread) {
  const Job& job = threads_[thread].job;
  const StageLoad& stage = setup_.stages[job.stage];
  const Demand& demand = stage.demand;
  const double work = workload_.seconds(stage.parts, job.range) + stage.callSeconds * double(job.range.count);
  beginPhase(thread, Activity::Working, threads_[thread].backgroundBytes);
  if (demand.nestedSeconds <= 0) return need(thread, coresOf(thread), work / speeds_[thread]);
  const double whole = demand.secondsAt(speeds_[thread]);
  for (std::size_t kind = 0; kind < threadsOfClass_.size(); ++kind) {
    const bool isOwn = &resources_[kind] == &coresOf(thread);
    const double busy = demand.nestedBusySeconds[kind] + (isOwn ? demand.ownSeconds / speeds_[thread] : 0);
    if (isOwn || busy > 0) need(thread, resources_[kind], work * whole / demand.secondsAt(1), busy / whole);
  }
}

void Machine::wait(int thread, Activity reason, int stage) {
  Thread& state = threads_[thread];
  if (state.activity == reason && state.job.stage == stage) return;
  book(thread, state.activity, now_);
  state.activity = reason;
  state.job = {.stage = stage};
}

void Machine::wake(int thread) {
  Thread& state = threads_[thread];
  if (state.pending > 0 || state.isWoken || thread >= started_) return;
  state.isWoken = true;
  woken_.push_back(thread);
}

/// Accounts for the thread's time up to `end`.
void Machine::book(int thread, Activity activity, double end) {
  Thread& state = threads_[thread];
  if (end <= state.since) return;
  const double seconds = end - state.since;
  during(tally_.threads[thread], activity) += seconds;
  during(tally_.stages[state.job.stage], activity) += seconds;
  if (activity == Activity::Working) tally_.work[thread][state.job.stage] += seconds;
  if (keepsTraces_ && activity != Activity::Idle)
    trace_.spans.push_back({state.since, end, state.job.range, thread, state.job.stage, activity});
  state.since = end;
}

void Machine::changeFill(int fifo, std::int64_t by) {
  Fill& fill = fills_[fifo];
  tally_.fillSeconds[fifo] += double(fill.value) * (now_ - fill.since);
  fill = {fill.value + by, now_};
  mostFills_[fifo] = std::max(mostFills_[fifo], fill.value);
  if (keepsTraces_) trace_.fills.push_back({now_, fill.value, fifo});
}

void Machine::noteSkew(int sync, std::int64_t skew) {
  if (keepsTraces_) trace_.skews.push_back({now_, skew, sync});
}

} // namespace heddle::model::sim

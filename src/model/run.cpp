#include "model/run.h"

#include "support/error.h"

#include <algorithm>

namespace heddle::model {

Stage threadsOf(const Region& region, const Layout& layout, std::size_t part) {
  const int all = int(layout.threads.size());
  if (!hasThreads(region.strategy)) return {.threadCount = all};
  const Stage& stage = layout.stages[layout.stageOf[part]];
  if (region.strategy == plan::Strategy::Tasks || layout.mapping == plan::Mapping::Staged) return stage;
  return {.isOrdered = stage.isOrdered, .threadCount = all};
}

Run::Run(const Region& region, const Layout& layout, const Platform& platform, std::span<const Inner> inner)
    : region(region), layout(layout), platform(platform), inner_(inner),
      stages_(hasThreads(region.strategy) ? layout.stages.size() : 1) {
  ensure(stages_ >= 1 && stages_ <= mostStages, "a layout without stages, or with too many");
  ensure(stages_ == 1 || layout.stageOf.size() == region.parts.size(), "a part without a stage");
  std::fill_n(loads_.begin(), stages_, Load{});
  const double perRun = 1 / region.runs, trips = region.iterations * perRun;
  for (std::size_t index = 0; index < region.parts.size(); ++index) {
    const Part& part = region.parts[index];
    Load& load = loads_[stageOf(index)];
    load.seconds += part.seconds * perRun;
    load.sharedBytes += part.sharedBytes * trips;
    load.stateBytes += part.stateBytes;
    load.inputBytes += part.inputBytes;
  }
  // A nested region counts as work that keeps its part's first thread for just as long.
  for (const Inner& one : inner) {
    const double speed = platform.speed(layout.threads[threadsOf(region, layout, one.part).firstThread]);
    double& seconds = loads_[stageOf(one.part)].seconds;
    seconds = std::max(seconds + (one.cost.seconds * speed - one.replacedSeconds) * perRun, 0.0);
  }
  for (const Load& load : loads()) work_ += load.seconds;
}

void Run::hire(int team) {
  team_ = team;
  double speed = slowest_ = fastest_ = platform.speed(layout.threads.front());
  for (int thread = 0; thread < team; ++thread) {
    if (thread > 0 && layout.threads[thread] != layout.threads[thread - 1]) {
      speed = platform.speed(layout.threads[thread]);
      slowest_ = std::min(slowest_, speed);
      fastest_ = std::max(fastest_, speed);
    }
    speeds_[thread] = speed;
    busy_[thread] = 0;
    totalSpeed_ += speed;
  }
}

/// What the threads ask of the cores.
struct Run::Usage {
  int cores = 0;
  double busySeconds = 0;
  double leastSeconds = 0; ///< That a class needs for its threads' work.
  double idleWatts = 0;    ///< Of all cores in use.
  double workJoules = 0;   ///< Beyond what idling would take.
};

Run::Usage Run::usage() const {
  struct Class {
    int threads;
    double busySeconds, idleWatts;
  };
  ensure(platform.classes.size() <= mostClasses, "too many classes of cores");
  std::array<Class, mostClasses> classes;
  std::fill_n(classes.begin(), platform.classes.size(), Class{});
  Usage usage;
  for (int first = 0, end = 0; first < team_; first = end) {
    const Core core = layout.threads[first];
    double busy = 0;
    for (; end < team_ && layout.threads[end] == core; ++end) busy += busy_[end];
    const double idleWatts = platform.idleWatts(core);
    Class& kind = classes[core.kind];
    kind = {kind.threads + end - first, kind.busySeconds + busy, kind.idleWatts + (end - first) * idleWatts};
    usage.workJoules += busy * (platform.activeWatts(core) - idleWatts);
  }
  for (std::size_t index = 0; index < platform.classes.size(); ++index) {
    const Class& kind = classes[index];
    const int cores = std::min(kind.threads, platform.classes[index].count);
    if (cores == 0) continue;
    usage.cores += cores;
    usage.busySeconds += kind.busySeconds;
    usage.leastSeconds = std::max(usage.leastSeconds, kind.busySeconds / cores);
    usage.idleWatts += kind.idleWatts * cores / kind.threads;
  }
  return usage;
}

/// Adds what nested regions take beside the threads that start them.
void Run::addNested(Cost& cost) const {
  double helperSeconds = 0;
  int helpers = 0;
  for (const Inner& one : inner_) {
    const Stage threads = threadsOf(region, layout, one.part);
    const int atOnce = threads.isOrdered ? 1 : std::min(threads.threadCount, team_);
    cost.joules +=
        one.cost.joules - one.cost.seconds * platform.activeWatts(layout.threads[threads.firstThread]);
    cost.communication += one.cost.communication;
    cost.bufferBytes += atOnce * one.cost.bufferBytes;
    cost.latency = std::max(cost.latency, one.cost.latency);
    cost.codeSize += one.cost.codeSize;
    helperSeconds += one.cost.seconds * (one.cost.cores - 1);
    // Those of one stage run one after the other, so only what exceeds the earlier ones is new.
    int before = 1;
    for (const Inner& earlier : std::span(inner_.data(), &one))
      if (stageOf(earlier.part) == stageOf(one.part)) before = std::max(before, earlier.cost.cores);
    helpers += atOnce * std::max(one.cost.cores - before, 0);
  }
  cost.cores += helpers;
  if (cost.cores > platform.cores())
    cost.seconds =
        std::max(cost.seconds, (usage().busySeconds * region.runs + helperSeconds) / platform.cores());
}

Cost Run::close(double path) const {
  const Usage used = usage();
  double seconds = std::max(path, used.leastSeconds);
  const double slowdown = seconds > 0 ? platform.slowdown(used.busySeconds / seconds) : 1;
  seconds *= slowdown;
  if (platform.busBytesPerSecond > 0) seconds = std::max(seconds, bytes_ / platform.busBytesPerSecond);
  seconds += (team_ - 1) * platform.task.seconds;
  const double joules = used.workJoules * slowdown + used.idleWatts * seconds +
                        (team_ - 1) * platform.task.joules + messages_ * platform.message.joules +
                        bytes_ * platform.byte.joules;
  Cost cost{.seconds = seconds * region.runs,
            .joules = joules * region.runs,
            .communication = bytes_ * region.runs,
            .cores = used.cores,
            .bufferBytes = tokenBytes_ + team_ * region.privateBytes,
            .latency = inFlight_,
            .codeSize = region.codeSize};
  if (!inner_.empty()) addNested(cost);
  return cost;
}

} // namespace heddle::model

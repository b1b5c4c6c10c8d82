// Whatever is busy nearly all the time is the limit: the bus, the cores, an ordered stage or a thread. If
// nothing is, then it is what the threads wait for.
#include "model/sim_bottleneck.h"

#include "model/objectives.h"
#include "model/pace.h"

#include <cmath>
#include <fmt/format.h>
#include <optional>
#include <ranges>

namespace heddle::model::sim {
namespace {

constexpr double saturated = 0.9;
constexpr double large = 0.3;
constexpr double noticeable = 0.05;

using Finding = std::optional<std::string>;

std::string percent(double share) { return fmt::format("{:.0f}%", 100 * share); }

std::string mention(const Node& node) {
  if (!node.location) return fmt::format("'{}'", node.name);
  return fmt::format("'{}' at {}:{}", node.name, node.location.file->path, node.location.line);
}

/// The index below `count` with the greatest value, and that value.
template <class Value> std::pair<int, double> greatest(int count, Value valueOf) {
  const int index = std::ranges::max(std::views::iota(0, count), {}, valueOf);
  return {index, valueOf(index)};
}

class Diagnosis {
public:
  Diagnosis(const Replay& replay, const Node& node, std::span<const Simulation::Thread> threads)
      : replay_(replay), setup_(replay.setup), tally_(replay.tally), threads_(threads),
        where_(mention(node)) {}

  std::string sentence() const {
    for (const auto check :
         {&Diagnosis::sequential, &Diagnosis::bus, &Diagnosis::sharedCores, &Diagnosis::handOffs,
          &Diagnosis::orderedStage, &Diagnosis::allBusy, &Diagnosis::busyThread, &Diagnosis::sync,
          &Diagnosis::shortRuns, &Diagnosis::shallowFifo, &Diagnosis::turns})
      if (const Finding finding = (this->*check)()) return *finding;
    return imbalance();
  }

private:
  double share(double seconds) const { return seconds / tally_.seconds; }
  double threadShare(int thread, Activity activity) const {
    return share(during(tally_.threads[thread], activity));
  }
  double busyShare(int thread) const { return share(busySeconds(tally_.threads[thread])); }
  std::pair<int, double> busiest() const {
    return greatest(setup_.team, [&](int thread) { return busyShare(thread); });
  }
  std::pair<int, double> mostIn(Activity activity) const {
    return greatest(setup_.team, [&](int thread) { return threadShare(thread, activity); });
  }
  double meanOf(Activity activity) const {
    double sum = 0;
    for (int thread = 0; thread < setup_.team; ++thread) sum += threadShare(thread, activity);
    return sum / setup_.team;
  }
  double meanBusy() const {
    return meanOf(Activity::Working) + meanOf(Activity::Transfer) + meanOf(Activity::Starting);
  }
  const std::string& nameOfThread(int thread) const { return threads_[thread].name; }
  std::string mainStageOf(int thread) const {
    return stageName(setup_,
                     greatest(setup_.stageCount(), [&](int i) { return tally_.work[thread][i]; }).first);
  }

  Finding sequential() const {
    if (replay_.verdict == Verdict::TooShort)
      return fmt::format(
          "The limit is hand-off overhead: each run of {} is too short for threads, so it stays "
          "sequential.",
          where_);
    if (replay_.verdict == Verdict::NoGain)
      return fmt::format("The limit is {}, which stays sequential because its threads would gain too little.",
                         where_);
    if (setup_.team > 1) return {};
    return fmt::format("The limit is too few threads: {} has only one.", where_);
  }

  Finding bus() const {
    if (share(tally_.busSeconds) < saturated && meanOf(Activity::WaitsBus) < large) return {};
    return fmt::format("The limit is the bus: it is busy for {} of the time in {}.",
                       percent(std::min(share(tally_.busSeconds), 1.0)), where_);
  }

  Finding sharedCores() const {
    const auto [thread, waiting] = mostIn(Activity::WaitsCore);
    if (waiting < 2 * noticeable) return {};
    return fmt::format("The limit is too few cores: thread '{}' waits for one for {} of the time in {}.",
                       nameOfThread(thread), percent(waiting), where_);
  }

  Finding handOffs() const {
    const int thread = busiest().first;
    const double starting = threadShare(0, Activity::Starting);
    const double moving = threadShare(thread, Activity::Transfer);
    if (starting >= large && starting > moving)
      return fmt::format(
          "The limit is hand-off overhead: starting and joining threads takes {} of the time in {}.",
          percent(starting), where_);
    if (moving < large * busyShare(thread)) return {};
    return fmt::format(
        "The limit is hand-off overhead: thread '{}' spends {} of the time in {} on messages and data "
        "from other cores.",
        nameOfThread(thread), percent(moving), where_);
  }

  Finding allBusy() const {
    if (meanBusy() < saturated) return {};
    return fmt::format(
        "The limit is too few {}: all {} threads of {} are busy, for {} of its time on average.",
        setup_.team < setup_.platform.cores() ? "threads" : "cores", setup_.team, where_,
        percent(meanBusy()));
  }

  std::pair<int, double> busiestOrderedStage() const {
    return greatest(setup_.stageCount(), [&](int stage) {
      const bool isOrdered = setup_.isPipeline() && (stage == 0 || setup_.layout.stages[stage].isOrdered);
      return isOrdered ? share(busySeconds(tally_.stages[stage])) : 0;
    });
  }

  std::string aboutOrdered(int stage, double busy) const {
    const Stage& threads = setup_.layout.stages[stage];
    const std::string who = setup_.isStaged() && threads.threadCount == 1
                                ? fmt::format("thread '{}' is", nameOfThread(threads.firstThread))
                                : std::string("the threads take turns, and are");
    return fmt::format("The limit is the ordered stage '{}': {} in it for {} of the time in {}.",
                       stageName(setup_, stage), who, percent(busy), where_);
  }

  Finding orderedStage() const {
    const auto [stage, busy] = busiestOrderedStage();
    return busy >= saturated ? Finding(aboutOrdered(stage, busy)) : std::nullopt;
  }

  Finding busyThread() const {
    return setup_.isStaged() && busiest().second >= saturated ? Finding(imbalance()) : std::nullopt;
  }

  Finding sync() const {
    const auto [thread, waiting] = mostIn(Activity::WaitsSync);
    if (waiting < noticeable) return {};
    return fmt::format("The limit is a loopsync: it holds up thread '{}' for {} of the time in {}.",
                       nameOfThread(thread), percent(waiting), where_);
  }

  /// While the first batch goes through the stages, most threads have nothing to do, and likewise for the
  /// last.
  Finding shortRuns() const {
    if (!setup_.isPipeline()) return {};
    const double batches = std::ceil(double(tripsOf(setup_.region)) / double(setup_.batch));
    const double ramp = meanBusy() * setup_.team / batches;
    if (ramp < noticeable || busiest().second + ramp < saturated) return {};
    return fmt::format("The limit is filling and draining the pipeline: a run of {} has only {} {}.", where_,
                       batches, batches == 1 ? "batch" : "batches");
  }

  Finding shallowFifo() const {
    const auto [thread, waiting] = mostIn(Activity::WaitsRoom);
    if (waiting < noticeable) return {};
    const int fifo = greatest(setup_.stageCount() - 1, [&](int i) { return tally_.fillSeconds[i]; }).first;
    return fmt::format(
        "The limit is the FIFO from '{}' to '{}', which is too shallow at depth {}: thread '{}' waits "
        "for room for {} of the time in {}, and at other times the FIFO runs dry.",
        stageName(setup_, fifo), stageName(setup_, fifo + 1), depthOf(setup_.layout), nameOfThread(thread),
        percent(waiting), where_);
  }

  Finding turns() const {
    if (meanOf(Activity::WaitsTurn) < std::max(noticeable, meanOf(Activity::WaitsOthers))) return {};
    const auto [ordered, busy] = busiestOrderedStage();
    if (busy >= 2 * large) return aboutOrdered(ordered, busy);
    const int stage = greatest(setup_.stageCount(), [&](int i) {
                        return during(tally_.stages[i], Activity::WaitsTurn);
                      }).first;
    return fmt::format(
        "The limit is imbalance between batches: threads spend {} of the time in {} waiting for "
        "their turn, mostly at the ordered stage '{}'.",
        percent(meanOf(Activity::WaitsTurn)), where_, stageName(setup_, stage));
  }

  std::string imbalance() const {
    const auto [thread, busy] = busiest();
    return fmt::format(
        "The limit is imbalance: thread '{}' is busy for {} of the time in {}, mostly with '{}', and "
        "the others for {} on average.",
        nameOfThread(thread), percent(busy), where_, mainStageOf(thread),
        percent((meanBusy() * setup_.team - busy) / (setup_.team - 1)));
  }

  const Replay& replay_;
  const Setup& setup_;
  const Tally& tally_;
  std::span<const Simulation::Thread> threads_;
  std::string where_;
};

/// A node outside all regions, and its seconds in the profile that no region has.
struct Piece {
  NodeId node = 0;
  double seconds = 0;
};

/// A child that has most of a sequential node's time stands for it.
Piece largestSequential(const Program& program, NodeId id) {
  if (program.sections().contains(id)) return {id, 0};
  const Node& node = program.graph().nodes[id];
  Piece largest{id, program.ownSeconds(id)};
  for (const NodeId child : node.children)
    largest = std::ranges::max(largest, largestSequential(program, child), {}, &Piece::seconds);
  const bool isScattered = id != 0 && !program.hasRegions(id) && largest.seconds < node.seconds / 2;
  return isScattered ? Piece{id, node.seconds} : largest;
}

} // namespace

std::string bottleneckOf(const Program& program, std::span<const Simulation::Thread> threads) {
  const std::vector<Node>& nodes = program.graph().nodes;
  const double total = program.usageOf(0).seconds;
  if (total <= 0) return "The program takes no time that the profile could measure.";
  double outside = total;
  const Replay* longest = nullptr;
  for (const auto& [node, section] : program.sections()) {
    if (section.isNested) continue;
    outside -= section.replay.tally.seconds;
    if (longest == nullptr || section.replay.tally.seconds > longest->tally.seconds)
      longest = &section.replay;
  }
  if (longest != nullptr && outside < std::max(longest->tally.seconds, large * total) &&
      longest->tally.seconds > 0)
    return Diagnosis(*longest, nodes[longest->setup.region.node], threads).sentence();
  return fmt::format(
      "The limit is the sequential code outside parallel regions: it takes {} of the time, and its "
      "largest piece is {}.",
      percent(outside / total), mention(nodes[largestSequential(program, 0).node]));
}

} // namespace heddle::model::sim

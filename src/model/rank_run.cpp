#include "model/rank_run.h"

#include "model/rank_clocks.h"
#include "model/rank_shares.h"

#include <algorithm>
#include <cmath>
#include <set>
#include <utility>

namespace heddle::model {
namespace {

// The runtime's messages. An order holds the loop's variables, whose size is a typical one.
constexpr double variableBytes = 64;
constexpr double orderBytes = 88 + variableBytes;
constexpr double termBytes = 16;
constexpr double countBytes = 16;

/// The runtime's LEAST_SPREAD_WORK.
constexpr double leastWork = 30'000;
/// After six executions in a row that move more bytes than they do operations, the runtime keeps a loop on
/// rank 0 for ever longer. With this many executions that is most of them.
constexpr double restingExecutions = 24;

// Typical times, on the machine that made the profile.
constexpr double secondsPerTerm = 2e-9;
constexpr double secondsPerInspection = 3e-8; // for an iteration of a scatter
constexpr double secondsPerEdge = 5e-7;       // to partition a mesh

/// Past this many pieces of arrays, fewer repetitions are followed.
constexpr double effortBudget = 3e6;

class RankSimulator {
public:
  RankSimulator(const RankProgram& program, const Platform& platform, int ranks, std::size_t mostSpans,
                std::set<const SpreadLoop*> resting = {})
      : program_(program), platform_(platform), ranks_(ranks),
        clocks_(platform, ranks, program.regions.size() + 1, mostSpans), holdings_(program.arrays.size()),
        isMeshed_(program.arrays.size()), isInspected_(program.regions.size()), hasOrder_(ranks),
        receipts_{.bytesFrom = std::vector<double>(ranks)}, resting_(std::move(resting)) {}

  RankRun run() {
    repeat(program_.main);
    RankRun result = clocks_.finish();
    for (const RankProgram::Region& region : program_.regions) result.trace.kernels.push_back(region.name);
    result.trace.kernels.emplace_back("sequential code");
    return result;
  }

  /// After run(): the loops that the runtime would soon stop distributing.
  std::set<const SpreadLoop*> costlyLoops(const RankRun& run) const {
    std::set<const SpreadLoop*> found;
    for (const auto& [loop, history] : histories_)
      if (!loop->isForced && history.costlyInARow >= 2 &&
          run.lines[loop->region].executions >= restingExecutions)
        found.insert(loop);
    return found;
  }

private:
  /// Of the executions that were followed. The first places the data, and does not count.
  struct History {
    int executions = 0;
    int costlyInARow = 0;
  };

  // ---- The program ----

  /// The first repetitions place the data, and the next show the steady state. Two of each cover both ways
  /// round of swapped arrays.
  void repeat(const RankStep& step) {
    const std::size_t outerTurn = turn_;
    const auto once = [&] {
      runOnce(step);
      if (step.times > 1) ++turn_;
    };
    double left = step.times;
    const auto runBatch = [&] {
      int done = 0;
      for (; done < (receipts_.effort < effortBudget ? 2 : 1) && left - done >= 1; ++done) once();
      left -= done;
      return done;
    };
    if (receipts_.effort < 4 * effortBudget) runBatch();
    if (left >= 1) {
      const RankClocks::Ledger earlier = clocks_.mark();
      const int measured = runBatch();
      if (left > 0) clocks_.repeatSince(earlier, left / measured);
    } else if (left > 0) {
      clocks_.runPartly(left, once);
    }
    turn_ = outerTurn;
  }

  void runOnce(const RankStep& step) {
    if (step.seconds > 0 || !step.reads.empty() || !step.writes.empty()) {
      clocks_.charge(program_.regions.size()).sequentialSeconds += step.seconds / platform_.speed({});
      gather(step.reads, step.writes);
      clocks_.work(0, step.seconds);
    }
    if (step.loop != RankStep::noLoop) execute(program_.loops[step.loop]);
    for (const RankStep& inner : step.steps) repeat(inner);
    receipts_.effort += ranks_ / 16.0;
  }

  // ---- Messages ----

  std::size_t arrayOf(const Footprint& footprint) const {
    return footprint.arrays[turn_ % footprint.arrays.size()];
  }

  void startOrders() { std::ranges::fill(hasOrder_, 0); }

  void order(int rank, double bytes = orderBytes) {
    if (!std::exchange(hasOrder_[rank], 1)) clocks_.send(0, rank, bytes, Purpose::Order);
  }

  /// One message from each peer. Those that only send learn of that first.
  void deliver(int rank, Purpose purpose) {
    if (purpose == Purpose::Gather) {
      for (const int peer : receipts_.peers) order(peer);
      clocks_.finishStep();
    }
    for (const int peer : receipts_.peers) {
      order(peer);
      dataBytes_ += receipts_.bytesFrom[peer];
      clocks_.send(peer, rank, std::exchange(receipts_.bytesFrom[peer], 0), purpose,
                   peer == 0 ? receipts_.originals : 0);
    }
    receipts_.peers.clear();
    receipts_.originals = 0;
  }

  void gather(const std::vector<std::size_t>& reads, const std::vector<std::size_t>& writes) {
    for (const auto* arrays : {&reads, &writes})
      for (const std::size_t array : *arrays)
        if (holdings_[array].isAway()) holdings_[array].need(0, allBytes, receipts_);
    for (const std::size_t array : writes) holdings_[array].reset();
    if (receipts_.peers.empty()) return;
    startOrders();
    deliver(0, Purpose::Gather);
    clocks_.finishStep();
  }

  void pass(int from, int to) {
    clocks_.send(from, to, variableBytes, Purpose::Result);
    clocks_.finishStep();
  }

  // ---- One execution of a loop ----

  void execute(const SpreadLoop& loop) {
    RankRun::Line& line = clocks_.charge(loop.region);
    ++line.executions;
    line.sequentialSeconds += loop.seconds / platform_.speed({});
    const bool hasThreads =
        (loop.spread == Spread::Blocks || loop.spread == Spread::Cycles) && !loop.hasScratch;
    if (ranks_ == 1 || loop.trips < 1)
      return clocks_.work(0, loop.seconds, hasThreads && isWorthSpreading(loop) ? loop.trips : 1);
    startOrders();
    for (const Footprint& footprint : loop.footprints)
      if (footprint.wanders) holdings_[arrayOf(footprint)].dropCopies({footprint.begin, footprint.end});
    if (staysOnRank0(loop))
      return runStep(loop, {{.iterations = {{0, loop.trips}}, .keys = {0, loop.keys}}}, false,
                     Purpose::Gather);

    const std::vector<Share> shares = loop.spread == Spread::Scatter ? sharesByKeys(loop, ranks_)
                                      : loop.spread == Spread::Cycles && !usesMesh(loop)
                                          ? sharesByCycles(loop, ranks_)
                                          : sharesByBlocks(loop, ranks_);
    weighTraffic(loop);
    ++line.distributed;
    line.ranks = std::max(line.ranks, int(shares.size()));
    if (loop.spread == Spread::Scatter) inspect(loop, shares);
    for (const Share& share : shares) order(share.rank);
    clocks_.finishStep();
    if (isInTurn(loop)) {
      runInTurn(loop, shares);
    } else {
      runStep(loop, shares, hasThreads, Purpose::Exchange);
      report(loop, shares);
    }
    std::vector<std::size_t> onStack;
    for (const Footprint& footprint : loop.footprints)
      if (program_.arrays[arrayOf(footprint)].isOnStack) onStack.push_back(arrayOf(footprint));
    gather({}, onStack);
  }

  static bool isInTurn(const SpreadLoop& loop) {
    return loop.spread == Spread::Wavefront || loop.spread == Spread::Relay;
  }

  bool usesMesh(const SpreadLoop& loop) const {
    return std::ranges::any_of(loop.footprints, [&](const Footprint& footprint) {
      return footprint.stride != 0 && isMeshed_[arrayOf(footprint)];
    });
  }

  bool isWorthSpreading(const SpreadLoop& loop) const {
    return loop.isForced || (loop.operations >= leastWork && !resting_.contains(&loop));
  }

  /// An execution answers for all data that move until the next distributed one starts.
  void weighTraffic(const SpreadLoop& next) {
    if (latest_) {
      History& history = histories_[latest_];
      const bool isCostly = history.executions++ > 0 && dataBytes_ > latest_->operations;
      history.costlyInARow = isCostly ? history.costlyInARow + 1 : 0;
    }
    latest_ = &next;
    dataBytes_ = 0;
  }

  bool staysOnRank0(const SpreadLoop& loop) const {
    if (loop.trips < 2 || !isWorthSpreading(loop)) return true;
    if (!isInTurn(loop)) return clashes(loop);
    const bool isAway = std::ranges::any_of(loop.footprints, [&](const Footprint& footprint) {
      return footprint.stride != 0 && holdings_[arrayOf(footprint)].isAway();
    });
    return !loop.isForced && (usesMesh(loop) || (!isAway && loop.spread == Spread::Relay));
  }

  /// Once, rank 0 partitions the mesh, and tells each rank the owners of all keys and its own iterations.
  void inspect(const SpreadLoop& loop, const std::vector<Share>& shares) {
    if (std::exchange(isInspected_[loop.region], 1)) return;
    clocks_.work(0, loop.trips * (secondsPerInspection + (loop.joinsKeys ? secondsPerEdge : 0)));
    for (const Share& share : shares)
      order(share.rank, orderBytes + loop.keys + sizeof(unsigned) * (share.count() + share.repeated));
    for (const Footprint& footprint : loop.footprints)
      for (const std::size_t array : footprint.arrays) isMeshed_[array] |= footprint.isKeyed ? 1 : 0;
  }

  /// Shares that run side by side.
  void runStep(const SpreadLoop& loop, const std::vector<Share>& shares, bool hasThreads, Purpose purpose) {
    for (const Share& share : shares) {
      for (const Footprint& footprint : loop.footprints)
        if (!footprint.isFilled)
          for (const ByteRange bytes : bytesOf(loop, footprint, share))
            holdings_[arrayOf(footprint)].need(share.rank, bytes, receipts_);
      deliver(share.rank, purpose);
    }
    clocks_.finishStep();
    for (const Share& share : shares) {
      for (const Footprint& footprint : loop.footprints)
        if (footprint.isWritten)
          for (const ByteRange bytes : bytesOf(loop, footprint, share))
            holdings_[arrayOf(footprint)].write(share.rank, bytes);
      clocks_.work(share.rank, secondsOf(loop, share), hasThreads ? share.count() : 1);
    }
    receipts_.effort += 8.0 * double(shares.size() * loop.footprints.size());
  }

  /// Rank 0 waits for the end of a relay, but not for that of a wavefront.
  void runInTurn(const SpreadLoop& loop, const std::vector<Share>& blocks) {
    int latest = 0;
    for (Share block : blocks) {
      const bool carries = loop.spread == Spread::Relay;
      const Share tail = carries ? Share() : cutTail(loop, block);
      if (carries) pass(std::exchange(latest, block.rank), block.rank);
      runStep(loop, {block}, false, Purpose::Exchange);
      if (tail.count() > 0) runStep(loop, {tail}, false, Purpose::Exchange);
    }
    pass(latest, 0);
  }

  void report(const SpreadLoop& loop, const std::vector<Share>& shares) {
    if (loop.termsEach == 0 && !loop.hasResults) return;
    for (const Share& share : shares) {
      const double terms = loop.termsEach * (share.count() + share.repeated);
      clocks_.send(share.rank, 0, countBytes, Purpose::Result);
      clocks_.send(share.rank, 0, terms * termBytes + (loop.hasResults ? variableBytes : 0), Purpose::Result);
    }
    clocks_.finishStep();
    clocks_.work(0, loop.termsEach * loop.trips * secondsPerTerm);
  }

  const RankProgram& program_;
  const Platform& platform_;
  const int ranks_;
  RankClocks clocks_;
  std::vector<Holdings> holdings_;
  std::vector<std::uint8_t> isMeshed_;    ///< By array.
  std::vector<std::uint8_t> isInspected_; ///< By region.
  std::vector<std::uint8_t> hasOrder_;    ///< By rank, for this execution.
  Receipts receipts_;
  std::set<const SpreadLoop*> resting_;
  std::map<const SpreadLoop*, History> histories_;
  const SpreadLoop* latest_ = nullptr; ///< To be distributed.
  double dataBytes_ = 0;               ///< Since it started.
  std::size_t turn_ = 0;               ///< Which way round swapped arrays are.
};

} // namespace

Traffic RankRun::allTraffic() const {
  Traffic sum;
  for (const Traffic& each : traffic) sum = {sum.bytes + each.bytes, sum.messages + each.messages};
  return sum;
}

RankRun simulateRanks(const RankProgram& program, const Platform& platform, int ranks,
                      std::size_t mostSpans) {
  RankSimulator eager(program, platform, ranks, mostSpans);
  RankRun run = eager.run();
  std::set<const SpreadLoop*> costly = eager.costlyLoops(run);
  if (costly.empty()) return run;
  return RankSimulator(program, platform, ranks, mostSpans, std::move(costly)).run();
}

} // namespace heddle::model

// The ranks' clocks, which work and messages advance, and the totals that go with them.
#pragma once

#include "model/rank_run.h"

#include <functional>

namespace heddle::model {

class RankClocks {
public:
  /// All that repetitions add up.
  struct Ledger {
    std::vector<double> now; ///< By rank, like the next two.
    std::vector<double> working;
    std::vector<double> sending;
    double joules = 0; ///< Beyond what idle cores draw.
    std::vector<RankRun::Line> lines;
    std::array<Traffic, purposeCount> traffic{};
  };

  RankClocks(const Platform& platform, int ranks, std::size_t lines, std::size_t mostSpans);

  /// What follows counts for this line, as far as it makes the whole run longer.
  RankRun::Line& charge(std::size_t line);

  /// `seconds` are the profile's. The node's threads share that many `iterations`, if it pays.
  void work(int rank, double seconds, double iterations = 1);
  /// The sender is busy until the bytes have left. The receiver has them after finishStep().
  /// The `originals` among them count as distribution, and so does the message if they are most of it.
  void send(int from, int to, double bytes, Purpose purpose, double originals = 0);
  /// Each rank waits for what it was sent.
  void finishStep();

  /// The state so far, from which a repetition is measured.
  Ledger mark();
  /// Adds `times` more of what has happened since `earlier`, as a steady state.
  void repeatSince(const Ledger& earlier, double times);
  /// Runs `code`, and counts only that share of it.
  void runPartly(double share, const std::function<void()>& code);

  RankRun finish();

private:
  void advance(int rank, double until, Activity activity);
  void addSince(const Ledger& earlier, double times);

  const Platform& platform_;
  const Cluster& cluster_;
  Hops hops_;
  std::vector<Core> cores_; ///< Of a node.
  Ledger ledger_;
  std::size_t line_;
  std::vector<double> arrivals_; ///< When each rank has all that this step has sent it, or 0.
  std::vector<int> receivers_;
  Simulation trace_;
  std::size_t spansLeft_;
};

} // namespace heddle::model

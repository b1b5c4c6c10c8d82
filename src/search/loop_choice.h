// Whether a loop can be, and should be, a parallel loop.
#pragma once

#include "model/estimate.h"
#include "search/parallelize.h"

namespace heddle::search {

struct Candidate {
  std::unique_ptr<analysis::LoopFacts> facts;
  model::Estimate estimate;
  std::vector<analysis::Refusal> refusals;
  bool isSmall = false; ///< Too small for any strategy.

  double typicalWork() const {
    return std::min(estimate.mostTrips.value_or(1e9), facts->trips.constant() ? 1e18 : 200) *
           estimate.typicalIteration();
  }
};

/// Whether it is built with OpenMP pragmas of its own, and so is left alone.
bool hasOwnThreads(const ir::Program& program);

/// The loops in `stmt` that no other loop in it encloses.
std::vector<const ir::Stmt*> outermostLoops(const ir::Stmt& stmt);

/// Studies each loop once. `depth` is how many loops are running whenever it is.
class LoopChoice {
public:
  LoopChoice(const analysis::Facts& facts, const Options& options) : facts_(facts), options_(options) {}

  /// Why the user's options rule the loop out, if they do.
  std::optional<analysis::Refusal> exclusion(const ir::Stmt& loop) const;
  Candidate& study(const analysis::Loop& loop, int depth, bool mayRegroup);
  bool isInnerBetter(const analysis::Loop& loop, const Candidate& outer, int depth, bool mayRegroup);

private:
  const analysis::Facts& facts_;
  const Options& options_;
  std::map<std::pair<const ir::Stmt*, bool>, Candidate> candidates_;
};

} // namespace heddle::search

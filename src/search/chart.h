// The task graph of a profiled program, with a region for each context of some sites.
#pragma once

#include "strategy/pipeline/shape.h"

namespace heddle::search {

/// A place in the source that can run in parallel by one strategy.
struct Site {
  plan::Section section; ///< For tasks it has a thread for each part.
  const ir::Function* function = nullptr;
  std::vector<const ir::Stmt*> statements; ///< The loop, or those of the tasks or the affine region.
  model::Shape shape;

  // Of a pipeline.
  std::shared_ptr<strategy::pipeline::Study> study;
  std::vector<strategy::pipeline::Stage> parts;

  // Of an affine region.
  double parallelShare = 1;
  double forks = 1; ///< In one run.

  /// Whether the search looks for regions in its parts.
  bool mayNest() const { return hasThreads(section.strategy) && !(study && study->order.mayExit); }
};

Site loopSite(const analysis::LoopFacts& loop, plan::Section section, const model::Measured& measured);
Site pipelineSite(const ir::Builder& build, std::shared_ptr<strategy::pipeline::Study> study,
                  plan::Section section, const strategy::pipeline::Cut& cut, const model::Measured& measured);
Site tasksSite(const analysis::Facts& facts, const ir::Builder& build, plan::Section section,
               const model::Measured& measured);

struct Chart {
  model::TaskGraph graph;
  // By region.
  std::vector<const Site*> sites;
  std::vector<std::vector<model::Profile::Iteration>> rows;
};

/// The share of the whole run below which code is not worth a node, or a look for regions.
inline constexpr double leastShare = 0.005;

/// With `areAllUsed`, the sites are those of one plan.
Chart chartOf(const std::vector<const Site*>& sites, const model::Measured& measured, bool areAllUsed);

} // namespace heddle::search

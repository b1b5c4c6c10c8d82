// The affine strategy: loop nests are reordered for threads, caches and vectors, by their exact dependences.
#pragma once

#include "analysis/facts.h"
#include "plan/plan.h"
#include "transform/edits.h"

namespace heddle::analysis {
struct LoopFacts;
}

namespace heddle::strategy::affine {

struct Nest;
struct Step;

/// A nest with its schedule.
struct Study {
  ~Study();

  const analysis::LoopFacts& loop() const; ///< The region as a loop of one trip, with its guards.

  std::unique_ptr<Nest> nest;
  std::unique_ptr<Step> schedule;

  /// Whether it does more than a parallel loop would, and so is worth choosing unforced.
  bool gains = false;
  double operations = 0;    ///< Of one run, taking typical values for unknown sizes.
  double parallelShare = 0; ///< Of those, how much runs on threads.
  double forks = 0;         ///< How often one run starts and joins its threads.
  double handOvers = 0;     ///< How many tiles of a wavefront wait for another thread's.
  /// What explain prints: the mappings, then what became of memory, then each fall back to a simpler
  /// schedule.
  std::vector<std::string> mappings;
  std::vector<std::string> privates;
  std::vector<std::string> fallbacks;
  plan::Blocking blocking; ///< With every size that the schedule used, and no other.
};

/// `statements` are consecutive in one block, and the first and last are loops. Throws transform::Declined.
std::unique_ptr<Study> study(const analysis::Facts& facts, const ir::Builder& build,
                             const ir::Function& function, const std::vector<const ir::Stmt*>& statements,
                             const plan::Section& section);

/// Adds the region's code to `edits`, or throws transform::Declined.
void lower(const analysis::Facts& facts, const ir::Builder& build, const Study& study,
           const plan::Section& section, transform::Edits& edits);

} // namespace heddle::strategy::affine

// The part of a nest that is still to be scheduled, and the ways to divide it.
#pragma once

#include "plan/plan.h"
#include "strategy/affine/dependences.h"
#include "strategy/affine/step.h"

namespace heddle::strategy::affine {

/// What the scheduler aims at. The sizes are those of plan::Blocking.
struct Aims {
  std::int64_t cacheBytes = 0;
  int timeSteps = 0;
  int interleave = 0;
  std::optional<int> registerRows;
  std::optional<int> registerColumns;
  int vectorBytes = 0;
  int vectorRegisters = 0;
  int simplicity = 0;
  bool isForced = false; ///< Threads need not pay, and tiles are small enough for tests to have several.
};

/// What all the subnests of one schedule share.
struct Problem {
  const Nest& nest;
  const Dependences& dependences;
  Aims aims;
  std::set<std::string> names;                              ///< Of the cuts' parameters.
  plan::Blocking used;                                      ///< The sizes that have mattered so far.
  std::map<std::string, std::vector<std::int64_t>> extents; ///< Of the sets measured so far, by their text.
};

struct Subnest {
  /// All of `problem`.
  explicit Subnest(Problem& problem);

  Problem* problem;
  isl::union_set instances;
  isl::set context;
  isl::union_map dependences; ///< Among the instances.
  std::vector<Cut> cuts;      ///< That made it, outermost first.
  /// Positions that no dependence goes back along, from the permutable bands around it.
  std::vector<isl::union_map> forward;

  const Nest& nest() const { return problem->nest; }
  const Aims& aims() const { return problem->aims; }
  const Statement& statement(const isl::set& set) const;

  Subnest only(const isl::union_set& some) const;
  /// The instances that exist when the parameters are in `condition`, or are not.
  Subnest when(const isl::set& condition) const;
  Subnest unless(const isl::set& condition) const;
  /// The strongly connected components of its statements, in an order that keeps the dependences.
  std::vector<Subnest> components() const;

  Cut cut(const isl::union_map& position, std::int64_t size) const;
  /// One tile of a cut.
  Subnest inside(const Cut& cut) const;

  Step step(Step::Kind kind, std::string note = {}) const;
};

/// A step of one of the kinds that cut. `inner` schedules a tile.
Step cutStep(const Subnest& subnest, Step::Kind kind, const std::vector<Cut>& cuts, std::string note,
             const std::function<Step(const Subnest&)>& inner);
/// Empty steps are dropped, and a single one stands for itself.
Step sequence(const Subnest& subnest, std::vector<Step> steps, std::string note = {});

/// A position as the user would write it, such as `2*t + i`, with line numbers if the statements differ.
std::string describe(const Subnest& subnest, const isl::union_map& position);

} // namespace heddle::strategy::affine

// Turns a program into one for the ranks of an MPI job. docs/distributed.md has the whole picture.
#pragma once

#include "distribute/region.h"

namespace heddle::distribute {

struct Wishes {
  /// Why the user rules a loop out, if they do.
  std::function<std::optional<analysis::Refusal>(const ir::Stmt&)> exclusion;
  std::map<const ir::Stmt*, plan::Schedule> schedules; ///< That a plan gives.
  std::set<const ir::Stmt*> forced;
  bool forcesAll = false;
};

struct Distribution {
  std::optional<analysis::Refusal> obstacle;             ///< Why the whole program stays on one rank.
  std::vector<Region> regions;                           ///< About in the order in which they run.
  std::map<const ir::Stmt*, analysis::Refusal> refusals; ///< For the other loops that were looked at.
  ir::Patch patch;
};

Distribution distribute(const analysis::Facts& facts, const ir::Builder& build, const Wishes& wishes);

} // namespace heddle::distribute

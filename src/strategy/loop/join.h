// Joins: neighbouring parallel loops, and the time loop around them, share one team.
//
// The calling thread still runs the code between the loops, but does not wait for a loop that it has handed
// over. The runtime works out from the footprints which threads must wait for which. What is decided here is
// where the calling thread must wait, and which loops may meet outside their footprints.
#pragma once

#include "strategy/loop/footprint.h"
#include "strategy/loop/launch.h"
#include "strategy/loop/loop.h"

namespace heddle::strategy::loop {

/// A parallel loop that has been lowered.
struct Sweep {
  analysis::LoopFacts facts;
  Launch launch;
  bool isForced = false;
};

struct Join {
  struct Member {
    const Sweep* sweep = nullptr;
    std::vector<Footprint> footprints;
    /// The first code after it that must wait for all sweeps so far, if any comes before the next starts.
    const ir::Node* waiter = nullptr;
  };
  const ir::Function* function = nullptr;
  const ir::Stmt* timeLoop = nullptr; ///< Or null.
  ir::Builder::Stmts statements;      ///< Its body, or a run from the first member to the last.
  std::vector<Member> members;

  const ir::Stmt& anchor() const { return timeLoop ? *timeLoop : *statements.front(); }
};

bool mayBeJoined(const Region& region);
/// Whether the calling thread gets scalars from it, and so waits for it.
bool hasResults(const analysis::LoopFacts& loop);

/// `taken` holds the statements of all regions. The joins point into `sweeps`, and add to their symbols.
std::vector<Join> findJoins(const analysis::Facts& facts, const ir::Builder& build,
                            std::vector<Sweep>& sweeps, const std::set<const ir::Stmt*>& taken,
                            transform::Edits& edits);

/// Changes the members' code in `edits`, or throws transform::Declined.
void lowerJoin(const analysis::Facts& facts, const ir::Builder& build, const Join& join,
               transform::Edits& edits);

/// Phrases for what a member is joined with, and what it is expected to wait for.
std::vector<std::string> describeJoin(const analysis::Facts& facts, const Join& join, std::size_t member);

} // namespace heddle::strategy::loop

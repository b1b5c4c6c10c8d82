// Which steps of a stream must see their iterations in order, and what lets the others run freely.
#pragma once

#include "analysis/loop_facts.h"
#include "plan/plan.h"
#include "strategy/pipeline/reductions.h"
#include "strategy/pipeline/stream.h"

namespace heddle::strategy::pipeline {

/// Steps [first, last] must be in one stage that does one iteration at a time, because of `name`.
struct Tie {
  int first = 0;
  int last = 0;
  std::string name;
};

/// A dependence on a `shared` variable: step `later` of iteration i + distance, at the nearest, needs step
/// `earlier` of iteration i to be over.
struct Skew {
  int earlier = 0;
  int later = 0;
  std::int64_t distance = 1;
  const plan::Assertion* shared = nullptr;
};

struct Order {
  /// Its trace, guards and copies. Of `scalars`, the Inputs are listed.
  std::unique_ptr<analysis::LoopFacts> loop;
  std::vector<Tie> ties;
  std::vector<Skew> skews;
  /// Variables that last from one iteration to the next, each with the last step that changes it.
  std::map<const ir::Variable*, int, analysis::InSourceOrder> state;
  std::vector<Reduction> reductions; ///< Those of them that tie no steps.
  /// Private memory is read afterwards, so the original loop does the last iteration.
  bool leavesLast = false;
  bool readsInput = false;
  bool mayExit = false;
  std::set<const ir::Stmt*> fatal; ///< Source branches that wait for all earlier iterations: see fatal.h.
  bool trustsPlan = false;         ///< Some memory is `private` or `shared` on the user's word.

  bool areTied(int first, int last) const;
};

/// `section` gives the user's assertions. Throws transform::Declined; with `needsCut`, also as soon as all
/// the work is tied into one stage, which saves the rest of the analysis.
Order orderOf(const analysis::Facts& facts, const ir::Builder& build, const Stream& stream,
              const plan::Section& section, bool needsCut);

/// For a stream that cannot be cut usefully.
analysis::Refusal tiedIntoOne(const Order& order);

/// What a step names and assigns, a loop's `init` included.
analysis::Syntax syntaxOf(const ir::Builder& build, ir::Builder::Stmts statements);

/// Whether a pointer that one step sets, and another may use, can lead into `objects`.
bool isPointedTo(const analysis::Facts& facts, const ir::Builder& build, const Stream& stream,
                 const analysis::ObjectSet& objects);

} // namespace heddle::strategy::pipeline

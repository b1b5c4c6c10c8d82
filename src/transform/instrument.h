// Puts the probes of runtime/heddle_profile.h into a program.
//
//     for (i = 0; i < n; i++)      { HEDDLE_PROBE(0, HEDDLE_LOOP); HEDDLE_RUN(0);
//       out[i] = 2 * heavy(i);       for (i = 0; i < n; i++) { HEDDLE_ITERATION(0);
//                                      out[i] = 2 * ({ HEDDLE_PROBE(1, HEDDLE_CALL); heavy(i); }); } }
//
// A kernel, which is a loop with nothing notable in it (weight.h), is timed as a whole, and small functions
// get no probes. Most nests also keep a plain copy, which the C compiler optimizes
// as it did the original. Code that a jump enters, or whose text cannot be changed, counts with its parent.
#pragma once

#include "ir/patch.h"

namespace heddle::transform {

/// What a probe times: a statement or a call.
struct ProbeSite {
  const ir::Function* function = nullptr;
  const ir::Stmt* stmt = nullptr;
  const ir::Expr* call = nullptr;
  bool countsAllTrips = false; ///< Of a loop. One with constant trips is counted only where it is timed.
};

struct Instrumented {
  ir::Patch patch;
  std::vector<ProbeSite> sites; ///< By the numbers that the probes have. Loops come first.
  std::size_t loopCount = 0;
};

/// The same program gives the same numbers, in whatever order its sources come.
Instrumented instrument(ir::Program& program);

} // namespace heddle::transform

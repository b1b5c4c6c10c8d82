// A rough size of code, read off its text: enough to tell where a probe would cost more than it shows.
#pragma once

#include "analysis/library.h"

#include <map>

namespace heddle::transform {

struct Weight {
  double operations = 0; ///< Of what is bounded in it.
  /// It is long, or of unknown length: a loop that is not small and constant, or costly library work.
  bool isNotable = false;
  bool isOpenEnded = false; ///< `operations` leaves out work of unknown length.
  bool holdsLoop = false;
  bool holdsCall = false; ///< Of one of the program's functions, or of a notable one.

  Weight& operator+=(const Weight& other);
};

/// How often a loop runs its body, if its header shows that this is the same few times in every run.
std::optional<int> constantTrips(const ir::Stmt& loop);

/// What it weighs includes the functions that the code calls.
class Scales {
public:
  Weight of(const ir::Expr& expr);
  Weight of(const ir::Stmt& stmt);
  /// Of a call without its operands.
  Weight ofCallee(const ir::Expr& call);
  /// Of a loop's condition, body and step.
  Weight ofIteration(const ir::Stmt& loop);

  /// Whether a loop is best timed as a whole: nothing in it is notable, or it is one short and constant nest.
  bool isKernel(const ir::Stmt& loop);
  /// The kernel that is nearly all of a function small enough to be inlined, or null.
  const ir::Stmt* soleKernelOf(const ir::Function& function);

  /// Whether it only reports an error and ends the program. Such a branch weighs nothing.
  bool isFatal(const ir::Stmt& branch);

private:
  Weight measure(const ir::Stmt& stmt);
  Weight ofFunction(const ir::Function& function);
  Weight ofLibraryCall(const ir::Function& callee, const ir::Expr& call) const;

  analysis::Library library_;
  std::map<const ir::Stmt*, Weight> statements_;
  std::map<const ir::Function*, Weight> functions_;
};

} // namespace heddle::transform

// What strategies change in a program, and what the emitter writes.
#pragma once

#include "ir/program.h"

#include <map>

namespace heddle::ir {

struct FunctionPatch {
  /// File-scope Declare, DefineRecord and DefineFunction statements, written just above the function.
  /// They may hold nodes moved out of it.
  std::vector<const Stmt*> before;
  const Stmt* body = nullptr; ///< A changed copy of its body, or null to keep it.
};

/// A generated file-scope Variable is written `static` unless it `isExported`, and `extern` if it has no
/// `unit`. A generated Function is `static` unless it `isExported`.
struct Patch {
  std::map<const Function*, FunctionPatch> functions;
  std::map<const Unit*, std::vector<const Stmt*>> appended; ///< File-scope statements for the end of a unit.
  bool usesRuntime = true;                                  ///< Changed units include `heddle.h`.
};

} // namespace heddle::ir

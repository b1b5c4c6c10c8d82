// The tests that a loop's analysis asks for, as one C expression.
#pragma once

#include "transform/evaluate.h"

namespace heddle::transform {

struct Guard {
  const ir::Expr* holds = nullptr;      ///< Null if nothing needs testing.
  const ir::Stmt* tables = nullptr;     ///< A declaration that it uses, or null.
  const ir::Stmt* allocation = nullptr; ///< Likewise.
  bool needsRuntime = false;
};

/// With `inPlainC`, ranges are compared without the runtime's help. Call it after every other use of
/// `evaluate` whose value the guard must vouch for.
Guard buildGuard(const analysis::LoopFacts& loop, const ir::Builder& build, Evaluator& evaluate, Reach& reach,
                 bool inPlainC);

/// A phrase for each test.
std::vector<std::string> describeGuards(const analysis::LoopFacts& loop);

} // namespace heddle::transform

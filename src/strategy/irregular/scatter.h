// Scatters: loops whose iterations meet only where they update memory that nothing in the loop reads.
//
//     for (e = 0; e < edges; e++) { f = flux(e);  res[u[e]] += f;  res[v[e]] -= f;  total += f; }
//
// No iteration needs another's result, so the updates can be put off, provided that they keep their order.
#pragma once

#include "strategy/irregular/irregular.h"

namespace heddle::strategy::irregular {

/// A statement that does what `target op= value` does.
struct Update {
  const ir::Expr* target = nullptr;
  ir::Op op = ir::Op::None;
  const ir::Expr* value = nullptr; ///< Null for the 1 of `++` and `--`.
};

struct Scatter {
  std::map<const ir::Stmt*, Update> updates;
  analysis::VariableSet sums; ///< Plain floating-point variables that only those updates name.
};

/// Sets the study's `scatter`. Each contested lvalue, and each mention of a variable that the loop's analysis
/// has no cure for, must be the target of an update. Throws transform::Declined.
void findUpdates(const analysis::Facts& facts, Study& study);

/// A study without a slice, for the gather executor. Throws transform::Declined.
std::unique_ptr<Study> studyScatter(const analysis::Facts& facts, const analysis::Loop& loop);

/// Adds the gather executor to `edits`, and with keys the owners executor too. Throws transform::Declined.
void lowerScatter(const analysis::Facts& facts, const ir::Builder& build, const Study& study,
                  const plan::Section& section, transform::Edits& edits);

/// A phrase for `explain`.
std::string describeGather(const Study& study);

} // namespace heddle::strategy::irregular

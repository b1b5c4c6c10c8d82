// What can be read off a statement's own text, without looking into the functions that it calls.
#pragma once

#include "ir/program.h"

#include <set>

namespace heddle::analysis {

/// Orders variables as the source does, so that results do not depend on addresses.
struct InSourceOrder {
  bool operator()(const ir::Variable* a, const ir::Variable* b) const;
};
using VariableSet = std::set<const ir::Variable*, InSourceOrder>;

struct Syntax {
  VariableSet named;
  VariableSet assigned; ///< As a whole or in part, or given a new life by a declaration.
  VariableSet declared;
  // The first jump of each kind that leaves the statement.
  const ir::Stmt* breaks = nullptr;
  const ir::Stmt* continues = nullptr;
  const ir::Stmt* leaves = nullptr; ///< A `return` or a `goto`.
  /// Control may arrive in it other than at the top: it has a `goto` and a label, or a `case` of an outer
  /// switch.
  bool isTangled = false;
  std::set<std::string> labels;
  const ir::Stmt* strayCase = nullptr;
};

/// Of a loop, this leaves out the `init`, which runs once before it.
Syntax syntaxOf(const ir::Stmt& stmt);

/// The variable of which `lvalue` is a part by way of members and subscripts, or null.
const ir::Variable* rootVariable(const ir::Expr& lvalue);

/// The loops in a function or statement, in source order.
std::vector<const ir::Stmt*> loopsIn(const ir::Stmt& stmt);

/// A short name for messages: `a` for `a[i][j]`, `enc->bits` for `enc->bits`.
std::string nameFor(const ir::Expr& expr);

} // namespace heddle::analysis

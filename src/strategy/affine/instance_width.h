// Lets the user's text run with counters that are wider than the user's.
//
// After `const int i = (int)heddle_i`, GCC no longer sees that `a[i + 1]` steps through memory, and does not
// vectorize. So `i` is declared a heddle_int. That changes no value in a subscript, as signed arithmetic does
// not overflow. Wherever the type could show, the use becomes `(int)i`.
#pragma once

#include "ir/builder.h"

#include <set>

namespace heddle::strategy::affine {

struct Widening {
  std::set<const ir::Variable*> variables; ///< Those that gain from it, and allow it.
  std::set<const ir::Expr*> narrowed;      ///< Loads of those that need a cast back.
};

/// `candidates` are integers that `text` does not assign.
Widening widen(const std::vector<const ir::Stmt*>& text, const std::set<const ir::Variable*>& candidates);

} // namespace heddle::strategy::affine

// What one pass over a program's text tells the points-to analysis before it starts.
#pragma once

#include "analysis/library.h"

#include <unordered_map>
#include <unordered_set>

namespace heddle::analysis {

/// Whether no code that we do not see can use the program's exported names. A function of the user's that has
/// no body and no description is such code, as much as a missing object is.
bool isClosed(const ir::Program& program, const Library& library);

/// The variable of which an lvalue is a part, if it goes through no pointer other than the decay of an array.
const ir::Variable* namedVariable(const ir::Expr& lvalue);

namespace pointers {

struct Survey {
  Survey(const ir::Program& program, const Library& library);

  std::unordered_map<const ir::Function*, std::size_t> sizes; ///< In expressions.
  std::size_t totalSize = 0;
  std::unordered_set<const ir::Function*> allocating; ///< Themselves, or through direct calls.
  std::unordered_set<const ir::Variable*> addressTaken;
  std::unordered_set<const ir::Function*> calledFromOutside;
  std::vector<const ir::Variable*> reachedFromOutside;
};

} // namespace pointers
} // namespace heddle::analysis

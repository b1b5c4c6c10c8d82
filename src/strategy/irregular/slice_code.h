// A slice as a function that the runtime can call.
#pragma once

#include "strategy/irregular/irregular.h"

namespace heddle::strategy::irregular {

struct SliceCode {
  ir::Builder::Stmts definitions;        ///< They go above the loop's function.
  const ir::Stmt* declaration = nullptr; ///< Of the slice's inputs, in the loop's place.
  ir::Builder::Stmts setUp;              ///< Sets those.
  ir::Builder::Exprs arguments;          ///< The function, the address of the inputs, and their size.
};

/// `name` is the stem of the generated names. Throws transform::Declined.
SliceCode codeOfSlice(const analysis::Facts& facts, const ir::Builder& build, const Study& study,
                      const std::string& name);

} // namespace heddle::strategy::irregular

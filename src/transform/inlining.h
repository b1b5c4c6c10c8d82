// Moved code is a second copy, so a static function that had one call now has two. A compiler that inlined it
// for that reason no longer does, and loses what it knew of the arguments.
#pragma once

#include "analysis/facts.h"

namespace heddle::transform {

/// Whether `moved` leads to such a function with a loop, and stays small with all its calls inlined.
bool losesInlining(const analysis::Facts& facts, const ir::Unit& unit, const ir::Stmt& moved);

} // namespace heddle::transform

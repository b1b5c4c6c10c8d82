// Function encapsulation, after Palkovic, Brockmeyer and Catthoor: the arithmetic of loop nests moves into
// functions, and loops, affine conditions, subscripts and calls remain. See docs/encapsulate.md.
#pragma once

#include "analysis/facts.h"
#include "ir/builder.h"
#include "ir/patch.h"

#include <functional>

namespace heddle::transform {

struct Encapsulation {
  struct Entry {
    ir::Location location;
    std::string text;
  };
  ir::Patch patch{.usesRuntime = false};
  std::vector<Entry> functions; ///< The name of each, at the statement that calls it.
  std::vector<Entry> notes;     ///< What is left as written, and why.
  bool movedFloatingPoint = false;
};

/// Which loops to change, each with those inside it.
struct LoopChoice {
  std::function<bool(const ir::Stmt&)> takes;
  std::function<bool(const ir::Stmt&)> skips; ///< Even inside one that is taken.
};

Encapsulation encapsulate(const analysis::Facts& facts, const ir::Builder& build, const LoopChoice& choice);

} // namespace heddle::transform

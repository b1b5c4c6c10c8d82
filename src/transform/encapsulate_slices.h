// Decides which steps of a run stay in the nest, and which move into the functions of those that stay.
//
// Stores stay, and so does the last step of a scalar that is read later. A function's arguments are evaluated
// at its call, so a step that reads something stays too if that is overwritten in between:
//
//     t = a[i]; a[i] = a[j]; a[j] = t + 1;        t = a[i]; a[i] = a[j]; a[j] = heddle_a_3(t);
//
// A step inside an `if` cannot stay by itself. If it has to, the whole `if` is given up.
#pragma once

#include "transform/encapsulate_steps.h"

namespace heddle::transform::encapsulation {

/// Thrown for a statement that must be left out of its run.
struct GivenUp {
  const ir::Stmt* stmt = nullptr;
  std::string why; ///< Completes "it …".
};

/// What one function computes.
struct Slice {
  struct Argument {
    const ir::Expr* value = nullptr;
    Guards guards; ///< Without which it must not be evaluated.
  };
  using Place = std::pair<StepId, const ir::Expr*>;

  StepId result = 0;
  std::set<StepId> steps;
  std::vector<Argument> arguments;
  // What stands for parts of the steps' expressions. A store under an `if` has its old value at its `target`.
  std::map<Place, std::size_t> passed;
  std::map<Place, StepId> computed;
};

struct Surroundings {
  const ir::Function& function;
  analysis::VariableSet set;  ///< Before the run.
  analysis::VariableSet live; ///< After it.
  bool endsInTest = false;
};

/// A slice for each step that stays, in order.
std::vector<Slice> slicesOf(const Safety& safety, const ir::Builder& build, const Steps& steps,
                            const Surroundings& around);

} // namespace heddle::transform::encapsulation

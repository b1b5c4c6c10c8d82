// A run of simple statements as a list of steps, each of which computes one value.
//
//     if (d < best) {          0  condition  d < best
//       best = d;              1  best       d                  if 0
//       arg[i] = v;            2  arg[i]     v                  if 0
//     }                        3  best       0 ? 1 : best
#pragma once

#include "ir/builder.h"
#include "transform/encapsulate_safety.h"

namespace heddle::transform::encapsulation {

using StepId = std::size_t;
/// The step that last set each scalar. The others hold what they did before the run.
using Versions = std::map<const ir::Variable*, StepId, analysis::InSourceOrder>;

struct Guard {
  const ir::Expr* condition = nullptr; ///< As written.
  bool outcome = true;
  StepId step = 0; ///< In which it is evaluated.

  bool operator==(const Guard&) const = default;
};
using Guards = std::vector<Guard>;

struct Step {
  /// The join after an `if`. A branch without a step yields `value`, which is the variable's old one.
  struct Choice {
    StepId condition = 0;
    std::optional<StepId> then;
    std::optional<StepId> otherwise;
  };

  const ir::Stmt* stmt = nullptr; ///< The run's statement that holds it.
  const ir::Type* type = nullptr;
  const ir::Variable* variable = nullptr; ///< The scalar that it sets, or
  const ir::Expr* target = nullptr;       ///< the memory, or neither.
  const ir::Expr* value = nullptr;
  std::optional<Choice> choice;
  bool isCondition = false;
  Guards guards;     ///< The `if`s around it.
  Versions versions; ///< For the scalars in `value` and `target`.
};

class Steps {
public:
  Steps(const Safety& safety, const ir::Builder& build) : safety_(safety), build_(build) {}

  /// Of a statement that Safety finds simple.
  void add(const ir::Stmt& stmt);
  /// Of an `if` that stays, and ends the run.
  void addTest(const ir::Stmt& stmt);

  std::vector<Step> all;
  Versions versions;               ///< At the end.
  analysis::VariableSet vanishing; ///< Declared inside an `if`.

private:
  void addPart(const ir::Stmt& part);
  void addAssignment(const ir::Expr& assignment);
  StepId addCondition(const ir::Expr& condition);
  void addIf(const ir::Stmt& stmt);
  void joinStores(StepId condition, StepId firstOtherwise);
  std::optional<StepId> finalStore(StepId begin, StepId end) const;
  StepId push(Step step);

  const Safety& safety_;
  const ir::Builder& build_;
  const ir::Stmt* stmt_ = nullptr;
  Guards guards_;
};

/// The value of `lvalue`, as the front end would show it.
const ir::Expr* loadOf(const ir::Builder& build, const ir::Expr& lvalue);

} // namespace heddle::transform::encapsulation

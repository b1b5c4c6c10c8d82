// Which code may be evaluated later, twice, or where the original did not evaluate it.
#pragma once

#include "transform/counted.h"

namespace heddle::transform::encapsulation {

/// Whether values of this type can be arguments and results.
bool isNumber(const ir::Type& type);

/// Answers for code in the loops that have been entered.
class Safety {
public:
  explicit Safety(const analysis::Facts& facts);

  const analysis::Facts& facts;

  void enter(const ir::Stmt& loop);
  void leave();

  /// Whether it is a local that nothing reaches but its name. All other variables count as memory.
  bool isScalar(const ir::Variable& variable) const { return variable.isLocal() && facts.isPlain(variable); }
  /// Why `expr` does more than yield a value; empty if it does not. Completes "it …".
  std::string whyNotQuiet(const ir::Expr& expr) const;
  /// Why `stmt` is more than assignments of numbers and conditions around them; empty if it is not.
  std::string whyNotSimple(const ir::Stmt& stmt) const;
  /// Whether a function above `caller` could make this call, whose result depends on its arguments alone.
  bool isMovable(const ir::Expr& call, const ir::Function& caller) const;
  /// Whether it only compares sums of counters and of integers that the innermost loop does not change.
  bool isAffine(const ir::Expr& condition) const;
  /// Whether `lvalue` lies inside a static variable in every iteration, and no other thread can be using it.
  bool isAlwaysThere(const ir::Expr& lvalue) const;

private:
  std::string whyNotQuietCall(const ir::Expr& call) const;
  std::string whyNotAssignment(const ir::Expr& expr) const;
  bool isInBounds(const ir::Expr& subscript, std::int64_t count) const;
  std::optional<Linear> counterOrConstant(const ir::Variable& variable) const;

  const bool isAlone_;
  std::vector<const ir::Stmt*> loops_;
  std::vector<std::size_t> spansOutside_; ///< For each of `loops_`.
  std::vector<Span> spans_;
};

} // namespace heddle::transform::encapsulation

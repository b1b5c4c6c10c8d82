// Which of a loop's values can be computed ahead of it, from memory that it does not write.
#pragma once

#include "strategy/irregular/irregular.h"

namespace heddle::strategy::irregular {

/// How the slice's control flow stands to the loop's, at some point.
enum class Path : std::uint8_t {
  Sure,    ///< The slice gets there only if the loop does.
  Guessed, ///< It has passed over a condition, so it must not load or divide.
};

class Foresight {
public:
  /// `withFloats` lets it load and compare floating-point numbers. It never computes with them.
  Foresight(const analysis::Facts& facts, const analysis::LoopFacts& loop,
            const std::set<const ir::Expr*>& unwritten, bool withFloats);

  /// Whether it lives in the slice as a variable of its own, and not in the program's memory.
  bool isScalar(const ir::Variable& variable) const;
  bool knows(const ir::Variable& variable) const { return isScalar(variable) && !lost_.contains(&variable); }
  bool knowsValue(const ir::Expr& value, Path path) const;
  bool knowsAddress(const ir::Expr& lvalue, Path path) const;

  /// Gives up on a variable, wherever it is used. Returns whether that is news.
  bool lose(const ir::Variable& variable) { return lost_.insert(&variable).second; }

private:
  bool knowsLoad(const ir::Expr& lvalue, Path path) const;
  bool knowsOperator(const ir::Expr& value, Path path) const;

  const analysis::Facts& facts_;
  const analysis::LoopFacts& loop_;
  const analysis::VariableSet& declared_;
  const std::set<const ir::Expr*>& unwritten_;
  const bool withFloats_;
  analysis::VariableSet lost_;
};

/// Whether `op` with that right operand could trap.
bool mayTrap(ir::Op op, const ir::Expr& right);

} // namespace heddle::strategy::irregular

// Static estimates of what a loop costs, in simple operations. They guide choices and prove nothing.
#pragma once

#include "analysis/loop_facts.h"

namespace heddle::model {

struct Estimate {
  /// `operations` times the product of `factors`, which code before the loop can evaluate.
  struct Term {
    double operations = 0;
    std::vector<analysis::Poly> factors;
  };
  std::vector<Term> perIteration; ///< On average.
  bool isGuess = false;           ///< Part of it depends on data.
  bool isSloped = false;          ///< It changes steadily with the counter, as in a triangle.
  std::optional<double> mostTrips;

  /// The cost of an iteration, taking a typical value for whatever is not constant.
  double typicalIteration() const;
  /// The most that the whole loop can cost, if that is known.
  std::optional<double> most() const;
};

Estimate estimate(analysis::LoopFacts& loop);

/// The typical cost of each of an iteration's Parts, by number.
std::map<int, double> partCosts(analysis::LoopFacts& loop);
/// The share of an iteration's typical cost that is spent in `loops`, where each of those does `least` work.
double shareIn(analysis::LoopFacts& loop, const std::set<const ir::Stmt*>& loops, double least);

} // namespace heddle::model

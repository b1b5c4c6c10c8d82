// Counted loops and affine values, read off the text alone. Rewrites that need no dependences start here.
#pragma once

#include "analysis/facts.h"

#include <functional>

namespace heddle::transform {

/// `for (counter = first; counter < bound; counter += step)`, or the like with `<=`, `>` or `>=`. The counter
/// is a local `int` that only the step changes, and the body is entered only from the top.
struct Counted {
  const ir::Variable* counter = nullptr;
  const ir::Expr* first = nullptr;
  const ir::Expr* bound = nullptr;
  bool reachesBound = false;
  std::int64_t step = 1;
};
std::optional<Counted> asCounted(const analysis::Facts& facts, const ir::Stmt& loop);

/// A sum of small multiples of variables of at most 32 bits. No part of it can overflow 64 bits.
struct Linear {
  std::map<const ir::Variable*, std::int64_t, analysis::InSourceOrder> terms;
  std::int64_t constant = 0;

  std::int64_t coefficient(const ir::Variable* variable) const;
  bool operator==(const Linear&) const = default;
};

/// `a + factor * b`, unless one is absent or the result is too large.
std::optional<Linear> combine(const std::optional<Linear>& a, std::int64_t factor,
                              const std::optional<Linear>& b);

/// What a variable stands for, if anything.
using Meaning = std::function<std::optional<Linear>(const ir::Variable&)>;
std::optional<Linear> itself(const ir::Variable& variable);

/// The value of a source expression that neither wraps nor narrows, if signed arithmetic does not overflow.
std::optional<Linear> asLinear(const ir::Expr& expr, const Meaning& meaning);

/// The least and the greatest value that a counter may have in the body of its loop.
struct Span {
  const ir::Variable* counter = nullptr;
  Linear least;
  Linear greatest;
};
std::optional<Span> spanOf(const Counted& loop, const Meaning& meaning);

/// A lower bound of `value` that is free of the counters of `spans`, which come outermost first.
std::optional<Linear> leastOver(std::optional<Linear> value, const std::vector<Span>& spans);

bool isComparison(const ir::Expr& expr);
bool isLogical(const ir::Expr& expr);

/// The local variables that surely have a value when `stmt`, a source statement of `function`, starts.
analysis::VariableSet setBefore(const analysis::Facts& facts, const ir::Function& function,
                                const ir::Stmt& stmt);

} // namespace heddle::transform

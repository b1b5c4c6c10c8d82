// How a statement's references move through memory, and so which of its loops is best innermost.
#pragma once

#include "strategy/affine/subnest.h"

namespace heddle::strategy::affine {

enum class Stride : std::uint8_t {
  None,  ///< The same elements again.
  Unit,  ///< The next element.
  Short, ///< The previous one, or one a few places away.
  Long,
};

/// Of a reference, when one dimension of its statement grows by 1.
Stride strideOf(const Reference& reference, int dimension);
bool hasLongStride(const Statement& statement, int dimension);
bool writesFloats(const Nest& nest, const Statement& statement);

/// The dimensions of a statement that take several values in the subnest.
std::vector<int> freeDimensions(const Subnest& subnest, const isl::set& statement);
/// Whether an innermost loop along `dimension` would carry a dependence of the statement, or reverse one.
bool recursAlong(const Subnest& subnest, const isl::set& statement, int dimension);
/// Of the `candidates`, the dimension whose loop would run fastest as the innermost.
int bestInnermost(const Subnest& subnest, const isl::set& statement, const std::vector<int>& candidates);

} // namespace heddle::strategy::affine

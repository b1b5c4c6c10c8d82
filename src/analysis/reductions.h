// Recognises the plain scalars that a loop only accumulates into.
#pragma once

#include "analysis/facts.h"

namespace heddle::analysis {

/// `v = v op e` and its other spellings, where nothing else in the loop mentions v.
struct Accumulation {
  ir::Op op = ir::Op::None; ///< Add (subtraction too), Multiply, BitAnd, BitOr, BitXor, And or Or.
};

/// `if (e < v) { v = e; where = i; }` and its other spellings. The source's own comparison decides ties,
/// signed zeros and NaN, so runs that are merged in order with that comparison give the same answer.
struct Selection {
  ir::Op replacesIf = ir::Op::None; ///< How the new value compares with the old one.
  VariableSet payload;              ///< Set together with it, and nowhere else.
  /// For `v = fmax(v, fabs(e))`, the function: a NaN in v is then replaced, and must be in the merge too.
  const ir::Function* function = nullptr;
  /// For `v = v > e ? v : e`: a NaN is chosen and then replaced, so that all before it is forgotten.
  bool takesNan = false;
};

/// For a floating-point variable, this says only that the loop has the shape.
std::optional<Accumulation> asAccumulation(const Loop& loop, const ir::Variable& variable);
std::optional<Selection> asSelection(const Facts& facts, const Loop& loop, const ir::Variable& variable);

} // namespace heddle::analysis

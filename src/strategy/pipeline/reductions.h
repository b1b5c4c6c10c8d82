// Integer reductions, which need no order: each thread keeps a part, and the runtime folds the parts together
// when the pipeline ends.
//
// No part ever holds too much, because every way out of the loop is decided in the first stage, before a
// later iteration starts, and a branch that leaves is taken after the fold.
#pragma once

#include "analysis/memory_groups.h"
#include "ir/builder.h"

namespace heddle::strategy::pipeline {

enum class Fold : std::uint8_t { Sum, Product, And, Or, Xor, Min, Max };

/// A plain variable that the loop only folds values into.
struct Reduction {
  const ir::Variable* variable = nullptr;
  Fold fold = Fold::Sum;
  std::set<int> steps; ///< That do so.
};

/// Nothing if the order may matter, as it does for floating point and for the position of a minimum.
std::optional<Fold> foldOf(const analysis::Facts& facts, const analysis::Loop& loop,
                           const ir::Variable& variable);
/// Whether all that happens to some memory is one kind of update to integers of one size.
bool isOnlyFoldedInto(const analysis::Group& group);
/// Of Add, Multiply, or a bitwise or logical operator.
Fold foldOf(ir::Op op);

std::string_view nameOf(Fold fold);
/// The runtime's mode of private memory for it.
std::string modeOf(Fold fold, const ir::Type& type);

/// The variable that stands for a reduction's in one call of a segment.
struct Partial {
  const ir::Type* type = nullptr;
  const ir::Expr* start = nullptr;
  const ir::Stmt* finish = nullptr; ///< Brings it into the thread's part.
};

/// `whole` is the memory that the threads have their parts of.
Partial partialOf(const ir::Builder& build, const Reduction& reduction, const ir::Expr* whole);

} // namespace heddle::strategy::pipeline

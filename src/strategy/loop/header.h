// What both back ends need of a loop's header: its counter, its work and the values of its inductions.
#pragma once

#include "strategy/loop/loop.h"
#include "transform/evaluate.h"

namespace heddle::strategy::loop {

/// The induction `i` of `for (…; i < bound; i += 2)`, if the loop has that form; else null.
const analysis::Scalar* simpleCounter(const analysis::LoopFacts& loop);

/// The operations in all `trips`, as a double.
const ir::Expr* workOf(const Region& region, const ir::Builder& build, transform::Evaluator& evaluate,
                       const ir::Expr* trips);

/// What an induction that holds `start` will hold `iterations` later. `step` is null if the step is constant.
const ir::Expr* advanced(const ir::Builder& build, const analysis::Scalar& induction, const ir::Expr* start,
                         const ir::Expr* iterations, const ir::Expr* step);

} // namespace heddle::strategy::loop

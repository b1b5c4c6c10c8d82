// A parallel loop, described to the model.
#pragma once

#include "analysis/loop_facts.h"
#include "model/shape.h"

namespace heddle::strategy::loop {

/// Of a loop without refusals.
model::Shape shapeOf(const analysis::LoopFacts& loop, const model::Measured& measured);

} // namespace heddle::strategy::loop

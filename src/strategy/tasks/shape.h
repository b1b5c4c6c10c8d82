// A group of tasks, described to the model.
#pragma once

#include "analysis/facts.h"
#include "ir/builder.h"
#include "model/shape.h"

namespace heddle::strategy::tasks {

/// Each of the section's threads is a part.
model::Shape shapeOf(const analysis::Facts& facts, const ir::Builder& build, const plan::Section& section,
                     const model::Measured& measured);

} // namespace heddle::strategy::tasks

// A pipeline in words, and as a picture.
#pragma once

#include "strategy/pipeline/pipeline.h"
#include "strategy/pipeline/segments.h"

namespace heddle::strategy::pipeline {

Lowered describe(const Study& study, const plan::Section& section, const Cut& cut, const Segments& segments);

} // namespace heddle::strategy::pipeline

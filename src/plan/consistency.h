// Whether the lines of a section agree with one another. That needs no program.
#pragma once

#include "plan/plan.h"

namespace heddle::plan {

/// Throws PlanError for an empty thread, a place or variable named twice, a loopsync between threads that are
/// not there, and threads that would do a statement for the same iterations of their ranges.
void checkConsistency(const Section& section);

} // namespace heddle::plan

// Puts a dependence into words.
#pragma once

#include "analysis/loop_facts.h"

namespace heddle::analysis {

/// A refusal that shows both ends of `edge`. `reason` is Dependence, MayAlias, FloatReduction or LiveScratch.
Refusal blame(Reason reason, const Dependence& edge, const Loop& loop);

Refusal overBudget(const TooComplex& cause = {});

} // namespace heddle::analysis

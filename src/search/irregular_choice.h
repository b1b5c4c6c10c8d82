// Whether a loop that the loop strategy refuses should be inspected at run time.
#pragma once

#include "search/loop_choice.h"
#include "strategy/irregular/irregular.h"

namespace heddle::search {

/// Whether the loop strategy's refusals are of the kind that an inspection could lift.
bool mayBeIrregular(const Candidate& candidate);

/// Why an inspection would not pay, if it would not. `depth` is how many loops are running whenever it is.
std::optional<analysis::Refusal> whyNotInspected(const analysis::Facts& facts,
                                                 const strategy::irregular::Study& study, LoopChoice& loops,
                                                 int depth);

} // namespace heddle::search

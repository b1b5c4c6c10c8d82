// The plan that heddle makes by itself when it has a profile or a platform to go by.
#pragma once

#include "analysis/facts.h"
#include "ir/builder.h"
#include "search/parallelize.h"

namespace heddle::search {

/// The fastest plan that the search finds, if the simulator has it beat the plan by estimates; else that one.
Outcome planByProfile(const analysis::Facts& facts, const ir::Builder& build, const Options& options,
                      Outcome byEstimates);

/// Without the sections that the platform cannot run. In a written plan, such a section is an error.
Outcome fitToPlatform(const analysis::Facts& facts, const ir::Builder& build, const Options& options,
                      Outcome outcome);

} // namespace heddle::search

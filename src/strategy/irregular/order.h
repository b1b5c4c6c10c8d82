// The executor for any dependences: the runtime sorts the iterations into levels, and has lists of them run.
#pragma once

#include "strategy/irregular/inspector.h"

namespace heddle::strategy::irregular {

/// Throws transform::Declined.
Inspector::Execution executionByLevels(const analysis::Facts& facts, const ir::Builder& build,
                                       const Study& study, Inspector& inspector);

} // namespace heddle::strategy::irregular

// Finds where a loop's iterations may meet, and guards everything else.
#pragma once

#include "strategy/irregular/irregular.h"

namespace heddle::strategy::irregular {

/// Sets the study's `contested`, `mayAlias` and `unwritten`, and adds to its loop's guards. Throws
/// transform::Declined.
void findConflicts(const analysis::Facts& facts, Study& study);

} // namespace heddle::strategy::irregular

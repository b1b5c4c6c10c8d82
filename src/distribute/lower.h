// The code of a distributed loop. Rank 0 describes the execution, and the runtime has each rank run its
// share:
//
//     { int i = 1;
//       if (heddle_spread_begin(…) && guards) {
//         heddle_spread_area(next, begin, end, stride, HEDDLE_AREA_WRITTEN, …);  …
//         heddle_done = heddle_spread_run(heddle_f_12_run, &heddle_shared, sizeof heddle_shared); }
//       if (!heddle_done) heddle_fetch(read, written);
//       if (heddle_done <= 0) for (; i < n - 1; i++) body }
#pragma once

#include "distribute/classes.h"
#include "distribute/region.h"

namespace heddle::distribute {

/// `afterwards` is what code may do next without a fetch of its own. Throws transform::Declined.
void lower(const analysis::Facts& facts, const ir::Builder& build, const Region& region,
           const Classes& classes, const Use& afterwards, bool isForced, transform::Edits& edits);

} // namespace heddle::distribute

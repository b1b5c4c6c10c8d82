// The loops that the user's `only`, `skip` and `reassociate` options name.
#pragma once

#include "search/parallelize.h"

namespace heddle::search {

bool matches(const std::vector<LineRef>& refs, const ir::Location& location);

/// The references in `options` whose file is in `verdicts` or `program`, but whose line has no loop.
std::vector<LineRef> unmatchedRefs(const ir::Program& program, const Options& options,
                                   const std::vector<Verdict>& verdicts);

} // namespace heddle::search

// Index-set splitting: takes border conditions out of the interior of inner loops, so that they vectorize.
//
// A nest of short loops gets a second version, chosen by a test on its corners:
//
//     for (x = b; x < b + 8; x++)            if (b + v >= 0) for (x = b; x < b + 8; x++) s += a[x + v];
//       s += x + v < 0 ? 0 : a[x + v];       else <as written>
//
// A long loop, with any short ones inside it, runs as three: before, through and after its interior.
// Iterations keep their order, so no dependence matters. docs/borders.md has the limits.
#pragma once

#include "analysis/facts.h"
#include "ir/builder.h"

namespace heddle::transform {

/// `code`, which is from `function`, with its loops split; or `code` itself. Only loops that are still the
/// user's own text are touched, and the result names no variable from outside that `code` does not.
const ir::Stmt* splitBorders(const analysis::Facts& facts, const ir::Builder& build,
                             const ir::Function& function, const ir::Stmt& code);

} // namespace heddle::transform

// Puts one statement in the place of a run of statements of one block.
#pragma once

#include "transform/edits.h"

namespace heddle::transform {

/// Throws Declined unless the statements can stand in a block of their own, and parts of them in several
/// places.
void checkRun(const ir::Builder& build, const ir::Function& function, const ir::Builder::Stmts& statements,
              Edits& edits);

/// A copy, which the edits that remove the run's own statements do not find.
const ir::Stmt* detached(const ir::Builder& build, const ir::Stmt& stmt);

void replaceRun(const ir::Builder& build, FunctionEdits& edits, const ir::Builder::Stmts& statements,
                const ir::Stmt* replacement);

} // namespace heddle::transform

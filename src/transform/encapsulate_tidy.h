// Keeps the text that encapsulation leaves behind neat.
#pragma once

#include "analysis/facts.h"
#include "ir/builder.h"

namespace heddle::transform::encapsulation {

/// `block` with any number of statements in the place of each of its own.
const ir::Stmt* refill(const ir::Builder& build, const ir::Function& function, const ir::Stmt& block,
                       const std::vector<ir::Builder::Stmts>& places);

/// `body`, a changed copy of that of `function`, without the scalars that only the original used.
const ir::Stmt* withoutUnused(const analysis::Facts& facts, const ir::Builder& build,
                              const ir::Function& function, const ir::Stmt& body);

} // namespace heddle::transform::encapsulation

// What every parallel region has, whatever its strategy.
#pragma once

#include "transform/evaluate.h"

namespace heddle::transform {

/// Throws Declined unless the text of `stmt` can move out of its function.
void checkMovable(const ir::Function& function, const ir::Stmt& stmt, Edits& edits);

/// A prototype of `function` if `moved` calls it and nothing above it declares it; else null.
const ir::Stmt* prototypeFor(const ir::Builder& build, const ir::Function& function, const ir::Stmt& moved);

/// The runtime's constants of these names, or-ed together. Empty names are left out.
const ir::Expr* flagsOf(const ir::Builder& build, const std::vector<std::string>& names);

/// The declaration of the region's heddle_site.
const ir::Stmt* defineSite(const analysis::Facts& facts, const ir::Builder& build, const std::string& name,
                           const analysis::Loop& region, std::string_view strategy,
                           std::vector<std::string> flags);

/// Fills in the heddle_private at `slot`.
const ir::Stmt* describePrivate(const analysis::LoopFacts& loop, const ir::Builder& build,
                                Evaluator& evaluate, const ir::Expr* slot, const analysis::Copy& copy,
                                const std::string& mode, std::int64_t element);

} // namespace heddle::transform

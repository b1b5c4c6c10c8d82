// Regions inside regions.
//
// A region in another's own text is lowered first. The outer one then moves the inner one's replacement as if
// the user had written it, so the inner one starts from the outer thread's variables. Only its outlined code
// stays where it is, and that sees the originals of whatever it names at file scope.
#pragma once

#include "analysis/loop_facts.h"
#include "transform/edits.h"

namespace heddle::transform {

/// `code` with the replacements of those source statements that it holds unchanged.
const ir::Stmt* withRegions(const ir::Builder& build, const FunctionEdits& edits, const ir::Stmt& code);

/// Throws Declined unless a region made of `inner` means the same when it moves with the text of `outer`.
void checkEnclosable(const analysis::Facts& facts, const analysis::LoopFacts& outer, const ir::Stmt& inner);

/// Whether what the region tests and copies on entry is right even under another region's private copies.
bool nestsUnderCopies(const analysis::Facts& facts, const analysis::LoopFacts& loop);

/// Flags for defineSite, or nothing.
std::string nestingFlag(const analysis::Facts& facts, const analysis::LoopFacts& loop);
std::string coresFlag(std::optional<int> cores);

} // namespace heddle::transform

// Whether the text of a macro's argument can be changed without expanding the macro.
//
// A macro may repeat an argument, quote it, paste it to another token, or use it as the name of a member, a
// label or a new variable. Only the first is harmless, and only if every repetition changes in the same way.
#pragma once

#include "ir/splice.h"

#include <span>

namespace heddle::ir {

/// The text of a name or number that is all of a macro's argument, but has no spelling because the macro puts
/// parentheses around it. Its depth is given as the greatest possible. Empty for any other node.
Spelling wordInArgument(const Expr& expr);

/// Whether all of `edits` put the same text in place of the same bytes.
bool areAlike(std::span<const Edit> edits);

/// Whether `edits`, which are alike, account for all that their bytes become in `root`.
bool canEditArgument(const Expr& root, std::span<const Edit> edits);
bool canEditArgument(const Stmt& root, std::span<const Edit> edits);

} // namespace heddle::ir

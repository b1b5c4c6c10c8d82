// Whether a changed tree can be written as C. Strategies ask before they commit to a change.
#pragma once

#include "ir/program.h"

namespace heddle::ir {

/// The first node under `stmt` that the emitter could not write, or null if it can write them all.
/// `stmt` stands alone: it is a function's body or a file-scope statement.
const Node* firstUnprintable(const Stmt& stmt);

/// Whether a declaration of this type can be written where the declarations of its names are visible.
bool isPrintable(const Type& type);

/// Whether `code` names a tag or an enumerator that some expression declares. New braces around that
/// expression would end the name's scope.
bool namesLooseDeclaration(const Stmt& code);

/// Why the text of `stmt` would mean something else above `function`, or in two places, as far as the
/// preprocessor is concerned; empty if it would not. Completes "the loop …". Macros that the function defines
/// or undefines are no obstacle: the emitter replays those directives around moved text.
std::string whyTextCannotMove(const Function& function, const Stmt& stmt);

} // namespace heddle::ir

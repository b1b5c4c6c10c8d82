// Checks that the user's compiler will see the code that Clang saw.
//
// The two expand system macros differently, so their outputs cannot be compared token by token. Instead the
// conditional directives cut each of the user's files into sections, and both compilers must pass through the
// same sections in the same order. Sections that yield nothing do not count.
#pragma once

#include "frontend/source_map.h"

namespace heddle::frontend {

/// Throws Unsupported at the first difference. `preprocess` gives `Compiler::preprocess` of the unit, and is
/// called only if the user's files have a conditional directive.
void checkAgreement(SourceMap& map, const std::function<std::string()>& preprocess);

} // namespace heddle::frontend

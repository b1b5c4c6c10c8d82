// Shows the user's files the macros of the user's compiler, and system headers those of Clang.
//
// `#if __GNUC__ >= 5` and `#ifdef __clang__` must choose the branch that will be built. But glibc's headers,
// told that they are in GCC 12, use types and attributes that Clang does not have. So the macros that differ
// are exchanged whenever the preprocessor crosses between the two kinds of file. What still differs, such as
// `__has_builtin` or a macro from a system header, is for agreement.h to find.
#pragma once

#include "frontend/toolchain.h"

namespace clang {
class Preprocessor;
}

namespace heddle::frontend {

/// Call before preprocessing starts.
void impersonate(clang::Preprocessor& preprocessor, const Toolchain& toolchain);

} // namespace heddle::frontend

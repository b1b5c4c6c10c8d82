// The C library and the compilers' builtins, by name.
#pragma once

#include "analysis/library.h"

namespace heddle::analysis {

struct LibraryEntry {
  LibraryFunction usual;
  /// For a call that the usual description does not cover: a `printf` format that may hold `%n`, `%p` or
  /// `%m`, or a `memset` of a computed byte.
  LibraryFunction general;
  std::optional<int> fillArgument; ///< The byte of a `memset`.
};

/// The entry for a system function, or null. Functions that call back or keep a pointer that they
/// use later (`qsort`, `atexit`, `setvbuf`) have none, and nor do those that act on processes.
const LibraryEntry* findLibraryEntry(const ir::Function& function);

/// The description of a vector or bit-counting intrinsic, or null if this call is not of one.
const LibraryFunction* findIntrinsic(std::string_view name, const ir::Expr& call);

/// What `__attribute__((const))` or `__attribute__((pure))` promises, or null.
const LibraryFunction* findByAttribute(const ir::Function& function);

} // namespace heddle::analysis

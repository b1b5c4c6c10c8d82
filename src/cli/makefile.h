// The Makefile that `heddle parallelize` writes. Names and flags reach the compiler as they are.
#pragma once

#include "frontend/frontend.h"
#include "support/text.h"

namespace heddle::cli {

/// Every path is relative to the Makefile.
struct BuildRules {
  Words compiler;
  Words commonFlags;
  Words optionalFlags;                     ///< For every source, if the compiler that make uses takes them.
  std::vector<frontend::Source> sources;   ///< With the flags that each has beyond the common ones.
  std::optional<frontend::Source> runtime; ///< With all of its flags.
  Words headers;
  Words linkArguments;
  /// The file with `main`, after which the program is named. Without one, only objects are built.
  std::optional<std::string> mainSource;
  Words takenNames; ///< Files and directories beside the Makefile.
};

/// Throws InputError for a word that make cannot carry.
std::string toMakefile(const BuildRules& rules);

} // namespace heddle::cli

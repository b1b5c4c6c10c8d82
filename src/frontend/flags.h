// Sorts the user's compiler flags by what the front end needs them for.
#pragma once

#include "support/text.h"

namespace heddle::frontend {

struct Flags {
  Words
      preprocess; ///< For the user's compiler with `-E`: all that neither write files nor change its format.
  Words probe;    ///< The same without the user's own headers, to ask what is predefined.
  Words parse;    ///< Those that affect parsing and mean the same to Clang.
  Words machine;  ///< The `-m` options, of which Clang may know only some.
  std::string unsupported; ///< One that changes the meaning of C in a way that Clang cannot follow.

  bool wrapsSigned = false;
  bool fastMath = false;
  bool allowsInterposing = false; ///< A call of an exported function may reach another definition.
  bool usesOpenMp = false;
  bool honoursSimdPragmas = false;
  bool singlePrecisionConstants = false;
};

Flags sortFlags(const Words& flags);

/// The flags of a full compiler command that compiles `file`, as `Source::flags` wants them.
Words flagsOfCommand(const Words& command, const std::string& file, const std::string& directory);

} // namespace heddle::frontend

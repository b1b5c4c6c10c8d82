// What the user's compiler says about itself. Clang parses, but that compiler builds, so its target, its
// headers and its macros are the ones that count.
#pragma once

#include "frontend/flags.h"

#include <filesystem>
#include <map>

namespace heddle::frontend {

struct Macro {
  std::string parameters; ///< With their parentheses; empty for an object-like macro.
  std::string body;
};

struct Toolchain {
  std::string triple;
  std::vector<std::string> systemDirectories; ///< In the order searched.
  std::string ownDirectory;                   ///< The one that holds the compiler's own `stddef.h`.
  std::map<std::string, Macro> macros;        ///< Predefined, or defined by the flags.
  std::vector<std::string> missingOperators;  ///< Clang's `__has_feature` and its kin, where it lacks them.

  bool defines(const std::string& name) const { return macros.contains(name); }
  /// The body of a macro, or an empty string.
  std::string value(const std::string& name) const { return defines(name) ? macros.at(name).body : ""; }
};

/// A way to run the user's compiler. Both questions throw Unsupported if it fails.
struct Compiler {
  Words command;
  std::filesystem::path directory;

  Toolchain describe(const Words& flags) const;
  /// The preprocessed text of a file, with its line markers, macro definitions and `#include` lines.
  std::string preprocess(const std::string& path, const Words& flags) const;
};

} // namespace heddle::frontend

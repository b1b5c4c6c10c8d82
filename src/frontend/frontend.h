// C files in, one linked ir::Program out.
#pragma once

#include "ir/program.h"

#include <filesystem>

namespace heddle::frontend {

/// One C file, as the user's compiler would be asked to compile it.
struct Source {
  std::string path;
  /// Without the file, `-c`, `-o`, dependency-file options and linker inputs. They are meant for the user's
  /// compiler, so Clang may not know them all.
  std::vector<std::string> flags;
  std::filesystem::path directory; ///< What relative paths start from; empty for the working directory.
  /// It may end in a shared library. With `-fPIC`, a program can then replace the functions that it exports.
  bool mayBeInterposed = false;
  /// Clang and the compiler are known to take the same branches of its `#if`s.
  bool isAgreed = false;
};

struct Parsed {
  const ir::Unit* unit = nullptr; ///< Null if Clang or heddle could not handle the file.
  std::string problem;            ///< Then, the first error as `file:line:col: message`.
};

/// Parses `sources` into `program` with the types and macros of `compiler` (a command and its leading
/// arguments). Returns one entry for each source, and prints nothing. A file that fails makes the program
/// partial. Clang recurses as deep as the source nests, so call this on a large stack (`runOnLargeStack`).
std::vector<Parsed> parse(ir::Program& program, const std::vector<Source>& sources,
                          const std::vector<std::string>& compiler);

/// The C files of `compile_commands.json` in a build directory. Throws InputError.
std::vector<Source> readCompileDatabase(const std::filesystem::path& buildDirectory);

} // namespace heddle::frontend

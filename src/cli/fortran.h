// Fortran sources, as C files in a temporary directory. The rest of heddle works on those.
#pragma once

#include "cli/compiler_line.h"

namespace heddle::cli {

class FortranSources {
public:
  /// Puts a C file, with the same stem, in the place of each Fortran file among `sources`. Unless
  /// `isPartial`, they are the whole program.
  void translate(std::vector<frontend::Source>& sources, bool isPartial);

private:
  TempDirectory directory_;
  std::size_t count_ = 0;
};

/// The path by which the user knows a source: that of its Fortran file, if it has one.
std::string userPathOf(const frontend::Source& source);

/// For a Fortran source, the file with f2c's own C, which is what sequential builds compile.
std::optional<fs::path> untidiedFileOf(const frontend::Source& source);

/// Whether it is a Fortran file that heddle should translate, and not one that `-x` gives to the compiler.
bool isFortranSource(const Argument& argument);

/// Whether it is an object or an archive that heddle made from Fortran.
bool isFortranObject(const Argument& argument);

/// What Fortran code links with.
inline Words fortranLibraries() { return {"-lf2c", "-lm"}; }

} // namespace heddle::cli

// Where a program's files go in a directory that builds on its own.
//
// Sources and their headers keep their places relative to one another. Headers of other packages stay where
// they are: those in system directories, and those found through an absolute `-I` that leads away from the
// sources.
#pragma once

#include "cli/compiler_line.h"

#include <set>

namespace heddle::cli {

class Layout {
public:
  explicit Layout(const std::vector<frontend::Source>& sources);

  // These paths are absolute, and name the originals.
  static fs::path originalOf(const frontend::Source& source);
  const std::set<fs::path>& headers() const { return headers_; }

  /// The name of an original's copy, relative to the new directory.
  fs::path placeOf(const fs::path& original) const;
  /// For Fortran, that of its C.
  fs::path placeOf(const frontend::Source& source) const;
  /// `source` as it is compiled from within the new directory.
  frontend::Source moved(const frontend::Source& source) const;
  /// The arguments for the link from there, without the sources.
  static Words linkArguments(const CompilerLine& line);

private:
  void addHeaders(const frontend::Source& source, const Words& included, const fs::path& sourceRoot);
  Words movedFlag(const Argument& flag, const fs::path& directory) const;

  fs::path root_;
  std::set<fs::path> headers_;
  std::set<fs::path> searched_; ///< Directories in which the compiler is told to look for some of `headers_`.
};

} // namespace heddle::cli

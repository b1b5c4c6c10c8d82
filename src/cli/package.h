// The parallel sources, with all that they need to build without heddle.
#pragma once

#include "cli/output_directory.h"
#include "cli/project.h"

namespace heddle::cli {

/// Throws InputError if replacing `directory` would touch one of the program's own files.
void protectOriginals(const Project& project, const fs::path& directory,
                      const std::optional<fs::path>& board = {});

/// With a `board` file, the program gets the runtime that needs no operating system.
FileSet packageOf(const Project& project, const Translation& translation,
                  const std::optional<fs::path>& board = {});

} // namespace heddle::cli

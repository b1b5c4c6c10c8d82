// A program for cores without an operating system: its board file, and the runtime in static memory.
#pragma once

#include "cli/project.h"

namespace heddle::cli {

/// Selects that runtime, in it and in all code that includes its header.
inline constexpr const char* boardFlag = "-DHEDDLE_BOARD";

/// The board file, to be compiled like the program's first source. Throws InputError if it cannot be.
frontend::Source boardSource(const Project& project, const fs::path& board);

/// The project's sources and then its board, with flags under which the compiler can list their headers.
/// `scratch` gets the runtime's, which the list leaves out.
std::vector<frontend::Source> sourcesWithBoard(const Project& project, const fs::path& board,
                                               const fs::path& scratch);

/// The flags for the runtime: the program's target, its level of optimization and its `-DHEDDLE_` settings.
Words boardRuntimeFlags(const Project& project);

} // namespace heddle::cli

// What a program for `emit=mpi` is built with.
#pragma once

#include "cli/compiler_line.h"

namespace heddle::cli {

inline constexpr std::string_view mpiRuntimeSource = "mpi/heddle_mpi.c";

struct MpiFlags {
  Words compile; ///< For the runtime.
  Words link;    ///< They go after the runtime's object.
};

/// Asks `$HEDDLE_MPICC`, or `mpicc`, and looks for METIS. `topology` may be empty. Throws InputError without
/// MPI, or if `line` links in a way that ranks cannot use.
MpiFlags mpiFlags(const CompilerLine& line, const std::string& topology);

} // namespace heddle::cli

// The program that `explain`, `parallelize` and `verify` work on.
#pragma once

#include "cli/compiler_line.h"
#include "cli/request.h"
#include "cli/stages.h"

namespace heddle::cli {

class FortranSources;

struct Project {
  Job job;
  CompilerLine line;                             ///< The flags and inputs for linking. It names no C source.
  std::shared_ptr<const FortranSources> fortran; ///< Holds the C that stands for Fortran sources, if any.
};

/// Gathers the sources with their flags, `extraFlags` last, and has the compiler check them.
Project loadProject(const Request& request, const Words& extraFlags = {});

/// Translates the project and prints the remarks on it. Throws InputError if an option names no loop.
Translation translateAndRemark(const Project& project, const Request& request);

} // namespace heddle::cli

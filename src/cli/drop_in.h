// The plain build, whose products are then replaced by parallel ones.
//
// The user's command runs exactly as given, so its diagnostics, status, dependency files and output names are
// the compiler's own. Meanwhile the parallel code is built in a temporary directory. Whatever goes wrong on
// that side, a crash included, leaves the plain build standing.
#pragma once

#include "cli/compiler_line.h"
#include "cli/request.h"

#include <functional>

namespace heddle::cli {

/// The parallel side of one command. Either step may throw anything.
struct ParallelBuild {
  /// Runs beside the plain build.
  std::function<void()> prepare;
  /// Runs once the plain build has succeeded. It replaces the outputs, and returns what to tell the user.
  std::function<std::string()> finish;
};

/// Runs the compiler with `plainArguments`, and returns its status.
int dropIn(const Request& request, const CompilerLine& line, const Words& plainArguments,
           const ParallelBuild& parallel);

/// Why these options cannot work with rewritten sources; empty if they can.
std::string obstacle(const CompilerLine& given);

/// The note that the plain build stands.
std::string builtWithoutChanges(std::string_view why);

/// Whether the command makes a program for `mpiexec`.
bool linksForRanks(const Request& request, const CompilerLine& line);

/// Does nothing if `output` is a device, such as `/dev/null`.
void replaceOutput(const fs::path& product, const fs::path& output);

// The three kinds of command.

/// `-c`: each source is analysed alone, and its object gets a record. `originals` has the user's own file for
/// each C source of `line`.
int compileObjects(const Request& request, const CompilerLine& line, const Words& plainArguments,
                   const std::vector<frontend::Source>& originals);

/// A link in which heddle can see only the sources that it names.
int linkSources(const Request& request, const CompilerLine& line, const Words& plainArguments);

/// A link with objects that have records.
int linkRecorded(const Request& request, const CompilerLine& line, const Words& plainArguments);

} // namespace heddle::cli

#include "cli/executable.h"

#include "cli/fortran.h"
#include "cli/status.h"
#include "support/error.h"

#include <fmt/format.h>

namespace heddle::cli {
namespace {

std::vector<frontend::Source> withFlags(std::vector<frontend::Source> sources, const Words& flags) {
  for (frontend::Source& source : sources) source.flags += flags;
  return sources;
}

/// The sequential build of Fortran is that of f2c's own output.
/// Under `mpiexec` it runs on the first rank alone.
Rewritten unchanged(const Job& job) {
  Rewritten rewritten;
  rewritten.linkAs(job.options);
  for (const frontend::Source& source : job.sources) {
    const std::optional<fs::path> file = untidiedFileOf(source);
    rewritten.texts.push_back(file ? std::optional(readFile(*file)) : std::nullopt);
  }
  return rewritten;
}

} // namespace

Executable::Executable(const Project& project) : Executable(project, unchanged(project.job)) {}

Executable::Executable(const Project& project, const Rewritten& rewritten, const Words& flags)
    : line_(project.line.words() + flags), build_(line_, withFlags(project.job.sources, flags), rewritten),
      path_(build_.link()) {}

Executable buildParallel(const Project& project, const Rewritten& rewritten) {
  try {
    return {project, rewritten};
  } catch (const CompilerError& error) {
    throw InternalError(fmt::format("the parallel code does not build:\n{}", error.what()));
  }
}

} // namespace heddle::cli

// Compiles and links sources, rewritten or not, in a temporary directory. Failures throw CompilerError.
#pragma once

#include "cli/compiler_line.h"
#include "cli/mpi.h"
#include "cli/stages.h"

namespace heddle::cli {

/// The flags for the runtime in a program that is built with `line`.
Words runtimeFlags(const CompilerLine& line);

class Build {
public:
  /// Compiles each source, and the runtime if it is used. Warnings are off: the user has had the original's.
  /// `line` gives the flags that are not a source's own, and must outlive this.
  Build(const CompilerLine& line, const std::vector<frontend::Source>& sources, const Rewritten& rewritten,
        bool mayRunPipelines = true);

  /// Links as `line` says, with the objects in the places of its sources, or first if it has none.
  fs::path link() const;
  /// The object of one source, with the runtime inside it.
  fs::path selfContainedObject(std::size_t source) const;

private:
  fs::path object(std::size_t source) const;

  const CompilerLine& line_;
  std::size_t sourceCount_;
  bool usesRuntime_;
  bool usesOpenMp_;
  std::optional<MpiFlags> mpi_;
  TempDirectory directory_;
};

} // namespace heddle::cli

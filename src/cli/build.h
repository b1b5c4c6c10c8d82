// Compiles and links sources, rewritten or not, in a temporary directory. Failures throw CompilerError.
#pragma once

#include "cli/compiler_line.h"
#include "cli/mpi.h"
#include "cli/stages.h"

namespace heddle::cli {

/// The flags for the runtime in a program that is built with `line`.
Words runtimeFlags(const CompilerLine& line);

/// For rewritten files. Without it, GCC 12 may take a subscript that it has rewritten itself for a use of
/// null, and drop the calls of that function. Moved code has the small functions in which that happens.
constexpr const char* safeguardFlag = "-fno-delete-null-pointer-checks";

/// What lets a build save work.
struct BuildHints {
  bool mayRunPipelines = true;
  /// For the first sources, a digest of all that the compiler reads, or nothing. With one, the object is
  /// cached.
  Words inputDigests;
  /// Throws if the digests no longer hold. It is called before anything goes into the cache.
  std::function<void()> checkInputs = [] {};
};

class Build {
public:
  /// Compiles each source, and the runtime if it is used. Warnings are off: the user has had the original's.
  /// `line` gives the flags that are not a source's own, and must outlive this.
  Build(const CompilerLine& line, const std::vector<frontend::Source>& sources, const Rewritten& rewritten,
        const BuildHints& hints = {});

  /// What `line` links, with the objects in the places of its sources, or first if it has none.
  Words argumentsWithObjects() const;
  /// Links `arguments` and the runtime.
  fs::path link(Words arguments) const;
  fs::path link() const { return link(argumentsWithObjects()); }

  fs::path object(std::size_t source) const;
  /// The object of one source, with the runtime inside it.
  fs::path selfContainedObject(std::size_t source) const;

private:
  const CompilerLine& line_;
  std::size_t sourceCount_;
  bool usesRuntime_;
  bool usesOpenMp_;
  std::optional<MpiFlags> mpi_;
  TempDirectory directory_;
};

} // namespace heddle::cli

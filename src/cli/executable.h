// One build of a project, in a temporary directory.
#pragma once

#include "cli/build.h"
#include "cli/project.h"

namespace heddle::cli {

class Executable {
public:
  /// The program as it was written.
  explicit Executable(const Project& project);
  /// `flags` are added to every step.
  Executable(const Project& project, const Rewritten& rewritten, const Words& flags = {});

  const fs::path& path() const { return path_; }

private:
  CompilerLine line_;
  Build build_;
  fs::path path_;
};

/// The original has been built by now, so a failure is ours.
Executable buildParallel(const Project& project, const Rewritten& rewritten);

} // namespace heddle::cli

// Runs the user's command again and again, with one build or another in the place of `{}`.
//
// Every run starts alike: the program has the same path, stdin is empty, and the output files are as they
// were before the first run. So a file that was there is never deleted, and one that a run made is.
#pragma once

#include "cli/comparison.h"
#include "support/process.h"

namespace heddle::cli {

class Trial {
public:
  Trial(const std::string& command, const Words& outputFiles);

  /// Throws TimedOut, after ending the command and all that it started.
  RunResult run(const fs::path& program, Timeout timeout = {});

  /// Runs with `settings` (`NAME=VALUE`) in the program's environment, and returns what the program itself
  /// wrote to stderr, wherever the command sends that. Returns nothing if the command did not start the
  /// program.
  std::optional<std::string> listenTo(const fs::path& program, const Words& settings, Timeout timeout = {});

  /// Puts the output files back to what they were after some run.
  static void restore(const Snapshot& files);

private:
  TempDirectory directory_;
  std::string command_;
  Snapshot initial_;
};

} // namespace heddle::cli

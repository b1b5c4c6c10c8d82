// Builds a project with probes, and turns its training runs into a profile.
#pragma once

#include "cli/build.h"
#include "cli/project.h"
#include "model/profile_raw.h"
#include "support/process.h"

namespace heddle::cli {

/// Runs each shell command once, with `{}` for the instrumented program. `timeout` is for each.
/// Throws InputError if one fails, and TimedOut, which is a kind of that.
model::Profile profileProject(const Project& project, const Words& commands, Timeout timeout = {});

class Profiler {
public:
  /// Parses and instruments. `project` must outlive this. `port` is a C file that replaces the POSIX port.
  explicit Profiler(const Project& project, fs::path port = {});

  const ir::Program& program() const { return program_; }
  const std::vector<report::Untouched>& untouched() const { return untouched_; }

  /// As profileProject().
  model::Profile train(const Words& commands, Timeout timeout) const;
  /// Builds a program that writes its raw output wherever it runs.
  void exportProgram(const fs::path& file) const;
  model::Profile importRaw(const fs::path& file) const;

private:
  void instrument();
  void build(const fs::path& program, const Words& portFlags) const;
  model::Profile trainOnce(const std::string& command, Timeout timeout) const;

  const Project& project_;
  fs::path port_;
  ir::Program program_;
  std::vector<report::Untouched> untouched_;
  Rewritten rewritten_;
  model::Legend legend_;
  std::size_t loopCount_ = 0;
  TempDirectory directory_;
};

} // namespace heddle::cli

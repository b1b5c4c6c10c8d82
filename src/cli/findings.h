// The analysis for `heddle cc`. It runs in a child process, so that not even a crash can harm the build.
#pragma once

#include "cli/request.h"
#include "cli/stages.h"

#include <stdexcept>

namespace heddle::cli {

/// The parallel build cannot be made, for a reason that is not the user's mistake.
struct GiveUp : std::runtime_error {
  using std::runtime_error::runtime_error;
};

/// An option names something that is not there, or the plan is wrong. The message is ready to print.
struct BadOption : std::runtime_error {
  using std::runtime_error::runtime_error;
};

/// What a build needs to know of one or more translations.
struct Findings {
  Rewritten rewritten;
  std::vector<bool> isRead; ///< For each source, whether the front end took it.
  bool mayRunPipelines = false;
  std::string remarks;
  std::string rounding; ///< The note on fused multiply-add, which is given once.

  /// Appends the sources of `job`.
  void add(const Job& job, const Translation& translation, const Request& request);
};

/// Runs `work` in a child process. Throws GiveUp and BadOption.
Findings findApart(const std::function<Findings()>& work);

/// The line of a failed step's messages that says most.
std::string gistOf(std::string_view messages);

/// A line for stderr.
std::string remark(const report::Label& label, std::string_view message);

} // namespace heddle::cli

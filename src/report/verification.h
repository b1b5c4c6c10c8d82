// What `heddle verify` found, and its form for a terminal.
#pragma once

#include "report/diagnostic.h"

#include <optional>
#include <vector>

namespace heddle::report {

/// The first place where two runs part.
struct Difference {
  std::string where;    ///< "stdout", "stderr", "exit status" or a file's name.
  std::size_t line = 0; ///< In the first run's text, from 1; 0 if the difference is not in a line.
  /// The line with its line feed, or the status. Absent where the text has ended or the file is missing.
  std::optional<std::string> expected;
  std::optional<std::string> actual;
};

/// How often a region was entered in one run of the command.
struct RegionRuns {
  std::string site; ///< `FILE:LINE`.
  std::string strategy;
  long long parallel = 0;
  long long sequential = 0;
};

struct Verification {
  enum class Result : std::uint8_t {
    Same,
    Different,
    Unrepeatable, ///< Two runs of the sequential program differ.
    Race,
  };
  Result result = Result::Same;
  std::optional<Difference> difference;
  int status = 0; ///< Of the sequential program.
  std::vector<RegionRuns> regions;
  // Medians over the timed runs.
  double sequentialSeconds = 0;
  double parallelSeconds = 0;
  double speedup = 0;
  std::optional<std::string> races; ///< What ThreadSanitizer reported, if it was run.
};

std::string describe(const Verification& verification, const Diagnostics& diagnostics);

} // namespace heddle::report

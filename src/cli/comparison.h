// Whether two runs of a command had the same results.
#pragma once

#include "cli/request.h"
#include "report/verification.h"

#include <map>
#include <memory>
#include <regex.h>

namespace heddle::cli {

/// The contents of files by name; absent for a file that is not there.
using Snapshot = std::map<std::string, std::optional<std::string>>;

struct RunResult {
  int status = 0;
  std::string output;
  std::string errors;
  Snapshot files;
  double seconds = 0;
};

class Comparison {
public:
  /// Throws UsageError for a bad regular expression.
  explicit Comparison(const Leeway& leeway);

  std::optional<report::Difference> firstDifference(const RunResult& expected, const RunResult& actual) const;

private:
  std::optional<report::Difference> compareTexts(const std::string& where, std::string_view expected,
                                                 std::string_view actual) const;
  bool isIgnored(std::string_view line) const;

  std::vector<std::shared_ptr<regex_t>> ignored_;
  std::optional<double> tolerance_;
};

} // namespace heddle::cli

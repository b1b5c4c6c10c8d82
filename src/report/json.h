// The results of a command as JSON. docs/commands.md lists the fields.
#pragma once

#include "report/verification.h"
#include "search/parallelize.h"

namespace heddle::report {

/// A source that heddle could not analyse.
struct Untouched {
  std::string file;
  std::string problem;
};

/// What `heddle parallelize` wrote.
struct Written {
  std::string directory;
  std::vector<std::string> files;
};

struct Results {
  const search::Outcome& outcome;
  const std::vector<Untouched>& untouched;
  const Written* written = nullptr;
  const Verification* verification = nullptr;
};

std::string toJson(const Results& results);

} // namespace heddle::report

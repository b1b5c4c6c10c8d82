// The options of `heddle explore` that steer the search and the pick.
#pragma once

#include "cli/request.h"

#include <span>

namespace heddle::cli {

struct ExploreOption {
  const char* name = nullptr;
  const char* value = nullptr; ///< How the help shows it.
  const char* help = nullptr;
  /// Throws UsageError.
  void (*take)(const ExploreOption& option, std::string_view text, Request& request) = nullptr;
};

std::span<const ExploreOption> exploreOptions();

} // namespace heddle::cli

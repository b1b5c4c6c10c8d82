// From what an instrumented program writes (runtime/heddle_profile_output.c) to a Profile.
#pragma once

#include "model/profile.h"

namespace heddle::model {

/// What the numbers in an instrumented program stand for.
struct Legend {
  struct Site {
    plan::Place place;
    bool countsAllTrips = false;
  };
  std::vector<Site> sites;
  Profile blank; ///< As blankProfile() gives it.

  /// The program carries it, so that the output of another is refused.
  std::uint32_t stamp() const;
};

/// One training run. `origin` names the bytes in errors. Throws InputError.
Profile readRawProfile(std::string_view bytes, const Legend& legend, const std::string& origin);

} // namespace heddle::model

// The loops in which a profile finds the time.
#pragma once

#include "model/profile.h"

namespace heddle::report {

/// A table of the most costly loops, under a line about the whole profile.
std::string describeHotLoops(const model::Profile& profile, const std::vector<model::LoopCost>& loops);

/// All of them. docs/profiles.md lists the fields.
std::string hotLoopsAsJson(const model::Profile& profile, const std::vector<model::LoopCost>& loops);

} // namespace heddle::report

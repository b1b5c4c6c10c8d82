// What the model relies on in a profile, and no single number in a file shows.
#pragma once

#include "model/profile.h"

namespace heddle::model {

/// Whether the probes could have recorded it: the tree is shallow enough for recursion, its figures can be
/// added up, and each loop's samples are of that loop and the nodes under it.
bool isWellShaped(const Profile& profile);

} // namespace heddle::model

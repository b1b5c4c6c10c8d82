// Objects that are kept from one run to the next: the runtime, and what links compile again.
//
// They are in `$HEDDLE_CACHE`, or else in `heddle` below the user's cache directory. Any number of processes
// may share it. If it cannot be used, things are only compiled more often.
#pragma once

#include "support/files.h"
#include "support/text.h"

namespace heddle::cli {

/// A short name that no other list of words has.
std::string digestOf(const Words& words);

/// Copies the object that was kept under `key` to `object`, and says whether there was one.
bool fetchObject(const std::string& key, const fs::path& object);

void keepObject(const std::string& key, const fs::path& object);

} // namespace heddle::cli

// A directory of results that appears whole or not at all.
#pragma once

#include "support/files.h"

#include <map>

namespace heddle::cli {

/// Contents by relative path.
using FileSet = std::map<fs::path, std::string>;

/// Throws InputError unless writeOutputDirectory() may use it.
void checkOutputDirectory(const fs::path& directory);

/// Makes `directory` hold `files`. It must be missing, empty or heddle's own earlier output; then that output
/// is replaced, and whatever else has been put there stays. Throws InputError otherwise.
void writeOutputDirectory(const fs::path& directory, const FileSet& files);

} // namespace heddle::cli

// Finds the platform that a user names.
#pragma once

#include "cli/runtime_files.h"
#include "model/platform.h"

namespace heddle::cli {

/// `host` or an empty name is this machine, uncalibrated. A shipped platform's name goes before a file's.
/// Throws InputError.
model::Platform loadPlatform(const std::string& nameOrFile);

/// Those in platforms/, which the build puts into the program.
std::span<const RuntimeFile> platformFiles();

} // namespace heddle::cli

// The sources that `-p BUILD_DIR` stands for. A compile database lists all files of a project, and says
// nothing of links, so the files of one program are found as a linker finds the members of an archive.
#pragma once

#include "frontend/frontend.h"
#include "support/files.h"
#include "support/text.h"

namespace heddle::cli {

/// All entries if there are no `paths`. Else those for `paths` and, if one has `main`, those that define what
/// the program needs. Throws InputError, also if `isLinked` and the result would be several programs.
std::vector<frontend::Source> listedSources(const fs::path& buildDirectory, const Words& paths,
                                            bool isLinked);

} // namespace heddle::cli

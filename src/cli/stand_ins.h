// Where rewritten sources are put so that they compile as the originals would.
//
// `#include "x.h"` looks beside the including file first, and we may not write there. `-iquote` is not the
// same thing: it also changes what the includes of other headers find. So each rewritten file goes into a
// likeness of its directory, in which every name is a link to the real one, and likewise for the directories
// above it. A prefix map then hides the likeness from `__FILE__`, `__BASE_FILE__` and debuggers.
#pragma once

#include "cli/stages.h"
#include "support/files.h"
#include "support/text.h"

namespace heddle::cli {

/// Of the header that is put beside a changed source.
std::string_view runtimeHeaderText();

/// Writes the changed sources below `root`. Returns, for each source, the arguments that stand for its path.
std::vector<Words> placeStandIns(const std::vector<frontend::Source>& sources, const Rewritten& rewritten,
                                 const fs::path& root);

} // namespace heddle::cli

// heddle's options in a build of many commands. Some builds give them only to the compiles.
#pragma once

#include "cli/link_inputs.h"
#include "cli/request.h"

namespace heddle::cli {

/// The options that shape the code, with absolute paths.
Words optionsToRecord(const Request& request);

/// The request of a link, with the objects' options that are safe to apply to all: those that name a loop or
/// describe functions, and those that all objects on the command line share. Its own options come last, and
/// so win. If they cannot be combined, they stay alone.
Request withRecordedOptions(const Request& link, const LinkInputs& inputs);

/// Whether `link` has every option that the object was made with.
bool hasOptionsOf(const Request& link, const ObjectRecord& record);

} // namespace heddle::cli

// The one printer: `ir` to C text, spliced into the original files.
#pragma once

#include "ir/patch.h"

namespace heddle::emit {

struct Options {
  /// Whether `#line` keeps diagnostics, `__FILE__`, `__LINE__` and debuggers on the user's source.
  bool lineDirectives = true;
};

/// Whether `patch` changes anything in `unit`.
bool changes(const ir::Patch& patch, const ir::Unit& unit);

/// The text of the unit's own file with `patch` applied. Bytes outside the changes are kept.
std::string emitUnit(const ir::Unit& unit, const ir::Patch& patch, const Options& options = {});

} // namespace heddle::emit

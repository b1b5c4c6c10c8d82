// Clang's syntax tree to `ir`.
#pragma once

#include "frontend/flags.h"
#include "frontend/source_map.h"

namespace clang {
class ASTContext;
}

namespace heddle::frontend {

/// Adds what the unit defines and names to the linker's program. Throws Unsupported.
ir::Unit& importUnit(clang::ASTContext& context, SourceMap& map, Linker& linker, const Flags& flags);

ir::Builtins importBuiltins(clang::ASTContext& context, SourceMap& map, Linker& linker);

} // namespace heddle::frontend

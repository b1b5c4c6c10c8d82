// How large a program, a function or a loop nest may be. docs/limits.md lists these with the other limits.
//
// A function past a limit still has its effects and pointers followed, which takes linear time. Only what
// would study or change it is declined.
#pragma once

#include "analysis/refusal.h"
#include "ir/program.h"
#include "support/error.h"

#include <optional>

namespace heddle::analysis {

/// The whole program is past a limit, and so has no Facts.
struct ProgramTooLarge : InputError {
  ProgramTooLarge(std::size_t limit, std::string_view units);
};

/// Why no part of a function is studied, if it is too large or too deep.
std::optional<Refusal> whyTooLarge(const ir::Function& function);
/// Likewise for one loop, by the loops in it.
std::optional<Refusal> whyTooDeep(const ir::Stmt& loop);

} // namespace heddle::analysis

// What a program or its link can do to the names that heddle's code relies on.
#pragma once

#include "cli/compiler_line.h"
#include "ir/program.h"

namespace heddle::cli {

/// A name that the runtime takes from the C library, and that the program defines for itself.
struct Clash {
  std::string name;
  std::string file;

  std::string message() const;
};

std::optional<Clash> clashIn(const ir::Program& program);

/// Looks into the objects and static archives of a link.
std::optional<Clash> clashIn(const CompilerLine& line);

/// Whether a linker script makes one name stand for another.
bool hasRedirectingScript(const CompilerLine& line);

} // namespace heddle::cli

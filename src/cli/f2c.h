// Runs f2c on one Fortran 77 file.
#pragma once

#include "frontend/frontend.h"
#include "support/files.h"

namespace heddle::cli {

/// Every object that is made from the result of `runF2c` holds these bytes.
inline constexpr std::string_view fortranStamp = "Fortran 77 by f2c and heddle";

/// Whether the name is that of a Fortran file, in either form.
bool hasFortranSuffix(const fs::path& path);

/// f2c's C, with the comments of ir/fortran.h. Of the flags, `-I` serves INCLUDE, and those for the
/// preprocessor serve a file with an upper-case suffix. Throws InputError and CompilerError.
std::string runF2c(const frontend::Source& source);

} // namespace heddle::cli

// What every command says about a translation, beside its own results.
#pragma once

#include "cli/request.h"
#include "cli/stages.h"

namespace heddle::cli {

/// Notes on untouched sources, warnings, and the regions if the request asks for them.
std::string remarksOn(const Translation& translation, const Request& request,
                      const report::Diagnostics& diagnostics);

/// A note if the compiler may round moved code differently from the original, or else nothing.
std::string remarkOnRounding(const Job& job, const Translation& translation,
                             const report::Diagnostics& diagnostics);

/// Such as "there is no loop at f.c:3".
std::string noLoopAt(const search::LineRef& ref);

/// Throws InputError if an option names a file that is neither a source nor a header with loops.
void checkNamedFiles(const Job& job, const Translation& translation);

} // namespace heddle::cli

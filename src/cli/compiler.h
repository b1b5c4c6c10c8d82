// The user's C compiler, and questions that only it can answer.
#pragma once

#include "frontend/frontend.h"
#include "support/process.h"

namespace heddle::cli {

/// `$HEDDLE_CC` split into words, or `cc`.
Words compilerCommand();

/// Its words from the first option on.
Words compilerOptions();

/// A command that starts with the compiler and the flags of `source`, in the directory of `source`.
Command compilerCommand(const frontend::Source& source, const Words& more);

/// `arguments`, or a response file with them if they are too many for one command.
Words fitted(const Words& arguments, const fs::path& responseFile);

/// Runs the commands side by side and returns what each wrote to stdout. Throws CompilerError if any fails.
Words runCompilers(std::vector<Command> commands);

/// Links a program in a temporary directory, with warnings off. Throws CompilerError.
void linkAside(Words arguments, const fs::path& program);

/// Throws CompilerError unless the compiler accepts every source.
void checkSyntax(const std::vector<frontend::Source>& sources);

/// For each source, the headers outside system directories that it includes, as the compiler names them.
std::vector<Words> includedHeaders(const std::vector<frontend::Source>& sources);

/// A text that tells apart compilers, their versions, C libraries, and the processors that `flags` choose.
std::string toolchainIdentity(const Words& flags);

/// Whether the compiler may turn `a * b + c` in `source` into one instruction that rounds once.
bool mayFuseMultiplyAdd(const frontend::Source& source);

/// Flags that start large static variables on cache lines of their own, so that a table which all threads
/// read shares none with state that one writes. Only GCC for x86 has any.
Words spreadingFlags(const frontend::Source& source);

/// The compiler's OpenMP library, as flags that change nothing but the link.
Words openMpLibrary();

/// Flags that honour OpenMP pragmas in `source` and leave `_OPENMP` as the user's flags have it.
Words openMpFlags(const frontend::Source& source);

} // namespace heddle::cli

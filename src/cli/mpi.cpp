#include "cli/mpi.h"

#include "cli/compiler.h"
#include "cli/status.h"
#include "support/error.h"
#include "support/files.h"

#include <fmt/format.h>
#include <llvm/Support/Allocator.h>
#include <llvm/Support/CommandLine.h>
#include <llvm/Support/Program.h>
#include <llvm/Support/StringSaver.h>

#include <cstdlib>

namespace heddle::cli {
namespace {

/// The words that the wrapper would add to a compiler's command.
Words askWrapper() {
  const char* chosen = std::getenv("HEDDLE_MPICC");
  const std::string wrapper = chosen && *chosen ? chosen : "mpicc";
  if (!llvm::sys::findProgramByName(wrapper) || (contains(wrapper, "/") && !fs::exists(wrapper)))
    throw InputError(fmt::format(
        "emit=mpi needs MPI, and '{}' was not found: install mpich and libmpich-dev, or set HEDDLE_MPICC",
        wrapper));
  llvm::BumpPtrAllocator memory;
  llvm::StringSaver saver(memory);
  llvm::SmallVector<const char*> words;
  llvm::cl::TokenizeGNUCommandLine(runCompilers({{.words = {wrapper, "-show"}}}).front(), saver, words);
  return words.empty() ? Words() : Words(words.begin() + 1, words.end());
}

bool hasMetis(const CompilerLine& line) {
  const TempDirectory scratch;
  writeFile(scratch / "probe.c", "#include <metis.h>\nint main(void) { return METIS_Free(0); }\n");
  return run({.words = compilerCommand() + line.targetFlags() +
                       Words{scratch / "probe.c", "-lmetis", "-o", scratch / "probe"},
              .errors = scratch / "errors"}) == 0;
}

} // namespace

MpiFlags mpiFlags(const CompilerLine& line, const std::string& topology) {
  if (line.has({"-shared", "-static", "-static-pie"}))
    throw InputError(
        "emit=mpi makes a dynamically linked program, so it cannot be used with -shared or -static");
  MpiFlags flags{.link = {"-no-pie", "-Wl,--wrap=main,--wrap=_exit,--wrap=_Exit", "-ldl", "-lm"}};
  for (const std::string& word : askWrapper())
    (word.starts_with("-I") || word.starts_with("-D") ? flags.compile : flags.link).push_back(word);
  if (hasMetis(line)) {
    flags.compile.emplace_back("-DHEDDLE_METIS");
    flags.link.emplace_back("-lmetis");
  }
  if (!topology.empty()) flags.compile.push_back(fmt::format("-DHEDDLE_TOPOLOGY=\"{}\"", topology));
  return flags;
}

} // namespace heddle::cli

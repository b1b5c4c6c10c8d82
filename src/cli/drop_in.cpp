#include "cli/drop_in.h"

#include "cli/build.h"
#include "cli/compiler.h"
#include "cli/findings.h"
#include "cli/link_hazards.h"
#include "cli/status.h"

#include <llvm/ADT/ScopeExit.h>

#include <iostream>

namespace heddle::cli {
namespace {

struct Setback {
  std::string reason;
  bool isUsersMistake = false;
};

std::optional<Setback> attempt(const std::function<void()>& step) {
  try {
    step();
    return std::nullopt;
  } catch (const BadOption& error) {
    return Setback{error.what(), true};
  } catch (const CompilerError& error) {
    return Setback{"the parallel code does not build: " + gistOf(error.what())};
  } catch (const std::exception& error) {
    return Setback{error.what()};
  }
}

/// The plain build would run once on every rank.
void linkForOneRank(const Request& request, const CompilerLine& line) {
  const std::vector<frontend::Source> sources = line.sources();
  Rewritten rewritten = Rewritten::unchanged(sources.size());
  rewritten.linkAs(request.options);
  replaceOutput(Build(line, sources, rewritten).link(), line.outputFor());
}

/// Else `make` would take a sequential product of a broken-off run to be up to date.
void removeOutputs(const CompilerLine& line) {
  std::error_code ignored;
  for (const Argument& argument : line.arguments())
    if (const fs::path output = line.outputFor(argument.words[0]);
        (argument.role == Argument::Role::CSource || line.goal() == CompilerLine::Goal::Link) &&
        fs::is_regular_file(fs::symlink_status(output, ignored)))
      fs::remove(output, ignored);
}

} // namespace

int dropIn(const Request& request, const CompilerLine& line, const Words& plainArguments,
           const ParallelBuild& parallel) {
  const DeferredSignals signals;
  auto unfinished = llvm::make_scope_exit([&] { removeOutputs(line); });
  Process plain({.words = compilerCommand() + plainArguments});
  std::optional<Setback> setback = attempt(parallel.prepare);
  const int status = plain.wait();
  if (status == 0) {
    std::string remarks;
    if (!setback) setback = attempt([&] { remarks = parallel.finish(); });
    if (setback && setback->isUsersMistake) throw CompilerError(setback->reason);
    if (setback && linksForRanks(request, line)) {
      linkForOneRank(request, line);
      setback->reason += "; the program will run on one rank";
    }
    std::cerr << (setback ? builtWithoutChanges(setback->reason) : remarks);
  }
  unfinished.release();
  return status;
}

std::string obstacle(const CompilerLine& given) {
  const CompilerLine line(compilerOptions() + given.words());
  if (line.goal() == CompilerLine::Goal::Assembly || line.has({"-emit-llvm"}))
    return "-S and -emit-llvm make no object";
  if (line.has({"-ffreestanding", "-nostdlib", "-nodefaultlibs", "-nolibc"}) && !line.has({"-r"}))
    return "threads need the C library";
  if (line.has({"--coverage", "-coverage", "-ftest-coverage", "-fprofile-arcs", "-fprofile-generate*",
                "-fprofile-use*", "-fprofile-instr-*", "-gsplit-dwarf*"}))
    return "coverage, profile and split debug files would not match the parallel code";
  if (line.tellsLinker({"--wrap*", "-wrap*", "--defsym*", "-defsym*", "--allow-multiple-definition",
                        "muldefs", "-zmuldefs"}))
    return "with --wrap, --defsym or multiple definitions, the sources do not show what a call reaches";
  if (line.goal() != CompilerLine::Goal::Link) return "";
  if (hasRedirectingScript(line)) return "a linker script makes one name stand for another";
  const std::optional<Clash> clash = clashIn(line);
  return clash ? clash->message() : "";
}

std::string builtWithoutChanges(std::string_view why) {
  return remark(report::note, "built without changes: " + std::string(why));
}

bool linksForRanks(const Request& request, const CompilerLine& line) {
  return request.options.backend == search::Backend::Mpi && line.goal() == CompilerLine::Goal::Link &&
         !line.has({"-r"});
}

void replaceOutput(const fs::path& product, const fs::path& output) {
  if (fs::is_regular_file(output)) replaceFile(product, output);
}

} // namespace heddle::cli

#include "cli/project.h"

#include "cli/compiler.h"
#include "cli/f2c.h"
#include "cli/fortran.h"
#include "cli/listed_sources.h"
#include "cli/remarks.h"
#include "cli/status.h"
#include "support/error.h"

#include <fmt/format.h>

#include <algorithm>
#include <iostream>

namespace heddle::cli {
namespace {

using frontend::Source;
using Role = Argument::Role;

void checkSourceName(const std::string& path) {
  if (!fs::exists(path)) throw InputError(fmt::format("there is no file '{}'", path));
  if (!fs::is_regular_file(path) || (!path.ends_with(".c") && !hasFortranSuffix(path)))
    throw InputError(fmt::format("'{}' is not a C file; objects and libraries go after --", path));
}

std::vector<Source> namedSources(const Words& paths) {
  std::vector<Source> sources;
  sources.reserve(paths.size());
  for (const std::string& path : paths) sources.push_back({.path = path});
  return sources;
}

} // namespace

Project loadProject(const Request& request, const Words& extraFlags) {
  const CompilerLine given(request.compilerArguments + extraFlags);
  if (given.has(Role::CSource) || given.has(Role::OtherSource))
    throw UsageError("C files go before --; compile other sources first, and name their objects after it");
  std::ranges::for_each(request.sources, checkSourceName);
  std::vector<Source> sources = request.buildDirectory.empty()
                                    ? namedSources(request.sources)
                                    : listedSources(request.buildDirectory, request.sources,
                                                    request.command != Request::Command::Explain &&
                                                        given.goal() == CompilerLine::Goal::Link);

  const Words target = CompilerLine(sources.front().flags).targetFlags();
  for (Source& source : sources) {
    source.flags += given.wordsOf(Role::Flag);
    given.noteInterposing(source);
    if (!CompilerLine(source.flags).has({"-O*"})) source.flags.insert(source.flags.begin(), "-O2");
  }
  std::shared_ptr<FortranSources> fortran;
  if (std::ranges::any_of(sources, hasFortranSuffix, &Source::path)) {
    fortran = std::make_shared<FortranSources>();
    fortran->translate(sources, given.isPartial());
  }
  checkSyntax(sources);
  const Words libraries = fortran || std::ranges::any_of(given.arguments(), isFortranObject)
                              ? fortranLibraries()
                          : given.has({"-lm"}) ? Words{}
                                               : Words{"-lm"};
  return {.job = {std::move(sources), given.isPartial(), request.options},
          .line = CompilerLine(target + request.compilerArguments + extraFlags + libraries),
          .fortran = fortran};
}

Translation translateAndRemark(const Project& project, const Request& request) {
  Translation translation = translate(project.job);
  checkNamedFiles(project.job, translation);
  if (!translation.outcome.unmatched.empty())
    throw InputError(noLoopAt(translation.outcome.unmatched.front()));
  const report::Diagnostics diagnostics(report::wantsColour(stderr));
  std::cerr << remarksOn(translation, request, diagnostics)
            << remarkOnRounding(project.job, translation, diagnostics);
  return translation;
}

} // namespace heddle::cli

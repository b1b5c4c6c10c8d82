// `heddle cc`: tells the kinds of compiler command apart, and puts C in the place of Fortran.
#include "cli/commands.h"
#include "cli/compiler.h"
#include "cli/drop_in.h"
#include "cli/executable.h"
#include "cli/f2c.h"
#include "cli/findings.h"
#include "cli/fortran.h"
#include "cli/recorded_options.h"
#include "cli/status.h"
#include "support/error.h"

#include <fmt/format.h>

#include <algorithm>
#include <iostream>

namespace heddle::cli {
namespace {

using Goal = CompilerLine::Goal;
using Role = Argument::Role;

/// A source that is missing is for the compiler to report, and one that is a pipe can be read only once.
bool areSourcesFiles(const CompilerLine& line) {
  const auto isUnreadable = [](const Argument& argument) {
    std::error_code ignored;
    const std::string& path = argument.words[0];
    return argument.isSource() &&
           (path == "-" || path.starts_with("/dev/std") || !fs::is_regular_file(path, ignored));
  };
  return std::ranges::none_of(line.arguments(), isUnreadable);
}

void protectInputs(const CompilerLine& line) {
  std::error_code ignored;
  for (const Argument& argument : line.arguments())
    if (const std::string& path = argument.words[0]; (argument.isSource() || argument.role == Role::Object) &&
                                                     fs::equivalent(path, line.outputFor(path), ignored))
      throw InputError(fmt::format("the output would overwrite the input '{}'", path));
}

/// Objects from earlier runs may need OpenMP, but `-fopenmp` would also wake the pragmas in the plain
/// sources.
Words librariesForObjects(const Request& request, const CompilerLine& line) {
  if (request.options.backend != search::Backend::OpenMp || line.goal() != Goal::Link || line.has({"-r"}))
    return {};
  if (!line.has(Role::CSource) && !line.has(Role::OtherSource))
    return line.has(Role::Object) ? Words{"-fopenmp"} : Words{};
  return line.isPartial() ? openMpLibrary() : Words{};
}

/// `originals` has the user's own file for each C source of `line`.
int build(const Request& request, const CompilerLine& line, const Words& plainArguments,
          const std::vector<frontend::Source>& originals, bool hasRecords) {
  if (line.goal() != Goal::Link) return compileObjects(request, line, plainArguments, originals);
  return (hasRecords ? linkRecorded : linkSources)(request, line, plainArguments);
}

/// Builds with C files in the places of the Fortran ones. The plain build gets f2c's own C.
int buildFortran(const Request& request, const CompilerLine& line, bool hasRecords) {
  std::vector<frontend::Source> sources;
  Words others;
  for (const Argument& argument : line.arguments())
    if (isFortranSource(argument) || argument.role == Role::CSource)
      sources.push_back(line.sourceOf(argument));
    else
      others += argument.words;
  const std::vector<frontend::Source> originals = sources;
  FortranSources fortran;
  if (line.goal() == Goal::Link) {
    fortran.translate(sources, CompilerLine(others).isPartial());
  } else {
    for (frontend::Source& source : sources) {
      std::vector alone{source};
      if (hasFortranSuffix(source.path)) fortran.translate(alone, true);
      source = alone.front();
    }
  }
  Words tidied;
  Words plain;
  auto source = sources.begin();
  for (const Argument& argument : line.arguments()) {
    const bool isFortran = isFortranSource(argument);
    tidied += isFortran ? Words{source->path} : argument.words;
    plain += isFortran ? Words{untidiedFileOf(*source).value_or(source->path)} : argument.words;
    if (isFortran || argument.role == Role::CSource) ++source;
  }
  const CompilerLine translated(tidied);
  return line.goal() != Goal::NoCode && areSourcesFiles(translated)
             ? build(request, translated, plain, originals, hasRecords)
             : run({.words = compilerCommand() + plain});
}

Words librariesForFortran(const CompilerLine& line, const LinkInputs& inputs) {
  const auto isFortran = [](const LinkInputs::Object& object) {
    return object.record && hasFortranSuffix(object.record->source.path);
  };
  const bool needsThem = line.goal() == Goal::Link && !line.has({"-r"}) &&
                         (std::ranges::any_of(line.arguments(), isFortranSource) ||
                          std::ranges::any_of(line.arguments(), isFortranObject) ||
                          std::ranges::any_of(inputs.objects(), isFortran));
  return needsThem ? fortranLibraries() : Words{};
}

/// `-p BUILD_DIR`: the whole program of a compile database, in one command.
int buildFromDatabase(const Request& request) {
  const CompilerLine given(request.compilerArguments);
  if (given.goal() != Goal::Link) throw UsageError("-p BUILD_DIR builds a whole program, so it needs a link");
  Request inner = request;
  inner.compilerArguments.clear();
  for (const Argument& argument : given.arguments())
    if (argument.role != Role::Driver)
      (argument.isSource() ? inner.sources : inner.compilerArguments) += argument.words;
  const Project project = loadProject(inner);
  for (const frontend::Source& source : project.job.sources)
    protectInputs(CompilerLine(given.words() + Words{source.directory / source.path}));
  const auto deliver = [&](const Executable& program) {
    std::error_code ignored;
    if (!fs::exists(given.outputFor(), ignored)) writeFile(given.outputFor(), "");
    replaceOutput(program.path(), given.outputFor());
  };
  const Executable sequential(project);
  if (const std::string why = obstacle(project.line); !why.empty()) {
    std::cerr << builtWithoutChanges(why);
    deliver(sequential);
  } else {
    deliver(buildParallel(project, translateAndRemark(project, inner).rewritten));
  }
  return status::done;
}

} // namespace

int cc(const Request& given) {
  if (!given.buildDirectory.empty()) return buildFromDatabase(given);
  const CompilerLine givenLine(given.compilerArguments);
  const LinkInputs inputs(givenLine.goal() == Goal::Link ? givenLine : CompilerLine({}));
  const bool hasRecords = !inputs.objects().empty();
  const Request request = withRecordedOptions(given, inputs);
  const Words arguments = given.compilerArguments + librariesForObjects(request, givenLine) +
                          librariesForFortran(givenLine, inputs);
  const CompilerLine line(arguments);
  if (std::ranges::any_of(line.arguments(), isFortranSource)) {
    protectInputs(line);
    return buildFortran(request, line, hasRecords);
  }
  const bool seesSources = line.has(Role::CSource) || hasRecords;
  if (linksForRanks(request, line) && !seesSources && line.has(Role::Object))
    std::cerr << remark(report::warning, "the program will run on one rank: heddle sees none of its sources");
  else if (line.goal() == Goal::NoCode || !seesSources || !areSourcesFiles(line))
    become(compilerCommand() + arguments);
  protectInputs(line);
  return build(request, line, arguments, line.sources(Role::CSource), hasRecords);
}

} // namespace heddle::cli

#include "cli/fortran.h"

#include "analysis/limits.h"
#include "cli/compiler.h"
#include "cli/f2c.h"
#include "cli/status.h"
#include "ir/fortran.h"
#include "transform/fortran.h"

#include <algorithm>
#include <iostream>

namespace heddle::cli {
namespace {

using frontend::Source;

constexpr std::string_view untidiedDirectory = "as-translated";

fs::path untidiedBeside(const fs::path& file) {
  return file.parent_path() / untidiedDirectory / file.filename();
}

std::optional<std::string> fortranPathOf(const Source& source) {
  const fs::path file = source.directory / source.path;
  std::error_code ignored;
  return fs::exists(untidiedBeside(file), ignored) ? ir::fortranPathIn(readFile(file)) : std::nullopt;
}

/// Each step reads what the one before it wrote. A file that does not parse stays as it is.
void tidy(const std::vector<Source>& sources, bool isPartial) {
  for (const transform::FortranStep step : transform::fortranSteps()) {
    ir::Program program;
    program.isPartial = isPartial;
    const std::vector<frontend::Parsed> parsed = frontend::parse(program, sources, compilerCommand());
    if (program.units.empty()) return;
    const analysis::Facts facts(program, {});
    for (std::size_t i = 0; i < sources.size(); ++i)
      if (parsed[i].unit != nullptr && fortranPathOf(sources[i]))
        writeFile(sources[i].path, transform::tidyFortran(facts, *parsed[i].unit, step));
  }
}

/// Each step leaves files that are right, so the build can go on.
void noteUntidied(const std::exception& error) {
  std::cerr << "heddle: note: f2c's output is only partly tidied: " << error.what() << '\n';
}

} // namespace

void FortranSources::translate(std::vector<Source>& sources, bool isPartial) {
  for (Source& source : sources) {
    if (!hasFortranSuffix(source.path)) continue;
    const std::string text = runF2c(source);
    source.path = fs::absolute(directory_ / std::to_string(count_++)) /
                  fs::path(source.path).filename().replace_extension(".c");
    writeFile(source.path, text);
    writeFile(untidiedBeside(source.path), text);
  }
  try {
    runOnLargeStack([&] { tidy(sources, isPartial); }, reportCrash);
  } catch (const InternalError& error) {
    noteUntidied(error);
  } catch (const analysis::ProgramTooLarge& error) {
    noteUntidied(error);
  }
}

std::string userPathOf(const Source& source) { return fortranPathOf(source).value_or(source.path); }

std::optional<fs::path> untidiedFileOf(const Source& source) {
  return fortranPathOf(source) ? std::optional(untidiedBeside(source.path)) : std::nullopt;
}

bool isFortranSource(const Argument& argument) {
  return (argument.isSource() || argument.role == Argument::Role::Object) && argument.language.empty() &&
         hasFortranSuffix(argument.words[0]);
}

bool isFortranObject(const Argument& argument) {
  const std::string& path = argument.words[0];
  std::error_code ignored;
  return argument.role == Argument::Role::Object && (path.ends_with(".o") || path.ends_with(".a")) &&
         fs::is_regular_file(path, ignored) && contains(readFile(path), fortranStamp);
}

} // namespace heddle::cli

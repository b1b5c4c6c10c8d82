#include "cli/build.h"

#include "cli/cache.h"
#include "cli/compiler.h"
#include "cli/runtime_files.h"
#include "cli/stand_ins.h"

#include <fmt/format.h>
#include <llvm/ADT/StringRef.h>

namespace heddle::cli {
namespace {

using Role = Argument::Role;

constexpr std::string_view runtimeObject = "runtime.o";

/// For a runtime that serves these sources alone, which have no pipeline.
Words trimmingFlags(const Rewritten& rewritten) {
  const auto unless = [&](std::string_view call, const char* flag) {
    const auto calls = [&](const auto& text) { return text && contains(*text, call); };
    return std::ranges::any_of(rewritten.texts, calls) ? Words{} : Words{flag};
  };
  return Words{"-DHEDDLE_NO_PIPELINES"} + unless("heddle_nest_begin", "-DHEDDLE_NO_NESTS") +
         unless("heddle_schedule_begin", "-DHEDDLE_NO_IRREGULAR") +
         unless("heddle_lap_begin", "-DHEDDLE_NO_SCATTERS") + unless("heddle_join_end", "-DHEDDLE_NO_JOINS");
}

/// The making of one object.
struct Step {
  Command command; ///< Without the options that ask for an object.
  fs::path object;
  std::string key; ///< In the cache; empty if the object is not to be kept.
};

Step runtimeStep(const fs::path& directory, const Words& flags, bool isForMpi) {
  Words identity = compilerCommand() + flags + Words{toolchainIdentity(flags)};
  for (const auto files : {runtimeFiles(), isForMpi ? mpiFiles() : std::span<const RuntimeFile>()})
    for (const auto& [name, text] : files) {
      writeFile(directory / "runtime" / name, text);
      identity.emplace_back(text);
    }
  const fs::path source = directory / "runtime" / (isForMpi ? mpiRuntimeSource : runtimeSource);
  return {compilerCommand({.flags = flags}, {source}), directory / runtimeObject, digestOf(identity)};
}

void compile(std::vector<Step> steps, const BuildHints& hints) {
  std::erase_if(steps,
                [](const Step& step) { return !step.key.empty() && fetchObject(step.key, step.object); });
  std::vector<Command> commands;
  for (const Step& step : steps) commands.emplace_back(step.command).words += {"-w", "-c", "-o", step.object};
  runCompilers(commands);
  hints.checkInputs();
  for (const Step& step : steps)
    if (!step.key.empty()) keepObject(step.key, step.object);
}

} // namespace

// An object that holds the runtime may end in a library. Links of objects then use the same copy from the
// cache.
Words runtimeFlags(const CompilerLine& line) {
  Words flags = line.targetFlags() + Words{"-std=c11", "-O2", "-pthread"};
  if (line.goal() == CompilerLine::Goal::Link && !line.has({"-shared", "-r"}) && !line.has(Role::Object))
    return flags;
  std::erase_if(flags, [](llvm::StringRef flag) {
    return flag.equals_insensitive("-fpic") || flag.equals_insensitive("-fpie");
  });
  return flags + Words{"-fPIC"};
}

Build::Build(const CompilerLine& line, const std::vector<frontend::Source>& sources,
             const Rewritten& rewritten, const BuildHints& hints)
    : line_(line), sourceCount_(sources.size()), usesRuntime_(rewritten.usesRuntime),
      usesOpenMp_(rewritten.usesOpenMp) {
  std::vector<Step> steps;
  if (usesRuntime_) {
    if (rewritten.usesMpi) mpi_ = mpiFlags(line, rewritten.topology);
    const Words flags = runtimeFlags(line) + (mpi_                    ? mpi_->compile
                                              : hints.mayRunPipelines ? Words{}
                                                                      : trimmingFlags(rewritten));
    steps.push_back(runtimeStep(directory_.path(), flags, mpi_.has_value()));
  }
  const std::vector<Words> inputs = placeStandIns(sources, rewritten, directory_ / "root");
  const Words spreading =
      rewritten.maySpreadData && !sources.empty() ? spreadingFlags(sources.front()) : Words{};
  for (std::size_t i = 0; i < sources.size(); ++i) {
    Words flags = usesOpenMp_ && rewritten.texts[i] ? openMpFlags(sources[i]) + spreading : spreading;
    if (rewritten.texts[i]) flags.emplace_back(safeguardFlag);
    Step& step = steps.emplace_back(compilerCommand(sources[i], flags + inputs[i]), object(i));
    if (i < hints.inputDigests.size() && !hints.inputDigests[i].empty())
      step.key = digestOf(compilerCommand(sources[i], flags).words +
                          Words{sources[i].directory, hints.inputDigests[i], rewritten.texts[i].value_or(""),
                                std::string(runtimeHeaderText())});
  }
  compile(steps, hints);
}

Words Build::argumentsWithObjects() const {
  Words arguments;
  std::size_t linked = 0;
  if (!line_.has(Role::CSource) && !line_.has(Role::OtherSource))
    while (linked < sourceCount_) arguments.push_back(object(linked++));
  for (const Argument& argument : line_.arguments()) {
    if (argument.isSource())
      arguments.push_back(object(linked++));
    else if (argument.role != Role::Driver)
      arguments += argument.words;
  }
  return arguments;
}

fs::path Build::link(Words arguments) const {
  const Words runtime{directory_ / runtimeObject};
  // The runtime comes first, or an archive's member would be linked for its copy. With MPI it also asks for
  // `main`, which may be in a library.
  if (usesRuntime_) arguments = runtime + arguments + (mpi_ ? mpi_->link : Words{}) + Words{"-pthread"};
  if (usesOpenMp_) arguments.emplace_back("-fopenmp");
  fs::path program = directory_ / "program";
  linkAside(arguments, program);
  return program;
}

fs::path Build::selfContainedObject(std::size_t source) const {
  if (!usesRuntime_) return object(source);
  fs::path merged = directory_ / fmt::format("{}-merged.o", source);
  Words flags = line_.targetFlags();
  std::erase_if(flags, [](const std::string& flag) { return contains(flag, "sanitize"); });
  runCompilers({compilerCommand(
      {.flags = flags}, {"-r", "-nostdlib", object(source), directory_ / runtimeObject, "-o", merged})});
  return merged;
}

fs::path Build::object(std::size_t source) const { return directory_ / fmt::format("{}.o", source); }

} // namespace heddle::cli

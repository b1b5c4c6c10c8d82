#include "cli/profiler.h"

#include "cli/compiler.h"
#include "cli/runtime_files.h"
#include "cli/status.h"
#include "cli/trial.h"
#include "emit/emit.h"
#include "plan/place.h"
#include "transform/instrument.h"

#include <fmt/format.h>

#include <algorithm>
#include <cstring>
#include <set>

namespace heddle::cli {
namespace {

constexpr int firstSignalStatus = 128;
constexpr std::size_t quotedLines = 10;

std::string asCString(const std::string& text) {
  return fmt::format("\"{}\"", replaceAll(replaceAll(text, "\\", "\\\\"), "\"", "\\\""));
}

/// The end of what the command wrote to stderr, each line after a line feed.
std::string lastWords(const RunResult& result) {
  const std::vector<std::string_view> lines = splitLines(result.errors);
  std::string text;
  for (std::size_t i = lines.size() - std::min(lines.size(), quotedLines); i < lines.size(); ++i)
    text += "\n" + toPrintable(lines[i].substr(0, lines[i].find('\n')));
  return text;
}

/// Completes "the training run …"; empty if all went well.
std::string whatWentWrong(int status, const std::set<fs::path>& outputs) {
  const int signal = status - firstSignalStatus;
  if (signal > 0 && signal < NSIG)
    return fmt::format("was ended by signal {} ({})", signal, strsignal(signal));
  if (status != 0)
    return fmt::format("ended with status {}{}", status,
                       outputs.empty() ? " and did not start the program" : "");
  if (outputs.empty()) return "did not start the program";
  if (std::ranges::any_of(outputs, [](const fs::path& file) { return fs::is_empty(file); }))
    return "left no profile: the program did not end by exit or by returning from main";
  return "";
}

} // namespace

model::Profile profileProject(const Project& project, const Words& commands, Timeout timeout) {
  return Profiler(project).train(commands, timeout);
}

Profiler::Profiler(const Project& project, fs::path port) : project_(project), port_(std::move(port)) {
  runOnLargeStack([&] { instrument(); }, reportCrash);
  for (const auto& [name, text] : probeFiles()) writeFile(directory_ / name, text);
}

void Profiler::instrument() {
  const Job& job = project_.job;
  program_.isPartial = job.isPartial;
  const std::vector<frontend::Parsed> parsed = frontend::parse(program_, job.sources, compilerCommand());
  const transform::Instrumented instrumented = transform::instrument(program_);
  for (std::size_t i = 0; i < parsed.size(); ++i) {
    const ir::Unit* unit = parsed[i].unit;
    if (!unit) untouched_.push_back({job.sources[i].path, parsed[i].problem});
    const bool changes = unit && emit::changes(instrumented.patch, *unit);
    rewritten_.texts.push_back(changes ? std::optional(emit::emitUnit(*unit, instrumented.patch))
                                       : std::nullopt);
  }
  for (const auto& [function, stmt, call, countsAllTrips] : instrumented.sites)
    legend_.sites.push_back(
        {call ? plan::placeOf(*function, *call) : plan::placeOf(*function, *stmt), countsAllTrips});
  legend_.blank = model::blankProfile(program_);
  loopCount_ = instrumented.loopCount;
}

void Profiler::build(const fs::path& program, const Words& portFlags) const {
  std::vector<frontend::Source> sources = project_.job.sources;
  for (std::size_t i = 0; i < sources.size(); ++i)
    if (rewritten_.texts[i]) sources[i].flags += Words{"-include", directory_ / "heddle_profile.h"};

  Words flags = project_.line.targetFlags() + Words{"-std=gnu11", "-O2"};
  for (const std::string& word : project_.line.words())
    if (word.starts_with("-DHEDDLE_PROFILE_")) flags.push_back(word);
  sources.push_back({directory_ / "heddle_profile.c",
                     flags + Words{fmt::format("-DHEDDLE_PROFILE_LOOPS={}", loopCount_),
                                   fmt::format("-DHEDDLE_PROFILE_STAMP={}u", legend_.stamp())}});
  if (port_.empty())
    sources.push_back({directory_ / "heddle_profile_port_posix.c", flags + portFlags});
  else
    sources.push_back({port_, project_.line.wordsOf(Argument::Role::Flag) + portFlags +
                                  Words{"-O2", "-I", directory_.path()}});

  Rewritten rewritten = rewritten_;
  rewritten.texts.resize(sources.size());
  fs::copy_file(Build(project_.line, sources, rewritten).link(), program,
                fs::copy_options::overwrite_existing);
}

model::Profile Profiler::train(const Words& commands, Timeout timeout) const {
  build(directory_ / "program", {"-DHEDDLE_PROFILE_DIRECTORY=" + asCString(directory_ / "raw")});
  model::Profile profile = legend_.blank;
  for (const std::string& command : commands) {
    try {
      merge(profile, trainOnce(command, timeout));
    } catch (const TimedOut&) {
      throw TimedOut(
          fmt::format("the training run '{}' ran past the timeout of {:g} s", command, timeout->count()));
    }
  }
  return profile;
}

model::Profile Profiler::trainOnce(const std::string& command, Timeout timeout) const {
  const fs::path raw = directory_ / "raw";
  fs::remove_all(raw);
  fs::create_directory(raw);
  const RunResult result = Trial(command, {}).run(directory_ / "program", timeout);
  const std::set<fs::path> outputs(fs::directory_iterator(raw), {});
  if (const std::string cause = whatWentWrong(result.status, outputs); !cause.empty())
    throw InputError(fmt::format("the training run '{}' {}{}", command, cause, lastWords(result)));
  model::Profile profile = legend_.blank;
  for (const fs::path& file : outputs) merge(profile, importRaw(file));
  return profile;
}

void Profiler::exportProgram(const fs::path& file) const { build(file, {}); }

model::Profile Profiler::importRaw(const fs::path& file) const {
  return model::readRawProfile(readFile(file), legend_, file);
}

} // namespace heddle::cli

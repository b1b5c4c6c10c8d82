// `heddle profile`: records what the statements cost.
#include "cli/commands.h"
#include "cli/fortran.h"
#include "cli/profiler.h"
#include "cli/status.h"
#include "report/hot_loops.h"

#include <fmt/format.h>

#include <iostream>

namespace heddle::cli {
namespace {

void protectSources(const Job& job, const fs::path& output) {
  std::error_code ignored;
  for (const frontend::Source& source : job.sources)
    if (fs::equivalent(source.directory / userPathOf(source), output, ignored))
      throw InputError(fmt::format("the output would overwrite the input '{}'", userPathOf(source)));
}

void noteUntouched(const Profiler& profiler) {
  const report::Diagnostics diagnostics(report::wantsColour(stderr));
  for (const auto& [file, problem] : profiler.untouched())
    std::cerr << diagnostics.line({}, report::note, fmt::format("'{}' gets no probes: {}", file, problem));
}

model::Profile startingProfile(const Training& training, const ir::Program& program) {
  model::Profile profile = model::blankProfile(program);
  if (!training.merges || !fs::exists(training.output)) return profile;
  const model::Profile earlier = model::readProfile(readFile(training.output), training.output);
  checkProfileFits(earlier, program, training.output);
  merge(profile, earlier);
  return profile;
}

/// An earlier file stays whole until the new one is.
void save(const model::Profile& profile, const fs::path& file) {
  if (!fs::is_regular_file(file)) return writeFile(file, toBytes(profile));
  const TempDirectory scratch;
  writeFile(scratch / "profile", toBytes(profile));
  replaceFile(scratch / "profile", file);
}

} // namespace

int profile(const Request& request) {
  const Training& training = request.training;
  const Project project = loadProject(request);
  protectSources(project.job, training.output);
  const Profiler profiler(project, training.port);
  noteUntouched(profiler);
  if (training.buildsOnly) {
    profiler.exportProgram(training.output);
    return status::done;
  }
  model::Profile profile = startingProfile(training, profiler.program());
  for (const std::string& file : training.imports) merge(profile, profiler.importRaw(file));
  if (!training.commands.empty())
    merge(profile, profiler.train(training.commands, Timeout(training.timeout)));
  save(profile, training.output);
  const std::vector<model::LoopCost> loops = loopCosts(profile, profiler.program());
  std::cout << (request.json ? report::hotLoopsAsJson(profile, loops)
                             : report::describeHotLoops(profile, loops));
  return status::done;
}

} // namespace heddle::cli

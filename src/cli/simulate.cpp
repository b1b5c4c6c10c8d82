// `heddle simulate`: predicts a plan's run from a profile, with traces.
#include "cli/commands.h"
#include "cli/package.h"
#include "cli/status.h"
#include "report/ranks.h"
#include "report/sections.h"
#include "report/traces.h"
#include "search/explore.h"
#include "search/rank_chart.h"
#include "support/process.h"

#include <fmt/format.h>

#include <algorithm>
#include <iostream>

namespace heddle::cli {
namespace {

constexpr std::size_t mostSpans = 20'000;

int simulateOnCluster(const Project& project, const Request& request) {
  const Translation translation = translateAndRemark(project, request);
  const model::Platform& platform = *request.options.platform;
  model::RankProgram program;
  runOnLargeStack([&] { program = search::chartForRanks(*translation.program, request.options); },
                  reportCrash);
  std::vector<model::RankRun> runs;
  for (int ranks = 1; ranks < request.ranks; ranks *= 2)
    runs.push_back(model::simulateRanks(program, platform, ranks));
  runs.push_back(model::simulateRanks(program, platform, request.ranks, mostSpans));

  const std::string summary = report::toSummaryJson(program, runs, platform);
  writeOutputDirectory(request.outputDirectory, {{"trace.vcd", report::toVcd(runs.back().trace)},
                                                 {"trace.json", report::toPerfetto(runs.back().trace)},
                                                 {"summary.json", summary}});
  std::cout << (request.json ? summary : report::describe(program, runs, platform));
  return status::done;
}

} // namespace

int simulate(const Request& request) {
  Project project = loadProject(request);
  project.job.text = Job::Text::None;
  protectOriginals(project, request.outputDirectory);
  if (request.options.backend == search::Backend::Mpi) return simulateOnCluster(project, request);
  // A written plan is checked when it is simulated.
  if (request.options.plan && !request.report) project.job.options.plan->sections.clear();
  const Translation translation = translateAndRemark(project, request);
  const plan::Plan& plan = request.options.plan ? *request.options.plan : translation.outcome.plan;
  model::Simulation simulation;
  std::vector<search::Warning> warnings;
  runOnLargeStack(
      [&] {
        search::withExplorer(*translation.program, request.options, [&](search::Explorer& explorer) {
          simulation = *explorer.simulate(plan, mostSpans, &warnings).simulation;
        });
      },
      reportCrash);
  for (const auto& [location, message] : warnings)
    std::cerr
        << report::Diagnostics(report::wantsColour(stderr)).withExcerpt(location, report::warning, message);

  const model::Platform platform = search::platformOf(request.options);
  const std::string summary = report::toSummaryJson(simulation, platform);
  writeOutputDirectory(request.outputDirectory, {{"trace.vcd", report::toVcd(simulation)},
                                                 {"trace.json", report::toPerfetto(simulation)},
                                                 {"summary.json", summary}});
  std::cout << (request.json ? summary : report::describe(simulation, platform));
  if (!request.json &&
      std::ranges::count(plan.sections, plan::Strategy::Affine, &plan::Section::strategy) > 0)
    std::cout << "note: " << report::affineCaveat << '\n';
  return status::done;
}

} // namespace heddle::cli

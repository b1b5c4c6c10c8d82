// `heddle parallelize`: the parallel sources, in a directory that builds without heddle.
#include "cli/commands.h"
#include "cli/package.h"
#include "cli/status.h"
#include "report/verdicts.h"

#include <fmt/format.h>

#include <iostream>

namespace heddle::cli {

int parallelize(const Request& request) {
  if (request.board && request.options.backend != search::Backend::Threads)
    throw UsageError("--board needs --emit=threads");
  Project project = loadProject(request);
  project.job.runsOnBoard = request.board.has_value();
  if (request.board) project.job.isPartial = true; // The board may use the program's names.
  if (request.options.backend == search::Backend::OpenMp) project.job.text = Job::Text::Plain;
  const Translation translation = translateAndRemark(project, request);
  protectOriginals(project, request.outputDirectory, request.board);
  const FileSet files = packageOf(project, translation, request.board);
  writeOutputDirectory(request.outputDirectory, files);

  report::Written written{.directory = request.outputDirectory};
  for (const auto& [name, bytes] : files) written.files.push_back(name);
  if (request.json)
    std::cout << report::toJson({translation.outcome, translation.untouched, &written});
  else
    std::cout << fmt::format("{}; build with: {}\n", report::countLoops(translation.outcome),
                             shellJoin({"make", "-C", written.directory}));
  return status::done;
}

} // namespace heddle::cli

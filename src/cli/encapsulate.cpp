// `heddle encapsulate`: sources whose loop nests are separated from their arithmetic.
#include "cli/commands.h"
#include "cli/package.h"
#include "cli/status.h"
#include "report/encapsulation.h"
#include "search/selection.h"

#include <fmt/format.h>

#include <iostream>

namespace heddle::cli {
namespace {

search::Outcome rewrite(ir::Program& program, const search::Options& options,
                        transform::Encapsulation& result) {
  const transform::LoopChoice choice{
      .takes =
          [&](const ir::Stmt& loop) {
            return options.only.empty() || search::matches(options.only, loop.location);
          },
      .skips = [&](const ir::Stmt& loop) { return search::matches(options.skip, loop.location); }};
  result = transform::encapsulate(analysis::Facts(program, {}), ir::Builder(program), choice);
  search::Outcome outcome{.patch = result.patch, .movedFloatingPoint = result.movedFloatingPoint};
  for (const ir::Function* function : program.functions)
    if (function->body)
      for (const ir::Stmt* loop : analysis::loopsIn(*function->body))
        outcome.verdicts.push_back({.location = loop->location});
  outcome.unmatched = search::unmatchedRefs(program, options, outcome.verdicts);
  return outcome;
}

} // namespace

int encapsulate(const Request& request) {
  transform::Encapsulation result;
  Project project = loadProject(request);
  project.job.text = Job::Text::Plain;
  project.job.rewrite = [&](ir::Program& program) { return rewrite(program, request.options, result); };
  const Translation translation = translateAndRemark(project, request);
  protectOriginals(project, request.outputDirectory);
  FileSet files = packageOf(project, translation);
  files.erase("plan.parspec");
  writeOutputDirectory(request.outputDirectory, files);

  report::Written written{.directory = request.outputDirectory};
  for (const auto& [name, bytes] : files) written.files.push_back(name);
  if (request.json) {
    std::cout << report::toJson(result, translation.untouched, written);
    return status::done;
  }
  std::cerr << report::listNotes(result, report::Diagnostics(report::wantsColour(stderr)));
  std::cout << fmt::format("functions made: {}; left as written: {}; build with: {}\n",
                           result.functions.size(), result.notes.size(),
                           shellJoin({"make", "-C", written.directory}));
  return status::done;
}

} // namespace heddle::cli

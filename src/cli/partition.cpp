#include "cli/commands.h"
#include "cli/status.h"
#include "partition/picture.h"
#include "partition/read.h"
#include "partition/results.h"
#include "report/diagnostic.h"

#include <fmt/format.h>

#include <iostream>

namespace heddle::cli {
namespace {

/// Returns nothing after printing a mistake in either file.
std::optional<partition::Graph> load(const Division& division) {
  const report::Diagnostics diagnostics(report::wantsColour(stderr));
  ir::File file{division.graph, readFile(division.graph)};
  try {
    partition::Graph graph = partition::readGraph(file);
    if (division.coordinates) {
      file = {*division.coordinates, readFile(*division.coordinates)};
      partition::readCoordinates(file, graph);
    }
    if (graph.constraints > 1)
      std::cerr << diagnostics.line(
          {}, report::warning,
          fmt::format("each vertex has {} weights, and only their sum is balanced", graph.constraints));
    return graph;
  } catch (const partition::FormatError& error) {
    std::cerr << diagnostics.withExcerpt(error.location, report::error, error.what());
    return std::nullopt;
  }
}

} // namespace

int partitionGraph(const Request& request) {
  const Division& division = request.division;
  const std::optional<partition::Graph> graph = load(division);
  if (!graph) return status::failed;
  const partition::Partition result =
      partition::divide(*graph, division.parts, division.method.value_or(partition::defaultMethod()));

  const std::string name = fs::path(division.graph).filename();
  const std::string list = fmt::format("{}.part.{}", name, division.parts), picture = list + ".svg";
  writeFile(division.directory / list, partition::listOf(result));
  writeFile(division.directory / picture, partition::toSvg(*graph, result, name));
  std::cout << (request.json ? partition::toJson(*graph, result, division.directory, {list, picture})
                             : partition::summaryOf(result) + "\n");
  return status::done;
}

} // namespace heddle::cli

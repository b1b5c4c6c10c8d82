#include "partition/read.h"

#include "partition/scanner.h"

#include <fmt/format.h>

#include <algorithm>
#include <limits>
#include <numeric>

namespace heddle::partition {
namespace {

constexpr std::int32_t largest = std::numeric_limits<std::int32_t>::max();

struct Header {
  std::int32_t vertices = 0;
  std::int32_t edges = 0;
  ir::Location edgesAt;
  bool hasSizes = false;
  bool hasEdgeWeights = false;
  std::int32_t weights = 0; ///< For each vertex.
};

void readFormat(Scanner& scanner, Header& header) {
  const Scanner before = scanner;
  const std::int32_t code = scanner.integer("a format code", 0, 111);
  if (code % 10 > 1 || code / 10 % 10 > 1) before.expected("a format code whose digits are 0 or 1");
  header.hasSizes = code / 100 == 1;
  header.weights = code / 10 % 10;
  header.hasEdgeWeights = code % 10 == 1;
  if (!scanner.hasWord()) return;
  const ir::Location at = scanner.location();
  const std::int32_t weights = scanner.integer("a number of vertex weights", 0, largest);
  if (weights > 0 && header.weights == 0)
    throw FormatError(at, fmt::format("the format code {:03} says that vertices have no weights", code));
  header.weights = std::max(header.weights, weights);
}

Header readHeader(Scanner& scanner) {
  if (!scanner.nextFilledLine()) scanner.fail("expected a line with the numbers of vertices and edges");
  Header header;
  header.vertices = scanner.integer("a number of vertices", 1, largest - 1);
  header.edgesAt = scanner.location();
  header.edges = scanner.integer("a number of edges", 0, largest / 2);
  if (scanner.hasWord()) readFormat(scanner, header);
  if (scanner.hasWord()) scanner.expected("the end of the header");
  return header;
}

std::int32_t readWeight(Scanner& scanner, const Header& header) {
  const ir::Location at = scanner.location();
  std::int64_t sum = 0;
  for (std::int32_t i = 0; i < header.weights; ++i) sum += scanner.integer("a vertex weight", 0, largest);
  if (sum > largest) throw FormatError(at, fmt::format("the weights add up to more than {}", largest));
  return static_cast<std::int32_t>(sum);
}

/// `places` gets the offset in the file of each neighbour.
void readVertex(Scanner& scanner, const Header& header, Graph& graph, std::vector<std::uint32_t>& places) {
  const std::int32_t vertex = graph.vertices();
  if (header.hasSizes) scanner.integer("a vertex size", 0, largest);
  if (header.weights > 0) graph.weights.push_back(readWeight(scanner, header));
  while (scanner.hasWord()) {
    const ir::Location at = scanner.location();
    places.push_back(at.offset);
    graph.adjacent.push_back(scanner.integer("a neighbour", 1, header.vertices) - 1);
    if (graph.adjacent.back() == vertex)
      throw FormatError(at, fmt::format("vertex {} is its own neighbour", vertex + 1));
    if (header.hasEdgeWeights) graph.edgeWeights.push_back(scanner.integer("an edge weight", 0, largest));
  }
  graph.first.push_back(static_cast<std::int32_t>(graph.adjacent.size()));
}

/// Checks that each edge is listed once at each of its ends, with one weight.
class EdgeCheck {
public:
  EdgeCheck(const Graph& graph, const std::vector<ir::Location>& lines,
            const std::vector<std::uint32_t>& places)
      : graph_(graph), lines_(lines), places_(places), sorted_(graph.adjacent.size()) {}

  void run() {
    std::iota(sorted_.begin(), sorted_.end(), 0);
    for (std::int32_t vertex = 0; vertex < graph_.vertices(); ++vertex) sortAndFindRepeats(vertex);
    for (std::int32_t vertex = 0; vertex < graph_.vertices(); ++vertex)
      for (const std::int32_t edge : graph_.edgesOf(vertex)) checkOtherEnd(vertex, edge);
  }

private:
  auto sortedEdgesOf(std::int32_t vertex) {
    return std::ranges::subrange(sorted_.begin() + graph_.first[vertex],
                                 sorted_.begin() + graph_.first[vertex + 1]);
  }

  auto neighbour() const {
    return [this](std::int32_t edge) { return graph_.adjacent[edge]; };
  }

  void sortAndFindRepeats(std::int32_t vertex) {
    const auto edges = sortedEdgesOf(vertex);
    std::ranges::sort(edges, {}, neighbour());
    if (const auto twin = std::ranges::adjacent_find(edges, {}, neighbour()); twin != edges.end())
      fail(vertex, std::max(twin[0], twin[1]), " twice");
  }

  void checkOtherEnd(std::int32_t vertex, std::int32_t edge) {
    const std::int32_t other = graph_.adjacent[edge];
    const auto edges = sortedEdgesOf(other);
    const auto back = std::ranges::lower_bound(edges, vertex, {}, neighbour());
    if (back == edges.end() || graph_.adjacent[*back] != vertex)
      fail(vertex, edge,
           fmt::format(", but vertex {} on line {} does not list {}", other + 1, lines_[other].line,
                       vertex + 1));
    if (graph_.edgeWeight(*back) != graph_.edgeWeight(edge))
      fail(vertex, edge,
           fmt::format(" with weight {}, but line {} gives that edge weight {}", graph_.edgeWeight(edge),
                       lines_[other].line, graph_.edgeWeight(*back)));
  }

  [[noreturn]] void fail(std::int32_t vertex, std::int32_t edge, std::string_view rest) const {
    ir::Location at = lines_[vertex];
    at.column += places_[edge] - at.offset;
    at.offset = places_[edge];
    throw FormatError(at, fmt::format("vertex {} lists {}{}", vertex + 1, graph_.adjacent[edge] + 1, rest));
  }

  const Graph& graph_;
  const std::vector<ir::Location>& lines_;
  const std::vector<std::uint32_t>& places_;
  std::vector<std::int32_t> sorted_; ///< The edges of each vertex, by neighbour.
};

void checkEdgeCount(const Header& header, const Graph& graph) {
  const auto promised = static_cast<std::size_t>(header.edges);
  if (promised != graph.edges())
    throw FormatError(header.edgesAt,
                      fmt::format("the header has {} edges, but the file has {}{}", promised, graph.edges(),
                                  promised == graph.adjacent.size() ? "; count each edge once" : ""));
}

/// The first line sets the graph's dimensions.
void readPoint(Scanner& scanner, Graph& graph) {
  constexpr int mostDimensions = 3;
  const bool isFirst = graph.coordinates.empty();
  const ir::Location at = scanner.location();
  int count = 0;
  for (; scanner.hasWord(); ++count) {
    if (count == mostDimensions) scanner.expected("at most 3 coordinates");
    graph.coordinates.push_back(scanner.real("a finite number such as -1.5e3"));
  }
  if (isFirst) graph.dimensions = count;
  if (count != graph.dimensions)
    throw FormatError(
        at, fmt::format("expected {} coordinates as for the first vertex, not {}", graph.dimensions, count));
}

} // namespace

Graph readGraph(const ir::File& file) {
  Scanner scanner(file, "%");
  const Header header = readHeader(scanner);
  Graph graph{.constraints = std::max(header.weights, 1)};
  std::vector<ir::Location> lines;
  std::vector<std::uint32_t> places;
  while (graph.vertices() < header.vertices) {
    if (!scanner.nextLine())
      scanner.fail(fmt::format("the file ends after {} of the header's {} vertices", graph.vertices(),
                               header.vertices));
    lines.push_back(scanner.location());
    readVertex(scanner, header, graph, places);
  }
  if (scanner.nextFilledLine())
    scanner.fail(fmt::format("the file goes on after the header's {} vertices (a blank line counts as one)",
                             header.vertices));
  EdgeCheck(graph, lines, places).run();
  checkEdgeCount(header, graph);
  return graph;
}

void readCoordinates(const ir::File& file, Graph& graph) {
  Scanner scanner(file, "%#");
  graph.coordinates.clear();
  for (std::int32_t vertex = 0; vertex < graph.vertices(); ++vertex) {
    if (!scanner.nextFilledLine())
      scanner.fail(
          fmt::format("the file ends after {} of the graph's {} vertices", vertex, graph.vertices()));
    readPoint(scanner, graph);
  }
  if (scanner.nextFilledLine())
    scanner.fail(fmt::format("the file goes on after the graph's {} vertices", graph.vertices()));
}

} // namespace heddle::partition

#include "partition/picture.h"

#include "partition/results.h"
#include "support/text.h"

#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <cmath>
#include <map>
#include <numbers>
#include <random>

namespace heddle::partition {
namespace {

constexpr int canvas = 10000;
constexpr int margin = 400;
constexpr std::size_t mostEdges = 200'000;
constexpr std::int32_t mostDots = 50'000;

struct Point {
  long x = 0;
  long y = 0;
};

/// SVG elements, which fill the canvas's width.
struct Drawing {
  std::string elements;
  long height = canvas;
};

/// Steps of the golden angle keep near numbers apart. Not every viewer knows hsl().
std::string colourOf(std::int32_t part) {
  const auto channel = [&](int offset) {
    return std::lround(135 + 95 * std::cos((210 + 137.5 * part - offset) * std::numbers::pi / 180));
  };
  return fmt::format("#{:02x}{:02x}{:02x}", channel(0), channel(120), channel(240));
}

std::string escaped(std::string_view bytes) {
  std::string text = toPrintable(bytes);
  for (const auto& [from, to] :
       {std::pair{"&", "&amp;"}, {"<", "&lt;"}, {">", "&gt;"}, {"\uFFFE", "?"}, {"\uFFFF", "?"}})
    text = replaceAll(text, from, to);
  return text;
}

/// The first two coordinates, scaled alike and with y upwards. Halving keeps their differences finite.
std::vector<Point> project(const Graph& graph) {
  const auto along = [&](int axis) {
    return std::ranges::minmax(
        std::views::iota(0, graph.vertices()) |
        std::views::transform([&](std::int32_t vertex) { return graph.coordinate(vertex, axis) / 2; }));
  };
  const auto x = along(0), y = along(1);
  const double extent = std::max(x.max - x.min, y.max - y.min);
  const auto scaled = [&](double length) { return extent > 0 ? std::lround(length / extent * canvas) : 0; };
  std::vector<Point> points(graph.vertices());
  for (std::int32_t vertex = 0; vertex < graph.vertices(); ++vertex)
    points[vertex] = {scaled(graph.coordinate(vertex, 0) / 2 - x.min),
                      scaled(y.max - graph.coordinate(vertex, 1) / 2)};
  return points;
}

std::string segment(Point from, Point to) {
  return fmt::format("M{} {}l{} {}\n", from.x, from.y, to.x - from.x, to.y - from.y);
}

std::string path(std::string_view colour, double width, std::string_view segments) {
  if (segments.empty()) return "";
  return fmt::format("<path stroke='{}' stroke-width='{:.1f}' d='{}'/>\n", colour, width, segments);
}

Drawing drawMesh(const Graph& graph, const Partition& partition) {
  struct Layer {
    std::string edges, dots;
  };
  const std::vector<Point> points = project(graph);
  const bool hasEdges = graph.edges() <= mostEdges;
  std::map<std::int32_t, Layer> layers;
  std::string cutEdges;
  std::minstd_rand sampler; // NOLINT(bugprone-random-generator-seed)
  for (std::int32_t vertex = 0; vertex < graph.vertices(); ++vertex) {
    Layer& layer = layers[partition.part[vertex]];
    if (sampler() % graph.vertices() < mostDots) layer.dots += segment(points[vertex], points[vertex]);
    if (!hasEdges) continue;
    for (const std::int32_t edge : graph.edgesOf(vertex))
      if (const std::int32_t other = graph.adjacent[edge]; other > vertex)
        (partition.part[other] == partition.part[vertex] ? layer.edges : cutEdges) +=
            segment(points[vertex], points[other]);
  }
  const double spacing = canvas / std::sqrt(std::clamp(graph.vertices(), 400, mostDots));
  Drawing drawing{.elements = path("#ccc", spacing / 16, cutEdges),
                  .height = std::ranges::max(points, {}, &Point::y).y};
  for (const auto& [part, layer] : layers)
    drawing.elements += fmt::format("<g><title>part {}</title>\n{}{}</g>\n", part,
                                    path(colourOf(part), spacing / 16, layer.edges),
                                    path(colourOf(part), hasEdges ? spacing / 6 : spacing, layer.dots));
  return drawing;
}

Drawing drawRing(const Graph& graph, const Partition& partition) {
  std::map<std::int32_t, std::int64_t> loads;
  std::map<std::array<std::int32_t, 2>, std::int64_t> borders;
  std::int64_t longest = 1;
  for (std::int32_t vertex = 0; vertex < graph.vertices(); ++vertex) {
    const std::int32_t own = partition.part[vertex];
    loads[own] += graph.weight(vertex);
    for (const std::int32_t edge : graph.edgesOf(vertex))
      if (const std::int32_t other = partition.part[graph.adjacent[edge]]; other > own)
        longest = std::max(longest, borders[{own, other}] += graph.edgeWeight(edge));
  }
  const double size = std::clamp(canvas * 1.1 / partition.parts, 10.0, 400.0);
  const auto seat = [&](std::int32_t part) {
    const double angle = 2 * std::numbers::pi * part / partition.parts, middle = canvas / 2.0;
    return Point{std::lround(middle + (middle - size) * std::sin(angle)),
                 std::lround(middle - (middle - size) * std::cos(angle))};
  };
  Drawing drawing;
  for (const auto& [pair, length] : borders)
    drawing.elements += fmt::format(
        "<g opacity='.6'><title>parts {} and {}: cut {}</title>{}</g>\n", pair[0], pair[1], length,
        path("#666", size * (0.02 + 0.3 * length / longest), segment(seat(pair[0]), seat(pair[1]))));
  for (const auto& [part, load] : loads)
    drawing.elements += fmt::format(
        "<g><title>part {0}: weight {1}</title><circle cx='{2}' cy='{3}' r='{4:.0f}' fill='{5}'/>"
        "<text x='{2}' y='{3}' dy='.35em' font-size='{4:.0f}' text-anchor='middle'>{0}</text></g>\n",
        part, load, seat(part).x, seat(part).y, size, colourOf(part));
  return drawing;
}

} // namespace

std::string toSvg(const Graph& graph, const Partition& partition, std::string_view name) {
  const Drawing drawing = graph.dimensions > 0 ? drawMesh(graph, partition) : drawRing(graph, partition);
  const std::string caption = fmt::format("{}: parts={} method={} {}", escaped(name), partition.parts,
                                          nameOf(partition.method), summaryOf(partition));
  return fmt::format(
      "<svg xmlns='http://www.w3.org/2000/svg' viewBox='0 0 {0} {1}' font-family='sans-serif' "
      "stroke-linecap='round'>\n<title>{2}</title>\n<rect width='{0}' height='{1}' fill='white'/>\n"
      "<text x='{3}' y='{3}' font-size='200'>{2}</text>\n"
      "<g transform='translate({3} {4})'>\n{5}</g>\n</svg>\n",
      canvas + 2 * margin, drawing.height + 3L * margin, caption, margin, 2 * margin, drawing.elements);
}

} // namespace heddle::partition

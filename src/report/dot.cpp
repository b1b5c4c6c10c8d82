#include "report/dot.h"

#include "report/verdicts.h"
#include "support/error.h"
#include "support/text.h"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <array>

namespace heddle::report {
namespace {

using plan::Picture;
using search::Verdict;
using Box = Picture::Box;
using Edge = Picture::Edge;

/// Graphviz reads backslashes and HTML entities even in a plain label.
std::string labelOf(const Words& lines) {
  Words escaped;
  for (const std::string& line : lines)
    escaped.push_back(
        replaceAll(replaceAll(replaceAll(toPrintable(line), "\\", "\\\\"), "\"", "\\\""), "&", "&amp;"));
  return fmt::format("\"{}\"", fmt::join(escaped, "\\n"));
}

/// The items with commas between them, on lines that keep a box narrow.
Words listed(const std::string& heading, const Words& items) {
  constexpr std::size_t width = 40;
  Words lines;
  for (const std::string& item : items) {
    if (lines.empty())
      lines.push_back(heading + item);
    else if (lines.back().size() + item.size() < width)
      lines.back() += ", " + item;
    else {
      lines.back() += ',';
      lines.push_back(item);
    }
  }
  return lines;
}

Picture pictureOf(const Verdict& verdict) {
  if (!verdict.picture.boxes.empty()) return verdict.picture;
  if (hasThreads(verdict.section->strategy)) return pictureOfThreads(*verdict.section);
  Picture picture{.boxes = {{.name = "every thread", .notes = listed("private: ", verdict.privates)}}};
  if (!verdict.reductions.empty()) picture.boxes.push_back({.name = "after the loop"});
  for (const std::string& phrase : verdict.reductions) picture.connect(Edge::Kind::Reduction, 0, 1, phrase);
  return picture;
}

std::string boxText(std::size_t cluster, std::size_t index, const Box& box) {
  return fmt::format(
      "    n{}_{} [shape={}, label={}];\n", cluster, index, box.kind == Box::Kind::Shared ? "circle" : "box",
      labelOf(Words{box.name} + box.notes + listed("IN: ", box.in) + listed("OUT: ", box.out)));
}

std::string edgeText(std::size_t cluster, const Edge& edge) {
  constexpr std::array colours{"blue", "red", "purple", "black"};
  return fmt::format("    n{0}_{1} -> n{0}_{2} [color={3}, fontcolor={3}, label={4}];\n", cluster, edge.from,
                     edge.to, colours.at(static_cast<std::size_t>(edge.kind)),
                     labelOf(listed("", edge.variables)));
}

std::string clusterText(std::size_t cluster, const Verdict& verdict) {
  const plan::Section& section = *verdict.section;
  const Picture picture = pictureOf(verdict);
  const std::string place = fmt::format("{}{}:{}", section.name.empty() ? "" : section.name + " at ",
                                        verdict.location.file->path, verdict.location.line);
  std::string text =
      fmt::format("  subgraph cluster{} {{\n    label={};\n", cluster, labelOf({place, headline(verdict)}));
  for (std::size_t i = 0; i < picture.boxes.size(); ++i) text += boxText(cluster, i, picture.boxes[i]);
  for (const Edge& edge : picture.edges) {
    ensure(std::max(edge.from, edge.to) < picture.boxes.size(), "an edge without a box");
    text += edgeText(cluster, edge);
  }
  return text + "  }\n";
}

} // namespace

std::string toDot(const search::Outcome& outcome) {
  std::string text = "digraph plan {\n"
                     "  graph [fontname=Helvetica];\n"
                     "  node [fontname=Helvetica];\n"
                     "  edge [fontname=Helvetica];\n";
  std::size_t cluster = 0;
  for (const Verdict& verdict : outcome.verdicts)
    if (verdict.section) text += clusterText(++cluster, verdict);
  return text + "}\n";
}

} // namespace heddle::report

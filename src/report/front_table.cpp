#include "report/front_figures.h"
#include "support/text.h"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>

namespace heddle::report {
namespace {

using Point = Exploration::Point;

enum class Align : std::uint8_t { Left, Right };

struct Column {
  Align align = Align::Right;
  Words cells; ///< Two of heading, and one for each point.
};

std::string bytesText(double bytes) {
  constexpr std::array units{"B", "kB", "MB", "GB", "TB"};
  std::size_t unit = 0;
  for (; bytes >= 999.5 && unit + 1 < units.size(); ++unit) bytes /= 1000;
  return fmt::format("{:.{}f} {}", bytes, unit > 0 && bytes < 99.95 ? 1 : 0, units.at(unit));
}

std::string counted(std::size_t count, std::string_view noun) {
  return fmt::format("{} {}{}", fmt::group_digits(count), noun, count == 1 ? "" : "s");
}

std::string speedupText(double speedup) { return fmt::format("{:.2f}x", speedup); }

std::string kindsText(const Point& point) {
  return point.sections.empty() ? "none" : fmt::to_string(fmt::join(kindNamesOf(point), "+"));
}

std::string marksOf(const Point& point, const Exploration& exploration) {
  const std::size_t index = &point - exploration.points.data();
  if (index == exploration.picked) return index == exploration.fastest ? "<- picked, fastest" : "<- picked";
  return index == exploration.fastest ? "<- fastest" : "";
}

std::vector<Column> columnsFor(const Exploration& exploration) {
  std::vector<Column> columns;
  const auto add = [&](Align align, Words heading, const auto& cellOf) {
    for (const Point& point : frontOf(exploration)) heading.push_back(cellOf(point));
    columns.push_back({align, std::move(heading)});
  };
  add(Align::Left, {"", "plan"}, [](const Point& point) { return toPrintable(point.name); });
  add(Align::Right, {"predicted", "speedup"},
      [&](const Point& point) { return speedupText(speedupOf(point, exploration)); });
  if (std::ranges::any_of(frontOf(exploration),
                          [](const Point& point) { return bool(point.measuredSpeedup); }))
    add(Align::Right, {"measured", "speedup"},
        [](const Point& point) { return point.measuredSpeedup ? speedupText(*point.measuredSpeedup) : "-"; });
  add(Align::Right, {"estimated", "energy"},
      [&](const Point& point) { return fmt::format("{:.0f}%", 100 * energyOf(point, exploration)); });
  add(Align::Right, {"predicted", "communication"},
      [](const Point& point) { return bytesText(point.cost.communication); });
  add(Align::Right, {"", "cores"}, [](const Point& point) { return std::to_string(point.cost.cores); });
  add(Align::Left, {"", "kinds"}, kindsText);
  add(Align::Left, {"", ""}, [&](const Point& point) { return marksOf(point, exploration); });
  return columns;
}

std::string layOut(const std::vector<Column>& columns) {
  Words rows(columns.front().cells.size());
  for (const auto& [align, cells] : columns) {
    const std::size_t width = columnsOf(std::ranges::max(cells, {}, columnsOf));
    for (std::size_t i = 0; i < rows.size(); ++i) {
      const std::string padding(width - columnsOf(cells[i]), ' ');
      rows[i] += "  " + (align == Align::Left ? cells[i] + padding : padding + cells[i]);
    }
  }
  std::string text;
  for (const std::string& row : rows) text += row.substr(0, row.find_last_not_of(' ') + 1) + '\n';
  return text;
}

std::string describeSearch(const Exploration& exploration) {
  const search::Statistics& search = exploration.statistics;
  Words kinds;
  for (const Kind kind : allKinds)
    if (const std::size_t count = countOnFront(exploration, kind))
      kinds.push_back(fmt::format("{} {}", count, nameOf(kind)));
  return fmt::format("Search: {:.2f} s, {}, {}, {}, {}, {}\nSolutions: {} ({})\n", search.seconds,
                     counted(search.nodes, "node"), counted(search.populations, "population"),
                     counted(search.individuals, "individual"), counted(search.mutations, "mutation"),
                     counted(search.crossovers, "crossover"), std::ranges::distance(frontOf(exploration)),
                     fmt::join(kinds, ", "));
}

std::string describe(const Exploration::Leftover& loop) {
  std::string text = loop.location ? fmt::format("{}:{} ", loop.location.file->path, loop.location.line) : "";
  text += fmt::format("in '{}', {:.0f}% of the time", loop.function, 100 * loop.share);
  if (!loop.refusals.empty())
    text += fmt::format(": {} [{}]", loop.refusals.front().message, nameOf(loop.refusals.front().reason));
  return "  " + toPrintable(text) + '\n';
}

} // namespace

std::string toTable(const Exploration& exploration) {
  std::string text = fmt::format("{} on {}\n\n{}\n{}", toPrintable(exploration.program),
                                 toPrintable(exploration.platform.name), layOut(columnsFor(exploration)),
                                 describeSearch(exploration));
  if (!exploration.leftovers.empty()) text += "\nHot loops that stay sequential:\n";
  for (const Exploration::Leftover& loop : exploration.leftovers) text += describe(loop);
  if (!exploration.notes.empty()) text += '\n';
  for (const std::string& note : exploration.notes) text += "note: " + toPrintable(note) + '\n';
  return text;
}

} // namespace heddle::report

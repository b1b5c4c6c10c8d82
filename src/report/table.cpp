#include "report/table.h"

#include "support/text.h"

#include <algorithm>
#include <cmath>
#include <fmt/format.h>

namespace heddle::report {
namespace {

/// Each unit is a thousand of the one before.
std::string inUnits(double value, std::initializer_list<std::string_view> units) {
  const auto* unit = units.begin();
  for (; value >= 999.5 && unit + 1 != units.end(); ++unit) value /= 1000;
  return value < 999.5 ? fmt::format("{:.3g} {}", value, *unit) : fmt::format("{:.0f} {}", value, *unit);
}

} // namespace

std::string timeText(double seconds) { return inUnits(seconds * 1e9, {"ns", "us", "ms", "s"}); }
std::string bytesText(double bytes) { return inUnits(std::round(bytes), {"B", "kB", "MB", "GB", "TB"}); }
std::string percent(double share) { return fmt::format("{:.0f}%", 100 * share); }

std::string render(Table rows, std::size_t mostRows) {
  if (rows.size() < 2) return "";
  const std::size_t hidden = rows.size() > mostRows + 2 ? rows.size() - 1 - mostRows : 0;
  rows.resize(rows.size() - hidden);
  std::vector<std::size_t> widths(rows.front().size());
  for (auto& row : rows)
    for (std::size_t i = 0; i < row.size(); ++i) {
      row[i] = toPrintable(row[i]);
      widths[i] = std::max(widths[i], columnsOf(row[i]));
    }
  std::string text = "\n";
  for (const auto& row : rows) {
    for (std::size_t i = 0; i < row.size(); ++i)
      text += "  " + row[i] + std::string(widths[i] - columnsOf(row[i]), ' ');
    text.erase(text.find_last_not_of(' ') + 1) += '\n';
  }
  return hidden > 0 ? text + fmt::format("  and {} more\n", hidden) : text;
}

} // namespace heddle::report

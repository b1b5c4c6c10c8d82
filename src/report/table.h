// Figures and tables for the terminal.
#pragma once

#include <string>
#include <vector>

namespace heddle::report {

/// The first row is the heading.
using Table = std::vector<std::vector<std::string>>;

/// After an empty line. A heading alone gives no table, and many more than `mostRows` are cut short.
std::string render(Table rows, std::size_t mostRows = 16);

/// Such as "1.25 ms".
std::string timeText(double seconds);
std::string bytesText(double bytes);
std::string percent(double share);

} // namespace heddle::report

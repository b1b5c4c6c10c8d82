#include "report/diagnostic.h"

#include "ir/fortran.h"
#include "support/text.h"

#include <fmt/format.h>

#include <array>
#include <cstdlib>
#include <unistd.h>

namespace heddle::report {
namespace {

constexpr std::string_view bold = "1";

std::string_view styleOf(Tone tone) {
  constexpr std::array styles{"1;32", "1;36", "1;35", "1;31"};
  return styles[static_cast<std::size_t>(tone)];
}

/// The bytes of a line on each side of a location.
struct SplitLine {
  std::string before;
  std::string after;
};

SplitLine lineAround(const ir::Location& location) {
  constexpr std::string_view byteOrderMark = "\xEF\xBB\xBF";
  constexpr std::size_t reach = 160;
  if (const auto quoted = ir::quotationAt(*location.file, location.offset))
    return {std::string(quoted->text.substr(0, quoted->column() - 1)),
            std::string(quoted->text.substr(quoted->column() - 1))};
  std::string_view before = std::string_view(location.file->text).substr(0, location.offset);
  std::string_view after = std::string_view(location.file->text).substr(before.size());
  if (before.starts_with(byteOrderMark)) before.remove_prefix(byteOrderMark.size());
  before.remove_prefix(before.find_last_of("\r\n") + 1);
  after = after.substr(0, after.find_first_of("\r\n"));
  return {before.size() > reach ? fmt::format("...{}", before.substr(before.size() - reach))
                                : std::string(before),
          after.size() > reach ? fmt::format("{}...", after.substr(0, reach)) : std::string(after)};
}

/// f2c ends quoted names with underscores that the Fortran source does not have.
std::string withSourceNames(const ir::Location& location, std::string_view message) {
  if (!ir::isFortran(location.file)) return std::string(message);
  return replaceAll(replaceAll(replaceAll(message, "_value'", "'"), "__'", "'"), "_'", "'");
}

} // namespace

bool wantsColour(std::FILE* stream) {
  const char* terminal = std::getenv("TERM");
  return isatty(fileno(stream)) != 0 && std::getenv("NO_COLOR") == nullptr && terminal != nullptr &&
         std::string_view(terminal) != "dumb";
}

std::string Diagnostics::line(const ir::Location& location, Label label, std::string_view message) const {
  const std::string place =
      location ? fmt::format("{}:{}:{}:", location.file->path, location.line, location.column) : "heddle:";
  return fmt::format("{} {} {}\n", paint(place, bold),
                     paint(fmt::format("{}:", label.text), styleOf(label.tone)),
                     toUtf8(withSourceNames(location, message)));
}

std::string Diagnostics::withExcerpt(const ir::Location& location, Label label,
                                     std::string_view message) const {
  return line(location, label, message) + (location ? excerpt(location) : "");
}

std::string Diagnostics::detail(Label label, std::string_view message) const {
  return fmt::format("      = {} {}\n", paint(fmt::format("{}:", label.text), styleOf(label.tone)),
                     toUtf8(message));
}

std::string Diagnostics::paint(std::string_view text, std::string_view style) const {
  return colour_ ? fmt::format("\33[{}m{}\33[0m", style, text) : std::string(text);
}

std::string Diagnostics::excerpt(const ir::Location& location) const {
  const auto [before, after] = lineAround(location);
  const std::string number = fmt::format("{:5}", location.line);
  return fmt::format("{} | {}\n{} | {}{}\n", number, toPrintable(before + after),
                     std::string(number.size(), ' '), std::string(columnsOf(toPrintable(before)), ' '),
                     paint("^", styleOf(Tone::Good)));
}

} // namespace heddle::report

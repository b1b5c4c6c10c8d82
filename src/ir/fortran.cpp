#include "ir/fortran.h"

#include "support/text.h"

#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <charconv>

namespace heddle::ir {
namespace {

constexpr std::string_view headingStart = "/* Fortran: ";
constexpr std::string_view quotationStart = "\n/*<";
constexpr std::string_view commentEnd = " */\n";
constexpr std::size_t none = std::string_view::npos;

std::string inComment(std::string_view text) {
  return replaceAll(replaceAll(text, "*/", "* /"), "/*", "/ *");
}

} // namespace

std::uint32_t Quotation::column() const {
  const std::size_t start = text.find_first_not_of(" \t0123456789");
  return start == none ? 1 : static_cast<std::uint32_t>(start) + 1;
}

std::string fortranHeading(std::string_view path) {
  return fmt::format("{}{}{}", headingStart, inComment(path), commentEnd);
}

std::string commentFor(const Quotation& quotation) {
  return fmt::format("{}{}> {}{}", quotationStart.substr(1), quotation.line, inComment(quotation.text),
                     commentEnd);
}

std::optional<std::string> fortranPathIn(std::string_view text) {
  if (!text.starts_with(headingStart)) return std::nullopt;
  text.remove_prefix(headingStart.size());
  const std::size_t end = text.find(commentEnd);
  if (end == none || !text.substr(end + commentEnd.size()).starts_with("#ident ")) return std::nullopt;
  return std::string(text.substr(0, end));
}

bool isFortran(const File* file) { return file != nullptr && fortranPathIn(file->text).has_value(); }

std::optional<Quotation> quotationAt(const File& file, std::uint32_t offset) {
  if (!isFortran(&file)) return std::nullopt;
  std::string_view text = file.text;
  const std::size_t start = text.rfind(quotationStart, offset);
  if (start == none) return Quotation{};
  text.remove_prefix(start + quotationStart.size());
  text = text.substr(0, text.find(commentEnd));
  Quotation quotation{.text = text.substr(text.find(' ') + 1)};
  std::from_chars(text.data(), text.data() + text.size(), quotation.line);
  return quotation;
}

std::uint32_t lastLineOf(const Stmt& stmt) {
  const Location& at = stmt.location;
  const Spelling& text = stmt.spelling;
  if (!text || text.file != at.file || text.end <= at.offset) return at.line;
  if (const auto quotation = quotationAt(*at.file, text.end - 1)) return std::max(at.line, quotation->line);
  const std::string_view rest = std::string_view(at.file->text).substr(at.offset, text.end - at.offset);
  return at.line + static_cast<std::uint32_t>(std::ranges::count(rest, '\n'));
}

bool isMain(const Function& function) {
  return function.name == "main" || (function.name == "MAIN__" && isFortran(function.location.file));
}

// f2c ends each of the program's own names with an underscore.
bool isInFortranLibrary(std::string_view name) {
  constexpr std::array<std::string_view, 13> extensions{"abort_",  "derf_",  "derfc_", "dtime_", "erf_",
                                                        "erfc_",   "etime_", "exit_",  "flush_", "getarg_",
                                                        "getenv_", "iargc_", "system_"};
  return !name.ends_with('_') || std::ranges::count(extensions, name) > 0;
}

} // namespace heddle::ir

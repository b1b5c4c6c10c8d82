#include "partition/scanner.h"

#include "partition/read.h"
#include "support/text.h"

#include <fmt/format.h>

#include <algorithm>
#include <charconv>
#include <cmath>
#include <limits>

namespace heddle::partition {
namespace {

bool isBlank(char c) { return c == ' ' || c == '\t'; }

bool isLineBreak(char c) { return c == '\n' || c == '\r'; }

template <class Number> bool parse(std::string_view word, Number& number) {
  if (word.starts_with('+') && !word.starts_with("+-")) word.remove_prefix(1);
  const auto [end, error] = std::from_chars(word.begin(), word.end(), number);
  return error == std::errc() && end == word.end();
}

} // namespace

Scanner::Scanner(const ir::File& file, std::string_view commentMarks)
    : file_(file), commentMarks_(commentMarks) {
  constexpr std::string_view byteOrderMark = "\xEF\xBB\xBF";
  if (file.text.starts_with(byteOrderMark)) nextLine_ = byteOrderMark.size();
  if (file.text.size() > std::numeric_limits<std::uint32_t>::max()) fail("the file is larger than 4 GB");
  if (file.text.starts_with("\xFF\xFE") || file.text.starts_with("\xFE\xFF"))
    fail("the file is in UTF-16; save it as ASCII or UTF-8");
}

bool Scanner::nextLine() {
  const std::string_view text = file_.text;
  while (nextLine_ < text.size()) {
    ++line_;
    at_ = lineStart_ = nextLine_;
    lineEnd_ = std::ranges::find_if(text.substr(at_), isLineBreak) - text.begin();
    nextLine_ = lineEnd_ + (text.substr(lineEnd_).starts_with("\r\n") ? 2 : 1);
    skip(0);
    if (!hasWord() || commentMarks_.find(text[at_]) == std::string_view::npos) return true;
  }
  at_ = lineEnd_;
  return false;
}

bool Scanner::nextFilledLine() {
  while (nextLine())
    if (hasWord()) return true;
  return false;
}

ir::Location Scanner::location() const {
  return {.file = &file_,
          .offset = static_cast<std::uint32_t>(at_),
          .line = std::max(line_, 1U),
          .column = static_cast<std::uint32_t>(at_ - lineStart_ + 1)};
}

std::int32_t Scanner::integer(std::string_view what, std::int32_t least, std::int32_t most) {
  const std::string_view text = word();
  std::int32_t number = 0;
  if (!parse(text, number) || number < least || number > most)
    expected(fmt::format("{} from {} to {}", what, least, most));
  skip(text.size());
  return number;
}

double Scanner::real(std::string_view what) {
  const std::string_view text = word();
  double number = 0;
  if (!parse(text, number) || !std::isfinite(number)) expected(what);
  skip(text.size());
  return number;
}

void Scanner::fail(const std::string& message) const { throw FormatError(location(), message); }

void Scanner::expected(std::string_view what) const {
  constexpr std::size_t longest = 32;
  if (!hasWord()) fail(fmt::format("expected {}, but the line ends", what));
  fail(fmt::format("expected {}, not '{}{}'", what, toPrintable(word().substr(0, longest)),
                   word().size() > longest ? "..." : ""));
}

std::string_view Scanner::word() const {
  const std::string_view rest = std::string_view(file_.text).substr(at_, lineEnd_ - at_);
  return {rest.begin(), std::ranges::find_if(rest, isBlank)};
}

void Scanner::skip(std::size_t bytes) {
  at_ += bytes;
  while (hasWord() && isBlank(file_.text[at_])) ++at_;
}

} // namespace heddle::partition

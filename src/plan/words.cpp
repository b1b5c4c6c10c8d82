#include "plan/words.h"

#include "plan/place.h"
#include "support/text.h"

#include <fmt/format.h>

#include <algorithm>
#include <charconv>

namespace heddle::plan {
namespace {

constexpr std::string_view noBreakSpace = "\xC2\xA0";

/// The bytes of the blank that `text` starts with, or 0. Text from a web page has no-break spaces.
std::size_t blankAt(std::string_view text) {
  if (text.starts_with(noBreakSpace)) return noBreakSpace.size();
  return text.starts_with(' ') || text.starts_with('\t') || text.starts_with('\f') ? 1 : 0;
}

bool isName(std::string_view text) {
  const auto belongs = [](unsigned char c) {
    return (c >= 'a' && c <= 'z') || (c >= 'A' && c <= 'Z') || (c >= '0' && c <= '9') || c == '_' ||
           c == '$' || c == '.' || c == '-' || c >= 0x80;
  };
  return !text.empty() && std::ranges::all_of(text, belongs) && !contains(text, noBreakSpace);
}

bool startsComment(std::string_view text) { return text.starts_with('#') || text.starts_with("//"); }

template <class Number> bool readWhole(std::string_view text, Number& number, int base) {
  const auto [end, error] = std::from_chars(text.data(), text.data() + text.size(), number, base);
  return error == std::errc() && end == text.data() + text.size();
}

/// The unread part of a line.
struct Cursor {
  ir::Location location;
  std::string_view rest;

  std::string_view take(std::size_t count) {
    const std::string_view taken = rest.substr(0, count);
    rest.remove_prefix(taken.size());
    location.offset += taken.size();
    location.column += taken.size();
    return taken;
  }

  char takeEscape() {
    if (rest.starts_with("\\\\") || rest.starts_with("\\\"")) return take(2).back();
    unsigned char byte = 0;
    if (!rest.starts_with("\\x") || rest.size() < 4 || !readWhole(rest.substr(2, 2), byte, 16))
      fail(location, R"(a backslash in quotes must start \\, \" or \xHH)");
    take(4);
    return static_cast<char>(byte);
  }

  std::string takeQuoted() {
    const ir::Location opening = location;
    std::string text;
    for (take(1); !rest.starts_with('"');) {
      if (rest.empty()) fail(opening, "this quote is not closed");
      text += rest.starts_with('\\') ? takeEscape() : take(1).front();
    }
    take(1);
    return text;
  }

  std::string takeBare() {
    if (rest.starts_with(':')) return std::string(take(rest.starts_with("::") ? 2 : 1));
    std::size_t size = 1;
    while (size < rest.size() && blankAt(rest.substr(size)) == 0 && rest[size] != ':' && rest[size] != '"' &&
           !startsComment(rest.substr(size)))
      ++size;
    return std::string(take(size));
  }
};

} // namespace

std::string inQuotes(std::string_view text) {
  std::string result = "\"";
  for (const unsigned char byte : text) {
    const bool isPlain = byte >= ' ' && byte != '"' && byte != '\\';
    result += isPlain ? std::string(1, static_cast<char>(byte)) : fmt::format("\\x{:02x}", byte);
  }
  return result + '"';
}

std::string asWord(std::string_view name) { return isName(name) ? std::string(name) : inQuotes(name); }

std::string shown(std::string_view text) {
  constexpr std::size_t longest = 80;
  return fmt::format("'{}{}'", toPrintable(text.substr(0, longest)), text.size() > longest ? "..." : "");
}

Line::Line(const ir::Location& start, std::string_view text) : end_(start) {
  Cursor cursor{start, text};
  while (true) {
    while (const std::size_t size = blankAt(cursor.rest)) cursor.take(size);
    if (cursor.rest.empty() || startsComment(cursor.rest)) return;
    Word word{.isQuoted = cursor.rest.starts_with('"'), .location = cursor.location};
    word.text = word.isQuoted ? cursor.takeQuoted() : cursor.takeBare();
    words_.push_back(std::move(word));
    end_ = cursor.location;
  }
}

std::string_view Line::peek() const {
  return atEnd() || words_[next_].isQuoted ? std::string_view() : words_[next_].text;
}

bool Line::accept(std::string_view keyword) {
  if (peek() != keyword) return false;
  ++next_;
  return true;
}

void Line::expect(std::string_view keyword) {
  if (!accept(keyword)) expected(shown(keyword));
}

void Line::expectEnd() const {
  if (!atEnd()) expected("the end of the line");
}

std::string Line::name(std::string_view what) {
  if (atEnd() || words_[next_].text.empty() || !(words_[next_].isQuoted || isName(peek()))) expected(what);
  return words_[next_++].text;
}

std::int64_t Line::number(std::string_view what, std::int64_t least, std::int64_t most) {
  std::int64_t value = 0;
  if (!readWhole(peek(), value, 10) || value < least || value > most)
    expected(fmt::format("{} (a whole number from {} to {})", what, least, most));
  ++next_;
  return value;
}

std::uint32_t Line::hexadecimal() {
  std::uint32_t value = 0;
  if (!readWhole(peek(), value, 16)) expected("up to 8 hexadecimal digits");
  ++next_;
  return value;
}

void Line::expected(std::string_view what) const {
  if (atEnd()) fail(here(), fmt::format("expected {} before the end of the line", what));
  const Word& word = words_[next_];
  fail(here(),
       fmt::format("expected {}, not {}", what, shown(word.isQuoted ? inQuotes(word.text) : word.text)));
}

void forEachLine(const ir::File& file, const std::function<void(Line&)>& take) {
  constexpr std::string_view byteOrderMark = "\xEF\xBB\xBF";
  Cursor cursor{{.file = &file}, file.text};
  if (cursor.rest.starts_with(byteOrderMark)) cursor.take(byteOrderMark.size());
  while (!cursor.rest.empty()) {
    ++cursor.location.line;
    cursor.location.column = 1;
    const ir::Location start = cursor.location;
    const std::string_view text = cursor.take(cursor.rest.find_first_of("\r\n"));
    cursor.take(cursor.rest.starts_with("\r\n") ? 2 : 1);
    if (text.find('\0') != std::string_view::npos)
      fail(start, "this line holds a zero byte; a ParSpec is text in UTF-8, not UTF-16");
    if (Line line(start, text); !line.atEnd()) take(line);
  }
}

} // namespace heddle::plan

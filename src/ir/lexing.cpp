#include "ir/lexing.h"

#include <algorithm>
#include <cctype>

namespace heddle::ir {
namespace {

/// The end of the logical line that holds `at`, before its line break.
std::size_t lineEnd(std::string_view text, std::size_t at) {
  std::size_t end = text.find('\n', at);
  while (end != std::string_view::npos && endsInContinuation(text.substr(0, end + 1)))
    end = text.find('\n', end + 1);
  return std::min(end, text.size());
}

/// A quote that is never closed, as in text that `#if 0` skips, reaches to the end of its line.
std::size_t literalEnd(std::string_view text, std::size_t at) {
  const std::size_t limit = lineEnd(text, at);
  for (std::size_t next = at + 1; next < limit; next += text[next] == '\\' ? 2 : 1)
    if (text[next] == text[at]) return next + 1;
  return limit;
}

/// The end of the comment, literal, word or other byte that starts at `at`.
std::size_t elementEnd(std::string_view text, std::size_t at) {
  const std::string_view rest = text.substr(at);
  if (rest.starts_with("//")) return lineEnd(text, at);
  if (rest.starts_with("/*")) return std::min(text.find("*/", at + 2), text.size() - 2) + 2;
  if (rest[0] == '"' || rest[0] == '\'') return literalEnd(text, at);
  return at + std::max<std::size_t>(1, firstWord(rest).size());
}

template <class Visit> void forEachElement(std::string_view text, Visit visit) {
  for (std::size_t at = 0; at < text.size();) {
    const std::size_t end = elementEnd(text, at);
    visit(text.substr(at, end - at), at);
    at = end;
  }
}

std::string withoutContinuations(std::string_view text) {
  std::string joined;
  for (const char byte : text) {
    joined += byte;
    if (endsInContinuation(joined)) joined.erase(joined.rfind('\\'));
  }
  return joined;
}

} // namespace

bool isWordByte(char byte) {
  const auto code = static_cast<unsigned char>(byte);
  return std::isalnum(code) != 0 || byte == '_' || byte == '$' || code >= 0x80;
}

std::string_view firstWord(std::string_view text) {
  return {text.begin(), std::ranges::find_if_not(text, isWordByte)};
}

bool endsInContinuation(std::string_view text) {
  if (!text.ends_with('\n')) return false;
  text.remove_suffix(1);
  // GCC and Clang allow blanks after the backslash.
  return text.substr(0, text.find_last_not_of(" \t\r") + 1).ends_with('\\');
}

std::vector<std::uint32_t> directivesIn(const Spelling& range) {
  std::vector<std::uint32_t> offsets;
  const std::string_view text = range.text();
  forEachElement(text, [&](std::string_view element, std::size_t at) {
    if (element == "#" || element == "_Pragma" || text.substr(at).starts_with("%:"))
      offsets.push_back(range.begin + static_cast<std::uint32_t>(at));
  });
  return offsets;
}

bool isParenthesized(std::string_view text) {
  if (!text.starts_with('(') || !text.ends_with(')')) return false;
  int depth = 0;
  int groups = 0;
  forEachElement(text, [&](std::string_view element, std::size_t) {
    if (element == "(") ++depth;
    if (element == ")" && --depth == 0) ++groups;
  });
  return depth == 0 && groups == 1;
}

std::string onOneLine(std::string_view text) {
  std::string line;
  forEachElement(withoutContinuations(text), [&](std::string_view element, std::size_t) {
    const bool isBlank = element.starts_with("//") || element.starts_with("/*") ||
                         whiteSpace.find(element[0]) != std::string_view::npos;
    if (!isBlank)
      line += element;
    else if (!line.ends_with(' '))
      line += ' ';
  });
  return line;
}

} // namespace heddle::ir

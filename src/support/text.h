// Users' text: bytes in any encoding, made safe for a terminal, JSON or a shell.
#pragma once

#include <string>
#include <string_view>
#include <vector>

namespace heddle {

/// A command and its arguments, or some of them.
using Words = std::vector<std::string>;

Words operator+(Words left, const Words& right);
Words& operator+=(Words& left, const Words& right);

/// Keeps what is valid UTF-8 and reads every other byte as Latin-1.
std::string toUtf8(std::string_view bytes);

/// `toUtf8`, with tabs expanded and other control characters shown as `?`.
std::string toPrintable(std::string_view bytes);

/// The terminal columns that the result of `toPrintable` takes.
std::size_t columnsOf(std::string_view printable);

/// Each line keeps its line feed.
std::vector<std::string_view> splitLines(std::string_view text);

/// Splits at white space, honouring quotes and backslashes as GCC does in a response file.
Words splitWords(std::string_view text);

/// One word for `sh`, in quotes if it needs them.
std::string shellQuote(std::string_view word);
std::string shellJoin(const Words& words);

std::string replaceAll(std::string_view text, std::string_view from, std::string_view to);

inline bool contains(std::string_view text, std::string_view part) {
  return text.find(part) != std::string_view::npos;
}

} // namespace heddle

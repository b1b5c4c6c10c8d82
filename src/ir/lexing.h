// The little that must be known about C text without parsing it. Comments and literals are never mistaken
// for code.
#pragma once

#include "ir/source.h"

#include <vector>

namespace heddle::ir {

inline constexpr std::string_view whiteSpace = " \t\r\n\f\v";

/// Whether `byte` can be part of an identifier or a number.
bool isWordByte(char byte);

/// The identifier or number that starts `text`; empty if none does.
std::string_view firstWord(std::string_view text);

/// Whether `text` ends with a backslash and a line break, so that what follows is on the same logical line.
bool endsInContinuation(std::string_view text);

/// The file offsets at which `range` has a `#` or a `_Pragma`.
std::vector<std::uint32_t> directivesIn(const Spelling& range);

/// Whether `text` starts with a parenthesis that its last byte closes.
bool isParenthesized(std::string_view text);

/// The same tokens without comments or line breaks.
std::string onOneLine(std::string_view text);

} // namespace heddle::ir

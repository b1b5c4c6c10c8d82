// What a user may have meant by a word that we do not know.
#pragma once

#include <span>
#include <string_view>

namespace heddle {

/// The one of `known` that is a slip or two away from `word`. Empty if none is.
std::string_view nearestWord(std::string_view word, std::span<const std::string_view> known);

} // namespace heddle

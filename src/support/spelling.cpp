#include "support/spelling.h"

#include <llvm/ADT/StringRef.h>

#include <algorithm>

namespace heddle {

std::string_view nearestWord(std::string_view word, std::span<const std::string_view> known) {
  const auto distance = [&](std::string_view to) {
    return llvm::StringRef(word).edit_distance_insensitive(to);
  };
  const auto nearest = std::ranges::min_element(known, {}, distance);
  if (nearest == known.end() || distance(*nearest) > std::max<std::size_t>(2, nearest->size() / 3)) return {};
  return *nearest;
}

} // namespace heddle

#include "emit/line_map.h"

#include <algorithm>
#include <fmt/format.h>

namespace heddle::emit {
namespace {

std::string literalOf(std::string_view path) {
  std::string literal = "\"";
  for (const char byte : path) {
    if (byte == '"' || byte == '\\' || byte == '?') literal += '\\';
    const auto code = static_cast<unsigned char>(byte);
    literal += code < ' ' ? fmt::format("\\{:03o}", code) : std::string(1, byte);
  }
  return literal + '"';
}

} // namespace

LineMap::LineMap(const ir::File& file) : path_(literalOf(file.path)), lineStarts_{0} {
  const std::string_view text = file.text;
  for (std::uint32_t at = 0; at < text.size(); ++at)
    if (text[at] == '\n' || (text[at] == '\r' && text.substr(at + 1, 1) != "\n"))
      lineStarts_.push_back(at + 1);
}

Position LineMap::at(std::uint32_t offset) const {
  return {path_, std::ranges::upper_bound(lineStarts_, offset) - lineStarts_.begin()};
}

} // namespace heddle::emit

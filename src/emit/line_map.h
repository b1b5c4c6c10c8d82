// What `__LINE__` and `__FILE__` say at each place in a file.
#pragma once

#include "ir/source.h"

#include <vector>

namespace heddle::emit {

struct Position {
  std::string path; ///< As a string literal.
  std::int64_t line = 0;

  bool operator==(const Position&) const = default;
};

/// Lines are physical: no function is changed in a file that has `#line` directives of its own.
class LineMap {
public:
  explicit LineMap(const ir::File& file);

  Position at(std::uint32_t offset) const;

private:
  std::string path_;
  std::vector<std::uint32_t> lineStarts_;
};

} // namespace heddle::emit

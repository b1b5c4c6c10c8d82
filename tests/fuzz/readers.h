// heddle's readers of files, each with checks on what it returns. The fuzzer and the test suite share them.
#pragma once

#include <span>
#include <string>
#include <string_view>

namespace heddle::fuzz {

struct Reader {
  std::string_view name; ///< Of its folder in corpus/.
  void (*read)(const std::string& bytes);

  /// False if it refuses the bytes with a message that is fit to show. Any exception is a fault.
  bool accepts(const std::string& bytes) const;
};

std::span<const Reader> readers();

} // namespace heddle::fuzz

// Tells whether files were touched while heddle worked from them.
#pragma once

#include "support/files.h"

#include <chrono>
#include <set>

namespace heddle::cli {

class Watch {
public:
  void add(const fs::path& file) { files_.insert(file); }
  /// Adds the files in the line markers of a preprocessor that ran in `directory`.
  void addNamedIn(std::string_view preprocessed, const fs::path& directory);

  /// Whether any has been written or replaced since this was made.
  bool isDisturbed() const;

private:
  std::chrono::system_clock::time_point start_ = std::chrono::system_clock::now();
  std::set<fs::path> files_;
};

} // namespace heddle::cli

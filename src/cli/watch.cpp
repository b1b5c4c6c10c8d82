#include "cli/watch.h"

#include <llvm/ADT/StringExtras.h>
#include <sys/stat.h>

#include <algorithm>

namespace heddle::cli {

void Watch::addNamedIn(std::string_view preprocessed, const fs::path& directory) {
  std::set<llvm::StringRef> names;
  for (const llvm::StringRef line : llvm::split(preprocessed, '\n'))
    if (line.starts_with("# ")) names.insert(line.split('"').second.rsplit('"').first);
  for (const llvm::StringRef name : names) add(directory / name.str());
}

// Unlike the time of modification, that of the last change cannot be set back. One in the future comes from
// another machine's clock.
bool Watch::isDisturbed() const {
  return std::ranges::any_of(files_, [&](const fs::path& file) {
    struct stat status = {};
    if (stat(file.c_str(), &status) != 0 || !S_ISREG(status.st_mode)) return false;
    const std::chrono::system_clock::time_point changed(std::chrono::seconds(status.st_ctim.tv_sec) +
                                                        std::chrono::nanoseconds(status.st_ctim.tv_nsec));
    return start_ <= changed && changed <= std::chrono::system_clock::now();
  });
}

} // namespace heddle::cli

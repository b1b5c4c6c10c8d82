// Whole files and temporary directories. Failures throw InputError or std::filesystem::filesystem_error.
#pragma once

#include "support/interrupt.h"

#include <filesystem>
#include <string>
#include <string_view>

namespace heddle {

namespace fs = std::filesystem;

std::string readFile(const fs::path& path);

/// Makes the directories above `path` too.
void writeFile(const fs::path& path, std::string_view bytes);

/// Puts a copy of `from` in the place of `to` in one step.
void replaceFile(const fs::path& from, const fs::path& to);

/// Absolute, without `.`, `..` or a slash at the end. Symbolic links stay.
fs::path normalPath(const fs::path& path);

/// Whether `path` is `directory` or lies below it, going by their names alone.
bool isWithin(const fs::path& path, const fs::path& directory);

/// A new private directory, removed with all that it holds. While it lives, signals are deferred so that it
/// is.
class TempDirectory {
public:
  explicit TempDirectory(const fs::path& parent = fs::temp_directory_path());
  ~TempDirectory();

  const fs::path& path() const { return path_; }
  fs::path operator/(const fs::path& name) const { return path_ / name; }

private:
  DeferredSignals signals_;
  fs::path path_;
};

} // namespace heddle

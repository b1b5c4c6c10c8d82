#include "support/files.h"

#include "support/error.h"

#include <fmt/format.h>
#include <llvm/Support/MemoryBuffer.h>

#include <algorithm>
#include <cstdlib>
#include <cstring>
#include <fstream>

namespace heddle {

std::string readFile(const fs::path& path) {
  const auto buffer = llvm::MemoryBuffer::getFile(path.string());
  if (!buffer)
    throw InputError(fmt::format("cannot read '{}': {}", path.string(), buffer.getError().message()));
  return (*buffer)->getBuffer().str();
}

void writeFile(const fs::path& path, std::string_view bytes) {
  if (path.has_parent_path()) fs::create_directories(path.parent_path());
  std::ofstream file(path, std::ios::binary);
  file << bytes;
  file.close();
  if (!file) throw InputError(fmt::format("cannot write '{}': {}", path.string(), std::strerror(errno)));
}

void replaceFile(const fs::path& from, const fs::path& to) {
  const fs::path target = fs::canonical(to);
  const TempDirectory beside(target.parent_path());
  fs::copy_file(from, beside / "new");
  fs::rename(beside / "new", target);
}

fs::path normalPath(const fs::path& path) {
  const fs::path normal = (fs::current_path() / path).lexically_normal();
  return normal.has_filename() ? normal : normal.parent_path();
}

bool isWithin(const fs::path& path, const fs::path& directory) {
  return std::mismatch(directory.begin(), directory.end(), path.begin(), path.end()).first == directory.end();
}

TempDirectory::TempDirectory(const fs::path& parent) {
  std::string name = normalPath(parent) / "heddle-XXXXXX";
  if (mkdtemp(name.data()) == nullptr)
    throw InputError(
        fmt::format("cannot make a directory in '{}': {}", parent.string(), std::strerror(errno)));
  path_ = name;
}

TempDirectory::~TempDirectory() {
  std::error_code ignored;
  fs::remove_all(path_, ignored);
}

} // namespace heddle

#include "cli/cache.h"

#include <llvm/ADT/StringExtras.h>
#include <llvm/Support/BLAKE3.h>
#include <llvm/Support/CachePruning.h>
#include <llvm/Support/Error.h>
#include <llvm/Support/Path.h>
#include <llvm/Support/raw_ostream.h>

#include <cstdlib>

namespace heddle::cli {
namespace {

constexpr std::uint64_t mostBytes = 256U << 20U;

/// Empty if there is no cache. LLVM prunes only the files that have its prefix.
fs::path entryFor(const std::string& key) {
  const std::string name = "llvmcache-" + key;
  if (const char* chosen = std::getenv("HEDDLE_CACHE"))
    return *chosen != 0 ? fs::path(chosen) / name : fs::path();
  llvm::SmallString<128> users;
  return llvm::sys::path::cache_directory(users) ? fs::path(users.c_str()) / "heddle" / name : fs::path();
}

} // namespace

std::string digestOf(const Words& words) {
  constexpr std::size_t bytes = 16;
  llvm::BLAKE3 hash;
  for (const std::string& word : words) {
    hash.update(std::to_string(word.size()) + ':');
    hash.update(word);
  }
  return llvm::toHex(hash.final<bytes>(), true);
}

bool fetchObject(const std::string& key, const fs::path& object) {
  std::error_code ignored;
  return fs::copy_file(entryFor(key), object, ignored);
}

void keepObject(const std::string& key, const fs::path& object) {
  const fs::path entry = entryFor(key);
  if (entry.empty()) return;
  std::error_code ignored;
  fs::create_directories(entry.parent_path(), ignored);
  const std::string bytes = readFile(object);
  // This writes a temporary file and renames it, so nobody sees half an entry.
  llvm::consumeError(llvm::writeToOutput(entry.string(), [&](llvm::raw_ostream& out) {
    out << bytes;
    return llvm::Error::success();
  }));
  llvm::pruneCache(entry.parent_path().string(), {.MaxSizeBytes = mostBytes});
}

} // namespace heddle::cli

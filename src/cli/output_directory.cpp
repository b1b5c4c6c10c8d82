#include "cli/output_directory.h"

#include "support/error.h"
#include "support/text.h"

#include <fmt/format.h>

#include <cstdio>
#include <fcntl.h>
#include <set>

namespace heddle::cli {
namespace {

/// Marks a directory as ours, and lists the files that we wrote, one to a line.
constexpr std::string_view manifestName = ".heddle-files";

fs::path resolved(const fs::path& directory) {
  return normalPath(fs::weakly_canonical(fs::absolute(directory)));
}

std::set<fs::path> readManifest(const fs::path& directory) {
  std::set<fs::path> names{manifestName};
  const std::string manifest = readFile(directory / manifestName);
  for (const std::string_view line : splitLines(manifest)) names.emplace(line.substr(0, line.find('\n')));
  return names;
}

void keepOtherFiles(const fs::path& old, const fs::path& fresh) {
  const std::set<fs::path> ours = readManifest(old);
  for (const fs::directory_entry& entry : fs::recursive_directory_iterator(old)) {
    const fs::path name = entry.path().lexically_relative(old);
    const bool isDirectory = fs::is_directory(entry.symlink_status());
    if (ours.contains(name) || (isDirectory && !fs::is_empty(entry))) continue;
    if (!isDirectory && fs::exists(fresh / name))
      throw InputError(fmt::format("'{}' is in the way, and heddle did not write it", entry.path().string()));
    fs::create_directories(isDirectory ? fresh / name : (fresh / name).parent_path());
    if (!isDirectory) fs::create_hard_link(entry, fresh / name);
  }
}

void exchange(const fs::path& fresh, const fs::path& old) {
  if (renameat2(AT_FDCWD, fresh.c_str(), AT_FDCWD, old.c_str(), RENAME_EXCHANGE) != 0)
    throw fs::filesystem_error("cannot replace", old, {errno, std::generic_category()});
}

} // namespace

void checkOutputDirectory(const fs::path& directory) {
  const fs::path target = resolved(directory);
  if (!fs::exists(target / manifestName) && fs::exists(target) &&
      !(fs::is_directory(target) && fs::is_empty(target)))
    throw InputError(
        fmt::format("'{}' is not an empty directory, and heddle did not write it", directory.string()));
  if (isWithin(fs::current_path(), target))
    throw InputError(fmt::format("cannot replace '{}' from inside it", directory.string()));
}

void writeOutputDirectory(const fs::path& directory, const FileSet& files) {
  checkOutputDirectory(directory);
  const fs::path target = resolved(directory);
  const bool isOurs = fs::exists(target / manifestName);
  fs::create_directories(target.parent_path());
  const TempDirectory beside(target.parent_path());
  const fs::path fresh = beside / "new";
  std::string manifest;
  for (const auto& [name, bytes] : files) {
    writeFile(fresh / name, bytes);
    manifest += name.lexically_normal().string() + '\n';
  }
  writeFile(fresh / manifestName, manifest);
  if (isOurs) keepOtherFiles(target, fresh);
  throwIfInterrupted();
  isOurs ? exchange(fresh, target) : fs::rename(fresh, target);
}

} // namespace heddle::cli

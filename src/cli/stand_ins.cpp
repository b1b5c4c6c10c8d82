#include "cli/stand_ins.h"

#include "cli/compiler_line.h"
#include "cli/runtime_files.h"

#include <fmt/format.h>

#include <algorithm>
#include <set>

namespace heddle::cli {
namespace {

/// Links what `likeness` lacks. A directory that may be entered but not listed gives no links.
void linkEntries(const fs::path& real, const fs::path& likeness) {
  std::error_code ignored;
  for (const fs::directory_entry& entry : fs::directory_iterator(real, ignored))
    fs::create_symlink(entry.path(), likeness / entry.path().filename(), ignored);
}

/// The source's path after the user's own prefix maps, which the compiler does not apply on top of ours.
std::string shownPath(const frontend::Source& source) {
  std::string shown = source.path;
  const CompilerLine line(source.flags);
  for (const Argument& argument : line.arguments()) {
    const std::string map = argument.valueOf("-ffile-prefix-map=").value_or("");
    const std::size_t equals = map.rfind('=');
    if (equals != std::string::npos && source.path.starts_with(map.substr(0, equals)))
      shown = map.substr(equals + 1) + source.path.substr(equals);
  }
  return shown;
}

Words argumentsFor(const fs::path& standIn, const frontend::Source& source) {
  const std::string shown = shownPath(source);
  return {fmt::format("-ffile-prefix-map={}/={}", standIn.parent_path().string(),
                      shown.substr(0, shown.rfind('/') + 1)),
          fmt::format("-ffile-prefix-map={}={}", standIn.string(), shown), standIn};
}

} // namespace

std::string_view runtimeHeaderText() {
  return std::ranges::find(runtimeFiles(), runtimeHeader, &RuntimeFile::name)->text;
}

std::vector<Words> placeStandIns(const std::vector<frontend::Source>& sources, const Rewritten& rewritten,
                                 const fs::path& root) {
  std::vector<Words> arguments;
  std::set<fs::path> directories;
  for (std::size_t i = 0; i < sources.size(); ++i) {
    if (!rewritten.texts[i]) {
      arguments.push_back({sources[i].path});
      continue;
    }
    fs::path directory = fs::canonical(fs::absolute(sources[i].directory / sources[i].path).parent_path());
    const fs::path standIn = root / directory.relative_path() / fmt::format("heddle_{}.c", i);
    writeFile(standIn, *rewritten.texts[i]);
    fs::last_write_time(standIn,
                        fs::last_write_time(sources[i].directory / sources[i].path)); // For __TIMESTAMP__.
    if (rewritten.usesRuntime) writeFile(standIn.parent_path() / runtimeHeader, runtimeHeaderText());
    arguments.push_back(argumentsFor(standIn, sources[i]));
    while (directories.insert(directory).second) directory = directory.parent_path();
  }
  // Only now, so that nothing is ever written through a link.
  for (const fs::path& directory : directories) linkEntries(directory, root / directory.relative_path());
  return arguments;
}

} // namespace heddle::cli

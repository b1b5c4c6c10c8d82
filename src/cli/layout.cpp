#include "cli/layout.h"

#include "cli/compiler.h"
#include "cli/fortran.h"

#include <algorithm>

namespace heddle::cli {
namespace {

using frontend::Source;

fs::path commonAncestor(fs::path directory, const fs::path& other) {
  while (!isWithin(other, directory)) directory = directory.parent_path();
  return directory;
}

/// The directories of `-I` and `-iquote`, as they are spelled.
Words searchPath(const Source& source) {
  Words directories;
  const CompilerLine line(source.flags);
  for (const Argument& argument : line.arguments())
    for (const char* option : {"-I", "-iquote"})
      if (const auto directory = argument.valueOf(option)) directories.push_back(*directory);
  return directories;
}

} // namespace

Layout::Layout(const std::vector<Source>& sources) : root_(originalOf(sources.front()).parent_path()) {
  for (const Source& source : sources) root_ = commonAncestor(root_, originalOf(source));
  const std::vector<Words> included = includedHeaders(sources);
  for (std::size_t i = 0; i < sources.size(); ++i) addHeaders(sources[i], included[i], root_);
  for (const auto* paths : {&headers_, &searched_})
    for (const fs::path& path : *paths) root_ = commonAncestor(root_, path);
}

void Layout::addHeaders(const Source& source, const Words& included, const fs::path& sourceRoot) {
  const Words directories = searchPath(source);
  for (const std::string& spelled : included) {
    const auto isElsewhere = [&](const std::string& directory) {
      const fs::path path = normalPath(directory);
      return directory.starts_with('/') && !isWithin(path, sourceRoot) && !isWithin(sourceRoot, path) &&
             spelled.starts_with(directory.ends_with('/') ? directory : directory + '/');
    };
    if (std::ranges::any_of(directories, isElsewhere)) continue;
    const fs::path header = normalPath(source.directory / spelled);
    headers_.insert(header);
    for (const std::string& directory : directories)
      if (const fs::path path = normalPath(source.directory / directory); isWithin(header, path))
        searched_.insert(path);
  }
}

fs::path Layout::originalOf(const Source& source) {
  return normalPath(source.directory / userPathOf(source));
}

fs::path Layout::placeOf(const Source& source) const {
  fs::path place = placeOf(originalOf(source));
  return untidiedFileOf(source) ? place.replace_extension(".c") : place;
}

fs::path Layout::placeOf(const fs::path& original) const {
  const fs::path place = original.lexically_relative(root_);
  const bool looksLikeOption = place.string().starts_with('-') || place.string().starts_with('@');
  return looksLikeOption ? "." / place : place;
}

Source Layout::moved(const Source& source) const {
  Source result{.path = placeOf(source)};
  const CompilerLine line(source.flags);
  for (const Argument& flag : line.arguments()) result.flags += movedFlag(flag, source.directory);
  return result;
}

Words Layout::movedFlag(const Argument& flag, const fs::path& directory) const {
  for (const std::string option :
       {"-I", "-iquote", "-isystem", "-idirafter", "-include", "-imacros", "--sysroot="}) {
    const auto value = flag.valueOf(option);
    if (!value) continue;
    const fs::path path = normalPath(directory / *value);
    if (!fs::exists(path)) break; // Such as a header that `-include` finds along the search path.
    const std::string moved = headers_.contains(path) || searched_.contains(path) ? placeOf(path) : path;
    return flag.words.size() == 1 ? Words{option + moved} : Words{option, moved};
  }
  return flag.words;
}

Words Layout::linkArguments(const CompilerLine& line) {
  Words arguments;
  for (const Argument& argument : line.arguments()) {
    if (argument.role == Argument::Role::Object)
      arguments.push_back(normalPath(argument.words[0]));
    else if (const auto directory = argument.valueOf("-L"))
      arguments.push_back("-L" + normalPath(*directory).string());
    else if (const auto script = argument.valueOf("-T"); script && fs::is_regular_file(*script))
      arguments.push_back("-T" + normalPath(*script).string());
    else if (argument.role != Argument::Role::Driver && !argument.isForPreprocessor())
      arguments += argument.words;
  }
  return arguments;
}

} // namespace heddle::cli

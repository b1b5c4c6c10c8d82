#include "cli/link_inputs.h"

#include "cli/compiler.h"

#include <fmt/format.h>
#include <llvm/BinaryFormat/Magic.h>
#include <llvm/Object/Archive.h>

#include <algorithm>

namespace heddle::cli {
namespace {

using Role = Argument::Role;
using NamedBytes = std::vector<std::pair<std::string, std::string>>;

constexpr std::string_view trialPrefix = "heddle_member_";

/// None if the archive is damaged, which the linker will report, or has no record.
NamedBytes membersOf(llvm::MemoryBufferRef buffer) {
  const auto archive = llvm::expectedToStdOptional(llvm::object::Archive::create(buffer));
  if (!archive) return {};
  std::vector<std::pair<llvm::StringRef, llvm::StringRef>> members;
  bool isIntact = true;
  llvm::Error error = llvm::Error::success();
  for (const llvm::object::Archive::Child& child : (*archive)->children(error)) {
    const auto name = llvm::expectedToStdOptional(child.getName());
    const auto bytes = llvm::expectedToStdOptional(child.getBuffer());
    if (name && bytes) members.emplace_back(*name, *bytes);
    isIntact &= name && bytes;
  }
  const auto hasRecord = [](const auto& member) { return recordIn(member.second).has_value(); };
  if (llvm::errorToBool(std::move(error)) || !isIntact || std::ranges::none_of(members, hasRecord)) return {};
  return {members.begin(), members.end()};
}

/// The compiler's own `ar` also indexes the objects of `-flto`.
void writeArchive(const fs::path& archive, const NamedBytes& members) {
  const TempDirectory scratch;
  Words paths;
  for (const auto& [name, bytes] : members) {
    paths.push_back(scratch / std::to_string(paths.size()) / fs::path(name).filename());
    writeFile(paths.back(), bytes);
  }
  const std::string tool = runCompilers({compilerCommand({}, {"-print-prog-name=ar"})}).front();
  fs::create_directories(archive.parent_path());
  runCompilers({{.words = Words{tool.substr(0, tool.find('\n')), "qcs", archive} +
                          fitted(paths, scratch / "members")}});
}

std::string trialName(std::size_t object) { return fmt::format("{}{}.o", trialPrefix, object); }

std::set<std::size_t> objectsInMap(llvm::StringRef map) {
  std::set<std::size_t> objects;
  while (!(map = map.split(trialPrefix).second).empty())
    if (std::size_t object = 0; !map.consumeInteger(10, object)) objects.insert(object);
  return objects;
}

} // namespace

LinkInputs::LinkInputs(const CompilerLine& line) : arguments_(line.withFilesApart().arguments()) {
  for (std::size_t i = 0; i < arguments_.size(); ++i) {
    if (arguments_[i].role == Role::Object) {
      if (File* file = fileAt(arguments_[i].words[0])) file->arguments.insert(i);
    } else if (const auto name = arguments_[i].archiveName()) {
      addSearch(i, *name);
    }
  }
}

void LinkInputs::addSearch(std::size_t library, const std::string& name) {
  if (!name.ends_with(".a") || contains(name, "/")) return;
  for (std::size_t i = 0; i < arguments_.size(); ++i)
    if (const auto directory = arguments_[i].valueOf("-L"))
      if (File* file = fileAt(fs::path(*directory) / name)) file->searches.emplace_back(library, i);
}

LinkInputs::File* LinkInputs::fileAt(const fs::path& path) {
  std::error_code ignored;
  if (!fs::is_regular_file(path, ignored)) return nullptr;
  const auto [entry, isNew] = files_.try_emplace(fs::canonical(path), File{path});
  File& file = entry->second;
  if (const auto buffer = llvm::MemoryBuffer::getFile(path.string(), false, false); isNew && buffer) {
    if (auto record = recordIn((*buffer)->getBuffer())) {
      file.members.push_back({objects_.size()});
      objects_.push_back({path, std::move(record)});
    }
    for (auto& [name, bytes] : membersOf(**buffer)) {
      objects_.push_back({fmt::format("{}({})", path.string(), name), recordIn(bytes), true});
      file.members.push_back({objects_.size() - 1, name, std::move(bytes)});
    }
  }
  return file.members.empty() ? nullptr : &file;
}

void LinkInputs::askLinker() {
  const TempDirectory scratch;
  Copies copies;
  for (const auto& [path, file] : files_) {
    if (file.members.empty() || !objects_[file.members.front().object].isMember) continue;
    NamedBytes members;
    for (const Member& member : file.members) members.emplace_back(trialName(member.object), member.bytes);
    const fs::path copy = scratch / std::to_string(copies.size()) / file.path.filename();
    writeArchive(copies[&file] = copy, members);
  }
  if (copies.empty()) return;
  const fs::path map = scratch / "map";
  linkAside(lineWithCopies(copies, scratch.path()).wordsOfLink() + Words{"-Xlinker", "-Map=" + map.string()},
            scratch / "program");
  const std::set<std::size_t> linked = objectsInMap(readFile(map));
  for (std::size_t i = 0; i < objects_.size(); ++i)
    objects_[i].isLinked = !objects_[i].isMember || linked.contains(i);
  // LLD's map does not name the members that are bitcode.
  for (const auto& [path, file] : files_)
    for (const Member& member : file.members)
      if (llvm::identify_magic(member.bytes) == llvm::file_magic::bitcode)
        objects_[member.object].isLinked = true;
}

// A copy holds only the members that are linked, so new code cannot bring in one that was not analysed.
CompilerLine LinkInputs::lineWith(const Replacements& replacements, const fs::path& directory) const {
  const auto isReplaced = [&](const Member& member) { return replacements.contains(member.object); };
  Copies copies;
  for (const auto& [path, file] : files_) {
    if (std::ranges::none_of(file.members, isReplaced)) continue;
    NamedBytes members;
    for (const Member& member : file.members)
      if (objects_[member.object].isLinked)
        members.emplace_back(member.name,
                             isReplaced(member) ? readFile(replacements.at(member.object)) : member.bytes);
    const fs::path copy = directory / std::to_string(copies.size()) / file.path.filename();
    if (objects_[file.members.front().object].isMember)
      writeArchive(copy, members);
    else
      writeFile(copy, members.front().second);
    copies[&file] = copy;
  }
  return lineWithCopies(copies, directory);
}

CompilerLine LinkInputs::lineWithCopies(const Copies& copies, const fs::path& directory) const {
  std::vector<Words> words;
  words.reserve(arguments_.size());
  for (const Argument& argument : arguments_) words.push_back(argument.words);
  for (const auto& [file, copy] : copies) {
    for (const std::size_t argument : file->arguments) words[argument] = {copy};
    for (const auto& [library, search] : file->searches) {
      const fs::path archive = arguments_[library].archiveName().value_or("");
      const std::string shared = "lib" + arguments_[library].valueOf("-l").value_or("") + ".so";
      const fs::path real = fs::absolute(arguments_[search].valueOf("-L").value_or(""));
      const fs::path before = directory / fmt::format("before-{}", search);
      if (fs::create_directories(before)) words[search] = Words{"-L" + before.string()} + words[search];
      std::error_code ignored;
      fs::create_symlink(copy, before / archive, ignored);
      fs::create_symlink(real / shared, before / shared, ignored);
    }
  }
  Words all;
  for (const Words& each : words) all += each;
  return CompilerLine(all);
}

bool LinkInputs::isPartial(const std::set<std::size_t>& seen) const {
  for (std::size_t i = 0; i < objects_.size(); ++i)
    if (objects_[i].isLinked && !seen.contains(i)) return true;
  std::set<std::size_t> known;
  const auto isLinked = [&](const Member& member) { return objects_[member.object].isLinked; };
  for (const auto& [path, file] : files_) {
    known.insert(file.arguments.begin(), file.arguments.end());
    // If nothing came from the archive, the linker may have taken a shared library.
    if (std::ranges::any_of(file.members, isLinked))
      for (const auto& [library, search] : file.searches) known.insert(library);
  }
  Words rest;
  for (std::size_t i = 0; i < arguments_.size(); ++i)
    if (!known.contains(i)) rest += arguments_[i].words;
  return CompilerLine(rest).isPartial();
}

} // namespace heddle::cli

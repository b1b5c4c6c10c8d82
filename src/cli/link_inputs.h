// The objects of a link that have records, and the same link with other objects in their places.
//
// An archive is replaced by a copy of the same name. One that `-l` finds is copied into a directory that is
// searched just before its own, so the linker still chooses between it and a shared library. The linker also
// says which members it takes: each gets a name of its own in a trial link, whose map is then read.
#pragma once

#include "cli/compiler_line.h"
#include "cli/object_record.h"

#include <map>
#include <set>

namespace heddle::cli {

class LinkInputs {
public:
  /// A file with a record, or any member of an archive in which some member has one.
  struct Object {
    std::string name; ///< For messages.
    std::optional<ObjectRecord> record;
    bool isMember = false;
    bool isLinked = true;
  };
  /// New files, by the indices of the objects that they replace.
  using Replacements = std::map<std::size_t, fs::path>;

  explicit LinkInputs(const CompilerLine& line);

  const std::vector<Object>& objects() const { return objects_; }

  /// Clears `isLinked` for the members that the linker leaves out. Throws CompilerError.
  void askLinker();

  /// The line with the replacements, whose copies go below `directory`. Throws CompilerError.
  CompilerLine lineWith(const Replacements& replacements, const fs::path& directory) const;

  /// Whether code other than that of the objects in `seen` may use their names.
  bool isPartial(const std::set<std::size_t>& seen) const;

private:
  struct Member {
    std::size_t object = 0;
    std::string name;
    std::string bytes;
  };
  struct File {
    fs::path path;
    std::vector<Member> members;     ///< Just one unless it is an archive.
    std::set<std::size_t> arguments; ///< Those that are its path.
    /// For each `-l` that may find it: that argument, and the `-L` of its directory.
    std::vector<std::pair<std::size_t, std::size_t>> searches;
  };
  using Copies = std::map<const File*, fs::path>;

  File* fileAt(const fs::path& path);
  void addSearch(std::size_t library, const std::string& name);
  CompilerLine lineWithCopies(const Copies& copies, const fs::path& directory) const;

  std::vector<Argument> arguments_;
  std::vector<Object> objects_;
  std::map<fs::path, File> files_; ///< By their real paths; those without records have no members.
};

} // namespace heddle::cli

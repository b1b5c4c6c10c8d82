// What `heddle cc -c` notes in an object, so that a link can analyse its source and compile it again.
//
// The record follows the last byte of the ELF file. Linkers do not look there, so it reaches no program, and
// `ar` keeps it. `strip`, `objcopy` and `ld -r` write the file anew and lose it, as they must: the result is
// no longer what the source compiles to.
#pragma once

#include "cli/watch.h"
#include "frontend/frontend.h"
#include "support/files.h"
#include "support/text.h"

#include <optional>

namespace heddle::cli {

struct ObjectRecord {
  Words compiler;
  frontend::Source source; ///< Its directory is absolute.
  Words options;           ///< heddle's own.
  std::string fileDigest;  ///< Of the source file.
  std::string inputDigest; ///< Of all that the compiler reads: headers and predefined macros too.
  std::string textDigest;  ///< Of the text that heddle compiled in the source's place; empty if none.

  /// Whether it may compile to something else at another time.
  bool isDated() const;
};

/// The records of sources as they are now. One that the preprocessor rejects gets none, and neither does one
/// whose assembly reads other files.
std::vector<std::optional<ObjectRecord>> describeSources(const std::vector<frontend::Source>& sources);

/// For each record, whether its source would still compile to the same object. `watch` is given the files
/// on which the answer rests.
std::vector<bool> areCurrent(const std::vector<ObjectRecord>& records, Watch& watch);

/// What `ObjectRecord::textDigest` is for a rewritten text, or for none.
std::string textDigestOf(const std::optional<std::string>& text);

/// Returns false, and changes nothing, unless `object` is an ELF object.
bool attachRecord(const fs::path& object, const ObjectRecord& record);

/// The record in the bytes of a file, if it has one that is intact and in this format.
std::optional<ObjectRecord> recordIn(std::string_view object);

} // namespace heddle::cli

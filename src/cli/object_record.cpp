#include "cli/object_record.h"

#include "cli/cache.h"
#include "cli/compiler.h"
#include "cli/f2c.h"
#include "cli/status.h"

#include <fmt/format.h>
#include <llvm/ADT/StringExtras.h>
#include <llvm/BinaryFormat/Magic.h>

namespace heddle::cli {
namespace {

// An object ends in fields, their length in hexadecimal, a digest of all before it, and `ending`. A field is
// a tag, a text and a zero byte.
constexpr std::string_view ending = "heddle record 1\n";
constexpr std::size_t lengthDigits = 8;

/// Ends the digest of an input that may hold `__DATE__` or `__TIME__`.
constexpr std::string_view datedMark = "+date";

enum class Tag : char {
  Compiler = 'c',
  Directory = 'd',
  Path = 'p',
  Flag = 'f',
  Agreed = 'a',
  Option = 'o',
  FileDigest = 'F',
  InputDigest = 'I',
  TextDigest = 'T',
};

std::string fieldsOf(const ObjectRecord& record) {
  std::string fields;
  const auto add = [&](Tag tag, const Words& texts) {
    for (const std::string& text : texts) fields += static_cast<char>(tag) + text + '\0';
  };
  add(Tag::Compiler, record.compiler);
  add(Tag::Directory, {record.source.directory});
  add(Tag::Path, {record.source.path});
  add(Tag::Flag, record.source.flags);
  if (record.source.isAgreed) add(Tag::Agreed, {""});
  add(Tag::Option, record.options);
  add(Tag::FileDigest, {record.fileDigest});
  add(Tag::InputDigest, {record.inputDigest});
  add(Tag::TextDigest, {record.textDigest});
  return fields;
}

ObjectRecord readFields(llvm::StringRef fields) {
  ObjectRecord record;
  for (const llvm::StringRef field : llvm::split(fields, '\0')) {
    if (field.empty()) continue;
    const std::string text = field.drop_front().str();
    switch (static_cast<Tag>(field.front())) {
    case Tag::Compiler: record.compiler.push_back(text); break;
    case Tag::Directory: record.source.directory = text; break;
    case Tag::Path: record.source.path = text; break;
    case Tag::Flag: record.source.flags.push_back(text); break;
    case Tag::Agreed: record.source.isAgreed = true; break;
    case Tag::Option: record.options.push_back(text); break;
    case Tag::FileDigest: record.fileDigest = text; break;
    case Tag::InputDigest: record.inputDigest = text; break;
    case Tag::TextDigest: record.textDigest = text; break;
    }
  }
  return record;
}

/// Empty if the file cannot be read.
std::string fileDigestOf(const frontend::Source& source) {
  const fs::path file = source.directory / source.path;
  std::error_code ignored;
  try {
    return fs::is_regular_file(file, ignored) && fs::exists(source.directory / ".", ignored)
               ? digestOf({readFile(file)})
               : "";
  } catch (const InputError&) {
    return "";
  }
}

std::string fortranDigestOf(const frontend::Source& source) {
  try {
    return digestOf({runF2c(source)});
  } catch (const InputError&) {
    return "";
  } catch (const CompilerError&) {
    return "";
  }
}

/// Empty for a source that is to have no record. `__DATE__` is held still, and `-g` would name the directory.
Words inputDigestsOf(const std::vector<frontend::Source>& sources, Watch& watch) {
  const TempDirectory scratch;
  Words digests(sources.size());
  std::vector<std::size_t> inC;
  std::vector<Command> commands;
  for (std::size_t i = 0; i < sources.size(); ++i) {
    watch.add(sources[i].directory / sources[i].path);
    if (hasFortranSuffix(sources[i].path)) {
      digests[i] = fortranDigestOf(sources[i]);
      continue;
    }
    inC.push_back(i);
    Command& command =
        commands.emplace_back(compilerCommand(sources[i], {"-g0", "-w", "-E", "-dD", sources[i].path}));
    command.environment = {"SOURCE_DATE_EPOCH=0", "LC_ALL=C"};
    command.output = scratch / std::to_string(i);
    command.errors = "/dev/null";
  }
  const std::vector<int> statuses = runAll(commands);
  for (std::size_t k = 0; k < commands.size(); ++k) {
    const std::string text = readFile(commands[k].output);
    watch.addNamedIn(text, commands[k].directory);
    if (statuses[k] == 0 && !contains(text, ".incbin") && !contains(text, ".include \\\""))
      digests[inC[k]] =
          digestOf({text}) +
          std::string(contains(text, "Jan  1 1970") || contains(text, "00:00:00") ? datedMark : "");
  }
  return digests;
}

} // namespace

bool ObjectRecord::isDated() const { return inputDigest.ends_with(datedMark); }

std::vector<std::optional<ObjectRecord>> describeSources(const std::vector<frontend::Source>& sources) {
  Watch unused;
  const Words digests = inputDigestsOf(sources, unused);
  std::vector<std::optional<ObjectRecord>> records(sources.size());
  for (std::size_t i = 0; i < sources.size(); ++i)
    if (!digests[i].empty())
      records[i] = {.compiler = compilerCommand(),
                    .source = {sources[i].path, sources[i].flags, fs::current_path() / sources[i].directory},
                    .fileDigest = fileDigestOf(sources[i]),
                    .inputDigest = digests[i]};
  return records;
}

std::vector<bool> areCurrent(const std::vector<ObjectRecord>& records, Watch& watch) {
  std::vector<std::size_t> untouched;
  std::vector<frontend::Source> sources;
  for (std::size_t i = 0; i < records.size(); ++i)
    if (const std::string digest = fileDigestOf(records[i].source);
        !digest.empty() && digest == records[i].fileDigest) {
      untouched.push_back(i);
      sources.push_back(records[i].source);
    }
  const Words digests = inputDigestsOf(sources, watch);
  std::vector<bool> current(records.size());
  for (std::size_t k = 0; k < untouched.size(); ++k)
    current[untouched[k]] = !digests[k].empty() && digests[k] == records[untouched[k]].inputDigest;
  return current;
}

std::string textDigestOf(const std::optional<std::string>& text) { return text ? digestOf({*text}) : ""; }

bool attachRecord(const fs::path& object, const ObjectRecord& record) {
  std::string bytes = fs::is_regular_file(object) ? readFile(object) : "";
  if (llvm::identify_magic(bytes) != llvm::file_magic::elf_relocatable) return false;
  const std::string fields = fieldsOf(record);
  bytes += fmt::format("{}{:0{}x}", fields, fields.size(), lengthDigits);
  const TempDirectory scratch;
  writeFile(scratch / "object", bytes + digestOf({bytes}) + std::string(ending));
  replaceFile(scratch / "object", object);
  return true;
}

std::optional<ObjectRecord> recordIn(std::string_view object) {
  const std::size_t digestDigits = digestOf({}).size();
  llvm::StringRef bytes = object;
  if (!bytes.consume_back(ending) || bytes.size() < digestDigits + lengthDigits) return std::nullopt;
  const llvm::StringRef sealed = bytes.drop_back(digestDigits);
  std::size_t length = 0;
  if (digestOf({sealed.str()}) != bytes.take_back(digestDigits) ||
      sealed.take_back(lengthDigits).getAsInteger(16, length))
    return std::nullopt;
  return readFields(sealed.drop_back(lengthDigits).take_back(length));
}

} // namespace heddle::cli

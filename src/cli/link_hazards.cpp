#include "cli/link_hazards.h"

#include <fmt/format.h>
#include <llvm/ADT/StringExtras.h>
#include <llvm/BinaryFormat/Magic.h>
#include <llvm/Object/Archive.h>
#include <llvm/Object/ObjectFile.h>
#include <llvm/Support/Regex.h>

#include <algorithm>

namespace heddle::cli {
namespace {

/// The functions of <string.h> are left out: programs often have their own, and those keep no state.
bool isImportedByRuntime(llvm::StringRef name) {
  static const Words imports = splitWords(
      "aligned_alloc calloc clock_gettime free fstat getenv getpid getrlimit getrusage isatty madvise malloc "
      "mmap munmap posix_memalign raise realloc sched_getaffinity sched_getcpu sched_setaffinity sched_yield "
      "sigaction sigaddset sigdelset sigemptyset sigfillset sigismember strtol syscall sysconf vsnprintf "
      "write");
  return llvm::is_contained(imports, name) || name.starts_with("pthread_");
}

/// The exported names that an object defines, or those in the index of an archive.
Words definitionsIn(const fs::path& path) {
  using llvm::object::SymbolRef;
  Words names;
  const auto file = llvm::expectedToStdOptional(llvm::object::createBinary(path.string()));
  if (!file) return names;
  if (const auto* archive = llvm::dyn_cast<llvm::object::Archive>(file->getBinary()))
    for (const llvm::object::Archive::Symbol& symbol : archive->symbols())
      names.push_back(symbol.getName().str());
  const auto* object = llvm::dyn_cast<llvm::object::ObjectFile>(file->getBinary());
  if (!object || !object->isRelocatableObject()) return names;
  for (const SymbolRef& symbol : object->symbols()) {
    const std::uint32_t flags = llvm::expectedToStdOptional(symbol.getFlags()).value_or(0);
    if ((flags & (SymbolRef::SF_Global | SymbolRef::SF_Undefined)) == SymbolRef::SF_Global)
      names.push_back(llvm::expectedToStdOptional(symbol.getName()).value_or("").str());
  }
  return names;
}

/// The regular files that the line names as inputs, and the archives that its `-l` may find by its `-L`.
std::vector<fs::path> inputsOf(const CompilerLine& line) {
  const CompilerLine apart = line.withFilesApart();
  std::vector<fs::path> files;
  for (const Argument& argument : apart.arguments()) {
    if (argument.role == Argument::Role::Object) files.emplace_back(argument.words[0]);
    if (const auto name = argument.archiveName())
      for (const Argument& search : apart.arguments())
        if (const auto directory = search.valueOf("-L")) files.push_back(fs::path(*directory) / *name);
  }
  std::error_code ignored;
  std::erase_if(files, [&](const fs::path& file) { return !fs::is_regular_file(file, ignored); });
  return files;
}

bool isPartOfLibc(const fs::path& file) {
  return llvm::is_contained({"libc.a", "libpthread.a", "librt.a"}, file.filename());
}

} // namespace

std::string Clash::message() const {
  return fmt::format("'{}' has its own '{}', which threads need from the C library", file, name);
}

std::optional<Clash> clashIn(const ir::Program& program) {
  for (const ir::Function* function : program.functions)
    if (function->isExported && function->unit && isImportedByRuntime(function->name))
      return Clash{function->name, function->unit->file->path};
  for (const ir::Variable* variable : program.statics)
    if (variable->isExported && variable->unit && isImportedByRuntime(variable->name))
      return Clash{variable->name, variable->unit->file->path};
  return std::nullopt;
}

std::optional<Clash> clashIn(const CompilerLine& line) {
  for (const fs::path& file : inputsOf(line))
    for (const std::string& name : isPartOfLibc(file) ? Words() : definitionsIn(file))
      if (isImportedByRuntime(name)) return Clash{name, file};
  return std::nullopt;
}

bool hasRedirectingScript(const CompilerLine& line) {
  std::vector<fs::path> files = inputsOf(line);
  for (const Argument& argument : line.arguments())
    if (argument.role == Argument::Role::LinkFlag)
      for (llvm::StringRef word : llvm::split(argument.words.back(), ',')) {
        if (!word.consume_front("--script=")) word.consume_front("-T");
        files.emplace_back(word.str());
      }
  // PROVIDE, whose assignment has no semicolon, only fills in what is not defined.
  const llvm::Regex assignment("[[:alnum:]_][[:space:]]*=[[:space:]]*[[:alpha:]_][[:alnum:]_]*[[:space:]]*;");
  return std::ranges::any_of(files, [&](const fs::path& file) {
    std::error_code ignored;
    llvm::file_magic magic;
    return fs::is_regular_file(file, ignored) && !llvm::identify_magic(file.string(), magic) &&
           magic == llvm::file_magic::unknown && assignment.match(readFile(file));
  });
}

} // namespace heddle::cli

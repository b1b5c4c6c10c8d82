#include "cli/listed_sources.h"

#include "cli/compiler.h"
#include "support/error.h"

#include <fmt/format.h>
#include <fmt/ranges.h>
#include <llvm/Object/ObjectFile.h>

#include <algorithm>
#include <set>

namespace heddle::cli {
namespace {

using frontend::Source;

struct Symbols {
  std::set<std::string> defined;
  std::set<std::string> needed;

  bool hasMain() const { return defined.contains("main"); }
};

Symbols symbolsIn(const fs::path& object) {
  using llvm::object::SymbolRef;
  Symbols symbols;
  const auto file = llvm::expectedToStdOptional(llvm::object::ObjectFile::createObjectFile(object.string()));
  if (!file) return symbols;
  for (const SymbolRef& symbol : file->getBinary()->symbols()) {
    const auto name = llvm::expectedToStdOptional(symbol.getName());
    const std::uint32_t flags = llvm::expectedToStdOptional(symbol.getFlags()).value_or(0);
    if (!name || (flags & SymbolRef::SF_Global) == 0) continue;
    if ((flags & SymbolRef::SF_Undefined) == 0)
      symbols.defined.insert(name->str());
    else if ((flags & SymbolRef::SF_Weak) == 0)
      symbols.needed.insert(name->str());
  }
  return symbols;
}

/// A source that does not compile has none. If it is chosen all the same, the compiler will say why.
std::vector<Symbols> symbolsOf(const std::vector<Source>& sources) {
  const TempDirectory scratch;
  std::vector<Command> commands;
  for (const Source& source : sources) {
    const fs::path object = scratch / std::to_string(commands.size());
    commands
        .emplace_back(
            compilerCommand(source, {"-O0", "-g0", "-fno-lto", "-w", "-c", source.path, "-o", object}))
        .errors = "/dev/null";
  }
  runAll(commands);
  std::vector<Symbols> symbols;
  while (symbols.size() < sources.size())
    symbols.push_back(symbolsIn(scratch / std::to_string(symbols.size())));
  return symbols;
}

void checkOneProgram(const std::vector<Source>& sources) {
  const std::vector<Symbols> symbols = symbolsOf(sources);
  Words mains;
  for (std::size_t i = 0; i < sources.size(); ++i)
    if (symbols[i].hasMain()) mains.push_back(normalPath(sources[i].directory / sources[i].path));
  if (mains.size() > 1)
    throw InputError(fmt::format("compile_commands.json lists several programs; name one of these files: {}",
                                 fmt::join(mains, ", ")));
}

void addNeeded(std::vector<Source>& chosen, const std::vector<Source>& others) {
  Symbols program;
  const auto add = [&](const Symbols& symbols) {
    program.defined.insert(symbols.defined.begin(), symbols.defined.end());
    program.needed.insert(symbols.needed.begin(), symbols.needed.end());
  };
  std::ranges::for_each(symbolsOf(chosen), add);
  if (!program.hasMain()) return;
  const std::vector<Symbols> offered = symbolsOf(others);
  const auto isMissing = [&](const std::string& name) {
    return program.needed.contains(name) && !program.defined.contains(name);
  };
  const auto helps = [&](const Symbols& each) {
    return !each.hasMain() && std::ranges::any_of(each.defined, isMissing);
  };
  for (auto next = std::ranges::find_if(offered, helps); next != offered.end();
       next = std::ranges::find_if(offered, helps)) {
    add(*next);
    chosen.push_back(others[next - offered.begin()]);
  }
}

} // namespace

std::vector<Source> listedSources(const fs::path& buildDirectory, const Words& paths, bool isLinked) {
  std::vector<Source> listed = frontend::readCompileDatabase(buildDirectory);
  if (listed.empty()) throw InputError("compile_commands.json lists no C file");
  if (paths.empty()) {
    if (isLinked) checkOneProgram(listed);
    return listed;
  }
  std::vector<Source> chosen;
  for (const std::string& path : paths) {
    const auto isIt = [&](const Source& source) {
      std::error_code ignored;
      return fs::equivalent(source.directory / source.path, path, ignored);
    };
    if (const auto found = std::ranges::find_if(listed, isIt); found != listed.end()) {
      chosen.push_back(*found);
      listed.erase(found);
    } else if (std::ranges::none_of(chosen, isIt)) {
      throw InputError(fmt::format("compile_commands.json does not list '{}'", path));
    }
  }
  if (!listed.empty()) addNeeded(chosen, listed);
  return chosen;
}

} // namespace heddle::cli

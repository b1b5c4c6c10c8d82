#include "frontend/flags.h"
#include "frontend/frontend.h"
#include "support/error.h"

#include <clang/Tooling/JSONCompilationDatabase.h>
#include <fmt/format.h>
#include <llvm/Support/VirtualFileSystem.h>
#include <set>

namespace heddle::frontend {

std::vector<Source> readCompileDatabase(const std::filesystem::path& buildDirectory) {
  namespace tooling = clang::tooling;
  const std::string path = (buildDirectory / "compile_commands.json").string();
  std::string problem;
  auto json =
      tooling::JSONCompilationDatabase::loadFromFile(path, problem, tooling::JSONCommandLineSyntax::Gnu);
  if (!json) throw InputError(fmt::format("{}: {}", path, problem));
  const auto database = tooling::expandResponseFiles(std::move(json), llvm::vfs::getRealFileSystem());

  std::vector<Source> sources;
  std::set<std::filesystem::path> seen;
  for (const tooling::CompileCommand& command : database->getAllCompileCommands()) {
    const std::filesystem::path directory = absolute(buildDirectory / command.Directory).lexically_normal();
    const std::filesystem::path file = (directory / command.Filename).lexically_normal();
    if (file.extension() != ".c" || !seen.insert(file).second) continue;
    sources.push_back({.path = command.Filename,
                       .flags = flagsOfCommand(command.CommandLine, command.Filename, directory.string()),
                       .directory = directory});
  }
  return sources;
}

} // namespace heddle::frontend

#include "cli/board.h"

#include "cli/runtime_files.h"
#include "support/error.h"

#include <fmt/format.h>

namespace heddle::cli {

frontend::Source boardSource(const Project& project, const fs::path& board) {
  if (!fs::is_regular_file(board) || board.extension() != ".c")
    throw InputError(fmt::format("--board needs a C file, and '{}' is not one", board.string()));
  for (const frontend::Source& source : project.job.sources)
    if (std::error_code ignored; fs::equivalent(source.directory / source.path, board, ignored))
      throw InputError(fmt::format("'{}' cannot be both the board and a source", board.string()));
  frontend::Source source = project.job.sources.front();
  source.path = source.directory.empty() ? board : fs::absolute(board);
  return source;
}

std::vector<frontend::Source> sourcesWithBoard(const Project& project, const fs::path& board,
                                               const fs::path& scratch) {
  for (const auto& [name, text] : boardFiles()) writeFile(scratch / name, text);
  std::vector<frontend::Source> sources = project.job.sources;
  sources.push_back(boardSource(project, board));
  sources.back().flags += Words{boardFlag, "-isystem", scratch / "board"};
  return sources;
}

Words boardRuntimeFlags(const Project& project) {
  const CompilerLine first(project.job.sources.front().flags);
  // -Ofast would let the compiler regroup the runtime's own sums.
  const std::string level = first.valueOf("-O").value_or("2");
  Words flags = project.line.targetFlags() +
                Words{"-std=c11", "-O" + (level == "fast" ? "3" : level), "-ffunction-sections", boardFlag};
  for (const Argument& argument : first.arguments()) {
    const bool isSetting = argument.valueOf("-D").value_or("").starts_with("HEDDLE_");
    const bool isOfAbi =
        argument.words[0].ends_with("short-enums") || argument.words[0].ends_with("short-wchar");
    if (isSetting || isOfAbi || argument.words[0].starts_with("-g")) flags += argument.words;
  }
  return flags;
}

} // namespace heddle::cli

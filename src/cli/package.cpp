#include "cli/package.h"

#include "cli/board.h"
#include "cli/build.h"
#include "cli/compiler.h"
#include "cli/fortran.h"
#include "cli/layout.h"
#include "cli/makefile.h"
#include "cli/runtime_files.h"
#include "ir/fortran.h"
#include "support/error.h"

#include <fmt/format.h>

#include <algorithm>

namespace heddle::cli {
namespace {

using frontend::Source;

constexpr std::string_view runtimeDirectory = "heddle_runtime";

std::string unifiedDiff(const fs::path& original, const std::string& text, const std::string& name) {
  const TempDirectory scratch;
  writeFile(scratch / "new", text);
  const int status = run(
      {.words = {"diff", "-au", "--label", "a/" + name, "--label", "b/" + name, original, scratch / "new"},
       .output = scratch / "diff"});
  if (status > 1) throw InputError(fmt::format("diff failed on '{}'", original.string()));
  return readFile(scratch / "diff");
}

/// The file with a source's C.
fs::path fileOf(const Source& source) { return normalPath(source.directory / source.path); }

Layout layoutOf(const Project& project, const std::optional<fs::path>& board) {
  if (!board) return Layout(project.job.sources);
  const TempDirectory scratch;
  return Layout(sourcesWithBoard(project, *board, scratch.path()));
}

class Package {
public:
  Package(const Project& project, const Translation& translation, const std::optional<fs::path>& board)
      : project_(project), translation_(translation), layout_(layoutOf(project, board)) {
    if (board) board_ = boardSource(project, *board);
  }

  FileSet files() const {
    FileSet files;
    for (const fs::path& header : layout_.headers()) files[layout_.placeOf(header)] = readFile(header);
    for (std::size_t i = 0; i < sources().size(); ++i)
      add(files, layout_.placeOf(sources()[i]),
          rewritten().texts[i].value_or(readFile(fileOf(sources()[i]))));
    if (rewritten().usesRuntime || board_) add(files, runtimeFiles());
    if (rewritten().usesMpi) add(files, mpiFiles());
    if (board_) add(files, boardFiles());
    if (board_) add(files, layout_.placeOf(*board_), readFile(fileOf(*board_)));
    if (rewritten().usesOpenMp) add(files, "parallel.patch", patch());
    add(files, "plan.parspec", plan::toParSpec(translation_.outcome.plan));
    add(files, "Makefile", toMakefile(rules(files)));
    return files;
  }

private:
  const std::vector<Source>& sources() const { return project_.job.sources; }
  const Rewritten& rewritten() const { return translation_.rewritten; }

  static void add(FileSet& files, const fs::path& name, const std::string& bytes) {
    if (files.emplace(name, bytes).first->second != bytes)
      throw InputError(fmt::format("'{}' is used twice, and would need two different texts", name.string()));
  }

  static void add(FileSet& files, std::span<const RuntimeFile> runtime) {
    for (const auto& [name, text] : runtime) add(files, fs::path(runtimeDirectory) / name, std::string(text));
  }

  std::string patch() const {
    std::string text;
    for (std::size_t i = 0; i < sources().size(); ++i)
      if (rewritten().texts[i])
        text += unifiedDiff(fileOf(sources()[i]), *rewritten().texts[i], layout_.placeOf(sources()[i]));
    return text;
  }

  /// What one source needs beyond the user's flags.
  Words addedFlags(std::size_t i) const {
    const Source& source = sources()[i];
    if (rewritten().texts[i]) {
      const Words header =
          rewritten().usesRuntime ? Words{"-iquote", std::string(runtimeDirectory)} : Words{};
      return header + (board_ ? Words{boardFlag} : Words{}) +
             (rewritten().usesOpenMp ? openMpFlags(source) : Words{});
    }
    const fs::path original = Layout::originalOf(source);
    const std::string place = layout_.placeOf(original);
    if (place == source.path || untidiedFileOf(source) || !mayUsePosition(readFile(original))) return {};
    return {fmt::format("-fmacro-prefix-map={}={}", place, source.path)};
  }

  /// A source that heddle could not read may hold `main`, too.
  std::optional<std::string> mainSource() const {
    if (project_.line.goal() != CompilerLine::Goal::Link) return std::nullopt;
    for (const ir::Unit* unit : translation_.program->units)
      if (std::ranges::any_of(unit->functions, [](const ir::Function* each) { return ir::isMain(*each); }))
        return unit->file->path;
    if (!translation_.untouched.empty()) return translation_.untouched.front().file;
    return project_.job.isPartial ? std::optional(sources().front().path) : std::nullopt;
  }

  /// The board calls the runtime, even if the program does not.
  void addBoard(BuildRules& rules) const {
    Source board = layout_.moved(*board_);
    if (!rules.commonFlags.empty()) board.flags.clear();
    board.flags += Words{boardFlag, "-iquote", fs::path(runtimeDirectory) / "board"};
    rules.sources.push_back(board);
    rules.runtime = {fs::path(runtimeDirectory) / runtimeSource, boardRuntimeFlags(project_)};
  }

  BuildRules rules(const FileSet& files) const {
    BuildRules rules{.compiler = compilerCommand(),
                     .linkArguments = Layout::linkArguments(project_.line),
                     .mainSource = mainSource()};
    for (const Source& source : sources()) rules.sources.push_back(layout_.moved(source));
    const Words first = rules.sources.front().flags;
    if (std::ranges::all_of(rules.sources, [&](const Source& each) { return each.flags == first; }))
      rules.commonFlags = first;
    for (std::size_t i = 0; i < sources().size(); ++i)
      rules.sources[i].flags = (rules.commonFlags.empty() ? rules.sources[i].flags : Words{}) + addedFlags(i);
    if (board_) {
      addBoard(rules);
    } else if (rewritten().usesRuntime) {
      rules.runtime = {fs::path(runtimeDirectory) / runtimeSource, runtimeFlags(project_.line)};
      rules.linkArguments.emplace_back("-pthread");
    }
    if (rewritten().usesMpi) {
      const MpiFlags mpi = mpiFlags(project_.line, rewritten().topology);
      rules.runtime = {fs::path(runtimeDirectory) / mpiRuntimeSource, rules.runtime->flags + mpi.compile};
      rules.linkArguments += mpi.link;
    }
    if (rewritten().maySpreadData) rules.optionalFlags = spreadingFlags(sources().front());
    if (rewritten().usesRuntime) rules.optionalFlags.emplace_back(safeguardFlag);
    if (rewritten().usesOpenMp) rules.linkArguments.emplace_back("-fopenmp");
    for (const fs::path& header : layout_.headers()) rules.headers.push_back(layout_.placeOf(header));
    rules.takenNames = {"Makefile"};
    for (const auto& [name, bytes] : files) rules.takenNames.push_back(*name.begin());
    return rules;
  }

  const Project& project_;
  const Translation& translation_;
  Layout layout_;
  std::optional<Source> board_;
};

} // namespace

void protectOriginals(const Project& project, const fs::path& directory,
                      const std::optional<fs::path>& board) {
  std::set<fs::path> originals = layoutOf(project, board).headers();
  if (board) originals.insert(*board);
  for (const Source& source : project.job.sources) originals.insert(Layout::originalOf(source));
  const fs::path target = normalPath(fs::weakly_canonical(fs::absolute(directory)));
  for (const fs::path& original : originals)
    if (isWithin(fs::canonical(original), target))
      throw InputError(fmt::format("'{}' holds the input '{}'", directory.string(), original.string()));
}

FileSet packageOf(const Project& project, const Translation& translation,
                  const std::optional<fs::path>& board) {
  return Package(project, translation, board).files();
}

} // namespace heddle::cli

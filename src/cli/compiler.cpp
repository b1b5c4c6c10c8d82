#include "cli/compiler.h"

#include "cli/compiler_line.h"
#include "cli/status.h"

#include <fmt/format.h>
#include <llvm/Support/Program.h>

#include <algorithm>
#include <cstdlib>

namespace heddle::cli {
namespace {

class PredefinedMacros {
public:
  explicit PredefinedMacros(const frontend::Source& source)
      : text_(runCompilers({compilerCommand(source, {"-w", "-dM", "-E", "-x", "c", "/dev/null"})}).front()) {}

  const std::string& text() const { return text_; }
  bool has(std::string_view name) const { return contains(text_, fmt::format("#define {} ", name)); }

private:
  std::string text_;
};

/// The words of a rule that `-MM` wrote, with make's escapes undone.
Words splitRule(std::string_view rule) {
  Words words(1);
  for (; !rule.empty(); rule.remove_prefix(1)) {
    const bool isEscape = rule.starts_with("\\ ") || rule.starts_with("\\#") || rule.starts_with("$$");
    if (isEscape || rule.starts_with("\\\n")) rule.remove_prefix(1);
    if (isEscape || (rule.front() != ' ' && rule.front() != '\n'))
      words.back() += rule.front();
    else
      words.emplace_back();
  }
  std::erase(words, "");
  return words;
}

std::vector<Command> commandsFor(const std::vector<frontend::Source>& sources, const Words& flags) {
  std::vector<Command> commands;
  commands.reserve(sources.size());
  for (const frontend::Source& source : sources)
    commands.push_back(compilerCommand(source, flags + Words{source.path}));
  return commands;
}

} // namespace

Words compilerCommand() {
  const char* chosen = std::getenv("HEDDLE_CC");
  Words words = splitWords(chosen != nullptr ? chosen : "");
  if (words.empty()) return {"cc"};
  if (contains(words[0], "/")) words[0] = fs::absolute(words[0]); // Some steps run in other directories.
  return words;
}

Words compilerOptions() {
  const Words words = compilerCommand();
  return {std::ranges::find_if(words, [](const std::string& word) { return word.starts_with('-'); }),
          words.end()};
}

Command compilerCommand(const frontend::Source& source, const Words& more) {
  return {.words = compilerCommand() + source.flags + more, .directory = source.directory};
}

Words fitted(const Words& arguments, const fs::path& responseFile) {
  const std::vector<llvm::StringRef> words(arguments.begin(), arguments.end());
  if (llvm::sys::commandLineFitsWithinSystemLimits("", words)) return arguments;
  std::string text;
  for (const std::string& word : arguments)
    text += fmt::format("\"{}\"\n", replaceAll(replaceAll(word, "\\", "\\\\"), "\"", "\\\""));
  writeFile(responseFile, text);
  return {'@' + responseFile.string()};
}

Words runCompilers(std::vector<Command> commands) {
  const TempDirectory logs;
  for (std::size_t i = 0; i < commands.size(); ++i) {
    commands[i].output = logs / fmt::format("{}.out", i);
    commands[i].errors = logs / fmt::format("{}.err", i);
  }
  const std::vector<int> statuses = runAll(commands);
  Words outputs;
  std::string complaints;
  for (std::size_t i = 0; i < commands.size(); ++i) {
    outputs.push_back(readFile(commands[i].output));
    if (statuses[i] == 0) continue;
    const std::string errors = readFile(commands[i].errors);
    complaints +=
        errors.empty() ? fmt::format("{}: exit status {}\n", commands[i].words[0], statuses[i]) : errors;
  }
  if (!complaints.empty()) throw CompilerError(complaints);
  return outputs;
}

void linkAside(Words arguments, const fs::path& program) {
  // The user's file must keep the names of the real inputs.
  if (CompilerLine(arguments).tellsLinker({"--dependency-file*"}))
    arguments += {"-Xlinker", fmt::format("--dependency-file={}.d", program.string())};
  arguments += {"-w", "-o", program};
  runCompilers({{.words = compilerCommand() + fitted(arguments, program.string() + ".arguments")}});
}

void checkSyntax(const std::vector<frontend::Source>& sources) {
  runCompilers(commandsFor(sources, {"-fsyntax-only"}));
}

std::vector<Words> includedHeaders(const std::vector<frontend::Source>& sources) {
  std::vector<Words> headers;
  for (const std::string& rule : runCompilers(commandsFor(sources, {"-MM", "-MT", "target"}))) {
    const Words words = splitRule(rule);
    const std::size_t targetAndSource = std::min<std::size_t>(words.size(), 2);
    headers.emplace_back(words.begin() + targetAndSource, words.end());
  }
  return headers;
}

std::string toolchainIdentity(const Words& flags) {
  return PredefinedMacros({.flags = flags + Words{"-include", "limits.h"}}).text();
}

bool mayFuseMultiplyAdd(const frontend::Source& source) {
  const auto contract = CompilerLine(compilerCommand() + source.flags).valueOf("-ffp-contract=");
  if (contract == "off") return false;
  const PredefinedMacros macros(source);
  const bool isOffByDefault = macros.has("__STRICT_ANSI__") && !macros.has("__clang__");
  const bool isX86 = macros.has("__x86_64__") || macros.has("__i386__");
  return (contract || !isOffByDefault) && (!isX86 || macros.has("__FMA__") || macros.has("__FMA4__"));
}

Words spreadingFlags(const frontend::Source& source) {
  if (CompilerLine(compilerCommand() + source.flags).has({"-malign-data=*"})) return {};
  const PredefinedMacros macros(source);
  const bool hasIt = !macros.has("__clang__") && macros.has("__GNUC__") &&
                     (macros.has("__x86_64__") || macros.has("__i386__"));
  return hasIt ? Words{"-malign-data=cacheline"} : Words{};
}

Words openMpLibrary() {
  if (!PredefinedMacros({}).has("__clang__")) return {"-lgomp"};
  const fs::path library = runCompilers({compilerCommand({}, {"-print-file-name=libomp.so"})}).front();
  return {"-L" + normalPath(library.parent_path()).string(), "-lomp"};
}

Words openMpFlags(const frontend::Source& source) {
  if (CompilerLine(compilerCommand() + source.flags).has({"-fopenmp", "-fopenmp=*"})) return {};
  return {"-fopenmp", "-U_OPENMP"};
}

} // namespace heddle::cli

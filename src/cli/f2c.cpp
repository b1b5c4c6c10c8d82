#include "cli/f2c.h"

#include "cli/compiler.h"
#include "cli/compiler_line.h"
#include "cli/status.h"
#include "ir/fortran.h"
#include "report/diagnostic.h"

#include <fmt/format.h>
#include <llvm/Support/Program.h>
#include <llvm/Support/Regex.h>

#include <algorithm>
#include <set>

namespace heddle::cli {
namespace {

constexpr std::string_view copyName = "heddle_source.f";
constexpr std::size_t lastColumn = 72;

enum class Form : std::uint8_t { None, Fixed, Preprocessed, Free };

Form formOf(const fs::path& path) {
  static const std::set<std::string> fixed{".f", ".for", ".ftn", ".f77"};
  static const std::set<std::string> free{".f90", ".f95", ".f03", ".f08", ".f18"};
  const std::string suffix = path.extension();
  const std::string lower = llvm::StringRef(suffix).lower();
  if (free.contains(lower)) return Form::Free;
  if (!fixed.contains(lower)) return Form::None;
  return suffix == lower ? Form::Fixed : Form::Preprocessed;
}

/// The whole match and its groups; empty if there is no match.
Words match(const llvm::Regex& pattern, std::string_view text) {
  llvm::SmallVector<llvm::StringRef> groups;
  pattern.match(text, &groups);
  return {groups.begin(), groups.end()};
}

std::string freeFormMessage(const std::string& path, std::string_view verb) {
  return fmt::format("'{}' {} free-form Fortran, and f2c reads only fixed-form Fortran 77", path, verb);
}

class Translator {
public:
  explicit Translator(const frontend::Source& source)
      : source_(source), path_(normalPath(source.directory / source.path)),
        file_{source.path, replaceAll(readFile(path_), "\r\n", "\n")}, lines_(splitLines(file_.text)) {}

  std::string translate() {
    writeFile(scratch_ / copyName, formOf(path_) == Form::Preprocessed ? preprocessed() : file_.text);
    const int status =
        run({.words = Words{"f2c", "-g", "-w", "-T."} + includeFlags() + Words{std::string(copyName)},
             .directory = scratch_.path(),
             .output = scratch_ / "log",
             .errors = scratch_ / "log"});
    if (status != 0) throw CompilerError(complaints(readFile(scratch_ / "log"), status));
    return annotated(readFile((scratch_ / copyName).replace_extension(".c")));
  }

private:
  Words includeFlags() const {
    Words flags{"-I" + path_.parent_path().string()};
    const CompilerLine line(source_.flags);
    for (const Argument& flag : line.arguments())
      if (const auto directory = flag.valueOf("-I"))
        flags.push_back("-I" + normalPath(source_.directory / *directory).string());
    return flags;
  }

  /// f2c follows the preprocessor's line markers.
  std::string preprocessed() const {
    writeFile(scratch_ / copyName, file_.text);
    Words flags = Words{"-E", "-traditional-cpp", "-undef", "-nostdinc", "-w"} + includeFlags();
    const CompilerLine line(source_.flags);
    for (const Argument& flag : line.arguments())
      if (flag.valueOf("-D") || flag.valueOf("-U")) flags += flag.words;
    try {
      const std::string text = runCompilers({compilerCommand({.flags = flags, .directory = scratch_.path()},
                                                             {"-x", "c", std::string(copyName)})})
                                   .front();
      return replaceAll("\n" + text, "\n# 0 ", "\n# 1 ").substr(1); // f2c refuses GCC's line 0.
    } catch (const CompilerError& error) {
      throw CompilerError(replaceAll(error.what(), copyName, source_.path));
    }
  }

  std::string_view textOf(std::uint32_t line) const {
    const std::string_view text = line >= 1 && line <= lines_.size() ? lines_[line - 1] : "";
    return text.substr(0, text.find_last_not_of(" \n") + 1);
  }

  /// The first line after `line` that is no comment and matches, or 0.
  std::uint32_t nextMatch(std::uint32_t line, const llvm::Regex& pattern) const {
    while (++line <= lines_.size())
      if (const std::string_view text = textOf(line).substr(0, lastColumn);
          text.find_first_of("cC*!") != 0 && pattern.match(text))
        return line;
    return 0;
  }

  ir::Location locate(std::uint32_t line) const {
    if (line < 1 || line > lines_.size()) return {&file_, 0, 1, 1};
    const std::uint32_t column = ir::Quotation{line, textOf(line)}.column();
    return {&file_, static_cast<std::uint32_t>(lines_[line - 1].data() - file_.text.data()) + column - 1,
            line, column};
  }

  std::string complaints(const std::string& log, int status) const {
    static const llvm::Regex freeForm("^ {0,4}[a-z][a-z]|&$", llvm::Regex::IgnoreCase);
    static const llvm::Regex error(
        "^Error (on|processing entries before) line ([0-9]+) of ([^:]*): *([^\n]*)");
    const report::Diagnostics diagnostics(report::wantsColour(stderr));
    if (const std::uint32_t line = nextMatch(0, freeForm); line != 0)
      return diagnostics.withExcerpt(locate(line), report::error,
                                     freeFormMessage(source_.path, "looks like"));
    std::string text;
    for (const std::string_view line : splitLines(log)) {
      if (const Words parts = match(error, line); parts.empty()) {
        if (!line.ends_with(":\n"))
          text += diagnostics.line(
              {}, report::error,
              fmt::format("f2c on '{}': {}", source_.path,
                          replaceAll(line.substr(0, line.find('\n')), copyName, source_.path)));
      } else if (const auto number = static_cast<std::uint32_t>(std::stoul(parts[2])); parts[3] == copyName) {
        text += diagnostics.withExcerpt(locate(number), report::error, parts[4]);
      } else {
        const ir::File included{parts[3], ""};
        text += diagnostics.line({&included, 0, number, 1}, report::error, parts[4]);
      }
    }
    return text.empty() ? fmt::format("f2c: exit status {} on '{}'\n", status, source_.path) : text;
  }

  /// Turns `#line` into quotations. Statements from another file count as the line that includes them.
  std::string annotated(std::string_view code) const {
    static const llvm::Regex directive("^#line ([0-9]+) \"(.*)\"");
    static const llvm::Regex include("^[ \t#]*include", llvm::Regex::IgnoreCase);
    static const llvm::Regex header("^[ \t]([^=']*[ 0-9])?(program|subroutine|function) ",
                                    llvm::Regex::IgnoreCase);
    std::string text = ir::fortranHeading(source_.path) + fmt::format("#ident \"{}\"\n", fortranStamp);
    std::uint32_t current = 0;
    const auto moveTo = [&](std::uint32_t line) {
      if (line == 0 || line == current) return;
      current = line;
      text += ir::commentFor({line, textOf(line)});
    };
    bool isInBody = false;
    bool isIncluded = false;
    for (const std::string_view line :
         splitLines(code.substr(std::min(code.find("#include"), code.size())))) {
      if (const Words parts = line.starts_with("#line") ? match(directive, line) : Words{}; !parts.empty()) {
        const bool wasIncluded = std::exchange(isIncluded, isInBody && parts[2] != copyName);
        if (isIncluded && !wasIncluded) moveTo(nextMatch(current, include));
        if (isInBody && !isIncluded) moveTo(std::stoul(parts[1]));
      } else if (line == "{\n") {
        text += line;
        isInBody = true;
        moveTo(nextMatch(current, header));
      } else if (!isLabelComment(line)) {
        text += isInBody ? std::string(line) : withCommonLinkage(line);
        isInBody &= !line.starts_with("} /*");
      }
    }
    return text;
  }

  static bool isLabelComment(std::string_view line) {
    return line.starts_with("/* L") && line.ends_with(": */\n");
  }

  /// Each file that names a COMMON block defines it, which compilers allow only when they are told to.
  static std::string withCommonLinkage(std::string_view line) {
    static const llvm::Regex block("^((}|struct [a-z0-9_]+) [A-Za-z0-9_]+_);\n$");
    const Words parts = line.ends_with("_;\n") ? match(block, line) : Words{};
    return parts.empty() ? std::string(line) : parts[1] + " __attribute__((common));\n";
  }

  const frontend::Source& source_;
  const fs::path path_;
  const ir::File file_;
  const std::vector<std::string_view> lines_;
  const TempDirectory scratch_;
};

} // namespace

bool hasFortranSuffix(const fs::path& path) { return formOf(path) != Form::None; }

std::string runF2c(const frontend::Source& source) {
  if (formOf(source.path) == Form::Free) throw InputError(freeFormMessage(source.path, "is"));
  if (!fs::is_regular_file(source.directory / source.path))
    throw InputError(fmt::format("there is no file '{}'", source.path));
  if (!llvm::sys::findProgramByName("f2c"))
    throw InputError(fmt::format(
        "'{}' needs f2c, which is not on the PATH; Debian's packages are f2c and libf2c2-dev", source.path));
  return Translator(source).translate();
}

} // namespace heddle::cli

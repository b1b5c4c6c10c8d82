#include "cli/compiler_line.h"

#include "cli/compiler.h"

#include <llvm/Support/CommandLine.h>
#include <llvm/Support/Error.h>

#include <algorithm>

namespace heddle::cli {
namespace {

using Role = Argument::Role;
using Patterns = std::initializer_list<std::string_view>;

// clang-format off
const Patterns takesValue = {
    "-o", "-x", "-D", "-U", "-A", "-I", "-L", "-l", "-B", "-F", "-T", "-G", "-e", "-u", "-z", "-h",
    "-MF", "-MT", "-MQ", "-MJ", "-include", "-imacros", "-include-pch", "-iquote", "-isystem", "-idirafter",
    "-iprefix", "-iwithprefix", "-iwithprefixbefore", "-isysroot", "-imultilib", "-imultiarch", "-ivfsoverlay",
    "-Xlinker", "-Xassembler", "-Xpreprocessor", "-Xclang", "-Xanalyzer", "-mllvm", "-target", "-arch", "-rpath",
    "-Tbss", "-Tdata", "-Ttext", "-specs", "-wrapper", "-aux-info", "-dumpbase", "-dumpbase-ext", "-dumpdir",
    "-resource-dir", "--param", "--sysroot", "--specs", "--config", "--std", "--serialize-diagnostics"};

const Patterns makesNoCode = {
    "-E", "-M", "-MM", "-fsyntax-only", "-###", "--version", "--help*", "--target-help", "-print-*", "--print-*",
    "-dumpversion", "-dumpfullversion", "-dumpmachine", "-dumpspecs", "--analyze", "-emit-ast", "--precompile"};

const Patterns forDriver = {
    "-c", "-S", "-o*", "-x*", "-v", "-M*", "-Wp,-M*", "-save-temps*", "--save-temps*", "-aux-info*", "-dumpbase*",
    "-dumpdir", "--serialize-diagnostics"};

const Patterns forLinker = {
    "-l*", "-L*", "-Wl,*", "-Xlinker", "-T*", "-e", "-u", "-z*", "-h", "-r", "-s", "-shared*", "-static*", "-pie",
    "-no-pie", "-rdynamic", "-export-dynamic", "-rpath", "-nostdlib", "-nostartfiles", "-nodefaultlibs", "-nolibc",
    "-fuse-ld=*", "--ld-path=*"};

const Patterns forTarget = {
    "-m*", "--target=*", "-target", "-arch", "--sysroot*", "-isysroot*", "-B*", "-specs*", "--specs*", "--config*",
    "--gcc-*", "-EB", "-EL", "-fpic", "-fPIC", "-fpie", "-fPIE", "-fno-pic", "-fno-PIC", "-fno-pie", "-fno-PIE",
    "-fcf-protection*", "-fsanitize*", "-fno-sanitize*"};

const Patterns otherSuffixes = {
    ".i", ".ii", ".s", ".S", ".sx", ".cc", ".cp", ".cxx", ".cpp", ".CPP", ".c++", ".C", ".m", ".mm", ".M", ".f", ".F",
    ".for", ".f90", ".F90", ".f95", ".F95", ".f03", ".f08", ".ll", ".bc", ".cu"};

/// Libraries that call nothing in a program but what the program hands to them.
const Patterns systemLibraries = {"c", "m", "mvec", "pthread", "rt", "dl", "util", "gcc", "gcc_s", "atomic", "quadmath",
                                  "f2c"};

/// Options of the linker that bring in no code and export no name, and those of them that take a value.
const Patterns harmlessToLinker = {
    "-O*", "-L*", "-s", "-S", "-x", "-z*", "-Map*", "-rpath*", "-Bstatic", "-Bdynamic", "--as-needed",
    "--no-as-needed", "--gc-sections", "--build-id*", "--hash-style=*", "--sort-common*", "--no-undefined",
    "--strip-*", "--start-group", "--end-group", "--fatal-warnings", "--enable-new-dtags", "--dependency-file*",
    "--whole-archive", "--no-whole-archive", "--allow-shlib-undefined", "--no-copy-dt-needed-entries"};
const Patterns harmlessWithValue = {"-z", "-L", "-Map", "-rpath", "-rpath-link", "--dependency-file"};

/// GCC's long spellings.
constexpr std::pair<std::string_view, std::string_view> aliases[] = {
    {"--output", "-o"}, {"--language", "-x"}, {"--compile", "-c"}, {"--assemble", "-S"}, {"--preprocess", "-E"},
    {"--dependencies", "-M"}, {"--user-dependencies", "-MM"}, {"--write-dependencies", "-MD"},
    {"--write-user-dependencies", "-MMD"}, {"--define-macro", "-D"}, {"--undefine-macro", "-U"},
    {"--include", "-include"}, {"--imacros", "-imacros"}, {"--include-directory", "-I"},
    {"--library-directory", "-L"}, {"--for-linker", "-Xlinker"}, {"--entry", "-e"}, {"--shared", "-shared"},
    {"--static", "-static"}, {"--verbose", "-v"}};
// clang-format on

bool matches(std::string_view word, Patterns patterns) {
  return std::ranges::any_of(patterns, [&](std::string_view pattern) {
    return pattern.ends_with('*') ? word.starts_with(pattern.substr(0, pattern.size() - 1)) : word == pattern;
  });
}

Words inShortSpelling(const std::string& option) {
  const std::size_t equals = option.find('=');
  for (const auto& [name, alias] : aliases) {
    if (option.compare(0, equals, name) != 0) continue;
    if (equals == std::string::npos) return {std::string(alias)};
    return {std::string(alias), option.substr(equals + 1)};
  }
  return {option};
}

Role roleOfOption(const std::string& option) {
  if (matches(option, forDriver) || matches(option, makesNoCode)) return Role::Driver;
  return matches(option, forLinker) ? Role::LinkFlag : Role::Flag;
}

Role roleOfFile(const std::string& path, const std::string& language) {
  const std::string suffix = fs::path(path).extension();
  if (language.empty() ? suffix == ".h" : language.ends_with("-header")) return Role::Driver;
  if (language.empty() ? suffix == ".c" : language == "c") return Role::CSource;
  return !language.empty() || matches(suffix, otherSuffixes) ? Role::OtherSource : Role::Object;
}

/// What `-Wl,`, `-Xlinker` and `-z` hand to the linker.
Words linkerWords(const std::vector<Argument>& arguments) {
  Words words;
  for (const Argument& argument : arguments) {
    if (const auto word = argument.valueOf("-Xlinker")) words.push_back(*word);
    if (const auto word = argument.valueOf("-z")) words += {"-z", *word};
    const std::string list = argument.valueOf("-Wl,").value_or("");
    for (llvm::StringRef rest = list; !rest.empty(); rest = rest.split(',').second)
      words.emplace_back(rest.split(',').first);
  }
  return expandResponseFiles(words);
}

bool areHarmless(const Words& linkerWords) {
  for (std::size_t i = 0; i < linkerWords.size(); i += matches(linkerWords[i], harmlessWithValue) ? 2 : 1)
    if (!matches(linkerWords[i], harmlessToLinker)) return false;
  return true;
}

/// Whether `-L` leads to a library of that name outside the system's directories.
bool isUsersOwn(const std::string& library, const std::vector<Argument>& arguments) {
  return std::ranges::any_of(arguments, [&](const Argument& argument) {
    const auto directory = argument.valueOf("-L");
    if (!directory || matches(*directory, {"/usr/lib*", "/lib/*", "/lib64*"})) return false;
    const std::string stem = fs::path(*directory) / ("lib" + library);
    std::error_code ignored;
    return fs::exists(stem + ".so", ignored) || fs::exists(stem + ".a", ignored);
  });
}

} // namespace

bool Argument::isForPreprocessor() const { return matches(words[0], {"-D*", "-U*", "-I*", "-i*"}); }

bool Argument::choosesTools() const {
  return matches(words[0], {"-B*", "--prefix*", "-wrapper", "-specs*", "--specs*", "--config*", "--gcc-*",
                            "-gcc-*", "-ccc-*", "-fplugin*", "--plugin*", "-iplugindir*", "-fpass-plugin*",
                            "-Xclang*", "-Xpreprocessor"}) ||
         (words[0].starts_with("-Wp,") && (contains(words[0], "plugin") || contains(words[0], "-load")));
}

std::optional<std::string> Argument::valueOf(std::string_view option) const {
  if (words.size() == 2) return words[0] == option ? std::optional(words[1]) : std::nullopt;
  return words[0].starts_with(option) ? std::optional(words[0].substr(option.size())) : std::nullopt;
}

std::optional<std::string> Argument::archiveName() const {
  const std::optional<std::string> name = valueOf("-l");
  if (!name) return std::nullopt;
  return name->starts_with(':') ? name->substr(1) : "lib" + *name + ".a";
}

CompilerLine::CompilerLine(const Words& words) {
  const Words all = expandResponseFiles(words);
  std::string language;
  for (auto word = all.begin(); word != all.end(); ++word) {
    if (!word->starts_with('-') || *word == "-") {
      arguments_.push_back({roleOfFile(*word, language), {*word}, language});
      continue;
    }
    Words option = inShortSpelling(*word);
    if (option.size() == 1 && matches(option[0], takesValue)) {
      if (word + 1 == all.end())
        goal_ = Goal::NoCode;
      else
        option.push_back(*++word);
    }
    arguments_.push_back({roleOfOption(option[0]), option});
    if (const auto name = arguments_.back().valueOf("-x")) language = *name == "none" ? "" : *name;
  }
  if (has({"-c"})) goal_ = std::min(goal_, Goal::Objects);
  if (has({"-S"})) goal_ = std::min(goal_, Goal::Assembly);
  if (has(makesNoCode)) goal_ = Goal::NoCode;
}

bool CompilerLine::has(Patterns patterns) const {
  return std::ranges::any_of(arguments_,
                             [&](const Argument& each) { return matches(each.words[0], patterns); });
}

bool CompilerLine::has(Role role) const { return std::ranges::count(arguments_, role, &Argument::role) > 0; }

bool CompilerLine::tellsLinker(Patterns patterns) const {
  return std::ranges::any_of(linkerWords(arguments_),
                             [&](const std::string& word) { return matches(word, patterns); });
}

std::optional<std::string> CompilerLine::valueOf(std::string_view option) const {
  for (const Argument& argument : llvm::reverse(arguments_))
    if (auto value = argument.valueOf(option)) return value;
  return std::nullopt;
}

Words CompilerLine::words() const {
  Words words;
  for (const Argument& argument : arguments_) words += argument.words;
  return words;
}

Words CompilerLine::wordsOf(Role role) const {
  Words words;
  for (const Argument& argument : arguments_)
    if (argument.role == role) words += argument.words;
  return words;
}

Words CompilerLine::wordsOfLink() const {
  Words words;
  for (const Argument& argument : arguments_)
    if (argument.role != Role::Driver) words += argument.words;
  return words;
}

CompilerLine CompilerLine::withFilesApart() const {
  const auto isFile = [](const std::string& word) {
    return !word.starts_with('-') && (word.ends_with(".a") || word.ends_with(".o"));
  };
  // Any other option might take the file's name as its value.
  const auto standsAlone = [&](const std::string& word) {
    return isFile(word) || (matches(word, harmlessToLinker) && !matches(word, harmlessWithValue));
  };
  Words words;
  for (const Argument& argument : arguments_) {
    const Words list = linkerWords({argument});
    if (list.size() < 2 || std::ranges::none_of(list, isFile) || isFile(list.front()) ||
        !std::ranges::all_of(list, standsAlone))
      words += argument.words;
    else
      for (const std::string& word : list) words.push_back(isFile(word) ? word : "-Wl," + word);
  }
  return CompilerLine(words);
}

Words CompilerLine::targetFlags() const {
  Words flags;
  for (const Argument& argument : arguments_)
    if (matches(argument.words[0], forTarget) && argument.words[0] != "-mllvm") flags += argument.words;
  return flags;
}

frontend::Source CompilerLine::sourceOf(const Argument& source) const {
  frontend::Source made{.path = source.words[0],
                        .flags = wordsOf(Role::Flag) +
                                 (source.language.empty() ? Words{} : Words{"-x", source.language})};
  noteInterposing(made);
  return made;
}

std::vector<frontend::Source> CompilerLine::sources(std::optional<Role> role) const {
  std::vector<frontend::Source> sources;
  for (const Argument& argument : arguments_)
    if (argument.isSource() && argument.role == role.value_or(argument.role))
      sources.push_back(sourceOf(argument));
  return sources;
}

fs::path CompilerLine::outputFor(const fs::path& source) const {
  if (const auto named = valueOf("-o")) return *named;
  if (goal_ == Goal::Link) return "a.out";
  return source.filename().replace_extension(goal_ == Goal::Assembly ? ".s" : ".o");
}

bool CompilerLine::isPartial() const {
  const CompilerLine all(compilerOptions() + words());
  const auto isOtherLibrary = [&](const Argument& argument) {
    const auto library = argument.valueOf("-l");
    return library && (!matches(*library, systemLibraries) || isUsersOwn(*library, all.arguments_));
  };
  return goal_ != Goal::Link || has(Role::Object) || has(Role::OtherSource) ||
         all.has({"-shared", "-r", "-rdynamic", "-export-dynamic", "-e", "-u", "-T*", "-nostartfiles",
                  "-nostdlib"}) ||
         std::ranges::any_of(all.arguments_, isOtherLibrary) || !areHarmless(linkerWords(all.arguments_));
}

void CompilerLine::noteInterposing(frontend::Source& source) const {
  source.mayBeInterposed = goal_ != Goal::Link || has({"-r"}) ||
                           (has({"-shared"}) && !tellsLinker({"-Bsymbolic", "-Bsymbolic-functions"}));
  // Even without -fPIC, a call from one file of a shared library to another can be redirected.
  if (source.mayBeInterposed && goal_ == Goal::Link && has({"-shared"}) &&
      !CompilerLine(source.flags).has({"-fPIC", "-fpic", "-fno-semantic-interposition"}))
    source.flags.emplace_back("-fsemantic-interposition");
}

Words expandResponseFiles(const Words& words) {
  llvm::BumpPtrAllocator memory;
  llvm::SmallVector<const char*> expanded;
  for (const std::string& word : words) expanded.push_back(word.c_str());
  llvm::cl::ExpansionContext context(memory, llvm::cl::TokenizeGNUCommandLine);
  // The compiler has its own message for a file that names itself or cannot be read.
  if (llvm::errorToBool(context.expandResponseFiles(expanded))) return words;
  return {expanded.begin(), expanded.end()};
}

} // namespace heddle::cli

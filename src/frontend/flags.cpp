#include "frontend/flags.h"

#include <algorithm>
#include <filesystem>
#include <ranges>

namespace heddle::frontend {
namespace {

using Names = std::initializer_list<std::string_view>;

bool isAny(std::string_view flag, Names names) { return std::ranges::find(names, flag) != names.end(); }

bool startsWithAny(std::string_view flag, Names prefixes) {
  return std::ranges::any_of(prefixes, [&](std::string_view prefix) { return flag.starts_with(prefix); });
}

bool takesNextArgument(std::string_view flag) {
  return isAny(flag,
               {"-I",        "-D",          "-U",         "-include", "--include",    "-imacros",
                "-iquote",   "-isystem",    "-idirafter", "-iprefix", "-iwithprefix", "-iwithprefixbefore",
                "-isysroot", "--sysroot",   "-imultilib", "-target",  "-arch",        "-x",
                "-o",        "-MF",         "-MT",        "-MQ",      "-MJ",          "-B",
                "-L",        "-l",          "-T",         "-u",       "-z",           "-Xlinker",
                "-Xclang",   "-Xassembler", "-mllvm",     "--param",  "-specs",       "-aux-info"});
}

/// Replaces `-Wp,A,B` and `-Xpreprocessor A` by what they pass on.
Words unwrapped(const Words& flags) {
  Words plain;
  for (const std::string& flag : flags) {
    if (flag == "-Xpreprocessor" || flag.starts_with("-Wp,-M")) continue;
    if (!flag.starts_with("-Wp,")) {
      plain.push_back(flag);
      continue;
    }
    for (const auto part : std::string_view(flag).substr(4) | std::views::split(','))
      plain.emplace_back(part.begin(), part.end());
  }
  return plain;
}

/// Each option together with its separate argument, if it has one.
std::vector<Words> options(const Words& flags) {
  std::vector<Words> grouped;
  for (std::size_t i = 0; i < flags.size(); ++i) {
    grouped.push_back({flags[i]});
    if (takesNextArgument(flags[i]) && i + 1 < flags.size()) grouped.back().push_back(flags[++i]);
  }
  return grouped;
}

bool choosesOutput(std::string_view flag) {
  return isAny(flag,
               {"-c", "-S", "-E", "-P", "-C", "-CC", "-H", "-v", "-dM", "-dN", "-dU", "-fsyntax-only"}) ||
         startsWithAny(flag, {"-M", "-o", "-x", "-save-temps", "--save-temps", "-aux-info"});
}

bool namesUserHeaders(std::string_view flag) {
  return startsWithAny(flag, {"-I", "-iquote", "-include", "--include", "-imacros"});
}

bool affectsParsing(std::string_view flag) {
  return namesUserHeaders(flag) || startsWithAny(flag, {"-D", "-U", "-fpack-struct", "-fvisibility="}) ||
         isAny(flag, {"-fshort-enums", "-fno-short-enums", "-fno-pack-struct", "-fms-extensions", "-fno-asm",
                      "-trigraphs", "-pthread"});
}

bool isUnsupported(std::string_view flag) {
  if (startsWithAny(flag, {"-fexec-charset=", "-finput-charset="}))
    return !isAny(flag.substr(flag.find('=') + 1), {"UTF-8", "utf-8", "UTF8", "utf8"});
  return startsWithAny(flag, {"-fplan9-extensions", "-funsigned-bitfields", "-fno-signed-bitfields",
                              "-fsso-struct", "-fwide-exec-charset", "-traditional", "-fopenacc",
                              "-finstrument-functions", "-fsanitize-coverage"});
}

/// Whether one of `on` comes after all of `off`.
bool isOn(const Words& flags, Names on, Names off) {
  for (const std::string& flag : flags | std::views::reverse) {
    const std::string_view name = std::string_view(flag).substr(0, flag.find('='));
    if (isAny(name, on)) return true;
    if (isAny(name, off)) return false;
  }
  return false;
}

bool allowsReassociation(const Words& flags) {
  const auto level =
      std::ranges::find_if(flags.rbegin(), flags.rend(), [](auto& flag) { return flag.starts_with("-O"); });
  const Words implied = level != flags.rend() && *level == "-Ofast" ? Words{"-ffast-math"} : Words{};
  return isOn(implied + flags, {"-ffast-math", "-fassociative-math"},
              {"-fno-fast-math", "-fno-associative-math", "-fno-unsafe-math-optimizations"});
}

} // namespace

Flags sortFlags(const Words& flags) {
  Flags sorted;
  for (const Words& option : options(unwrapped(flags))) {
    const std::string& flag = option.front();
    if (choosesOutput(flag)) continue;
    sorted.preprocess += option;
    if (!namesUserHeaders(flag)) sorted.probe += option;
    if (affectsParsing(flag)) sorted.parse += option;
    if (flag.starts_with("-m") && option.size() == 1) sorted.machine.push_back(flag);
    if (isUnsupported(flag)) sorted.unsupported = flag;
  }
  sorted.wrapsSigned = isOn(flags, {"-fwrapv", "-fno-strict-overflow"}, {"-fno-wrapv", "-fstrict-overflow"});
  const bool isPic = isOn(flags, {"-fPIC", "-fpic"}, {"-fno-PIC", "-fno-pic", "-fPIE", "-fpie"});
  sorted.allowsInterposing = isOn((isPic ? Words{"-fsemantic-interposition"} : Words{}) + flags,
                                  {"-fsemantic-interposition"}, {"-fno-semantic-interposition"});
  sorted.fastMath = allowsReassociation(flags);
  sorted.usesOpenMp = isOn(flags, {"-fopenmp"}, {"-fno-openmp"});
  sorted.honoursSimdPragmas = isOn(flags, {"-fopenmp-simd"}, {"-fno-openmp-simd"});
  sorted.singlePrecisionConstants =
      isOn(flags, {"-fsingle-precision-constant"}, {"-fno-single-precision-constant"});
  return sorted;
}

Words flagsOfCommand(const Words& command, const std::string& file, const std::string& directory) {
  const auto resolved = [&](const std::string& path) {
    return (std::filesystem::path(directory) / path).lexically_normal();
  };
  // The compiler and its launchers come before the first option.
  const auto first =
      std::ranges::find_if(command, [](const std::string& word) { return word.starts_with('-'); });
  Words flags;
  for (const Words& option : options({first, command.end()})) {
    const std::string& flag = option.front();
    const bool isDropped =
        isAny(flag, {"-c", "--"}) || startsWithAny(flag, {"-o", "-M", "-Wp,-M", "--heddle-"});
    if (!isDropped && resolved(flag) != resolved(file)) flags += option;
  }
  return flags;
}

} // namespace heddle::frontend

#include "cli/makefile.h"

#include "support/error.h"
#include "support/files.h"

#include <fmt/format.h>

#include <algorithm>
#include <cctype>
#include <functional>
#include <set>

namespace heddle::cli {
namespace {

bool isPlain(char c) {
  return std::isalnum(static_cast<unsigned char>(c)) != 0 || contains("+-./_", {&c, 1});
}

std::string inRecipe(const Words& words) {
  const std::string text = shellJoin(words);
  if (contains(text, "\n")) throw InputError("a Makefile cannot hold a name or flag with a line feed in it");
  return replaceAll(text, "$", "$$");
}

/// Outside recipes `#` starts a comment, and backslashes before it are halved.
std::string inVariable(const Words& words) {
  std::string text;
  std::size_t backslashes = 0;
  for (const char c : inRecipe(words)) {
    if (c == '#') text.append(backslashes + 1, '\\');
    backslashes = c == '\\' ? backslashes + 1 : 0;
    text += c;
  }
  return text;
}

/// make has no way to spell some names, so what needs such a file is always rebuilt.
std::string asPrerequisite(const std::string& path) {
  return std::ranges::all_of(path, isPlain) ? path : "always";
}

/// Names for the files that make builds: plain ones, unlike any other in the directory.
class Names {
public:
  explicit Names(const Words& taken) : taken_(taken.begin(), taken.end()) {
    taken_.insert({"all", "always", "clean", "makefile", "GNUmakefile"});
  }

  std::string after(const fs::path& source, std::string_view suffix) {
    std::string stem = source.stem();
    std::ranges::replace_if(stem, std::not_fn(isPlain), '_');
    if (stem.starts_with('-') || stem.starts_with('.')) stem.front() = '_';
    std::string name = fmt::format("{}{}", stem, suffix);
    for (int n = 2; !taken_.insert(name).second; ++n) name = fmt::format("{}-{}{}", stem, n, suffix);
    return name;
  }

private:
  std::set<std::string> taken_;
};

} // namespace

std::string toMakefile(const BuildRules& rules) {
  Names names(rules.takenNames);
  Words objects;
  std::string recipes;
  const auto addObject = [&](const frontend::Source& source, std::string_view variables) {
    objects.push_back(names.after(source.path, ".o"));
    recipes +=
        fmt::format("\n{}: {} $(HEADERS)\n\t{} {} -o $@\n", objects.back(), asPrerequisite(source.path),
                    variables, inRecipe(source.flags + Words{"-c", source.path}));
  };
  const std::string optional =
      rules.optionalFlags.empty()
          ? ""
          : fmt::format(
                "OPTIONAL := $(shell $(CC) -Werror {0} -E -x c /dev/null >/dev/null 2>&1 && echo {0})\n",
                inVariable(rules.optionalFlags));
  for (const frontend::Source& source : rules.sources)
    addObject(source, optional.empty() ? "$(CC) $(CFLAGS)" : "$(CC) $(OPTIONAL) $(CFLAGS)");
  if (rules.runtime) addObject(*rules.runtime, "$(CC)");

  Words headers;
  std::ranges::transform(rules.headers, std::back_inserter(headers), asPrerequisite);
  const std::string program = rules.mainSource ? names.after(*rules.mainSource, "") : "";
  return fmt::format(
      "# Written by heddle parallelize. Building does not need heddle.\n"
      "CC = {compiler}\nCFLAGS = {flags}\n{optional}LINKFLAGS = {link}\nHEADERS = {headers}\nOBJECTS = "
      "{objects}\n\n"
      "{goal}{recipes}\n"
      "clean:\n\trm -f $(OBJECTS){space}{program}\n\n"
      ".PHONY: all always clean\n.SUFFIXES:\n",
      fmt::arg("compiler", inVariable(rules.compiler)), fmt::arg("flags", inVariable(rules.commonFlags)),
      fmt::arg("optional", optional), fmt::arg("link", inVariable(rules.linkArguments)),
      fmt::arg("headers", fmt::join(headers, " ")), fmt::arg("objects", fmt::join(objects, " ")),
      fmt::arg("goal", program.empty() ? "all: $(OBJECTS)\n"
                                       : fmt::format("all: {0}\n\n{0}: $(OBJECTS)\n"
                                                     "\t$(CC) $(OBJECTS) $(LINKFLAGS) -o $@\n",
                                                     program)),
      fmt::arg("recipes", recipes), fmt::arg("space", program.empty() ? "" : " "),
      fmt::arg("program", program));
}

} // namespace heddle::cli

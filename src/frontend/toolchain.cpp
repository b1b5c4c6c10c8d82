#include "frontend/toolchain.h"

#include "frontend/unsupported.h"
#include "support/error.h"
#include "support/process.h"

#include <array>
#include <llvm/ADT/StringExtras.h>

namespace heddle::frontend {
namespace {

/// Clang's preprocessor operators. They pass `#ifdef`, yet `-dM` does not list them.
constexpr std::array operators = {"__has_feature",    "__has_extension",         "__has_builtin",
                                  "__has_attribute",  "__has_c_attribute",       "__has_declspec_attribute",
                                  "__has_warning",    "__has_constexpr_builtin", "__has_include",
                                  "__has_embed",      "__has_include_next",      "__is_identifier",
                                  "__is_target_arch", "__is_target_os",          "__building_module"};

struct Output {
  std::string text;
  std::string messages;
};

std::string firstError(llvm::StringRef messages) {
  for (const llvm::StringRef line : llvm::split(messages, '\n'))
    if (line.contains("error")) return line.str();
  return messages.split('\n').first.str();
}

/// Runs the compiler with `input` on its stdin, and with untranslated messages.
Output ask(const Compiler& compiler, const Words& arguments, std::string_view input = {}) {
  const TempDirectory scratch;
  Command command{.words = compiler.command + arguments + Words{"-w"},
                  .directory = compiler.directory,
                  .environment = {"LC_ALL=C"},
                  .input = scratch / "input",
                  .output = scratch / "output",
                  .errors = scratch / "errors"};
  if (contains(command.words.front(), "/")) command.words.front() = fs::absolute(command.words.front());
  try {
    writeFile(command.input, input);
    if (run(command) != 0)
      throw Unsupported("the C compiler failed: " + firstError(readFile(command.errors)));
    return {readFile(command.output), readFile(command.errors)};
  } catch (const InputError& error) {
    throw Unsupported(error.what());
  }
}

void readSettings(llvm::StringRef messages, Toolchain& toolchain) {
  bool isInList = false;
  for (llvm::StringRef line : llvm::split(messages, '\n')) {
    if (line.consume_front("Target: ")) toolchain.triple = line.trim().str();
    isInList = isInList && line.starts_with(" ");
    if (isInList) toolchain.systemDirectories.push_back(line.trim().str());
    isInList = isInList || line.starts_with("#include <...>");
  }
  if (toolchain.triple.empty()) throw Unsupported("the C compiler does not name its target");
}

void readMacros(llvm::StringRef text, Toolchain& toolchain) {
  for (llvm::StringRef line : llvm::split(text, '\n')) {
    if (!line.consume_front("#define ")) continue;
    const llvm::StringRef name = line.take_until([](char c) { return c == ' ' || c == '('; });
    line = line.drop_front(name.size());
    const std::size_t parameters = line.starts_with("(") ? line.find(')') + 1 : 0;
    if (llvm::StringRef missing = name; missing.consume_front("heddle_lacks"))
      toolchain.missingOperators.push_back(missing.str());
    else
      toolchain.macros[name.str()] = {line.take_front(parameters).str(),
                                      line.drop_front(parameters).trim().str()};
  }
}

} // namespace

Toolchain Compiler::describe(const Words& flags) const {
  std::string probe;
  for (const char* name : operators)
    probe += fmt::format("#ifndef {0}\n#define heddle_lacks{0}\n#endif\n", name);
  const Output output = ask(*this, flags + Words{"-v", "-E", "-dM", "-x", "c", "-"}, probe);
  Toolchain toolchain;
  readSettings(output.messages, toolchain);
  readMacros(output.text, toolchain);
  toolchain.ownDirectory =
      llvm::StringRef(ask(*this, flags + Words{"-print-file-name=include"}).text).trim().str();
  return toolchain;
}

std::string Compiler::preprocess(const std::string& path, const Words& flags) const {
  return ask(*this, flags + Words{"-E", "-dD", "-dI", "-x", "c", path}).text;
}

} // namespace heddle::frontend

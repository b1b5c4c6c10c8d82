// Puts a file together from its untouched text and the patched functions.
#include "emit/emit.h"

#include "emit/printer.h"
#include "support/error.h"

#include <algorithm>

namespace heddle::emit {
namespace {

constexpr std::string_view byteOrderMark = "\xEF\xBB\xBF";

bool replacesBody(const ir::FunctionPatch& patch, const ir::Function& function) {
  return patch.body && patch.body != function.body;
}

/// In the order of the file.
std::vector<const ir::Function*> changedFunctions(const ir::Patch& patch, const ir::Unit& unit) {
  std::vector<const ir::Function*> functions;
  for (const auto& [function, change] : patch.functions)
    if (function->unit == &unit && (!change.before.empty() || replacesBody(change, *function)))
      functions.push_back(function);
  std::ranges::sort(functions, {}, [](const ir::Function* function) { return function->spelling.begin; });
  return functions;
}

std::vector<const ir::Stmt*> appendedTo(const ir::Unit& unit, const ir::Patch& patch) {
  const auto found = patch.appended.find(&unit);
  return found == patch.appended.end() ? std::vector<const ir::Stmt*>() : found->second;
}

std::string lineBreakOf(std::string_view text) {
  return text.substr(0, text.find('\n') + 1).ends_with("\r\n") ? "\r\n" : "\n";
}

/// Prints text from `function` where its definition starts, and leaves the macros as they are at `resume`.
/// A trial shows whether they have to be saved first.
void printWithMacros(Writer& out, const ir::Function& function, std::uint32_t resume,
                     const std::function<void(Printer&)>& print) {
  const auto run = [&](Writer& writer, bool saves) {
    MacroReplay macros(function);
    if (saves) macros.save(writer);
    Printer printer(writer, macros);
    print(printer);
    macros.finish(writer, resume);
    return macros.wentBack();
  };
  Writer trial("\n", false);
  run(out, MacroReplay(function).hasDefinitions() && run(trial, false));
}

/// Returns how far the file is written then.
std::uint32_t emitFunction(Writer& out, const ir::Function& function, const ir::FunctionPatch& patch) {
  if (!patch.before.empty()) {
    out.startParagraph();
    printWithMacros(out, function, function.spelling.begin, [&](Printer& printer) {
      for (const ir::Stmt* stmt : patch.before) printer.fileScope(*stmt);
    });
    out.startParagraph();
  }
  if (!replacesBody(patch, function)) return function.spelling.begin;
  ensure(function.body->spelling.file == function.spelling.file, "a patched body has no text");
  printWithMacros(out, function, function.spelling.end,
                  [&](Printer& printer) { printer.functionInPlace(function, *patch.body); });
  return function.spelling.end;
}

} // namespace

bool changes(const ir::Patch& patch, const ir::Unit& unit) {
  return !changedFunctions(patch, unit).empty() || !appendedTo(unit, patch).empty();
}

std::string emitUnit(const ir::Unit& unit, const ir::Patch& patch, const Options& options) {
  const ir::File& file = *unit.file;
  if (!changes(patch, unit)) return file.text;

  const std::string mark(file.text.starts_with(byteOrderMark) ? byteOrderMark : "");
  Writer out(lineBreakOf(file.text), options.lineDirectives);
  if (patch.usesRuntime) out.directive("#include \"heddle.h\"");
  auto done = static_cast<std::uint32_t>(mark.size());
  out.moveTo(file, done);
  for (const ir::Function* function : changedFunctions(patch, unit)) {
    const std::uint32_t begin = function->spelling.begin;
    ensure(function->spelling.file == &file && begin >= done, "a patched function has no text of its own");
    out.copy({&file, done, begin});
    done = emitFunction(out, *function, patch.functions.at(function));
  }
  out.copy({&file, done, static_cast<std::uint32_t>(file.text.size())});

  MacroReplay noMacros;
  for (const ir::Stmt* stmt : appendedTo(unit, patch)) Printer(out, noMacros).fileScope(*stmt);
  return mark + out.text();
}

} // namespace heddle::emit

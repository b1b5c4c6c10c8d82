// Reads the user's declarations of outside functions. docs/effects.md gives the format.
#include "analysis/library.h"

#include "support/error.h"
#include "support/files.h"
#include "support/text.h"

#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <cctype>
#include <charconv>
#include <set>

namespace heddle::analysis {
namespace {

constexpr std::array<std::pair<std::string_view, Hidden>, 7> hiddenWords{{
    {"output", Hidden::Output},
    {"input", Hidden::Input},
    {"random", Hidden::Random},
    {"errno", Hidden::Errno},
    {"environment", Hidden::Environment},
    {"clock", Hidden::Clock},
    {"state", Hidden::Other},
}};

bool isNameByte(unsigned char byte) {
  return std::isalnum(byte) || byte == '_' || byte == '$' || byte >= 0x80;
}

bool isArgumentWord(std::string_view word) {
  return word.size() > 3 && word.starts_with("arg") &&
         word.find_first_not_of("0123456789", 3) == std::string_view::npos;
}

/// Parses one line. Arguments and globals are checked only if the program names the function.
class Declaration {
public:
  Declaration(std::string_view line, std::string place, const ir::Program& program)
      : rest_(line.substr(0, line.find('#'))), place_(std::move(place)), program_(program) {}

  bool isBlank() { return peek().empty(); }
  bool isUsed() const { return function_ != nullptr; }
  const std::string& name() const { return name_; }

  LibraryFunction parse() {
    name_ = word("a function's name");
    for (const ir::Function* function : program_.functions)
      if (function->name == name_ && !function->body) function_ = function;
    expect(":");
    if (!accept("pure")) {
      do {
        clause();
      } while (accept(";") && !isBlank());
    }
    if (!isBlank()) unexpected("the end of the line");
    return result_;
  }

  [[noreturn]] void fail(std::string_view cause) const {
    throw InputError(toPrintable(fmt::format("{}: {}", place_, cause)));
  }

private:
  std::string_view peek() {
    rest_.remove_prefix(std::min(rest_.find_first_not_of(" \t\f\n"), rest_.size()));
    const auto length = static_cast<std::size_t>(std::ranges::find_if_not(rest_, isNameByte) - rest_.begin());
    return rest_.substr(0, std::max<std::size_t>(length, 1));
  }

  bool accept(std::string_view token) {
    if (peek() != token) return false;
    rest_.remove_prefix(token.size());
    return true;
  }

  [[noreturn]] void unexpected(std::string_view wanted) {
    if (isBlank()) fail(fmt::format("expected {} at the end of the line", wanted));
    fail(fmt::format("expected {}, not '{}'", wanted, peek()));
  }

  void expect(std::string_view token) {
    if (!accept(token)) unexpected(fmt::format("'{}'", token));
  }

  std::string_view word(std::string_view wanted) {
    const std::string_view token = peek();
    if (token.empty() || !isNameByte(token.front())) unexpected(wanted);
    rest_.remove_prefix(token.size());
    return token;
  }

  void clause() {
    const std::string_view verb = word("'pure', 'reads' or 'writes'");
    if (verb == "pure") fail("'pure' cannot be combined with 'reads' or 'writes'");
    if (verb != "reads" && verb != "writes")
      fail(fmt::format("unknown word '{}'; expected 'pure', 'reads' or 'writes'", verb));
    do {
      const std::string_view item = word("an argument, a global or a kind of hidden state");
      if (isArgumentWord(item))
        addArgument(item, verb == "writes");
      else
        addNamed(item, verb == "writes");
    } while (accept(","));
  }

  void addArgument(std::string_view item, bool writes) {
    ArgumentUse use{
        .argument = argument(item, &ir::Type::isPointer, "a pointer"), .reads = !writes, .writes = writes};
    if (accept("[")) {
      if (!isArgumentWord(peek())) unexpected("the argument that gives the size in bytes");
      use.sizeArgument = argument(word("an argument"), &ir::Type::isInteger, "an integer");
      expect("]");
    }
    result_.uses.push_back(use);
  }

  int argument(std::string_view item, bool (ir::Type::*isRight)() const, std::string_view right) const {
    int number = 0;
    std::from_chars(item.data() + 3, item.data() + item.size(), number);
    const ir::Type* type = function_ && function_->type->hasPrototype ? function_->type : nullptr;
    const bool isNamed = type && number >= 1 && static_cast<std::size_t>(number) <= type->parameters.size();
    if (number < 1 || (type && !isNamed && !type->isVariadic))
      fail(fmt::format("'{}' has no argument '{}'; arguments count from arg1", name_, item));
    if (isNamed && !(type->parameters[number - 1]->*isRight)())
      fail(fmt::format("'{}' of '{}' is not {}", item, name_, right));
    return number - 1;
  }

  /// A word that is both a global and a kind of hidden state means both.
  void addNamed(std::string_view item, bool writes) {
    bool isKnown = false;
    for (const auto& [spelling, hidden] : hiddenWords) {
      if (spelling != item) continue;
      (writes ? result_.writesHidden : result_.readsHidden).push_back(hidden);
      isKnown = true;
    }
    for (const ir::Variable* variable : program_.statics) {
      if (variable->name != item || variable->function) continue;
      (writes ? result_.writesGlobals : result_.readsGlobals).push_back(variable);
      isKnown = true;
    }
    if (!isKnown && isUsed()) fail(fmt::format("unknown global '{}'", item));
  }

  std::string_view rest_;
  std::string place_;
  const ir::Program& program_;
  std::string name_;
  const ir::Function* function_ = nullptr;
  LibraryFunction result_{.readsHidden = {Hidden::Environment}, .cost = 100, .returnsAnyArgument = true};
};

/// With line feeds, plain spaces and no byte order mark.
std::string plainText(const fs::path& path) {
  constexpr std::string_view byteOrderMark = "\xEF\xBB\xBF", noBreakSpace = "\xC2\xA0";
  std::string text = readFile(path);
  if (text.find('\0') != std::string::npos)
    throw InputError(
        fmt::format("'{}' holds a zero byte; an effects file is text in UTF-8, not UTF-16", path.string()));
  if (text.starts_with(byteOrderMark)) text.erase(0, byteOrderMark.size());
  return replaceAll(replaceAll(replaceAll(text, "\r\n", "\n"), "\r", "\n"), noBreakSpace, " ");
}

} // namespace

void Library::readEffectsFile(const std::filesystem::path& path, const ir::Program& program) {
  const std::string text = plainText(path);
  std::set<std::string> seen;
  int number = 0;
  for (const std::string_view line : splitLines(text)) {
    Declaration declaration(line, fmt::format("{}:{}", path.string(), ++number), program);
    if (declaration.isBlank()) continue;
    LibraryFunction function = declaration.parse();
    if (!seen.insert(declaration.name()).second || declared_.contains(declaration.name()))
      declaration.fail(fmt::format("duplicate declaration of '{}'", declaration.name()));
    if (declaration.isUsed()) declared_.emplace(declaration.name(), std::move(function));
  }
}

} // namespace heddle::analysis

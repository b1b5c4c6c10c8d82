#include "analysis/library.h"

#include "analysis/library_table.h"
#include "support/error.h"

#include <algorithm>

namespace heddle::analysis {
namespace {

const ir::Expr* argument(const ir::Expr& call, int index) {
  const auto position = static_cast<std::size_t>(index) + 1;
  return position < call.operands.size() ? call.operands[position] : nullptr;
}

/// Without a prototype, or through a cast, a call can pass anything.
bool fits(const LibraryFunction& function, const ir::Expr& call) {
  const auto isPointer = [&](std::optional<int> index) {
    const ir::Expr* given = index ? argument(call, *index) : nullptr;
    return !index || (given && (given->type->isPointer() || isNullPointer(*given)));
  };
  const auto isInteger = [&](std::optional<int> index) {
    const ir::Expr* given = index ? argument(call, *index) : nullptr;
    return !index || (given && given->type->isInteger());
  };
  return isPointer(function.returnsArgument) &&
         std::ranges::all_of(function.uses, [&](const ArgumentUse& use) {
           return isPointer(use.argument) && isInteger(use.sizeArgument) && isInteger(use.countArgument);
         });
}

bool isUsual(const LibraryEntry& entry, const ir::Expr& call) {
  if (entry.fillArgument) {
    const ir::Expr* fill = argument(call, *entry.fillArgument);
    return fill && fill->constant;
  }
  if (!entry.usual.formatArgument) return true;
  const ir::Expr* format = argument(call, *entry.usual.formatArgument);
  const ir::Expr* literal = format ? stringLiteral(*format) : nullptr;
  return literal && formatConversions(*literal).find_first_not_of("diouxXeEfFgGaAcs%") == std::string::npos;
}

const LibraryFunction* findSystem(const ir::Function& function, const ir::Expr& call) {
  if (const LibraryEntry* entry = findLibraryEntry(function))
    return isUsual(*entry, call) ? &entry->usual : &entry->general;
  return findIntrinsic(libraryName(function), call);
}

} // namespace

std::string_view describe(Hidden hidden) {
  switch (hidden) {
  case Hidden::Output: return "the output streams";
  case Hidden::Input: return "the input streams";
  case Hidden::Random: return "the state of the random number generator";
  case Hidden::Tokenizer: return "the position of strtok";
  case Hidden::Errno: return "errno";
  case Hidden::Environment: return "the locale or the floating-point environment";
  case Hidden::Clock: return "the clock";
  case Hidden::Other: return "the library's own state";
  }
  bug("no such hidden state");
}

const LibraryFunction* Library::find(const ir::Function& function, const ir::Expr& call) const {
  if (function.body) return nullptr;
  const LibraryFunction* found = nullptr;
  if (const auto declared = declared_.find(function.name); declared != declared_.end())
    found = &declared->second;
  if (!found && function.isSystem) found = findSystem(function, call);
  if (!found) found = findByAttribute(function);
  return found && fits(*found, call) ? found : nullptr;
}

std::string_view libraryName(const ir::Function& function) {
  constexpr std::string_view prefix = "__builtin_";
  const std::string_view name = function.name;
  return name.starts_with(prefix) ? name.substr(prefix.size()) : name;
}

bool isNullPointer(const ir::Expr& expr) {
  if (expr.type->isInteger()) return expr.constant == 0;
  return expr.kind == ir::ExprKind::Cast && expr.type->isPointer() && isNullPointer(expr.operand(0));
}

const ir::Expr* stringLiteral(const ir::Expr& expr) {
  if (expr.kind == ir::ExprKind::String) return &expr;
  const bool converts = expr.kind == ir::ExprKind::Cast || expr.kind == ir::ExprKind::Decay;
  return converts && expr.type->isPointer() ? stringLiteral(expr.operand(0)) : nullptr;
}

std::string formatConversions(const ir::Expr& literal) {
  const std::string& text = literal.text;
  std::string letters;
  for (auto at = text.find('%'); at != std::string::npos; at = text.find('%', at + 1)) {
    at = text.find_first_not_of("-+ #'0123456789.*$hlLqjzt", at + 1);
    if (at == std::string::npos) return letters + '?';
    letters += text[at] == '\\' ? '?' : text[at];
  }
  return letters;
}

} // namespace heddle::analysis

#include "frontend/linker.h"

#include "frontend/unsupported.h"
#include "ir/fortran.h"

namespace heddle::frontend {
namespace {

[[noreturn]] void conflict(const std::string& symbol, std::string_view what, const ir::Location& at) {
  throw Unsupported(fmt::format("'{}' {} in another file", symbol, what), at);
}

} // namespace

template <class T> T& Linker::remember(T& value) {
  undo_.emplace_back([&value, before = value] { value = before; });
  return value;
}

template <class T> T& Linker::add(T value, std::vector<const T*>& list) {
  T& made = program.make(std::move(value));
  list.push_back(&made);
  undo_.emplace_back([&list] { list.pop_back(); });
  return made;
}

const ir::File& Linker::file(const std::string& realPath, std::string_view path, std::string_view text) {
  const ir::File*& known = files_[{realPath, std::string(path)}];
  if (!known)
    known = &program.make(ir::File{ir::fortranPathIn(text).value_or(std::string(path)), std::string(text)});
  return *known;
}

std::pair<ir::Record&, bool> Linker::record(const std::string& signature) {
  const auto [entry, isNew] = records_.try_emplace(signature);
  if (isNew) {
    entry->second = &program.make(ir::Record{});
    undo_.emplace_back([this, at = entry] { records_.erase(at); });
  }
  return {*entry->second, isNew};
}

ir::Function& Linker::function(const std::string& symbol, ir::Function declared) {
  if (symbol.empty()) return add(std::move(declared), program.functions);
  Symbol& known = remember(symbols_[symbol]);
  if (known.variable) conflict(symbol, "is a variable", declared.location);
  if (!known.function) return *(known.function = &add(std::move(declared), program.functions));

  ir::Function& function = remember(*known.function);
  function.isNoReturn |= declared.isNoReturn;
  function.isSystem |= declared.isSystem && !known.definition;
  function.isDeclaredPure |= declared.isDeclaredPure;
  function.isDeclaredConst |= declared.isDeclaredConst;
  function.hasUnseenCallers |= declared.hasUnseenCallers;
  if (!known.definition && !function.type->hasPrototype) function.type = declared.type;
  return function;
}

ir::Variable& Linker::variable(const std::string& symbol, ir::Variable declared) {
  if (symbol.empty()) return add(std::move(declared), program.statics);
  Symbol& known = remember(symbols_[symbol]);
  if (known.function) conflict(symbol, "is a function", declared.location);
  if (!known.variable) return *(known.variable = &add(std::move(declared), program.statics));

  ir::Variable& variable = remember(*known.variable);
  if (variable.type->size && declared.type->size && variable.type->size != declared.type->size)
    conflict(symbol, "has a different size", declared.location);
  if (variable.storage != declared.storage)
    conflict(symbol, "has a different storage class", declared.location);
  if (!variable.type->size) variable.type = declared.type;
  variable.isUnusual |= declared.isUnusual;
  variable.alignment = std::max(variable.alignment, declared.alignment);
  return variable;
}

bool Linker::define(const std::string& symbol, Definition kind, const ir::Location& at,
                    std::size_t fingerprint) {
  if (symbol.empty()) return true;
  Symbol& known = remember(symbols_[symbol]);
  if (kind == Definition::Strong && known.definition == kind) conflict(symbol, "is already defined", at);
  if (kind != Definition::Weak) {
    if (known.fingerprint.value_or(fingerprint) != fingerprint) conflict(symbol, "has a different body", at);
    known.fingerprint = fingerprint;
  }
  const bool takesPrecedence = !known.definition || kind < *known.definition;
  if (takesPrecedence) known.definition = kind;
  return takesPrecedence;
}

void Linker::abandon() {
  for (; !undo_.empty(); undo_.pop_back()) undo_.back()();
}

} // namespace heddle::frontend

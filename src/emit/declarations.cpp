// Types and declarations from the tree. A type is a specifier, and a declarator that wraps the name:
// `const double` and `(*rows)[n]`.
#include "emit/printer.h"
#include "support/error.h"

#include <fmt/format.h>

namespace heddle::emit {
namespace {

using ir::Type;
using ir::TypeKind;

std::vector<std::string_view> qualifiersOf(const Type& type) {
  std::vector<std::string_view> words;
  if (type.isConst) words.emplace_back("const");
  if (type.isVolatile) words.emplace_back("volatile");
  if (type.isRestrict) words.emplace_back("__restrict");
  if (type.isAtomic) words.emplace_back("_Atomic");
  return words;
}

/// `[]` and `()` bind more tightly than `*`.
bool needsParentheses(const Type& type) {
  return type.isPointer() && type.element->name.empty() && !type.element->isPointer();
}

std::string storageOf(const ir::Variable& variable, bool isAtFileScope, bool isInitialized) {
  if (variable.isLocal() && !isAtFileScope) return variable.isRegister ? "register " : "";
  const bool isDefinition = isAtFileScope && (variable.unit || isInitialized);
  const std::string linkage = !variable.isExported ? "static " : isDefinition ? "" : "extern ";
  // Another shared library may have been made from the same source.
  if (variable.isExported && variable.name.starts_with("heddle_"))
    return linkage + "__attribute__((visibility(\"hidden\"))) ";
  return linkage + (variable.storage == ir::Storage::ThreadLocal ? "__thread " : "");
}

} // namespace

void Printer::declaration(const Type& type, std::string_view name) {
  specifier(type);
  declarator(type, name);
}

void Printer::specifier(const Type& type) {
  const Type named = ir::specifierOf(type);
  ensure(!named.name.empty(), "a type has no name");
  for (const std::string_view word : qualifiersOf(named)) out_.write(word);
  out_.write(named.name);
}

void Printer::declarator(const Type& type, std::string_view name) {
  beforeName(type);
  out_.write(name);
  afterName(type);
}

void Printer::beforeName(const Type& type) {
  if (!type.name.empty()) return;
  beforeName(ir::elementOf(type));
  if (!type.isPointer()) return;
  if (out_.endsInWord()) out_.write(" ");
  out_.write(needsParentheses(type) ? "(*" : "*");
  for (const std::string_view word : qualifiersOf(type)) out_.write(word);
}

void Printer::afterName(const Type& type) {
  if (!type.name.empty()) return;
  if (needsParentheses(type)) out_.write(")");
  if (type.kind == TypeKind::Function) parameters(type);
  if (type.isArray()) {
    out_.write("[");
    if (type.length)
      expression(*type.length, {});
    else if (type.count)
      out_.write(std::to_string(*type.count));
    out_.write("]");
  }
  afterName(*type.element);
}

void Printer::parameters(const Type& function, const std::vector<const ir::Variable*>& named) {
  const std::size_t count = named.empty() ? function.parameters.size() : named.size();
  if (count == 0) {
    out_.write(function.hasPrototype && !function.isVariadic ? "(void)" : "()");
    return;
  }
  list(count + (function.isVariadic ? 1 : 0), [&](Printer& printer, std::size_t index) {
    if (index == count)
      printer.out_.write("...");
    else if (named.empty())
      printer.declaration(*function.parameters[index]);
    else
      printer.declaration(*named[index]->type, named[index]->name);
  });
}

void Printer::variables(const ir::Stmt& stmt, bool isAtFileScope) {
  const ir::Variable& first = *stmt.variables.at(0);
  out_.write(storageOf(first, isAtFileScope, ir::initializerOf(stmt, 0) != nullptr));
  specifier(*first.type);
  for (std::size_t index = 0; index < stmt.variables.size(); ++index) {
    const ir::Variable& variable = *stmt.variables[index];
    if (index > 0) out_.write(", ");
    declarator(*variable.type, variable.name);
    if (variable.alignment != 0) out_.write(fmt::format(" __attribute__((aligned({})))", variable.alignment));
    if (const ir::Expr* initializer = ir::initializerOf(stmt, index)) {
      out_.write(" = ");
      expression(*initializer, {.stmt = &stmt, .index = index});
    }
  }
  out_.write(";");
}

void Printer::record(const ir::Record& record) {
  out_.write(fmt::format("{} {} {{", record.isUnion ? "union" : "struct", record.tag));
  for (const ir::Field& field : record.fields) {
    out_.startLine(innerIndent());
    declaration(*field.type, field.name);
    out_.write(";");
  }
  newLine();
  out_.write("}");
}

void Printer::function(const ir::Stmt& stmt) {
  const ir::Function& function = *stmt.function;
  const Type& result = *function.type->element;
  if (!stmt.text.empty()) out_.write(stmt.text + " ");
  if (!function.isExported) out_.write("static ");
  specifier(result);
  beforeName(result);
  out_.write(function.name);
  parameters(*function.type, function.parameters);
  afterName(result);
  const ir::Stmt* definition = stmt.stmts.at(0);
  out_.write(definition ? " " : ";");
  if (definition) body(definition);
}

} // namespace heddle::emit

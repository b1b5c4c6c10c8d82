#include "transform/reach.h"

#include "ir/printable.h"
#include "ir/walk.h"

#include <algorithm>
#include <fmt/format.h>

namespace heddle::transform {
namespace {

/// Keeps the exported names of different builds apart.
std::uint32_t fingerprint(std::string_view text) {
  std::uint32_t hash = 2166136261U;
  for (const char byte : text) hash = (hash ^ static_cast<unsigned char>(byte)) * 16777619U;
  return hash;
}

bool hasLocalName(const ir::Type& type) {
  if (!type.name.empty()) return type.declaration != nullptr;
  return (type.element && hasLocalName(*type.element)) ||
         std::ranges::any_of(type.parameters, [](const ir::Type* part) { return hasLocalName(*part); });
}

/// Whether anything but an expression that can be rewritten refers to a static local.
bool isNamedInPassing(const ir::Variable& variable) {
  bool found = false;
  const auto check = [&](const ir::Node& node) {
    found |= std::ranges::count(node.mentions.variables, &variable) > 0;
  };
  ir::forEachExpr(*variable.function->body, check);
  ir::forEachStmt(*variable.function->body, [&](const ir::Stmt& stmt) {
    check(stmt);
    for (const ir::Variable* other : stmt.variables)
      if (other->initializer)
        ir::forEachExpr(*other->initializer, [&](const ir::Expr& e) { found |= e.variable == &variable; });
  });
  return found;
}

} // namespace

bool isFileScope(const ir::Type& type) {
  return ir::isPrintable(type) && !type.isVariablyModified() && !hasLocalName(type);
}

bool isSelfContained(const ir::Expr& expr) {
  bool contained = true;
  ir::forEachExpr(expr, [&](const ir::Expr& part) {
    contained &= !part.variable && !part.function && !part.body && part.kind != ir::ExprKind::FunctionName &&
                 part.kind != ir::ExprKind::Opaque && part.mentions.variables.empty() &&
                 part.mentions.declarations.empty();
  });
  return contained;
}

bool Reach::isVisible(const ir::Variable& variable) const {
  const analysis::Syntax& syntax = facts_.syntax(*loop_.stmt);
  if (syntax.declared.contains(&variable)) return false;
  if (variable.function == loop_.function || syntax.named.contains(&variable)) return true;
  const ir::Function& function = *loop_.function;
  const auto hides = [&](const ir::Variable* local) { return local->name == variable.name; };
  return !variable.function && variable.unit == function.unit &&
         variable.location.file == function.spelling.file &&
         variable.location.offset < function.spelling.begin &&
         std::ranges::none_of(function.parameters, hides) &&
         std::ranges::none_of(facts_.syntax(*function.body).declared, hides);
}

const ir::Variable& Reach::hoist(const ir::Variable& variable) {
  FunctionEdits& owner = edits_.of(*variable.function);
  if (owner.hoisted.contains(&variable)) return *owner.hoisted.at(&variable);
  ir::forEachStmt(*variable.function->body, [&](const ir::Stmt& stmt) {
    if (std::ranges::count(stmt.variables, &variable) == 0) return;
    for (const ir::Variable* each : stmt.variables) {
      if (!isFileScope(*each->type) || each->isUnusual || stmt.needsSpelling || isNamedInPassing(*each) ||
          (each->initializer && !isSelfContained(*each->initializer)))
        cannotMove(fmt::format("the static '{}' would have to move out of its function", each->name),
                   each->location, "declare it at file scope");
      ir::Variable& moved = build_.program.make(*each);
      moved.name = edits_.freshName(fmt::format("heddle_{}_{}", variable.function->name, each->name));
      moved.unit = variable.function->unit;
      moved.function = nullptr;
      owner.hoisted[each] = &moved;
    }
  });
  return *owner.hoisted.at(&variable);
}

const ir::Expr* Reach::addressOf(const ir::Variable& variable) {
  if (isVisible(variable)) return build_.addressOf(build_.ref(variable));
  const ir::Unit* home = variable.function ? variable.function->unit : variable.unit;
  if (variable.storage != ir::Storage::Static || !home || variable.name.empty() ||
      variable.function == loop_.function)
    cannotMove(
        fmt::format("it needs the address of '{}', which cannot be named before the loop", variable.name),
        variable.location, "declare it above the loop");
  const bool isElsewhere = home != loop_.function->unit;
  const ir::Variable*& constant = edits_.addresses[{&variable, isElsewhere}];
  if (!constant) {
    // One text may be compiled several times, with macros that rename its functions.
    std::string identity = home->file->text;
    for (const ir::Function* function : home->functions) identity += function->name;
    const std::string suffix = isElsewhere ? fmt::format("_{:08x}", fingerprint(identity)) : "";
    ir::Variable& made = build_.variable(edits_.freshName("heddle_address_of_" + variable.name + suffix),
                                         build_.asConst(build_.voidPointer()), ir::Storage::Static);
    made.unit = home;
    made.isExported = isElsewhere;
    made.initializer = build_.cast(
        build_.voidPointer(), build_.addressOf(build_.ref(variable.function ? hoist(variable) : variable)));
    constant = &made;
  }
  // Declared here, and defined at the end of the variable's own unit.
  ir::Variable& declared = build_.program.make(*constant);
  declared.initializer = nullptr;
  declared.unit = isElsewhere ? nullptr : home;
  std::vector<const ir::Stmt*>& before = edits_.of(*loop_.function).before;
  const auto declaresIt = [&](const ir::Stmt* item) {
    return !item->variables.empty() && item->variables[0]->name == declared.name;
  };
  if (std::ranges::none_of(before, declaresIt)) before.insert(before.begin(), build_.declare(declared));
  return build_.ref(declared);
}

} // namespace heddle::transform

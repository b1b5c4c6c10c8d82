#include "transform/outline.h"

#include "ir/lexing.h"
#include "ir/printable.h"
#include "ir/walk.h"
#include "support/text.h"
#include "transform/evaluate.h"
#include "transform/inlining.h"

#include <algorithm>
#include <fmt/format.h>

namespace heddle::transform {

using ir::ExprKind;

namespace {

/// Whether one of `variables` has a name that the type is written with. Parameters come before all else.
bool isHidden(const ir::Type& type, const analysis::VariableSet& variables) {
  if (!type.name.empty()) return std::ranges::count(variables, type.name, &ir::Variable::name) > 0;
  return (type.element && isHidden(*type.element, variables)) ||
         std::ranges::any_of(type.parameters,
                             [&](const ir::Type* part) { return isHidden(*part, variables); });
}

/// The text up to the brace in `struct point { int x, y; } origin;`, or nothing if it is not that simple.
std::string tagDefinedBy(const ir::Stmt& declaration, const ir::Function& function) {
  const auto defines = [](const ir::Directive& each) { return each.kind == ir::Directive::Kind::Define; };
  if (declaration.variables.empty() || !declaration.spelling ||
      !ir::directivesIn(declaration.spelling).empty() || std::ranges::any_of(function.directives, defines))
    return {};
  const std::string line = ir::onOneLine(declaration.spelling.text());
  std::string_view text = line;
  const auto skipSpace = [](std::string_view rest) {
    return rest.substr(std::min(rest.find_first_not_of(ir::whiteSpace), rest.size()));
  };
  while (ir::firstWord(text) == "static" || ir::firstWord(text) == "const")
    text = skipSpace(text.substr(ir::firstWord(text).size()));
  std::size_t end = text.find('{');
  if (end == std::string_view::npos) return {};
  for (int depth = 1; depth > 0 && ++end < text.size();)
    depth += int(text[end] == '{') - int(text[end] == '}');
  if (end == text.size()) return {};
  const std::string_view tag = text.substr(0, end + 1), rest = skipSpace(text.substr(end + 1));
  const std::array<std::string_view, 3> keywords{"struct", "union", "enum"};
  // An attribute after the brace would belong to the type.
  const bool isSimple = std::ranges::count(keywords, ir::firstWord(tag)) > 0 &&
                        tag.find_first_of("'\"") == std::string_view::npos &&
                        (rest.starts_with('*') || ir::firstWord(rest) == declaration.variables[0]->name) &&
                        std::ranges::none_of(keywords, [&](auto word) { return contains(rest, word); });
  return isSimple ? std::string(tag) : std::string();
}

/// Whether `stmt` holds `region`. If so, adds the variables that plain assignments on the way there set.
bool findSetBefore(const ir::Stmt& stmt, const ir::Stmt& region, analysis::VariableSet& set) {
  const auto note = [&](const ir::Stmt* before) {
    if (before && before->kind == ir::StmtKind::Expression)
      ir::forEachExpr(*before, [&](const ir::Expr& expr) {
        if (const ir::Variable* target = ir::assignedVariable(expr)) set.insert(target);
      });
  };
  const auto child = std::ranges::find_if(
      stmt.stmts, [&](const ir::Stmt* each) { return each && findSetBefore(*each, region, set); });
  if (&stmt != &region && child == stmt.stmts.end()) return false;
  note(stmt.init());
  if (stmt.kind == ir::StmtKind::Block) std::for_each(stmt.stmts.begin(), child, note);
  return true;
}

/// A name that the new function binds to a copy would mean the original again below such a declaration.
void checkLocalExterns(const ir::Stmt& moved, const std::set<const ir::Stmt*>& inside) {
  ir::forEachExpr(moved, [&](const ir::Expr& expr) {
    if (expr.kind != ExprKind::Variable || expr.variable->function) return;
    for (const ir::Stmt* declaration : expr.mentions.declarations)
      if (inside.contains(declaration))
        cannotMove(fmt::format("it declares '{}' as extern", expr.variable->name), declaration->location,
                   "declare it at file scope");
  });
}

} // namespace

Outliner::Outliner(const analysis::Facts& facts, const ir::Builder& build, const analysis::Loop& region,
                   const ir::Stmt& moved, const std::string& structName)
    : record(build.record(structName)),
      receiver(build.variable("heddle_shared", build.pointerTo(build.recordType(record)))), facts_(facts),
      build_(build), region_(region) {
  survey(moved);
}

Outliner::Outliner(const analysis::Facts& facts, const ir::Builder& build, const analysis::Loop& region,
                   const ir::Stmt& moved, Outliner& sibling)
    : record(sibling.record), receiver(sibling.receiver), facts_(facts), build_(build), region_(region),
      values_(sibling.values_) {
  survey(moved);
}

void Outliner::survey(const ir::Stmt& moved) {
  const analysis::Syntax syntax = analysis::syntaxOf(moved);
  std::ranges::set_difference(syntax.named, syntax.declared, std::inserter(outside_, outside_.end()),
                              analysis::InSourceOrder());
  for (const ir::Variable* variable : syntax.declared)
    if (!variable->isLocal() && !variable->type->isConst)
      cannotMove(fmt::format("it declares the static '{}', of which there would be two", variable->name),
                 variable->location, "declare it above the loop");
  ir::forEachStmt(moved, [&](const ir::Stmt& stmt) { statementsInside_.insert(&stmt); });
  checkLocalExterns(moved, statementsInside_);

  std::set<const ir::Expr*> loaded, decayed;
  const auto noteMentions = [&](const ir::Node& node) {
    needDeclarations(node.mentions, node.location);
    for (const ir::Variable* variable : node.mentions.variables)
      if (!syntax.declared.contains(variable)) mentioned_.insert(variable);
  };
  ir::forEachStmt(moved, [&](const ir::Stmt& stmt) {
    noteMentions(stmt);
    for (const ir::Variable* variable : stmt.variables)
      if (variable->initializer && !isSelfContained(*variable->initializer))
        ir::forEachExpr(*variable->initializer, [&](const ir::Expr& part) {
          noteMentions(part);
          if (part.variable && part.variable->function && !syntax.declared.contains(part.variable))
            mentioned_.insert(part.variable);
        });
  });
  ir::forEachExpr(moved, [&](const ir::Expr& expr) {
    noteMentions(expr);
    if (expr.kind == ExprKind::Load || (expr.kind == ExprKind::Member && loaded.contains(&expr)))
      loaded.insert(expr.operands[0]);
    if (expr.kind == ExprKind::Decay) decayed.insert(expr.operands[0]);

    if (expr.kind != ExprKind::Variable) return;
    if (!loaded.contains(&expr)) notOnlyLoaded_.insert(expr.variable);
    if (!decayed.contains(&expr)) notOnlyDecayed_.insert(expr.variable);
  });
}

void Outliner::needDeclarations(const ir::Mentions& mentions, ir::Location where) {
  for (const ir::Stmt* declaration : mentions.declarations) {
    if (declaration && !statementsInside_.insert(declaration).second) continue;
    const std::string tag = declaration ? tagDefinedBy(*declaration, *region_.function) : "";
    if (!declaration || !declaration->mentions.variables.empty() ||
        (tag.empty() && (declaration->kind != ir::StmtKind::DeclareOther || !declaration->exprs.empty())))
      cannotMove("it uses a type that cannot be declared again outside this function",
                 declaration ? declaration->location : where, "declare the type at file scope");
    declarations_.emplace(declaration->location.offset,
                          tag.empty() ? declaration
                                      : build_.declare(build_.variable("", build_.namedType(tag))));
    needDeclarations(declaration->mentions, declaration->location);
  }
}

void Outliner::needDeclarations(const ir::Type& type, ir::Location where) {
  if (type.declaration) needDeclarations(ir::Mentions{{}, {type.declaration}}, where);
  if (!type.name.empty()) return;
  if (type.element) needDeclarations(*type.element, where);
  for (const ir::Type* parameter : type.parameters) needDeclarations(*parameter, where);
}

/// `type`, which is that of `variable` or a part of it, as the new function can write it.
const ir::Type* Outliner::inside(const ir::Type* type, const ir::Variable& variable) {
  const bool hidden = isHidden(*type, outside_);
  if (!type->builtinName.empty() && (hidden || !isFileScope(*type))) return build_.portable(type);
  if (hidden && (!type->name.empty() || type->kind == ir::TypeKind::Function))
    cannotMove(fmt::format("a variable hides the name of the type of '{}'", variable.name), variable.location,
               "rename that variable");
  if (!type->isVariablyModified() && !hidden) {
    if (!ir::isPrintable(*type))
      cannotMove(fmt::format("the type of '{}' has no name", variable.name), variable.location,
                 "give the type a name");
    needDeclarations(*type, variable.location);
    return type;
  }
  ir::Type& copy = build_.program.make(*type);
  copy.element = inside(type->element, variable);
  if (!type->length) return &copy;
  if (!lengths_.contains(type->length)) {
    const std::string name = fmt::format("heddle_length_{}", record.fields.size() + 1);
    addMember(name, build_.types.sizeType, lengthThrough(build_, variable, *type->length));
    lengths_[type->length] =
        addParameter(name, build_.types.sizeType, [this, name] { return received(name); });
  }
  copy.length = lengths_.at(type->length);
  return &copy;
}

void Outliner::addMember(const std::string& name, const ir::Type* type, const ir::Expr* value) {
  if (std::ranges::count(record.fields, name, &ir::Field::name) > 0) return; // A sibling has added it.
  build_.addField(record, name, type);
  if (value) values_.emplace_back(name, value);
}

const ir::Expr* Outliner::addParameter(const std::string& name, const ir::Type* type,
                                       std::function<const ir::Expr*()> argument) {
  parameters_.push_back(&build_.variable(name, type, ir::Storage::Parameter));
  arguments_.push_back(std::move(argument));
  return build_.ref(*parameters_.back());
}

const ir::Expr* Outliner::received(const std::string& name) const {
  return build_.member(build_.ref(receiver), name);
}

const ir::Type* Outliner::storedType(const ir::Variable& variable) const {
  const ir::Type* type = build_.unqualified(variable.type);
  if (isFileScope(*type)) return type;
  if (!type->isPointer() && type->builtinName.empty())
    cannotMove(fmt::format("the type of '{}' is not known outside this function", variable.name),
               variable.location, "declare the type at file scope");
  return build_.portable(type);
}

const ir::Expr* Outliner::stored(const ir::Variable& variable) const {
  const bool isErased = variable.type->isPointer() && !isFileScope(*build_.unqualified(variable.type));
  return isErased ? build_.cast(build_.voidPointer(), build_.ref(variable)) : build_.ref(variable);
}

/// Binds `name` to the struct's member for `variable`. A type that the body declares cannot be a parameter's.
void Outliner::bindPointer(const ir::Variable& variable, const std::string& name, const ir::Type* type,
                           const Convert& convert) {
  const auto argument = [this, member = name, convert] {
    return convert ? convert(received(member)) : received(member);
  };
  const ir::Type* innermost = type;
  while (innermost->isVariablyModified()) innermost = innermost->element;
  if (isFileScope(*innermost)) {
    addParameter(name, type, argument);
    return;
  }
  const ir::Expr* erased = addParameter("heddle_untyped_" + variable.name, build_.voidPointer(), argument);
  declarations_.emplace(variable.location.offset, build_.declare(build_.variable(name, type), erased));
}

void Outliner::passValue(const ir::Variable& variable, bool isRestrict, const Convert& convert) {
  // A parameter cannot be given an alignment, which `__alignof__` would show.
  if (variable.alignment == 0 || !isMentioned(variable)) bound_.insert(&variable);
  const ir::Type* type = inside(variable.type, variable);
  addMember(variable.name, storedType(variable), stored(variable));
  bindPointer(variable, variable.name, isRestrict && !isMentioned(variable) ? build_.asRestrict(type) : type,
              convert);
}

void Outliner::passAddress(const ir::Variable& variable, const Convert& convert, bool isRestrict) {
  if (variable.isRegister)
    cannotMove(fmt::format("'{}' is a register variable, so it has no address", variable.name),
               variable.location);
  const auto [name, type] = pointerFor(variable);
  const ir::Expr* address =
      name == variable.name ? build_.ref(variable) : build_.addressOf(build_.ref(variable));
  const bool keepsType = isFileScope(*type->element);
  addMember(name, keepsType ? type : build_.voidPointer(),
            keepsType ? address : build_.cast(build_.voidPointer(), address));
  bindPointer(variable, name, isRestrict && !isMentioned(variable) ? build_.asRestrict(type) : type, convert);
}

void Outliner::bindAddress(const ir::Variable& variable, const ir::Expr* address) {
  const auto [name, type] = pointerFor(variable);
  declarations_.emplace(variable.location.offset, build_.declare(build_.variable(name, type), address));
}

/// The name and type of the pointer that stands for a variable. An array that only decays keeps its name.
std::pair<std::string, const ir::Type*> Outliner::pointerFor(const ir::Variable& variable) {
  if (variable.type->isArray() && !notOnlyDecayed_.contains(&variable))
    return {variable.name, build_.pointerTo(inside(variable.type->element, variable))};
  const ir::Variable& pointer =
      build_.variable("heddle_the_" + variable.name, build_.pointerTo(inside(variable.type, variable)));
  pointers_[&variable] = &pointer;
  return {pointer.name, pointer.type};
}

void Outliner::declareOwn(const ir::Variable& variable, const ir::Type* type, const ir::Expr* initializer) {
  if (type == variable.type) bound_.insert(&variable);
  ir::Variable& own = build_.variable(variable.name, inside(type, variable));
  if (type == variable.type) own.alignment = variable.alignment;
  declarations_.emplace(variable.location.offset, build_.declare(own, initializer));
}

bool Outliner::tryRedeclare(const ir::Variable& variable) {
  const ir::Expr* initializer = facts_.initializer(variable);
  const bool fits =
      initializer && isSelfContained(*initializer) && isFileScope(*variable.type) && !variable.isUnusual;
  if (!fits || (!initializer->spelling && initializer->kind == ExprKind::InitList)) return false;
  bool hidden = isHidden(*variable.type, outside_);
  ir::forEachExpr(*initializer, [&](const ir::Expr& part) {
    hidden |= isHidden(*part.type, outside_) || (part.otherType && isHidden(*part.otherType, outside_)) ||
              std::ranges::count(outside_, part.text, &ir::Variable::name) > 0;
  });
  if (hidden) return false;
  bound_.insert(&variable);
  ir::Variable& again = build_.variable(variable.name, variable.type,
                                        variable.isLocal() ? ir::Storage::Automatic : ir::Storage::Static);
  again.unit = region_.function->unit;
  again.alignment = variable.alignment;
  declarations_.emplace(variable.location.offset, build_.declare(again, initializer));
  return true;
}

const ir::Expr* Outliner::rebind(const ir::Expr& expr) const {
  if (expr.kind == ExprKind::FunctionName) return build_.named(expr.text);
  const auto pointer = expr.kind == ExprKind::Variable ? pointers_.find(expr.variable) : pointers_.end();
  return pointer == pointers_.end() ? &expr : build_.deref(build_.ref(*pointer->second));
}

const ir::Stmt* Outliner::define(const std::string& name, ir::Builder::Stmts statements, std::string comment,
                                 const ir::Type* result) {
  for (const ir::Variable* variable : mentioned_)
    if (!bound_.contains(variable))
      cannotMove(fmt::format("a type or a constant in it depends on the declaration of '{}'", variable->name),
                 variable->location);
  ir::Builder::Stmts body;
  for (const auto& entry : declarations_) body.push_back(entry.second);
  const auto code = std::ranges::find_if(
      statements, [](const ir::Stmt* stmt) { return stmt->kind != ir::StmtKind::Declare; });
  body.insert(body.end(), statements.begin(), code);
  analysis::VariableSet read;
  std::set<const ir::Expr*> overwritten;
  ir::forEachExpr(*build_.block(statements), [&](const ir::Expr& expr) {
    if (expr.kind == ExprKind::Assign || expr.kind == ExprKind::Increment)
      overwritten.insert(expr.operands[0]);
    if (expr.variable && !overwritten.contains(&expr)) read.insert(expr.variable);
  });
  // The original was read elsewhere, and the copy must not draw a warning for being only set.
  for (const ir::Variable* variable : outside_)
    if (!read.contains(variable) && bound_.contains(variable))
      body.push_back(build_.evaluate(build_.cast(build_.types.voidType, build_.ref(*variable))));
  body.insert(body.end(), code, statements.end());
  if (record.fields.empty()) addMember("heddle_nothing", build_.types.charType, nullptr);
  ir::Stmt definition =
      *build_.define(build_.function(name, result ? result : build_.types.voidType, parameters_),
                     build_.block(std::move(body)), std::move(comment));
  if (losesInlining(facts_, *region_.function->unit, definition.body()))
    definition.text = "HEDDLE_INLINES_CALLS";
  return &build_.program.make(std::move(definition));
}

const ir::Expr* Outliner::call(const ir::Function& function) const {
  ir::Builder::Exprs arguments;
  for (const auto& argument : arguments_) arguments.push_back(argument());
  return build_.call(function, std::move(arguments));
}

ir::Builder::Stmts Outliner::fill(const ir::Expr* shared) const {
  analysis::VariableSet set;
  findSetBefore(*region_.function->body, *region_.stmt, set);
  bool mayBeUnset = false;
  ir::Builder::Stmts statements;
  for (const auto& [name, value] : values_) {
    statements.push_back(build_.set(build_.member(shared, name), value));
    const ir::Variable* input = (value->kind == ExprKind::Cast ? value->operand(0) : *value).variable;
    mayBeUnset |= input && input->storage == ir::Storage::Automatic && facts_.isPlain(*input) &&
                  !facts_.initializer(*input) && !set.contains(input);
  }
  if (!mayBeUnset) return statements;
  // The code may read an input only when it was set. Each compiler must also pass over the other's warnings.
  const auto diagnostic = [&](std::string_view words) {
    return build_.pragma(fmt::format("GCC diagnostic {}", words), {}, nullptr);
  };
  statements.insert(statements.begin(), {diagnostic("push"), diagnostic(R"(ignored "-Wpragmas")"),
                                         diagnostic(R"(ignored "-Wunknown-warning-option")"),
                                         diagnostic(R"(ignored "-Wmaybe-uninitialized")")});
  statements.push_back(diagnostic("pop"));
  return statements;
}

} // namespace heddle::transform

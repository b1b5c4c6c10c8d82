#include "strategy/affine/instance.h"

#include "ir/printable.h"
#include "ir/rewrite.h"
#include "ir/walk.h"
#include "strategy/affine/instance_width.h"
#include "strategy/affine/sets.h"
#include "support/error.h"
#include "transform/bind.h"

#include <algorithm>
#include <fmt/format.h>

namespace heddle::strategy::affine {
namespace {

using analysis::AtomId;
using analysis::AtomKind;
using ir::ExprKind;

std::string coordinateName(std::size_t dimension) { return fmt::format("coordinate_{}", dimension); }

/// The first `count` subscripts of a reference, in terms of parameters that stand for the coordinates.
std::vector<isl::ast_expr> subscriptsOf(const Statement& statement, const Reference& reference, int count) {
  renewAllowance(statement.domain.ctx());
  isl::id_list ids(statement.domain.ctx(), 0);
  for (std::size_t i = 0; i < statement.loops.size(); ++i)
    ids = ids.add(isl::id(ids.ctx(), coordinateName(i)));
  const isl::set elements = reference.elements.intersect_domain(statement.domain)
                                .bind_domain(isl::multi_id(statement.domain.space(), ids));
  std::vector<isl::ast_expr> subscripts;
  for (int dimension = 0; dimension < count; ++dimension) {
    const isl::pw_aff subscript = lowest(elements, dimension);
    subscripts.push_back(astOf(subscript, subscript.domain()));
  }
  return subscripts;
}

/// `a` and `b` for `x[a][b]`.
Exprs ownSubscripts(const ir::Expr& lvalue) {
  if (lvalue.isImplicit && lvalue.operands.size() == 1) return ownSubscripts(lvalue.operand(0));
  if (lvalue.kind != ExprKind::Index) return {};
  Exprs subscripts = ownSubscripts(lvalue.operand(0));
  subscripts.push_back(lvalue.operands[1]);
  return subscripts;
}

/// What `text` names, and what it does more with than to set it.
struct Uses {
  explicit Uses(const ir::Stmt& text) {
    std::set<const ir::Expr*> targets;
    const auto noteMentions = [&](const ir::Node& node) {
      named.insert(node.mentions.variables.begin(), node.mentions.variables.end());
    };
    ir::forEachStmt(text, noteMentions);
    ir::forEachExpr(text, [&](const ir::Expr& expr) {
      noteMentions(expr);
      if (ir::assignedVariable(expr)) targets.insert(expr.operands[0]);
      if (expr.kind != ExprKind::Variable) return;
      named.insert(expr.variable);
      if (!targets.contains(&expr)) read.insert(expr.variable);
    });
  }
  std::set<const ir::Variable*> named;
  std::set<const ir::Variable*> read;
};

std::vector<const ir::Variable*> declaredBy(const Stmts& text) {
  std::vector<const ir::Variable*> variables;
  for (const ir::Stmt* stmt : text)
    variables.insert(variables.end(), stmt->variables.begin(), stmt->variables.end());
  return variables;
}

/// How many statements of `text` come before a variable's scope. In those, its name may mean something else.
std::size_t placeOf(const ir::Variable& variable, const Stmts& text) {
  const auto isInScope = [&](const ir::Stmt* stmt) {
    return !variable.isLocal() || !stmt->location || stmt->location.offset >= variable.location.offset ||
           Uses(*stmt).named.contains(&variable);
  };
  return std::ranges::find_if(text, isInScope) - text.begin();
}

} // namespace

Instances::Instances(Code& code, const Memory& memory)
    : code_(code), memory_(memory), nest_(code.nest), build_(code.build) {
  for (const Statement& statement : nest_.statements)
    for (const Binding& binding : statement.bindings) bindings_.insert(binding.variable);
  for (const Array& array : nest_.arrays)
    if (array.scalar && array.isTemporary) bindings_.insert(array.scalar);
}

const ir::Stmt* Instances::run(const Instance& instance) {
  code_.countCopy();
  const Stmts& text = statementOf(instance).text;
  if (!text.empty()) return bound(instance, text, true);
  return store(instance, 1, lvalue(instance, 0));
}

const ir::Stmt* Instances::use(const Instance& instance, std::size_t reference,
                               const std::function<const ir::Expr*(const ir::Expr*)>& action) {
  return bound(instance, {build_.evaluate(action(lvalue(instance, reference)))}, false);
}

const ir::Stmt* Instances::load(const Instance& instance, std::size_t reference, const ir::Expr* other) {
  return use(instance, reference, [&](const ir::Expr* own) { return build_.assign(other, own); });
}

const ir::Stmt* Instances::store(const Instance& instance, std::size_t reference, const ir::Expr* other) {
  return use(instance, reference, [&](const ir::Expr* own) { return build_.assign(own, other); });
}

// ---- References ----

const ir::Expr* Instances::lvalue(const Instance& instance, std::size_t reference) {
  const Reference& own = statementOf(instance).references[reference];
  if (memory_.ofArray(own.array)) return element(instance, reference);
  ensure(!own.where.empty(), "a reference has neither text nor room");
  return own.where.front();
}

/// The stand-in for a reference, or its element of a temporary.
const ir::Expr* Instances::element(const Instance& instance, std::size_t reference,
                                   const Exprs& lastSubscripts) {
  if (instance.standIns.contains(reference)) return instance.standIns.at(reference);
  const Statement& statement = statementOf(instance);
  const Reference& own = statement.references[reference];
  const Memory::Store* store = memory_.ofArray(own.array);
  ensure(store != nullptr, "a temporary has no room");
  const int count = int(store->room.axes.size()) - int(lastSubscripts.size());
  ensure(count >= 0, "a reference has more subscripts than its temporary");
  if (!subscripts_.contains({&own, count})) subscripts_[{&own, count}] = subscriptsOf(statement, own, count);
  for (std::size_t i = 0; i < instance.coordinates.size(); ++i)
    code_.bind(coordinateName(i), instance.coordinates[i]);
  Exprs subscripts;
  for (const isl::ast_expr& subscript : subscripts_[{&own, count}])
    subscripts.push_back(code_.expr(subscript));
  for (const ir::Expr* subscript : lastSubscripts) subscripts.push_back(code_.onEntry.widened(subscript));
  return memory_.element(*store, subscripts);
}

Stmts Instances::rewritten(const Instance& instance, const Stmts& text, const Widening& widening) {
  const std::vector<Reference>& references = statementOf(instance).references;
  std::map<const ir::Expr*, std::size_t> replaced;
  for (std::size_t i = 0; i < references.size(); ++i)
    if (instance.standIns.contains(i) || nest_.arrays[references[i].array].isTemporary)
      for (const ir::Expr* where : references[i].where) replaced[where] = i;
  const auto onExpr = [&](const ir::Expr& expr) {
    if (widening.narrowed.contains(&expr.source())) return build_.cast(build_.portable(expr.type), &expr);
    const auto found = replaced.find(&expr.source());
    if (found == replaced.end()) return &expr;
    return element(instance, found->second,
                   references[found->second].isExact ? Exprs() : ownSubscripts(expr));
  };
  Stmts result;
  for (const ir::Stmt* stmt : text) result.push_back(ir::rewrite(build_.program, *stmt, {.onExpr = onExpr}));
  return result;
}

// ---- Bindings ----

const ir::Expr* Instances::baseOf(AtomId base) {
  const ir::Expr*& known = bases_[base];
  if (known) return known;
  const analysis::Atom& atom = nest_.facts->symbols[base];
  const std::string stem = (atom.variable ? atom.variable->name : "pointer") + "_base";
  const ir::Expr* value = build_.cast(build_.voidPointer(), code_.onEntry.pointer(base));
  const bool isParameter = atom.kind == AtomKind::Entry     ? !isBinding(*atom.variable)
                           : atom.kind == AtomKind::Address ? atom.variable->isLocal()
                                                            : false;
  if (isParameter) {
    if (atom.kind == AtomKind::Address && atom.variable->type->isArray())
      value = build_.cast(build_.voidPointer(), build_.ref(*atom.variable));
    derived_.push_back({.variable = &code_.fresh(stem, build_.voidPointer()), .value = value});
    return known = build_.ref(*derived_.back().variable);
  }
  const bool isRestrict = atom.kind == AtomKind::Entry && transform::isRestrict(*nest_.facts, *atom.variable);
  return known = code_.addInput(stem, build_.voidPointer(), value, isRestrict);
}

const ir::Expr* Instances::valueOf(const Instance& instance, const Binding& binding) {
  if (!binding.value) return nullptr;
  const Statement& statement = statementOf(instance);
  transform::Evaluator evaluate = code_.onEntry.with([&](AtomId atom) -> const ir::Expr* {
    for (std::size_t i = 0; i < statement.loops.size(); ++i)
      if (nest_.loops[statement.loops[i]].coordinate == atom) return instance.coordinates[i];
    return nest_.facts->symbols[atom].depth == 0 ? code_.input({atom}) : nullptr;
  });
  if (binding.base == AtomId::None) return evaluate.number(*binding.value);
  const ir::Type* type = code_.writable(binding.variable->type, binding.variable->name);
  const std::int64_t size = type->element->size.value_or(0);
  if (size > 0 && type->element->kind != ir::TypeKind::Void && binding.value->content() % size == 0)
    return code_.plus(build_.cast(type, baseOf(binding.base)), evaluate.number(binding.value->over(size)));
  return build_.call("heddle_offset", {baseOf(binding.base), evaluate.number(*binding.value)},
                     build_.voidPointer());
}

/// `isWhole` says that `text` is the statement's own, so that its scalars are loaded and stored.
const ir::Stmt* Instances::bound(const Instance& instance, const Stmts& text, bool isWhole) {
  std::set<const ir::Variable*> counters;
  for (const Binding& binding : statementOf(instance).bindings) {
    const ir::Type& type = *binding.variable->type;
    if (binding.value && !binding.isAssigned && type.kind == ir::TypeKind::Integer && type.bits < 64 &&
        !nest_.region.function->unit->wrapsSigned)
      counters.insert(binding.variable);
  }
  const ir::Stmt* wide = boundWith(instance, text, isWhole, widen(text, counters));
  return ir::firstUnprintable(*wide) ? boundWith(instance, text, isWhole, {}) : wide;
}

const ir::Stmt* Instances::boundWith(const Instance& instance, const Stmts& text, bool isWhole,
                                     const Widening& widening) {
  const Statement& statement = statementOf(instance);
  Stmts body = rewritten(instance, text, widening);
  if (analysis::syntaxOf(*build_.block(body)).continues) body = {build_.once(build_.block(body))};
  std::vector<Binding> bindings = statement.bindings;
  std::map<const ir::Variable*, const ir::Expr*> kept;
  for (std::size_t i = 0; isWhole && i < statement.references.size(); ++i) {
    const Reference& reference = statement.references[i];
    const Array& array = nest_.arrays[reference.array];
    if (!array.scalar || !array.isTemporary) continue;
    if (reference.reads) kept[array.scalar] = element(instance, i);
    if (reference.writes) body.push_back(build_.set(element(instance, i), build_.ref(*array.scalar)));
    if (std::ranges::count(bindings, array.scalar, &Binding::variable) == 0)
      bindings.push_back({.variable = array.scalar, .isAssigned = true});
  }

  const Uses uses(*build_.block(body));
  std::vector<const ir::Variable*> declared = declaredBy(text);
  std::map<std::size_t, Stmts> declarations;
  for (const Binding& binding : bindings) {
    const ir::Variable& variable = *binding.variable;
    if (!uses.named.contains(&variable) || std::ranges::count(declared, &variable) > 0) continue;
    if (std::ranges::count(declared, variable.name, &ir::Variable::name) > 0)
      transform::cannotMove(fmt::format("it uses two variables named '{}' side by side", variable.name),
                            variable.location, "rename one of them");
    const ir::Type* type = widening.variables.contains(&variable)
                               ? build_.types.wideType
                               : code_.writable(variable.type, variable.name);
    const ir::Expr* value = kept.contains(&variable) ? kept[&variable] : valueOf(instance, binding);
    if (binding.value && type->isInteger() && type != build_.types.wideType) value = build_.cast(type, value);
    const bool isConstant = binding.value && !binding.isAssigned && widening.variables.contains(&variable);
    declarations[placeOf(variable, body)].push_back(
        build_.declare(build_.variable(variable.name, isConstant ? build_.asConst(type) : type), value));
    declared.push_back(&variable);
  }
  Stmts block;
  for (std::size_t place = 0; place < body.size(); ++place) {
    append(block, declarations[place]);
    block.push_back(body[place]);
  }
  // Other statements read these, and this one must not draw a warning.
  for (const ir::Variable* variable : declared)
    if (!uses.read.contains(variable))
      block.push_back(build_.evaluate(build_.cast(build_.types.voidType, build_.ref(*variable))));
  return block.size() == 1 ? block.front() : build_.block(block);
}

} // namespace heddle::strategy::affine

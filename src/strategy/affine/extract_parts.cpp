// Finds the loops and conditions that are affine, and gives each such loop its coordinate.
//
// The walker counts trips from 0, so in `for (j = i + 1; j < n; j++)` it has j = i + 1 + k. With the
// coordinate c = j, that counter k is c - i - 1, and subscripts read as they do in the source.
#include "ir/walk.h"
#include "strategy/affine/extraction.h"

#include <algorithm>

namespace heddle::strategy::affine {

using namespace analysis;
using ir::ExprKind;
using ir::StmtKind;

namespace {

/// Inside a longer loop, loops this small are better unrolled than scheduled.
constexpr std::int64_t tinyTrips = 8;
constexpr std::int64_t tinyInstances = 64;

bool isShort(const Visit& loop) {
  return loop.trips && loop.trips->constant() && *loop.trips->constant() <= tinyTrips;
}

/// How often its innermost statement runs, if that is tiny.
std::optional<std::int64_t> tinySize(const Visit& visit) {
  std::int64_t most = 1;
  for (const Visit& inner : visit.inside) {
    const std::optional<std::int64_t> size = tinySize(inner);
    if (!size) return std::nullopt;
    most = std::max(most, *size);
  }
  if (visit.counter == AtomId::None) return most;
  if (!isShort(visit) || most * *visit.trips->constant() > tinyInstances) return std::nullopt;
  return most * *visit.trips->constant();
}

void forEachNode(const ir::Stmt& root, const std::function<void(const ir::Node&)>& visit) {
  ir::forEachStmt(root, visit);
  ir::forEachExpr(root, visit);
}

/// Whether no pointer to it is ever made, except on the way to an element.
bool isOnlyIndexed(const ir::Variable& variable, const ir::Stmt& block) {
  int unexplained = 0;
  forEachNode(block, [&](const ir::Node& node) {
    unexplained += int(std::ranges::count(node.mentions.variables, &variable));
  });
  ir::forEachExpr(block, [&](const ir::Expr& expr) {
    const bool accesses =
        expr.kind == ExprKind::Load || expr.kind == ExprKind::Assign || expr.kind == ExprKind::Increment;
    if (expr.variable == &variable) ++unexplained;
    if (accesses && rootVariable(expr.operand(0)) == &variable) --unexplained;
  });
  return unexplained == 0;
}

bool mayHoist(const ir::Stmt& declaration, const ir::Variable& variable) {
  const auto isQuiet = [](const ir::Expr* length) { return !ir::hasSideEffects(*length); };
  return variable.isLocal() && variable.type->isArray() && !variable.isUnusual &&
         std::ranges::count(declaration.exprs, nullptr) == std::ssize(declaration.exprs) &&
         std::ranges::all_of(ir::lengthsWrittenIn(declaration), isQuiet);
}

class PartFinder {
public:
  explicit PartFinder(Extraction& region) : region_(region), symbols_(region.symbols) {
    const ir::Stmt& all = *region.walked.body.stmt;
    forEachNode(all, [&](const ir::Node& node) {
      typeDeclarations_.insert(node.mentions.declarations.begin(), node.mentions.declarations.end());
    });
    for (const ir::Variable* variable : region.facts.syntax(all).declared)
      for (const ir::Type* type = variable->type; type; type = type->element)
        typeDeclarations_.insert(type->declaration);
  }

  Part open(const Visit& visit, const Scope& scope, bool isInLongLoop) {
    Part part = closed(visit, scope, *visit.stmt);
    if (visit.counter != AtomId::None)
      openLoop(part, isInLongLoop);
    else if (visit.stmt->kind == StmtKind::Block)
      openBlock(part, isInLongLoop);
    else if (visit.stmt->kind == StmtKind::If || visit.stmt->kind == StmtKind::DoWhile)
      openChoice(part, isInLongLoop);
    part.hasLoops = std::ranges::any_of(part.children, &Part::hasLoops);
    return part;
  }

private:
  Part closed(const Visit& visit, const Scope& scope, const ir::Stmt& text) {
    Part part{.visit = &visit, .text = &text, .scope = scope, .path = region_.inputs.straighten(visit.path)};
    part.syntax = syntaxOfAll({&text});
    part.exposed = liveThrough({&text}, {}).before;
    const VariableSet lasting = liveThrough({&text}, part.syntax.assigned).before;
    for (const ir::Variable* variable : part.syntax.assigned)
      if (!lasting.contains(variable)) part.killed.insert(variable);
    return part;
  }

  bool isAffine(const Cond& cond, const Scope& scope) {
    return !symbols_.hasUnknown(cond) &&
           region_.inputs.isAffine(region_.nest.affine->holds(inCoordinates(symbols_, scope, cond)),
                                   coordinatesOf(region_.nest, scope));
  }

  /// Whether nothing but scalars would be missed if its conditions and steps were never run.
  bool hasQuietHeader(const Visit& visit) const {
    bool isQuiet = true;
    for (const ir::Expr* expr : visit.stmt->exprs) {
      if (!expr) continue;
      ir::forEachExpr(*expr, [&](const ir::Expr& part) {
        const bool assigns = part.kind == ExprKind::Assign || part.kind == ExprKind::Increment;
        const ir::Variable* assigned = ir::assignedVariable(part);
        isQuiet &= !assigns || (assigned && region_.changing.contains(assigned));
        isQuiet &= part.kind != ExprKind::Statements && part.kind != ExprKind::CompoundLiteral &&
                   part.kind != ExprKind::Opaque;
        isQuiet &= part.kind != ExprKind::Call || region_.facts.effects.of(part).writes.empty();
      });
    }
    return isQuiet;
  }

  /// The last statement of `block` that must stay with statement `at`, for what that declares.
  std::size_t lastUser(const Visit& block, std::size_t at) const {
    const ir::Stmt& stmt = *block.inside[at].stmt;
    const std::size_t end = block.inside.size() - 1;
    if (stmt.kind == StmtKind::DeclareOther || typeDeclarations_.contains(&stmt)) return end;
    if (stmt.kind != StmtKind::Declare && stmt.kind != StmtKind::Expression) return at;
    std::size_t last = at;
    for (const ir::Variable* variable : region_.facts.syntax(stmt).declared) {
      if (isFree(*variable) || region_.walked.hoisted.contains(variable)) continue;
      if (!isOnlyIndexed(*variable, *block.stmt)) return end;
      for (std::size_t i = at + 1; i <= end; ++i) {
        if (!syntaxOfAll({block.inside[i].stmt}).named.contains(variable)) continue;
        last = std::max(last, i);
        if (!tinySize(block.inside[i]) && mayHoist(stmt, *variable)) region_.gluing.insert(variable);
      }
    }
    return last;
  }

  /// Whether any statement can declare one like it.
  bool isFree(const ir::Variable& variable) const {
    return region_.changing.contains(&variable) && !variable.type->isVariablyModified();
  }

  void openBlock(Part& part, bool isInLongLoop) {
    const Visit& block = *part.visit;
    part.kind = Part::Kind::Block;
    std::size_t glueEnd = 0;
    for (std::size_t i = 0; i < block.inside.size(); ++i) {
      const Visit& inner = block.inside[i];
      const bool isGlued = i < glueEnd;
      part.children.push_back(isGlued ? closed(inner, part.scope, *inner.stmt)
                                      : open(inner, part.scope, isInLongLoop));
      part.children.back().isGlued = isGlued;
      glueEnd = std::max(glueEnd, lastUser(block, i) + 1);
    }
  }

  void openChoice(Part& part, bool isInLongLoop) {
    const auto isAffineBranch = [&](const Visit& branch) {
      return !symbols_.hasUnknown(branch.path) &&
             isAffine(region_.inputs.straighten(branch.path), part.scope);
    };
    if (!hasQuietHeader(*part.visit) || !std::ranges::all_of(part.visit->inside, isAffineBranch)) return;
    part.kind = Part::Kind::Choice;
    for (const Visit& branch : part.visit->inside)
      part.children.push_back(open(branch, part.scope, isInLongLoop));
  }

  /// A loop's name, and its coordinate in its first iteration.
  std::pair<std::string, Poly> origin(const Visit& loop, const Visit& body, const Cond& path,
                                      const Scope& scope) {
    std::vector<const ir::Variable*> tested;
    ir::forEachExpr(*loop.stmt->condition(), [&](const ir::Expr& expr) {
      if (body.values.contains(expr.variable) &&
          region_.facts.syntax(*loop.stmt).assigned.contains(expr.variable))
        tested.push_back(expr.variable);
    });
    for (const ir::Variable* variable : tested) {
      if (!variable->type->isInteger() || loop.phases > 1) continue;
      const Poly value = region_.inputs.straighten(body.values.at(variable).number, path);
      const std::int64_t step = value.slope(loop.counter).constant().value_or(0);
      const Poly start = value.without(loop.counter);
      if (std::abs(step) == 1 && isAffine(atLeast(start, 0), scope))
        return {variable->name, inCoordinates(symbols_, scope, start) * step};
    }
    return {tested.empty() ? "k" : tested.front()->name, 0};
  }

  bool mayOpenLoop(const Visit& loop, bool isInLongLoop) const {
    const ir::Stmt* init = loop.stmt->init();
    const auto isFreeVariable = [&](const ir::Variable* variable) { return isFree(*variable); };
    return loop.trips && !symbols_.hasUnknown(*loop.trips) && !(isInLongLoop && tinySize(loop)) &&
           hasQuietHeader(loop) && loop.inside.size() == std::size_t(loop.phases) + (init ? 1 : 0) &&
           (!init || (!typeDeclarations_.contains(init) &&
                      std::ranges::all_of(region_.facts.syntax(*init).declared, isFreeVariable)));
  }

  void openLoop(Part& part, bool isInLongLoop) {
    const Visit& visit = *part.visit;
    if (!mayOpenLoop(visit, isInLongLoop)) return;
    const std::span bodies = std::span(visit.inside).last(visit.phases);
    const Cond path = region_.inputs.straighten(bodies[0].path);
    const auto [name, first] = origin(visit, bodies[0], path, part.scope);
    const AtomId coordinate = symbols_.fresh({.kind = AtomKind::Counter,
                                              .depth = int(part.scope.loops.size()) + 2,
                                              .range = {symbols_.range(first).low, {}}});
    Scope scope = part.scope;
    scope.loops.push_back(region_.nest.loops.size());
    scope.counters[visit.counter] = (Poly(coordinate) - first) * visit.phases;
    region_.nest.loops.push_back({visit.stmt, name, coordinate});
    if (!isAffine(path, scope)) return region_.nest.loops.pop_back();

    Part loop{.kind = Part::Kind::Loop, .visit = &visit, .text = visit.stmt, .hasLoops = true};
    for (const Visit& body : bodies) {
      // A `continue` needs a loop around it, wherever the text goes.
      loop.children.push_back(region_.facts.syntax(*body.stmt).continues
                                  ? closed(body, scope, *region_.build.once(body.stmt))
                                  : open(body, scope, isInLongLoop || !isShort(visit)));
      scope.counters[visit.counter] = scope.counters[visit.counter] + 1;
    }
    part.kind = Part::Kind::Choice;
    if (visit.stmt->init()) part.children.push_back(closed(visit.inside[0], part.scope, *visit.stmt->init()));
    part.children.push_back(std::move(loop));
  }

  Extraction& region_;
  Symbols& symbols_;
  std::set<const ir::Stmt*> typeDeclarations_;
};

} // namespace

Syntax syntaxOfAll(const Stmts& statements) {
  ir::Stmt block;
  block.kind = StmtKind::Block;
  block.stmts = statements;
  Syntax syntax = syntaxOf(block);
  forEachNode(block, [&](const ir::Node& node) {
    syntax.named.insert(node.mentions.variables.begin(), node.mentions.variables.end());
  });
  return syntax;
}

/// Products are multiplied out, so that a loop's start cancels.
Poly inCoordinates(Symbols& symbols, const Scope& scope, const Poly& poly) {
  const auto replace = [&](AtomId id) -> Poly {
    const Atom& atom = symbols[id];
    if (scope.counters.contains(id)) return scope.counters.at(id);
    if (atom.depth == 0 || !isFunction(atom)) return id;
    return applyTo(symbols, atom, inCoordinates(symbols, scope, atom.a),
                   inCoordinates(symbols, scope, atom.b), inCoordinates(symbols, scope, atom.condition));
  };
  Poly sum;
  for (const Poly::Term& term : poly.terms()) {
    Poly product = term.coefficient;
    for (const AtomId id : term.atoms) product = product * replace(id);
    sum = sum + product;
  }
  return sum;
}

Cond inCoordinates(Symbols& symbols, const Scope& scope, const Cond& cond) {
  return cond.map([&](const Cond& literal) {
    return Cond::literal(literal.kind, inCoordinates(symbols, scope, literal.poly));
  });
}

std::vector<AtomId> coordinatesOf(const Nest& nest, const Scope& scope) {
  std::vector<AtomId> coordinates;
  coordinates.reserve(scope.loops.size());
  for (const std::size_t loop : scope.loops) coordinates.push_back(nest.loops[loop].coordinate);
  return coordinates;
}

void findParts(Extraction& region) { region.root = PartFinder(region).open(region.walked.body, {}, false); }

} // namespace heddle::strategy::affine

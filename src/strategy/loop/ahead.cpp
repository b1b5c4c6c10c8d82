#include "strategy/loop/ahead.h"

#include "ir/walk.h"
#include "transform/counted.h"

#include <algorithm>

namespace heddle::strategy::loop {
namespace {

using analysis::Facts;
using analysis::Object;
using ir::ExprKind;
using ir::StmtKind;

/// Of a loop between two sweeps, such as one along a border.
constexpr std::int64_t mostCheapTrips = 2048;

bool callAllocates(const Facts& facts, const ir::Expr& expr) {
  return expr.kind == ExprKind::Call &&
         std::ranges::any_of(facts.pointsTo.callees(expr), [&](const ir::Function* callee) {
           if (callee && callee->body) return false;
           const analysis::LibraryFunction* known = callee ? facts.library.find(*callee, expr) : nullptr;
           return !known || known->allocates || analysis::libraryName(*callee).ends_with("free");
         });
}

bool isQuiet(const analysis::Effects& effects) {
  const auto isHidden = [](const Object* object) { return object->kind == Object::Kind::Hidden; };
  const auto isUnusual = [](const Object* named) { return named->variable->isUnusual; };
  return effects.hazards.empty() && std::ranges::none_of(effects.reads, isHidden) &&
         std::ranges::none_of(effects.writes, isHidden) &&
         std::ranges::none_of(effects.namedStatics, isUnusual);
}

bool isShortFunction(const Facts& facts, const ir::Function& function) {
  if (!function.body) return true;
  const auto repeats = [&](const ir::Function& each) {
    return !analysis::loopsIn(*each.body).empty() || facts.effects.isRecursive(each);
  };
  return !repeats(function) && !facts.effects.reaches(*function.body, repeats) &&
         !allocates(facts, *function.body);
}

bool isShortLoop(const Facts& facts, const ir::Stmt& loop) {
  const std::optional<transform::Counted> counted = transform::asCounted(facts, loop);
  if (!counted || !analysis::loopsIn(loop.body()).empty()) return false;
  const std::optional<std::int64_t> first = facts.constant(*counted->first),
                                    bound = facts.constant(*counted->bound);
  return first && bound && (*bound - *first) / counted->step <= mostCheapTrips;
}

void noteLvalue(const Facts& facts, const ir::Expr& lvalue, analysis::ObjectSet& objects) {
  if (const ir::Variable* root = analysis::rootVariable(lvalue))
    objects.insert(facts.pointsTo.object(*root));
  else
    objects.insert(facts.pointsTo.ofLvalue(lvalue));
}

template <class Code> Uses usesOfCode(const Facts& facts, const Code& code) {
  const analysis::Effects& effects = facts.effects.of(code);
  Uses uses{effects.reads, effects.writes};
  ir::forEachExpr(code, [&](const ir::Expr& expr) {
    if (expr.kind == ExprKind::Load) noteLvalue(facts, expr.operand(0), uses.reads);
    if (expr.kind == ExprKind::Assign || expr.kind == ExprKind::Increment)
      noteLvalue(facts, expr.operand(0), uses.writes);
  });
  return uses;
}

} // namespace

bool allocates(const Facts& facts, const ir::Stmt& stmt) {
  bool found = false;
  const auto visit = [&](const ir::Expr& expr) { found |= callAllocates(facts, expr); };
  ir::forEachExpr(stmt, visit);
  for (const ir::Function* callee : facts.effects.reachedFrom(stmt)) ir::forEachExpr(*callee->body, visit);
  return found;
}

bool isCheap(const Facts& facts, const ir::Expr& expr) {
  bool cheap = isQuiet(facts.effects.of(expr));
  ir::forEachExpr(expr, [&](const ir::Expr& part) {
    cheap = cheap && part.kind != ExprKind::CompoundLiteral && part.kind != ExprKind::Statements &&
            part.kind != ExprKind::Opaque && !(part.variable && part.variable->isUnusual) &&
            !callAllocates(facts, part);
    if (cheap && part.kind == ExprKind::Call)
      cheap = std::ranges::all_of(facts.pointsTo.callees(part), [&](const ir::Function* callee) {
        return isShortFunction(facts, *callee);
      });
  });
  return cheap;
}

bool isCheap(const Facts& facts, const ir::Stmt& stmt) {
  static constexpr std::array kinds{StmtKind::Block, StmtKind::Expression, StmtKind::Declare, StmtKind::If,
                                    StmtKind::For,   StmtKind::Break,      StmtKind::Empty};
  const auto isValue = [&](const ir::Variable* variable) {
    return variable->isLocal() && facts.isPlain(*variable);
  };
  const auto isCheapPart = [&](const auto* part) { return !part || isCheap(facts, *part); };
  return std::ranges::count(kinds, stmt.kind) > 0 && (!stmt.isLoop() || isShortLoop(facts, stmt)) &&
         std::ranges::all_of(stmt.variables, isValue) && std::ranges::all_of(stmt.exprs, isCheapPart) &&
         std::ranges::all_of(ir::lengthsWrittenIn(stmt), isCheapPart) &&
         std::ranges::all_of(stmt.stmts, isCheapPart);
}

Uses usesOf(const Facts& facts, const ir::Stmt& stmt) { return usesOfCode(facts, stmt); }
Uses usesOf(const Facts& facts, const ir::Expr& expr) { return usesOfCode(facts, expr); }

Uses usesOfLaunch(const Facts& facts, const analysis::LoopFacts& loop, const Launch& launch) {
  const ir::Stmt& stmt = *loop.loop.stmt;
  Uses uses = stmt.init() ? usesOf(facts, *stmt.init()) : Uses();
  for (const ir::Variable* variable : loop.trace.plain)
    (facts.syntax(stmt).assigned.contains(variable) ? uses.writes : uses.reads)
        .insert(facts.pointsTo.object(*variable));
  // Trip counts, guards and footprints are made of these loads.
  for (const analysis::AtomId base : loop.trace.trusted)
    uses.reads.insert(loop.symbols[base].targets.objects);
  for (const analysis::Span& rows : loop.guards.rows)
    if (rows.slots) uses.reads.insert(loop.symbols[rows.base].targets.objects);
  // Small variables are copied.
  std::set<const ir::Expr*> addressed;
  for (const ir::Stmt* setup : launch.setup)
    if (setup)
      ir::forEachExpr(*setup, [&](const ir::Expr& expr) {
        if (expr.kind == ExprKind::AddressOf) addressed.insert(expr.operands[0]);
        if (expr.variable && facts.syntax(stmt).named.contains(expr.variable) && !expr.type->isArray() &&
            !addressed.contains(&expr))
          uses.reads.insert(facts.pointsTo.object(*expr.variable));
      });
  return uses;
}

Uses usesOfIterations(const analysis::LoopFacts& loop) {
  Uses uses;
  for (const analysis::Access& access : loop.trace.accesses)
    (access.isWrite ? uses.writes : uses.reads).insert(loop.symbols[access.base].targets.objects);
  return uses;
}

} // namespace heddle::strategy::loop

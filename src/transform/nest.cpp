#include "transform/nest.h"

#include "ir/rewrite.h"
#include "ir/walk.h"

#include <algorithm>
#include <fmt/format.h>

namespace heddle::transform {
namespace {

using analysis::Copy;
using analysis::Scalar;
using Keys = std::set<const ir::Stmt*>;

/// A replacement holds its own statement, and maybe others that have replacements too.
const ir::Stmt* replaceAmong(ir::Program& program, const FunctionEdits& edits, const ir::Stmt& code,
                             const Keys& keys) {
  const auto replace = [&](const ir::Stmt& stmt) {
    if (!keys.contains(&stmt.source())) return &stmt;
    Keys others = keys;
    others.erase(&stmt.source());
    return replaceAmong(program, edits, *edits.statements.at(&stmt.source()), others);
  };
  return ir::rewrite(program, code, {.onStmt = replace});
}

[[noreturn]] void cannotEnclose(const ir::Stmt& inner, const std::string& name, std::string_view why) {
  cannotMove(fmt::format("the section inside it uses '{}', {}", name, why), inner.location,
             "move that code into a function, and pass what it needs as arguments");
}

/// Whether the outer loop gathers it from its threads, which may hold it in another type or watch its stores.
bool isResult(const Scalar& scalar) {
  using enum Scalar::Role;
  return scalar.role != Input && scalar.role != Induction && scalar.role != Private;
}

void checkCopy(const analysis::LoopFacts& outer, const Copy& copy, const ir::Stmt& inner) {
  const ir::Variable* variable = outer.symbols[copy.base].variable;
  const auto sources = outer.trace.sources.find(copy.base);
  ir::forEachExpr(inner, [&](const ir::Expr& expr) {
    const bool yields = sources != outer.trace.sources.end() && sources->second.contains(&expr);
    const bool names = variable && expr.variable == variable;
    if (names ? !variable->isLocal() : yields)
      cannotEnclose(inner, copy.name, "of which each of its threads has a copy");
    if (copy.reduction != ir::Op::None &&
        std::ranges::count(copy.accesses, &expr, &analysis::Access::where) > 0)
      cannotEnclose(inner, copy.name, "which its threads add up");
  });
}

/// Whether some region might point it at a private copy. That happens where a static is named or a pointer is
/// loaded from memory.
bool findsMemory(const analysis::Facts& facts, const ir::Function& function) {
  bool finds = false;
  ir::forEachExpr(*function.body, [&](const ir::Expr& expr) {
    const ir::Variable* loaded = ir::loadedVariable(expr);
    finds |= expr.variable && !expr.variable->isLocal() && !expr.variable->type->innermost().isConst &&
             !facts.isSetOnce(*expr.variable);
    finds |= expr.kind == ir::ExprKind::Load && expr.type->isPointer() &&
             !(loaded && loaded->isLocal() && facts.isPlain(*loaded));
  });
  return finds;
}

} // namespace

const ir::Stmt* withRegions(const ir::Builder& build, const FunctionEdits& edits, const ir::Stmt& code) {
  Keys keys;
  ir::forEachStmt(code, [&](const ir::Stmt& stmt) {
    if (edits.statements.contains(&stmt)) keys.insert(&stmt);
  });
  return keys.empty() ? &code : replaceAmong(build.program, edits, code, keys);
}

void checkEnclosable(const analysis::Facts& facts, const analysis::LoopFacts& outer, const ir::Stmt& inner) {
  const analysis::ObjectSet& written = facts.effects.of(*outer.loop.stmt).writes;
  ir::forEachExpr(inner, [&](const ir::Expr& expr) {
    const ir::Variable* variable = expr.variable;
    if (!variable) return;
    const auto scalar = std::ranges::find(outer.scalars, variable, &Scalar::variable);
    if (scalar != outer.scalars.end() && isResult(*scalar))
      cannotEnclose(inner, variable->name, "which is one of its results");
    if (!variable->isLocal() && outer.trace.plain.contains(variable) &&
        (facts.syntax(*outer.loop.stmt).assigned.contains(variable) ||
         written.contains(facts.pointsTo.object(*variable))))
      cannotEnclose(inner, variable->name, "of which each of its threads has a copy");
  });
  for (const Copy& copy : outer.copies) checkCopy(outer, copy, inner);
}

// A function with a region is never pointed at copies, so the region reaches them only through the pointers
// that it is given, or in its callees. A test of whether a pointer leads into a variable misses that
// variable's copy, and an outer copy may be smaller than what an inner one would copy from it.
bool nestsUnderCopies(const analysis::Facts& facts, const analysis::LoopFacts& loop) {
  const auto testsVariables = [](const analysis::Guards::Distinct& guard) {
    return !guard.variables.empty();
  };
  const auto isFilled = [](const Copy& copy) {
    return copy.copiesIn || copy.isReplica || copy.snapshotAfter;
  };
  return std::ranges::none_of(loop.guards.objects, testsVariables) &&
         std::ranges::none_of(loop.copies, isFilled) &&
         std::ranges::none_of(facts.effects.reachedFrom(*loop.loop.stmt),
                              [&](const ir::Function* callee) { return findsMemory(facts, *callee); });
}

std::string nestingFlag(const analysis::Facts& facts, const analysis::LoopFacts& loop) {
  return nestsUnderCopies(facts, loop) ? "HEDDLE_NESTS" : "";
}

std::string coresFlag(std::optional<int> cores) {
  return cores ? fmt::format("HEDDLE_CORES({})", *cores) : "";
}

} // namespace heddle::transform

#include "strategy/loop/header.h"

#include "ir/walk.h"

#include <algorithm>

namespace heddle::strategy::loop {

using ir::Op;

const analysis::Scalar* simpleCounter(const analysis::LoopFacts& loop) {
  const ir::Stmt& stmt = *loop.loop.stmt;
  const ir::Expr& test = *stmt.condition();
  if (test.kind != ir::ExprKind::Binary || test.op < Op::Less || test.op > Op::GreaterEqual ||
      ir::hasSideEffects(test))
    return nullptr;
  for (const analysis::Scalar& scalar : loop.scalars) {
    const auto isIt = [&](const ir::Expr* side) {
      return ir::loadedVariable(ir::withoutImplicitCasts(*side)) == scalar.variable;
    };
    if (scalar.role == analysis::Scalar::Role::Induction && scalar.variable->type->isInteger() &&
        scalar.step.constant().value_or(0) != 0 && std::ranges::count_if(test.operands, isIt) == 1) {
      // The other side must stand still, or the counter might wrap without ending the loop.
      bool isAlone = true;
      ir::forEachExpr(*test.operands[isIt(test.operands[0]) ? 1 : 0], [&](const ir::Expr& part) {
        isAlone &=
            std::ranges::count(loop.trace.inductions, part.variable, &analysis::Induction::variable) == 0;
      });
      if (isAlone) return &scalar;
    }
  }
  return nullptr;
}

const ir::Expr* workOf(const Region& region, const ir::Builder& build, transform::Evaluator& evaluate,
                       const ir::Expr* trips) {
  const analysis::Symbols& symbols = region.loop.symbols;
  bool loads = false;
  ir::Builder::Exprs terms;
  for (const model::Estimate::Term& term : region.estimate.perIteration) {
    ir::Builder::Exprs factors{build.real(std::max(term.operations, 0.1))};
    for (const analysis::Poly& factor : term.factors) {
      factors.push_back(evaluate.number(factor));
      loads |= symbols.any(factor,
                           [&](analysis::AtomId id) { return symbols[id].kind == analysis::AtomKind::Load; });
    }
    terms.push_back(build.chain(Op::Multiply, factors));
  }
  const ir::Expr* work = build.binary(Op::Multiply, build.chain(Op::Add, terms), trips);
  return loads ? build.conditional(build.binary(Op::Greater, trips, build.integer(0)), work, build.real(0))
               : work;
}

const ir::Expr* advanced(const ir::Builder& build, const analysis::Scalar& induction, const ir::Expr* start,
                         const ir::Expr* iterations, const ir::Expr* step) {
  const ir::Type& type = *induction.variable->type;
  std::int64_t stride = induction.step.constant().value_or(1);
  if (type.isPointer()) {
    const std::int64_t element = start->type->element->size.value_or(0);
    if (!step && element > 0 && stride % element == 0)
      stride /= element;
    else
      start = build.cast(build.pointerTo(build.types.charType), start);
  }
  // Where the variable may wrap, so may the product.
  const bool isLarge = step || std::abs(stride) > INT32_MAX;
  if (type.isInteger() && isLarge) iterations = build.cast(build.namedType("heddle_uint"), iterations);
  if (!step && std::abs(stride) != 1) step = build.integer(std::abs(stride));
  const ir::Expr* sum = build.binary(stride < 0 ? Op::Subtract : Op::Add, start,
                                     step ? build.binary(Op::Multiply, iterations, step) : iterations);
  if (type.isInteger()) return build.cast(build.portable(&type), sum);
  return start->kind == ir::ExprKind::Cast ? build.cast(build.voidPointer(), sum) : sum;
}

} // namespace heddle::strategy::loop

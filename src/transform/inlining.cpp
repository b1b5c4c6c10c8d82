#include "transform/inlining.h"

#include "ir/walk.h"

namespace heddle::transform {
namespace {

constexpr int mostExpressions = 3000;

class Expansion {
public:
  Expansion(const analysis::Facts& facts, const ir::Unit& unit) : facts_(facts), unit_(unit) {}

  int size = 0;
  bool hasSoleCall = false;

  void add(const ir::Stmt& code) {
    ir::forEachExpr(code, [&](const ir::Expr& expr) {
      const ir::Function* callee = expr.kind == ir::ExprKind::Call ? ir::directCallee(expr) : nullptr;
      if (++size > mostExpressions || !callee || !callee->body || callee->unit != &unit_) return;
      if (facts_.effects.isRecursive(*callee)) size += mostExpressions;
      hasSoleCall |= !callee->isExported && facts_.effects.callers(*callee).size() == 1 &&
                     !analysis::loopsIn(*callee->body).empty();
      add(*callee->body);
    });
  }

private:
  const analysis::Facts& facts_;
  const ir::Unit& unit_;
};

} // namespace

bool losesInlining(const analysis::Facts& facts, const ir::Unit& unit, const ir::Stmt& moved) {
  Expansion expansion(facts, unit);
  expansion.add(moved);
  return expansion.hasSoleCall && expansion.size <= mostExpressions;
}

} // namespace heddle::transform

#include "search/call_context.h"

#include "ir/walk.h"

#include <algorithm>
#include <utility>

namespace heddle::search {

CallContext::CallContext(const analysis::Facts& facts) : facts_(facts) {
  std::vector<const ir::Function*> defined;
  for (const ir::Unit* unit : facts.program.units)
    std::ranges::copy_if(unit->functions, std::back_inserter(defined),
                         [](const ir::Function* f) { return f->body != nullptr; });
  for (const ir::Function* function : defined) measure(*function->body, 0, *function);
  std::set<const ir::Function*> seen;
  for (const ir::Function* function : defined) visit(*function, seen);
  std::ranges::reverse(order_);

  for (const ir::Function* function : defined)
    if (facts.pointsTo.hasUnknownCallers(*function)) depths_[function] = 0;
  for (bool changed = true; std::exchange(changed, false);)
    for (const ir::Function* caller : order_)
      for (const auto& [callee, depth] :
           isReachable(*caller) ? calls_[caller] : decltype(calls_)::mapped_type()) {
        const int total = loopDepth(*caller) + depth;
        if (isReachable(*callee) && loopDepth(*callee) <= total) continue;
        depths_[callee] = total;
        changed = true;
      }
}

void CallContext::measure(const ir::Stmt& stmt, int depth, const ir::Function& function) {
  const bool repeats = stmt.isLoop() && !(stmt.condition() && stmt.condition()->constant == 0);
  depth += repeats ? 1 : 0;
  const auto noteCall = [&](const ir::Expr& expr) {
    if (expr.kind != ir::ExprKind::Call) return;
    for (const ir::Function* callee : facts_.pointsTo.callees(expr))
      if (callee && callee->body) calls_[&function].emplace_back(callee, depth);
  };
  for (const ir::Expr* expr : stmt.exprs)
    if (expr) ir::forEachExpr(*expr, noteCall);
  for (const ir::Stmt* child : stmt.stmts)
    if (child) measure(*child, depth, function);
}

void CallContext::visit(const ir::Function& function, std::set<const ir::Function*>& seen) {
  if (!seen.insert(&function).second) return;
  for (const auto& call : calls_[&function]) visit(*call.first, seen);
  order_.push_back(&function);
}

void CallContext::markParallel(const ir::Stmt& code, const ir::Stmt& region) {
  ir::forEachExpr(code, [&](const ir::Expr& expr) {
    if (expr.kind == ir::ExprKind::Call) parallelCalls_[&expr] = &region;
  });
}

const ir::Stmt* CallContext::parallelCaller(const ir::Function& function) {
  const ir::Stmt* found = nullptr;
  if (facts_.pointsTo.hasUnknownCallers(function)) return nullptr;
  for (const analysis::CallSite& site : facts_.effects.callers(function)) {
    if (site.caller == &function || !isReachable(*site.caller)) continue;
    found = parallelCalls_.contains(site.call) ? parallelCalls_.at(site.call) : parallelCallers_[site.caller];
    if (!found) return nullptr;
  }
  return parallelCallers_[&function] = found;
}

} // namespace heddle::search

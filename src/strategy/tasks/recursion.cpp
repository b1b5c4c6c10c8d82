#include "strategy/tasks/recursion.h"

#include "ir/printable.h"
#include "ir/rewrite.h"
#include "ir/walk.h"

#include <algorithm>
#include <fmt/format.h>

namespace heddle::strategy::tasks {
namespace {

void checkCopyable(const ir::Function& function, std::size_t names) {
  const auto refuse = [&](const std::string& why) {
    transform::cannotMove(fmt::format("'{}' calls itself, and {}", function.name, why), function.location);
  };
  std::size_t calls = 0;
  ir::forEachExpr(*function.body, [&](const ir::Expr& expr) {
    calls += expr.kind == ir::ExprKind::Call && ir::directCallee(expr) == &function ? 1 : 0;
  });
  if (calls != names) refuse("takes its own address");
  if (!function.type->hasPrototype || function.type->isVariadic) refuse("has no fixed prototype");
  for (const ir::Variable* variable : analysis::syntaxOf(*function.body).declared)
    if (!variable->isLocal() && !variable->type->isConst)
      refuse(fmt::format("a copy of it would have another '{}'", variable->name));
  if (const std::string why = ir::whyTextCannotMove(function, *function.body); !why.empty()) refuse(why);
}

} // namespace

bool isTestedAtEveryLevel(const analysis::Facts& facts, const ir::Function& function) {
  if (!facts.effects.isRecursive(function)) return false;
  std::set<const ir::Function*> others;
  for (const analysis::CallSite& site : facts.effects.callers(function))
    if (site.caller != &function)
      others.insert(site.caller);
    else if (!ir::directCallee(*site.call))
      return true;
  return facts.effects.reaches(*function.body,
                               [&](const ir::Function& callee) { return others.contains(&callee); });
}

void recurseSequentially(const ir::Builder& build, transform::Edits& edits, const ir::Function& function) {
  std::vector<const ir::Expr*> names;
  ir::forEachExpr(*function.body, [&](const ir::Expr& expr) {
    if (expr.function == &function) names.push_back(&expr);
  });
  transform::FunctionEdits& own = edits.of(function);
  if (names.empty() || own.expressions.contains(names.front())) return;
  checkCopyable(function, names.size());
  const ir::Function& copy =
      build.function(edits.freshName(fmt::format("heddle_{}_sequential", function.name)),
                     function.type->element, function.parameters);
  const ir::Stmt* body =
      ir::rewrite(build.program, *function.body, {.onExpr = [&](const ir::Expr& expr) {
                    return expr.kind == ir::ExprKind::FunctionName ? build.named(expr.text) : &expr;
                  }});
  own.before.insert(
      own.before.begin(),
      build.define(copy, body, fmt::format("{} as written, for its own calls.", function.name)));
  for (const ir::Expr* name : names)
    own.expressions[name] = [to = build.ref(copy)](const ir::Expr&) { return to; };
}

} // namespace heddle::strategy::tasks

// Starting from `main`, this narrows down the code that runs once and holds every execution of the loop:
//
//     assemble(&a);                                  writes the index arrays, but before
//     for (t = 0; t < steps; t++) solve(&a, x);      the span: it must not write them
//     destroy(&a);                                   frees them, but after
#include "strategy/irregular/reuse.h"

#include "analysis/points_to_world.h"
#include "ir/walk.h"

#include <algorithm>

namespace heddle::strategy::irregular {
namespace {

using analysis::Object;

class Span {
public:
  Span(const analysis::Facts& facts, const analysis::Loop& loop, const ir::Function& main)
      : facts_(facts), loop_(loop) {
    std::set leaders{loop.function};
    for (std::vector pending{loop.function}; !pending.empty();) {
      const ir::Function& function = *pending.back();
      pending.pop_back();
      for (const analysis::CallSite& site : facts.effects.callers(function)) {
        leadingCalls_.insert(site.call);
        if (leaders.insert(site.caller).second) pending.push_back(site.caller);
      }
    }
    enter(main);
  }

  bool keeps(const Object& object) const {
    const auto writes = [&](const ir::Stmt* stmt) {
      return facts_.effects.of(*stmt).writes.mayOverlap(analysis::ObjectSet(object)) ||
             (object.variable && facts_.syntax(*stmt).assigned.contains(object.variable));
    };
    return lasts(object) && std::ranges::none_of(statements_, writes);
  }

private:
  /// Whether it can end only by a call that counts as a write.
  bool lasts(const Object& object) const {
    if (object.escapes) return false;
    if (object.kind == Object::Kind::Heap) {
      const ir::Function* allocator = ir::directCallee(*object.allocation);
      return allocator && allocator->name.find("alloca") == std::string::npos;
    }
    return object.kind == Object::Kind::Variable &&
           (object.variable->storage == ir::Storage::Static ||
            (object.variable->isLocal() && entered_.contains(object.variable->function)));
  }

  bool runsLoop(const ir::Stmt& stmt) const {
    bool leads = std::ranges::count(analysis::loopsIn(stmt), loop_.stmt) > 0;
    ir::forEachExpr(stmt, [&](const ir::Expr& expr) { leads |= leadingCalls_.contains(&expr); });
    return leads;
  }

  /// The function that it calls, if it has one call and no statements of its own.
  static const ir::Function* onlyCallee(const ir::Stmt& stmt) {
    std::vector<const ir::Expr*> calls;
    ir::forEachExpr(stmt, [&](const ir::Expr& expr) {
      if (expr.kind == ir::ExprKind::Call || expr.body) calls.push_back(&expr);
    });
    return stmt.stmts.empty() && calls.size() == 1 && !calls[0]->body ? ir::directCallee(*calls[0]) : nullptr;
  }

  void enter(const ir::Function& function) {
    entered_.insert(&function);
    bool jumps = false;
    ir::forEachStmt(*function.body, [&](const ir::Stmt& stmt) { jumps |= stmt.kind == ir::StmtKind::Goto; });
    if (jumps) return statements_.push_back(function.body);
    narrow(*function.body);
  }

  void narrow(const ir::Stmt& stmt) {
    const ir::Function* callee = onlyCallee(stmt);
    if (callee && callee->body && !facts_.effects.isRecursive(*callee)) return enter(*callee);
    if (stmt.kind != ir::StmtKind::Block) return statements_.push_back(&stmt);
    const auto runs = [&](const ir::Stmt* each) { return runsLoop(*each); };
    const auto first = std::ranges::find_if(stmt.stmts, runs);
    if (first == stmt.stmts.end()) return statements_.push_back(&stmt);
    const auto end = std::find_if(stmt.stmts.rbegin(), stmt.stmts.rend(), runs).base();
    if (end - first == 1) return narrow(**first);
    statements_.assign(first, end);
  }

  const analysis::Facts& facts_;
  const analysis::Loop loop_;
  std::set<const ir::Expr*> leadingCalls_; ///< Those that may lead to the loop's function.
  std::set<const ir::Function*> entered_;  ///< They run once, around the span.
  std::vector<const ir::Stmt*> statements_;
};

/// `main`, if all that the program does follows from its text. A thread, a handler or `longjmp` would not.
const ir::Function* onlyEntry(const analysis::Facts& facts) {
  if (!analysis::isClosed(facts.program, facts.library)) return nullptr;
  const ir::Function* main = nullptr;
  for (const ir::Function* function : facts.program.functions) {
    if (!function->body || !facts.pointsTo.hasUnknownCallers(*function)) continue;
    if (main || function->name != "main") return nullptr;
    main = function;
  }
  const auto isUnseen = [](const analysis::Hazard& hazard) {
    return hazard.kind == analysis::Hazard::Kind::UnknownCall ||
           hazard.kind == analysis::Hazard::Kind::Opaque;
  };
  const bool isPlain = main && !facts.effects.isRecursive(*main) &&
                       std::ranges::none_of(facts.effects.of(*main).hazards, isUnseen);
  return isPlain ? main : nullptr;
}

} // namespace

bool isSettled(const analysis::Facts& facts, const analysis::Loop& loop, const Slice& slice) {
  const ir::Function* main = onlyEntry(facts);
  if (!main) return false;
  const Span span(facts, loop, *main);
  return std::ranges::all_of(slice.loads, [&](const ir::Expr* lvalue) {
    const analysis::ObjectSet objects = facts.pointsTo.ofLvalue(*lvalue);
    return !objects.empty() &&
           std::ranges::all_of(objects, [&](const Object* object) { return span.keeps(*object); });
  });
}

} // namespace heddle::strategy::irregular

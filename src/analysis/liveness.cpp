#include "analysis/liveness.h"

#include "analysis/region_trace.h"
#include "ir/walk.h"

#include <algorithm>
#include <ranges>
#include <utility>

namespace heddle::analysis {
namespace {

using ir::ExprKind;
using ir::StmtKind;

void add(VariableSet& to, const VariableSet& more) { to.insert(more.begin(), more.end()); }

/// Carries a live set backwards over the tree. Loop heads and labels remember their sets, and the caller
/// repeats the pass until none grows.
class Backward {
public:
  std::map<const ir::Stmt*, LiveAround> loops;
  std::map<const ir::Stmt*, VariableSet>* afterEach = nullptr;
  std::size_t stepsLeft = SIZE_MAX; ///< At 0 it gives up, and its sets mean nothing.

  template <class Pass> VariableSet settle(const Pass& pass) {
    VariableSet live;
    do {
      grew_ = false;
      live = pass();
    } while (grew_ && stepsLeft > 0);
    return live;
  }

  void settleBody(const ir::Function& function) {
    settle([&] {
      VariableSet live;
      stmt(*function.body, live);
      return live;
    });
  }

  /// From the end of an iteration, where `live` holds, to its start. `exit` holds after the loop.
  void iteration(const ir::Stmt& loop, VariableSet& live, const VariableSet& exit) {
    const auto test = [&] {
      if (!loop.condition()) return;
      add(live, exit);
      expr(*loop.condition(), live);
    };
    if (loop.kind == StmtKind::DoWhile) test();
    if (loop.step()) expr(*loop.step(), live);
    const Targets outer = std::exchange(targets_, {exit, live, targets_.cases});
    stmt(loop.body(), live);
    targets_ = outer;
    if (loop.kind != StmtKind::DoWhile) test();
  }

  void stmt(const ir::Stmt& s, VariableSet& live) {
    const bool isStraight =
        s.kind == StmtKind::Expression || s.kind == StmtKind::Declare || s.kind == StmtKind::Block;
    if (!spend(isStraight ? 0 : live.size())) return;
    if (afterEach) (*afterEach)[&s] = live;
    switch (s.kind) {
    case StmtKind::For:
    case StmtKind::While:
    case StmtKind::DoWhile: return loop(s, live);
    case StmtKind::If: {
      VariableSet other = live;
      if (s.otherwise()) stmt(*s.otherwise(), other);
      stmt(s.body(), live);
      add(live, other);
      return expr(*s.condition(), live);
    }
    case StmtKind::Switch: return choice(s, live);
    case StmtKind::Case:
      stmt(s.body(), live);
      if (targets_.cases) add(*targets_.cases, live);
      return;
    case StmtKind::Label:
      stmt(s.body(), live);
      remember(labels_[s.text], live);
      return remember(labels_[""], live);
    case StmtKind::Goto:
      live = labels_[s.text];
      spend(live.size() * (1 + open_.size()));
      for (const ir::Stmt* around : open_) add(loops[around].afterGoto, live);
      break;
    case StmtKind::Break: live = targets_.onBreak; break;
    case StmtKind::Continue: live = targets_.onContinue; break;
    case StmtKind::Return: live.clear(); break;
    default: break;
    }
    for (const ir::Stmt* child : s.stmts | std::views::reverse) stmt(*child, live);
    for (const ir::Expr* value : s.exprs | std::views::reverse)
      if (value) expr(*value, live);
    for (const ir::Expr* length : ir::lengthsWrittenIn(s)) expr(*length, live);
    for (const ir::Variable* variable : s.variables)
      if (variable->isLocal()) live.erase(variable);
  }

private:
  struct Targets {
    VariableSet onBreak;
    VariableSet onContinue;
    VariableSet* cases = nullptr;
  };

  bool spend(std::size_t steps) {
    stepsLeft -= std::min(steps + 1, stepsLeft);
    return stepsLeft > 0;
  }

  void remember(VariableSet& stored, const VariableSet& live) {
    const std::size_t before = stored.size();
    add(stored, live);
    grew_ |= stored.size() != before;
  }

  void loop(const ir::Stmt& s, VariableSet& live) {
    const VariableSet exit = std::exchange(live, loops[&s].atTest);
    loops[&s].after = exit;
    open_.push_back(&s);
    iteration(s, live, exit);
    open_.pop_back();
    remember(loops[&s].atTest, live);
    if (s.init()) stmt(*s.init(), live);
  }

  void choice(const ir::Stmt& s, VariableSet& live) {
    VariableSet entries = live;
    const Targets outer = std::exchange(targets_, {live, targets_.onContinue, &entries});
    stmt(s.body(), live);
    targets_ = outer;
    live = entries;
    expr(*s.condition(), live);
  }

  void maybe(const ir::Expr& e, VariableSet& live) {
    if (!spend(live.size())) return;
    VariableSet taken = live;
    expr(e, taken);
    add(live, taken);
  }

  void expr(const ir::Expr& e, VariableSet& live) {
    if (e.kind == ExprKind::Variable) {
      live.insert(e.variable);
    } else if (ir::assignedVariable(e) && e.kind == ExprKind::Assign && e.op == ir::Op::None) {
      live.erase(ir::assignedVariable(e));
      expr(e.operand(1), live);
    } else if (e.kind == ExprKind::Conditional) {
      if (!spend(live.size())) return;
      VariableSet other = live;
      expr(e.operand(1), live);
      expr(e.operand(2), other);
      add(live, other);
      expr(e.operand(0), live);
    } else if (e.kind == ExprKind::Binary && (e.op == ir::Op::And || e.op == ir::Op::Or)) {
      maybe(e.operand(1), live);
      expr(e.operand(0), live);
    } else if (e.kind == ExprKind::Opaque || e.kind == ExprKind::SizeOf) {
      if (!e.constant)
        for (const ir::Expr* operand : e.operands) maybe(*operand, live);
    } else {
      if (e.body) stmt(*e.body, live);
      for (const ir::Expr* operand : e.operands | std::views::reverse) expr(*operand, live);
    }
    for (const ir::Expr* length : ir::lengthsWrittenIn(e)) maybe(*length, live);
  }

  Targets targets_;
  std::vector<const ir::Stmt*> open_;         ///< The loops around the statement in hand.
  std::map<std::string, VariableSet> labels_; ///< Under the empty name, any label: a computed goto's target.
  bool grew_ = false;
};

} // namespace

std::map<const ir::Stmt*, LiveAround> liveAroundLoops(const ir::Function& function) {
  Backward backward;
  backward.settleBody(function);
  return std::move(backward.loops);
}

bool isLivenessWithin(const ir::Function& function, std::size_t steps) {
  Backward backward;
  backward.stepsLeft = steps;
  backward.settleBody(function);
  return backward.stepsLeft > 0;
}

VariableSet liveIntoIteration(const ir::Stmt& loop, const VariableSet& readAtEnd) {
  Backward backward;
  return backward.settle([&] {
    VariableSet live = readAtEnd;
    backward.iteration(loop, live, {});
    return live;
  });
}

LiveThrough liveThrough(const std::vector<const ir::Stmt*>& statements, const VariableSet& atEnd) {
  LiveThrough result;
  Backward backward;
  backward.afterEach = &result.after;
  result.before = backward.settle([&] {
    VariableSet live = atEnd;
    for (const ir::Stmt* stmt : statements | std::views::reverse) backward.stmt(*stmt, live);
    return live;
  });
  return result;
}

} // namespace heddle::analysis

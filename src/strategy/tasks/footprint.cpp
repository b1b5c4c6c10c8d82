// In the whole program's view, `fill(a)` and `fill(b)` both write `a` and `b`. So the pointer parameters,
// pointer variables and results of the functions that one statement reaches are solved again, from its calls
// alone.
//
// A pointer that is loaded from memory keeps the whole program's answer, and parts of an object are not told
// apart.
#include "strategy/tasks/footprint.h"

#include "ir/walk.h"

#include <algorithm>
#include <ranges>

namespace heddle::strategy::tasks {
namespace {

using analysis::ObjectSet;
using ir::ExprKind;

/// Expressions that the solver may read for one statement. After that, the whole program's view stands.
constexpr std::size_t mostVisits = 20'000;

class Solver {
public:
  explicit Solver(const analysis::Facts& facts) : facts_(facts), pointsTo_(facts.pointsTo) {}

  std::optional<Footprint> solve(const ir::Stmt& stmt) {
    do {
      grew_ = false;
      callee_ = nullptr;
      ir::forEachExpr(stmt, [&](const ir::Expr& expr) { visit(expr); });
      for (std::size_t next = 0; next < reached_.size() && visits_ <= mostVisits;) visit(*reached_[next++]);
      if (visits_ > mostVisits) return std::nullopt;
    } while (grew_);
    return std::move(found_);
  }

private:
  // ---- Where pointers lead ----

  bool isSolved(const ir::Variable* variable) const {
    return callee_ && variable && variable->isLocal() && variable->type->isPointer() &&
           facts_.isPlain(*variable);
  }

  ObjectSet place(const ir::Expr& lvalue) {
    switch (lvalue.kind) {
    case ExprKind::Variable:
    case ExprKind::CompoundLiteral:
      if (callee_ && lvalue.variable->isLocal()) return {};
      break;
    case ExprKind::Deref:
    case ExprKind::Index: return targets(lvalue.operand(0));
    case ExprKind::Member: return place(lvalue.operand(0));
    default: break;
    }
    return pointsTo_.ofLvalue(lvalue);
  }

  ObjectSet targets(const ir::Expr& pointer) {
    if (analysis::isNullPointer(pointer)) return {};
    switch (pointer.kind) {
    case ExprKind::Load:
    case ExprKind::Increment:
    case ExprKind::Assign:
      if (isSolved(pointer.operand(0).variable)) return variables_[pointer.operand(0).variable];
      break;
    case ExprKind::Decay:
    case ExprKind::AddressOf: return place(pointer.operand(0));
    case ExprKind::Cast:
    case ExprKind::Binary:
      for (const ir::Expr* operand : pointer.operands | std::views::reverse)
        if (operand->type->isPointer()) return targets(*operand);
      break;
    case ExprKind::Conditional: {
      ObjectSet either = targets(pointer.operand(1));
      either.insert(targets(pointer.operand(2)));
      return either;
    }
    case ExprKind::Call:
      if (const ir::Function* callee = ir::directCallee(pointer)) return resultOf(pointer, *callee);
      break;
    default: break;
    }
    return pointsTo_.ofValue(pointer).objects;
  }

  ObjectSet resultOf(const ir::Expr& call, const ir::Function& callee) {
    if (callee.body && callee.type->element->isPointer()) return results_[&callee];
    const analysis::LibraryFunction* known = callee.body ? nullptr : facts_.library.find(callee, call);
    if (known && known->returnsArgument) return targets(call.operand(*known->returnsArgument + 1));
    return known && known->allocates ? ObjectSet() : pointsTo_.ofValue(call).objects;
  }

  /// Without a pointer as its `value`, the variable may lead wherever it ever does.
  void flow(const ir::Variable& variable, const ir::Expr* value) {
    const ObjectSet objects =
        value && value->type->isPointer() ? targets(*value) : pointsTo_.ofVariable(variable).objects;
    grew_ |= variables_[&variable].insert(objects);
  }

  // ---- What code does ----

  void visit(const ir::Function& function) {
    callee_ = &function;
    const ir::ExprVisitor onExpr = [&](const ir::Expr& expr) { visit(expr); };
    for (const ir::Variable* parameter : function.parameters)
      for (const ir::Expr* length : ir::lengthsOf(*parameter->type)) ir::forEachExpr(*length, onExpr);
    ir::forEachStmt(*function.body, [&](const ir::Stmt& stmt) {
      for (std::size_t i = 0; i < stmt.variables.size(); ++i)
        if (isSolved(stmt.variables[i]) && stmt.exprs[i]) flow(*stmt.variables[i], stmt.exprs[i]);
      if (stmt.kind == ir::StmtKind::Return && stmt.exprs[0] && stmt.exprs[0]->type->isPointer())
        grew_ |= results_[&function].insert(targets(*stmt.exprs[0]));
    });
    ir::forEachExpr(*function.body, onExpr);
  }

  void visit(const ir::Expr& expr) {
    ++visits_;
    switch (expr.kind) {
    case ExprKind::Load: return touch(place(expr.operand(0)), true, false);
    case ExprKind::Assign:
    case ExprKind::Increment: return store(expr);
    case ExprKind::Opaque:
      for (const ir::Expr* operand : expr.operands) {
        if (operand->isLvalue) touch(place(*operand), true, !expr.onlyReads);
        if (isSolved(operand->variable)) flow(*operand->variable, nullptr);
      }
      return;
    case ExprKind::Call:
      for (const ir::Function* callee : pointsTo_.callees(expr))
        if (callee) callee->body ? enter(expr, *callee) : callLibrary(expr, *callee);
      return;
    default: return;
    }
  }

  void touch(const ObjectSet& objects, bool reads, bool writes) {
    if (reads) found_.reads.insert(objects);
    if (writes) found_.writes.insert(objects);
  }

  void store(const ir::Expr& expr) {
    const ir::Expr& target = expr.operand(0);
    const ObjectSet objects = place(target);
    touch(objects, expr.op != ir::Op::None, true);
    found_.assignsErrno |= objects.contains(pointsTo_.object(analysis::Hidden::Errno));
    if (expr.op == ir::Op::None && isSolved(target.variable)) flow(*target.variable, &expr.operand(1));
  }

  void enter(const ir::Expr& call, const ir::Function& callee) {
    if (isReached_.insert(&callee).second) {
      reached_.push_back(&callee);
      grew_ = true;
    }
    for (std::size_t i = 0; i < callee.parameters.size(); ++i)
      if (callee.parameters[i]->type->isPointer())
        flow(*callee.parameters[i], i + 1 < call.operands.size() ? call.operands[i + 1] : nullptr);
  }

  void callLibrary(const ir::Expr& call, const ir::Function& callee) {
    const analysis::LibraryFunction* known = facts_.library.find(callee, call);
    if (!known) return; // Under `sizeof`.
    const analysis::Effects besides = facts_.effects.besidesArguments(*known);
    found_.reads.insert(besides.reads);
    found_.writes.insert(besides.writes);
    const auto use = [&](std::size_t index, bool reads, bool writes) {
      const ir::Expr& argument = call.operand(index + 1);
      if (argument.type->isPointer()) touch(targets(argument), reads, writes);
    };
    std::size_t rest = 0;
    for (const analysis::ArgumentUse& each : known->uses) {
      use(each.argument, each.reads, each.writes);
      rest = std::max<std::size_t>(rest, each.argument + 1);
    }
    for (; rest + 1 < call.operands.size(); ++rest) use(rest, known->readsRest, known->writesRest);
  }

  const analysis::Facts& facts_;
  const analysis::PointsTo& pointsTo_;
  const ir::Function* callee_ = nullptr; ///< Whose text is being read; null in the statement's own.
  std::vector<const ir::Function*> reached_;
  std::set<const ir::Function*> isReached_;
  std::map<const ir::Variable*, ObjectSet> variables_;
  std::map<const ir::Function*, ObjectSet> results_;
  Footprint found_;
  std::size_t visits_ = 0;
  bool grew_ = false;
};

ObjectSet within(const ObjectSet& objects, const ObjectSet& bound) {
  ObjectSet kept;
  for (const analysis::Object* object : objects)
    if (ObjectSet(*object).mayOverlap(bound)) kept.insert(*object);
  return kept;
}

} // namespace

Footprint footprintOf(const analysis::Facts& facts, const ir::Stmt& stmt) {
  const std::optional<Footprint> found = Solver(facts).solve(stmt);
  const analysis::Effects& effects = facts.effects.of(stmt);
  if (!found)
    return {effects.reads, effects.writes,
            effects.writes.contains(facts.pointsTo.object(analysis::Hidden::Errno))};
  return {within(found->reads, effects.reads), within(found->writes, effects.writes),
          found->assignsErrno && facts.effects.readsErrno()};
}

} // namespace heddle::strategy::tasks

// The slice keeps the statements that the contested addresses depend on, and reports each address:
//
//     for (k = start[i]; k < start[i + 1]; k++) {        for (k = start[i]; k < start[i + 1]; k++) {
//       int j = col[k];                                    int j = col[k];
//       if (x[j] > 0) x[i] -= val[k] * x[j];               touches(&x[j]); touches(&x[i]); touches(&x[j]);
//     }                                                  }
//
// A condition that it cannot compute is passed over, and both branches count. That only adds dependences, but
// the loop might not have gone there. So on such a path nothing is loaded or divided, no inner loop runs, and
// a variable from outside the path that is set there is lost.
//
// Slicing is repeated until no further variable is lost, and then until no further one is needed.
#include "strategy/irregular/slice.h"

#include "ir/walk.h"
#include "strategy/irregular/foresight.h"
#include "strategy/irregular/keys.h"
#include "transform/reach.h"

#include <algorithm>
#include <fmt/format.h>
#include <utility>

namespace heddle::strategy::irregular {
namespace {

using ir::ExprKind;
using ir::Op;
using ir::StmtKind;
using Stmts = ir::Builder::Stmts;

class Slicer {
public:
  Slicer(const analysis::Facts& facts, const ir::Builder& build, const Study& study, const Keys* keys,
         bool withFloats)
      : facts_(facts), build_(build), study_(study), keys_(keys),
        known_(facts, *study.loop, study.unwritten, withFloats) {}

  Slice run() {
    do cut();
    while (lostMore_);
    while (needsMore()) cut();
    for (const Contested& each : study_.contested)
      if (!reported_.contains(each.where))
        transform::cannotMove(fmt::format("where it touches '{}' cannot be known ahead", each.name),
                              each.where->location);
    if (keys_)
      slice_.loop =
          build_.forLoop(nullptr, nullptr, slice_.loop->step(), withCollectors(slice_.loop->body()));
    std::ranges::set_difference(reported_, guessed_, std::inserter(slice_.foreseen, slice_.foreseen.end()));
    ir::forEachExpr(*slice_.loop, [&](const ir::Expr& expr) {
      const ir::Expr* lvalue = expr.kind == ExprKind::Load ? expr.operands[0] : nullptr;
      if (lvalue && (lvalue->kind != ExprKind::Variable || !known_.isScalar(*lvalue->variable)))
        slice_.loads.insert(lvalue);
    });
    return slice_;
  }

private:
  /// The jumps out of the current iteration that the slice has passed over.
  struct Missed {
    bool continues = false;
    bool breaks = false;
  };

  void cut() {
    const ir::Stmt& loop = *study_.loop->loop.stmt;
    lostMore_ = false;
    reported_.clear();
    guessed_.clear();
    slice_ = {};
    missed_ = {};
    Stmts body{build_.evaluate(build_.call("heddle_iteration", {build_.named("heddle_seen")}))};
    scope(loop.body(), Path::Sure, body);
    slice_.loop = build_.forLoop(nullptr, nullptr, stepOf(loop), build_.block(body));
  }

  const ir::Stmt* withCollectors(const ir::Stmt& body) const {
    Stmts whole, flushes;
    for (std::size_t i = 0; i < keys_->keyCount; ++i) {
      const ir::Variable& collector = build_.variable(collectorName(i), build_.namedType("heddle_key"));
      whole.push_back(build_.declare(collector, build_.call("heddle_no_key", {})));
      flushes.push_back(build_.evaluate(build_.call(
          "heddle_key_over", {build_.named("heddle_seen"), build_.addressOf(build_.ref(collector))})));
    }
    whole.push_back(build_.once(&body));
    whole.insert(whole.end(), flushes.begin(), flushes.end());
    return build_.block(whole);
  }

  bool needsMore() {
    const std::size_t before = needed_.size();
    ir::forEachExpr(*slice_.loop, [&](const ir::Expr& expr) {
      if (expr.variable) needed_.insert(expr.variable);
    });
    return needed_.size() > before;
  }

  void lose(const ir::Variable& variable) { lostMore_ |= known_.lose(variable); }
  Path after(Path path) const { return missed_.continues || missed_.breaks ? Path::Guessed : path; }

  // ---- Expressions ----

  void reportAsKey(const ir::Expr& lvalue, Path path, Stmts& out) {
    const auto found = keys_->accesses.find(&lvalue);
    if (found == keys_->accesses.end()) return;
    const KeyedAccess& access = found->second;
    const auto isKnown = [&](const auto& term) { return known_.knowsValue(*term.first, path); };
    const bool canReport =
        known_.knowsValue(access.key(), path) && std::ranges::all_of(access.subscripts, isKnown);
    if (!canReport || path == Path::Guessed) guessed_.insert(&lvalue);
    if (!canReport || (path == Path::Guessed && !keys_->arrays[access.array].isUpdated)) return;
    reported_.insert(&lvalue);
    out.push_back(reportKey(build_, *keys_, lvalue));
  }

  void report(const ir::Expr& lvalue, Path path, Stmts& out) {
    if (keys_) return reportAsKey(lvalue, path, out);
    const auto found = std::ranges::find(study_.contested, &lvalue, &Contested::where);
    if (found == study_.contested.end() || !known_.knowsAddress(lvalue, path)) return;
    reported_.insert(&lvalue);
    if (path == Path::Guessed) guessed_.insert(&lvalue);
    out.push_back(build_.evaluate(build_.call(
        "heddle_touches",
        {build_.named("heddle_seen"), build_.addressOf(&lvalue), build_.integer(*lvalue.type->size),
         build_.integer(found - study_.contested.begin()), build_.integer(found->isWritten ? 1 : 0)})));
  }

  /// Calls `arm` for both ways that `test` can go.
  void branch(const ir::Expr& test, Path path, Stmts& out,
              const std::function<void(bool, Path, Stmts&)>& arm) {
    const bool isKnown = known_.knowsValue(test, path);
    touches(test, path, out);
    Stmts then, otherwise;
    arm(true, isKnown ? path : Path::Guessed, then);
    arm(false, isKnown ? path : Path::Guessed, otherwise);
    const auto block = [&](const Stmts& code) { return code.empty() ? nullptr : build_.block(code); };
    if (!isKnown)
      out.insert(out.end(), {block(then), block(otherwise)});
    else if (!then.empty() || !otherwise.empty())
      out.push_back(build_.ifThen(&test, build_.block(then), block(otherwise)));
    std::erase(out, nullptr);
  }

  /// For a part of an expression. A variable that is set in the middle of one is lost.
  void touches(const ir::Expr& expr, Path path, Stmts& out) {
    if (expr.kind == ExprKind::Statements)
      transform::cannotMove("it has a statement expression", expr.location);
    if (const ir::Variable* target = ir::assignedVariable(expr)) lose(*target);
    const bool isLogical = expr.kind == ExprKind::Binary && (expr.op == Op::And || expr.op == Op::Or);
    if (isLogical || expr.kind == ExprKind::Conditional)
      return branch(expr.operand(0), path, out, [&](bool holds, Path inner, Stmts& code) {
        if (!isLogical || holds == (expr.op == Op::And))
          touches(expr.operand(isLogical || holds ? 1 : 2), inner, code);
      });
    const bool maySkip = expr.kind == ExprKind::Opaque || expr.kind == ExprKind::SizeOf;
    for (const ir::Expr* operand : expr.operands) {
      if (expr.kind == ExprKind::Opaque && operand->variable && !expr.onlyReads) lose(*operand->variable);
      touches(*operand, maySkip ? Path::Guessed : path, out);
    }
    report(expr, path, out);
  }

  /// For an expression whose value is not used.
  void effect(const ir::Expr& expr, Path path, Stmts& out) {
    if (expr.kind == ExprKind::Binary && expr.op == Op::Comma) {
      for (const ir::Expr* operand : expr.operands) effect(*operand, path, out);
      return;
    }
    const ir::Variable* target = ir::assignedVariable(expr);
    if (!target) return touches(expr, path, out);
    for (const ir::Expr* operand : expr.operands) touches(*operand, path, out);
    const bool computesFloat = expr.op != Op::None && target->type->isFloat();
    if (path == Path::Guessed || computesFloat ||
        (expr.kind == ExprKind::Assign && !known_.knowsValue(expr.operand(1), path)))
      lose(*target);
    if (known_.knows(*target) && needed_.contains(target)) out.push_back(build_.evaluate(&expr));
  }

  const ir::Expr* stepOf(const ir::Stmt& loop) {
    Stmts kept;
    if (loop.step()) effect(*loop.step(), Path::Sure, kept);
    ir::Builder::Exprs parts;
    for (const ir::Stmt* each : kept) {
      if (each->kind != StmtKind::Expression)
        transform::cannotMove("a loop's step touches memory under a condition", loop.location);
      parts.push_back(each->exprs.front());
    }
    return parts.empty() ? nullptr : build_.chain(Op::Comma, parts);
  }

  // ---- Statements ----

  void declaration(const ir::Stmt& stmt, Path path, Stmts& out) {
    for (const ir::Expr* length : ir::lengthsWrittenIn(stmt)) touches(*length, path, out);
    for (std::size_t i = 0; i < stmt.variables.size(); ++i) {
      const ir::Variable& variable = *stmt.variables[i];
      const ir::Expr* value = i < stmt.exprs.size() ? stmt.exprs[i] : nullptr;
      if (value) touches(*value, path, out);
      if (value && !known_.knowsValue(*value, path)) lose(variable);
      if (!known_.knows(variable) || !needed_.contains(&variable)) continue;
      if (!transform::isFileScope(*variable.type))
        transform::cannotMove(fmt::format("the type of '{}' is local", variable.name), variable.location);
      out.push_back(build_.declare(variable, value ? value : build_.integer(0)));
    }
  }

  void innerLoop(const ir::Stmt& loop, Path path, Stmts& out) {
    Stmts whole, body;
    if (loop.init()) statement(*loop.init(), path, whole);
    const ir::Expr* test = loop.condition();
    const Missed outer = std::exchange(missed_, {});
    if (path == Path::Guessed || loop.kind == StmtKind::DoWhile || (test && !known_.knowsValue(*test, path)))
      unknown_.insert(&loop);
    if (!unknown_.contains(&loop)) scope(loop.body(), path, body);
    if (missed_.breaks) lostMore_ |= unknown_.insert(&loop).second;
    missed_ = outer;
    if (unknown_.contains(&loop)) {
      passOver(loop);
    } else if (const ir::Expr* step = stepOf(loop); step || computes(*build_.block(body))) {
      whole.push_back(build_.forLoop(nullptr, test, step, build_.block(body)));
    }
    if (!whole.empty()) out.push_back(build_.block(whole));
  }

  static bool computes(const ir::Stmt& code) {
    bool found = false;
    ir::forEachStmt(code, [&](const ir::Stmt& stmt) { found |= stmt.kind == StmtKind::Expression; });
    return found;
  }

  /// Nothing in it is reported, so it must hold nothing contested.
  void passOver(const ir::Stmt& stmt) {
    for (const ir::Variable* variable : facts_.syntax(stmt).assigned) lose(*variable);
  }

  void jump(const ir::Stmt& stmt, Path path, Stmts& out) {
    if (path == Path::Sure) return out.push_back(build_.jump(stmt.kind));
    (stmt.kind == StmtKind::Break ? missed_.breaks : missed_.continues) = true;
  }

  void statement(const ir::Stmt& stmt, Path path, Stmts& out) {
    path = after(path);
    if (stmt.kind == StmtKind::DoWhile && stmt.condition()->constant == 0 &&
        !facts_.syntax(stmt.body()).breaks && !facts_.syntax(stmt.body()).continues)
      return statement(stmt.body(), path, out);
    if (stmt.isLoop()) return innerLoop(stmt, path, out);
    switch (stmt.kind) {
    case StmtKind::Empty: return;
    case StmtKind::Label: return statement(stmt.body(), path, out);
    case StmtKind::Expression: return effect(*stmt.exprs.front(), path, out);
    case StmtKind::Declare: return declaration(stmt, path, out);
    case StmtKind::Break:
    case StmtKind::Continue: return jump(stmt, path, out);
    case StmtKind::If:
      return branch(*stmt.condition(), path, out, [&](bool holds, Path inner, Stmts& code) {
        if (const ir::Stmt* arm = holds ? &stmt.body() : stmt.otherwise()) scope(*arm, inner, code);
      });
    case StmtKind::Block: {
      Stmts inside;
      scope(stmt, path, inside);
      if (!inside.empty()) out.push_back(build_.block(inside));
      return;
    }
    default: missed_.continues |= facts_.syntax(stmt).continues != nullptr; return passOver(stmt);
    }
  }

  /// For a statement that gets a block of its own anyway.
  void scope(const ir::Stmt& stmt, Path path, Stmts& out) {
    if (stmt.kind != StmtKind::Block) return statement(stmt, path, out);
    for (const ir::Stmt* each : stmt.stmts) statement(*each, path, out);
  }

  const analysis::Facts& facts_;
  const ir::Builder& build_;
  const Study& study_;
  const Keys* keys_;
  Foresight known_;
  analysis::VariableSet needed_;
  std::set<const ir::Stmt*> unknown_; ///< Inner loops whose trips cannot be known ahead.

  // Of the current pass.
  Slice slice_;
  std::set<const ir::Expr*> reported_;
  std::set<const ir::Expr*> guessed_;
  Missed missed_;
  bool lostMore_ = false;
};

} // namespace

Slice sliceOf(const analysis::Facts& facts, const ir::Builder& build, const Study& study, const Keys* keys) {
  ir::forEachStmt(*study.loop->loop.stmt, [](const ir::Stmt& stmt) {
    if (stmt.kind == StmtKind::Goto) transform::cannotMove("it has a 'goto'", stmt.location);
  });
  try {
    return Slicer(facts, build, study, keys, false).run();
  } catch (const transform::Declined&) {
    return Slicer(facts, build, study, keys, true).run();
  }
}

} // namespace heddle::strategy::irregular

#include "analysis/reductions.h"

#include "ir/walk.h"

#include <algorithm>

namespace heddle::analysis {
namespace {

using ir::ExprKind;
using ir::Op;
using ir::StmtKind;

template <class Root> int mentions(const Root& root, const ir::Variable& variable) {
  int count = 0;
  ir::forEachExpr(root, [&](const ir::Expr& expr) { count += expr.variable == &variable ? 1 : 0; });
  return count;
}

int mentionsInIteration(const ir::Stmt& loop, const ir::Variable& variable) {
  return mentions(loop, variable) - (loop.init() ? mentions(*loop.init(), variable) : 0);
}

/// Visits the statements of an iteration, but not those in statement expressions, whose values may be used.
void forEachStatement(const ir::Stmt& stmt, const ir::StmtVisitor& visit) {
  visit(stmt);
  for (const ir::Stmt* child : stmt.stmts)
    if (child) forEachStatement(*child, visit);
}

/// The expressions of an iteration that are evaluated only for their effects.
std::vector<const ir::Expr*> discardedIn(const ir::Stmt& loop) {
  std::vector<const ir::Expr*> found;
  const std::function<void(const ir::Expr*)> add = [&](const ir::Expr* expr) {
    if (expr && expr->kind == ExprKind::Binary && expr->op == Op::Comma)
      std::ranges::for_each(expr->operands, add);
    else if (expr)
      found.push_back(expr);
  };
  add(loop.step());
  forEachStatement(loop.body(), [&](const ir::Stmt& stmt) {
    add(stmt.kind == StmtKind::Expression ? stmt.exprs[0] : stmt.step());
  });
  return found;
}

Op family(Op op) {
  if (op == Op::Subtract) return Op::Add;
  const bool associates =
      op == Op::Add || op == Op::Multiply || op == Op::BitAnd || op == Op::BitOr || op == Op::BitXor;
  return associates ? op : Op::None;
}

/// Whether computing in `type` keeps all that `variable` can hold.
bool carries(const ir::Type& type, const ir::Variable& variable) {
  const ir::Type& own = *variable.type;
  if (own.kind == ir::TypeKind::Bool) return type.isInteger();
  return type.kind == own.kind && type.size >= own.size;
}

/// Whether `expr` is the variable combined with other terms by operators of the family `op`, which it sets.
bool isChain(const ir::Expr& expr, const ir::Variable& variable, Op& op) {
  if (ir::loadedVariable(expr) == &variable) return true;
  if (!carries(*expr.type, variable)) return false;
  if (expr.kind == ExprKind::Cast) return isChain(expr.operand(0), variable, op);
  if (expr.kind != ExprKind::Binary || family(expr.op) == Op::None ||
      (op != Op::None && op != family(expr.op)))
    return false;
  op = family(expr.op);
  return isChain(expr.operand(0), variable, op) ||
         (expr.op != Op::Subtract && isChain(expr.operand(1), variable, op));
}

/// The array that `lvalue` is an element of, if that is a variable of known length.
const ir::Type* namedArrayOf(const ir::Expr& lvalue) {
  if (lvalue.kind != ExprKind::Index || lvalue.operand(0).kind != ExprKind::Decay) return nullptr;
  const ir::Variable* array = lvalue.operand(0).operand(0).variable;
  return array && !array->isUnusual && array->type->count ? array->type : nullptr;
}

/// Which expressions may be evaluated in iterations in which the original would not have.
class Speculation {
public:
  explicit Speculation(const ir::Stmt& loop) : loop_(loop) {}

  /// Notes the memory that `expr`, which the original does evaluate, surely reads.
  void given(const ir::Expr& expr) {
    if (expr.kind == ExprKind::SizeOf || expr.kind == ExprKind::Opaque) return;
    if (expr.kind == ExprKind::Load) read_.push_back(expr.operands[0]);
    if (expr.kind == ExprKind::Conditional || expr.op == Op::And || expr.op == Op::Or)
      return given(expr.operand(0));
    for (const ir::Expr* operand : expr.operands) given(*operand);
  }

  bool isHarmless(const ir::Expr& expr) const {
    bool isSafe = !ir::hasSideEffects(expr);
    ir::forEachExpr(expr, [&](const ir::Expr& part) {
      const bool divides = part.op == Op::Divide || part.op == Op::Remainder;
      isSafe &= !divides || !part.type->isInteger() || part.operand(1).constant.value_or(0) > 0;
      isSafe &= part.kind != ExprKind::Load || exists(part.operand(0));
    });
    return isSafe;
  }

private:
  bool exists(const ir::Expr& lvalue) const {
    if (lvalue.kind == ExprKind::Variable) return true;
    const ir::Type* array = namedArrayOf(lvalue);
    const auto vouches = [&](const ir::Expr* read) {
      const ir::Type* other = namedArrayOf(*read);
      return ir::sameExpr(*read, lvalue) ||
             (lvalue.kind == ExprKind::Member && read->kind == ExprKind::Member &&
              !lvalue.field->parent->isUnion && ir::sameExpr(read->operand(0), lvalue.operand(0))) ||
             (array && other && array->count >= other->count &&
              ir::sameExpr(read->operand(1), lvalue.operand(1)));
    };
    return std::ranges::any_of(read_, vouches) || (array && staysBelow(lvalue.operand(1), *array->count)) ||
           (lvalue.kind == ExprKind::Member && exists(lvalue.operand(0)));
  }

  /// Whether `subscript` is the counter in `for (i = 0; i < 100; i++)`, with constants in [0, limit].
  bool staysBelow(const ir::Expr& subscript, std::int64_t limit) const {
    const ir::Variable* counter = ir::loadedVariable(subscript);
    const ir::Stmt* init = loop_.init();
    const ir::Expr *test = loop_.condition(), *step = loop_.step();
    if (!counter || !counter->isLocal() || !init || !test || !step || init->exprs.size() != 1 ||
        !init->exprs[0])
      return false;
    const ir::Expr& start = *init->exprs[0];
    const bool isAssigned = ir::assignedVariable(start) == counter && start.op == Op::None;
    const bool isDeclared = !init->variables.empty() && init->variables[0] == counter;
    return (isAssigned ? start.operand(1).constant >= 0 : isDeclared && start.constant >= 0) &&
           test->op == Op::Less && ir::loadedVariable(test->operand(0)) == counter &&
           test->operand(1).constant >= 0 && test->operand(1).constant <= limit &&
           step->kind == ExprKind::Increment && step->op == Op::Add &&
           ir::assignedVariable(*step) == counter && !syntaxOf(loop_.body()).assigned.contains(counter);
  }

  const ir::Stmt& loop_;
  std::vector<const ir::Expr*> read_;
};

/// Whether `expr` joins the variable with other tests by `op`. A run may evaluate those that it would cut
/// short.
bool isLogicalChain(const ir::Expr& whole, const ir::Variable& variable, Op op, const ir::Stmt& loop) {
  const ir::Expr& expr = ir::withoutImplicitCasts(whole);
  if (expr.kind != ExprKind::Binary || expr.op != op) return ir::loadedVariable(expr) == &variable;
  return isLogicalChain(expr.operand(1), variable, op, loop) ||
         (isLogicalChain(expr.operand(0), variable, op, loop) &&
          Speculation(loop).isHarmless(expr.operand(1)));
}

/// The family of an update, or None if `expr` is not one.
Op updateOf(const ir::Expr& expr, const ir::Variable& variable, const ir::Stmt& loop) {
  if (expr.kind == ExprKind::Increment) return Op::Add;
  if (expr.op != Op::None)
    return carries(*expr.otherType, variable) && mentions(expr, variable) == 1 ? family(expr.op) : Op::None;
  if (mentions(expr, variable) != 2) return Op::None;
  if (const Op op = ir::withoutImplicitCasts(expr.operand(1)).op; op == Op::And || op == Op::Or)
    return variable.type->isInteger() && isLogicalChain(expr.operand(1), variable, op, loop) ? op : Op::None;
  Op op = Op::None;
  return isChain(expr.operand(1), variable, op) ? op : Op::None;
}

/// `expr` without the conversions that keep every value.
const ir::Expr& exact(const ir::Expr& expr) {
  // NOLINTNEXTLINE(bugprone-return-const-ref-from-parameter): nodes live as long as their program
  if (expr.kind != ExprKind::Cast) return expr;
  const ir::Type &from = *expr.operand(0).type, &to = *expr.type;
  const bool keeps = from.isFloat() ? to.isFloat() && to.size >= from.size
                                    : from.isInteger() && to.kind == ir::TypeKind::Integer &&
                                          (from.isSigned == to.isSigned ? to.bits >= from.bits
                                                                        : to.isSigned && to.bits > from.bits);
  return keeps ? exact(expr.operand(0)) : expr;
}

Op mirrored(Op op) {
  return op == Op::Less        ? Op::Greater
         : op == Op::LessEqual ? Op::GreaterEqual
         : op == Op::Greater   ? Op::Less
                               : Op::LessEqual;
}

Op negated(Op op) {
  return op == Op::Less        ? Op::GreaterEqual
         : op == Op::LessEqual ? Op::Greater
         : op == Op::Greater   ? Op::LessEqual
                               : Op::Less;
}

bool isOrdering(const ir::Expr& expr) {
  return expr.kind == ExprKind::Binary && expr.op >= Op::Less && expr.op <= Op::GreaterEqual;
}

class SelectionFinder {
public:
  SelectionFinder(const Facts& facts, const ir::Stmt& loop, const ir::Variable& variable)
      : facts_(facts), loop_(loop), variable_(variable) {}

  Selection selection;
  int sites = 0;
  int accounted = 0; ///< Mentions of the variable.
  int byLibrary = 0; ///< Sites that call `fmax` or `fmin`.
  int takingNan = 0; ///< Sites that choose a NaN.
  bool isConsistent = true;

  void visit(const ir::Stmt& stmt) {
    if (stmt.kind == StmtKind::If && !stmt.otherwise()) visitIf(stmt);
    if (stmt.kind == StmtKind::Expression && isSetting(*stmt.exprs[0], &variable_) &&
        mentions(stmt, variable_) > 1)
      if (const Op op = chooses(exact(stmt.exprs[0]->operand(1))); op != Op::None)
        note(op, mentions(stmt, variable_));
  }

private:
  static bool isSetting(const ir::Expr& expr, const ir::Variable* variable) {
    return expr.kind == ExprKind::Assign && expr.op == Op::None && variable &&
           ir::assignedVariable(expr) == variable;
  }

  bool isOld(const ir::Expr& expr) const { return ir::loadedVariable(exact(expr)) == &variable_; }

  /// Whether evaluating it again, or not at all, changes nothing.
  bool isRepeatable(const ir::Expr& expr) const {
    bool assigns = false;
    ir::forEachExpr(expr, [&](const ir::Expr& part) {
      assigns |= part.kind == ExprKind::Assign || part.kind == ExprKind::Increment ||
                 part.kind == ExprKind::Opaque || part.kind == ExprKind::Statements;
    });
    return !assigns && mentions(expr, variable_) == 0 && facts_.effects.of(expr).writes.empty();
  }

  /// Whether the variable can hold every value of `candidate`.
  bool fits(const ir::Expr& candidate) const {
    ir::Expr converted;
    converted.kind = ExprKind::Cast;
    converted.type = variable_.type;
    converted.operands = {&exact(candidate)};
    return &exact(converted) != &converted;
  }

  /// For `candidate op variable` in either order, the op; else None.
  Op comparison(const ir::Expr& test, const ir::Expr& candidate) const {
    if (!isOrdering(test) || !fits(candidate) || !isRepeatable(candidate)) return Op::None;
    if (isOld(test.operand(1)) && ir::sameExpr(exact(test.operand(0)), exact(candidate))) return test.op;
    if (isOld(test.operand(0)) && ir::sameExpr(exact(test.operand(1)), exact(candidate)))
      return mirrored(test.op);
    return Op::None;
  }

  /// Keeping the old value when a test holds means taking the new one on NaN, which forgets all before it.
  Op whenNot(Op op) {
    if (op == Op::None) return op;
    takingNan += variable_.type->isFloat() ? 1 : 0;
    return negated(op);
  }

  /// Whether it comes from `fabs`, perhaps by way of a variable that holds nothing else.
  bool isMagnitude(const ir::Expr& expr) const {
    if (expr.kind == ExprKind::Cast) return expr.type->isFloat() && isMagnitude(expr.operand(0));
    if (const ir::Variable* held = ir::loadedVariable(expr)) {
      const ir::Expr* value = facts_.isSetOnce(*held) ? facts_.initializer(*held) : nullptr;
      return value && mentions(*value, *held) == 0 && isMagnitude(*value);
    }
    const ir::Function* callee = expr.kind == ExprKind::Call ? ir::directCallee(expr) : nullptr;
    return callee && callee->isSystem && libraryName(*callee).starts_with("fabs");
  }

  /// For `test ? new : old`, `max(old, new)` and the like, when the new value is chosen.
  Op chooses(const ir::Expr& expr) {
    if (expr.kind == ExprKind::Call) return choosesByCall(expr);
    if (expr.kind != ExprKind::Conditional) return Op::None;
    if (isOld(expr.operand(2))) return comparison(expr.operand(0), expr.operand(1));
    return isOld(expr.operand(1)) ? whenNot(comparison(expr.operand(0), expr.operand(2))) : Op::None;
  }

  Op choosesByCall(const ir::Expr& call) {
    const ir::Function* callee = ir::directCallee(call);
    if (!callee || call.operands.size() != 3 || isOld(call.operand(1)) == isOld(call.operand(2)))
      return Op::None;
    const std::size_t old = isOld(call.operand(1)) ? 0 : 1;
    const ir::Expr& candidate = call.operand(2 - old);
    if (!fits(candidate) || mentions(candidate, variable_) > 0 || !carries(*call.type, variable_))
      return Op::None;
    if (callee->isSystem) {
      // Which of two equal zeros these return is open, so the candidate must not be a negative one.
      const std::string_view name = libraryName(*callee).substr(0, 4);
      if (!isMagnitude(candidate) || (name != "fmax" && name != "fmin") ||
          callee->name.size() > 5 + callee->name.find(name))
        return Op::None;
      selection.function = callee;
      ++byLibrary;
      return name == "fmax" ? Op::Greater : Op::Less;
    }
    // The user's own `max`: one return of a choice between its parameters.
    const bool isOneLiner = callee->body && callee->body->stmts.size() == 1 &&
                            callee->parameters.size() == 2 && callee->type->hasPrototype &&
                            callee->body->body().kind == StmtKind::Return && callee->body->body().exprs[0];
    if (!isOneLiner) return Op::None;
    const ir::Expr& choice = exact(*callee->body->body().exprs[0]);
    if (choice.kind != ExprKind::Conditional) return Op::None;
    SelectionFinder inside(facts_, loop_, *callee->parameters[old]);
    const ir::Expr& other = exact(choice.operand(inside.isOld(choice.operand(1)) ? 2 : 1));
    const Op op =
        ir::loadedVariable(other) == callee->parameters[1 - old] ? inside.chooses(choice) : Op::None;
    takingNan += inside.takingNan;
    return op;
  }

  void visitIf(const ir::Stmt& stmt) {
    // Conjuncts after the comparison would be evaluated for other values than in the original.
    const ir::Expr* test = stmt.condition();
    Speculation speculation(loop_);
    const bool isPure = !ir::hasSideEffects(*test); // Else its loads may come to mean other memory.
    if (isPure) speculation.given(*test);
    if (test->kind == ExprKind::Binary && test->op == Op::And) {
      if (mentions(test->operand(0), variable_) == 0)
        test = &test->operand(1);
      else if (speculation.isHarmless(test->operand(1)))
        test = &test->operand(0);
    }
    if (isPure) speculation.given(*test);
    const ir::Stmt& body = stmt.body();
    Op op = Op::None;
    VariableSet payload;
    for (const ir::Stmt* part : body.kind == StmtKind::Block ? body.stmts : std::vector{&body}) {
      const ir::Variable* target =
          part->kind == StmtKind::Expression ? ir::assignedVariable(*part->exprs[0]) : nullptr;
      if (!target || !isSetting(*part->exprs[0], target)) return;
      const ir::Expr& value = part->exprs[0]->operand(1);
      if (target == &variable_)
        op = comparison(*test, value);
      else if (speculation.isHarmless(value))
        payload.insert(target);
      else
        return;
    }
    if (op == Op::None || mentions(stmt, variable_) != 2) return;
    selection.payload.insert(payload.begin(), payload.end());
    note(op, 2);
  }

  void note(Op op, int count) {
    isConsistent &= sites++ == 0 || selection.replacesIf == op;
    selection.replacesIf = op;
    accounted += count;
  }

  const Facts& facts_;
  const ir::Stmt& loop_;
  const ir::Variable& variable_;
};

} // namespace

std::optional<Accumulation> asAccumulation(const Loop& loop, const ir::Variable& variable) {
  if (!variable.type->isInteger() && !variable.type->isFloat()) return std::nullopt;
  Op common = Op::None;
  int accounted = 0;
  for (const ir::Expr* expr : discardedIn(*loop.stmt)) {
    if (ir::assignedVariable(*expr) != &variable) continue;
    const Op op = updateOf(*expr, variable, *loop.stmt);
    if (op == Op::None || (common != Op::None && common != op)) return std::nullopt;
    common = op;
    accounted += mentions(*expr, variable);
  }
  const bool suitsBool = common == Op::BitAnd || common == Op::BitOr || common == Op::And || common == Op::Or;
  if (common == Op::None || accounted != mentionsInIteration(*loop.stmt, variable) ||
      variable.type->bits > 64 || (variable.type->kind == ir::TypeKind::Bool && !suitsBool))
    return std::nullopt;
  return Accumulation{common};
}

std::optional<Selection> asSelection(const Facts& facts, const Loop& loop, const ir::Variable& variable) {
  SelectionFinder finder(facts, *loop.stmt, variable);
  forEachStatement(loop.stmt->body(), [&](const ir::Stmt& stmt) { finder.visit(stmt); });
  Selection& found = finder.selection;
  found.takesNan = finder.takingNan != 0;
  if (finder.sites == 0 || !finder.isConsistent ||
      finder.accounted != mentionsInIteration(*loop.stmt, variable) ||
      (finder.byLibrary != 0 && finder.byLibrary != finder.sites) ||
      (found.takesNan && finder.takingNan != finder.sites) || (finder.sites > 1 && !found.payload.empty()))
    return std::nullopt;
  // Without a payload's flag, a run that chose nothing looks like one that chose a zero of the other sign.
  const bool takesTies = found.replacesIf == Op::LessEqual || found.replacesIf == Op::GreaterEqual;
  if (variable.type->isFloat() && takesTies && found.payload.empty() && !found.takesNan) return std::nullopt;
  const auto isOnlySetThere = [&](const ir::Variable* other) {
    return facts.isPlain(*other) && mentionsInIteration(*loop.stmt, *other) == 1;
  };
  return std::ranges::all_of(found.payload, isOnlySetThere) ? std::optional(found) : std::nullopt;
}

} // namespace heddle::analysis

#include "transform/instrument.h"

#include "analysis/syntax.h"
#include "ir/builder.h"
#include "ir/printable.h"
#include "ir/rewrite.h"
#include "ir/walk.h"
#include "support/text.h"
#include "transform/weight.h"

#include <algorithm>
#include <filesystem>
#include <set>

namespace heddle::transform {
namespace {

using ir::ExprKind;
using ir::StmtKind;
using Exprs = ir::Builder::Exprs;
using Stmts = ir::Builder::Stmts;

/// Less straight-line code than this is below the clock's resolution.
constexpr double leastOperations = 32;

enum class Mode : std::uint8_t {
  Timed,
  Plain, ///< Only trips are counted.
};

class Sites {
public:
  int numberOf(const ProbeSite& site) {
    const ir::Node* node = site.call ? static_cast<const ir::Node*>(site.call) : site.stmt;
    const auto [entry, isNew] = numbers_.try_emplace(node, int(all.size()));
    if (isNew) all.push_back(site);
    return entry->second;
  }

  std::vector<ProbeSite> all;

private:
  std::map<const ir::Node*, int> numbers_;
};

/// A directive of OpenMP that takes effect dictates the shape of the code under it.
bool mayChange(const ir::Function& function) {
  const auto isOpenMp = [&](const ir::Directive& directive) {
    return function.unit->hasOpenMpPragmas && directive.kind == ir::Directive::Kind::Other &&
           contains(directive.spelling.text(), "omp");
  };
  return function.body && function.whyFixed.empty() && std::ranges::none_of(function.directives, isOpenMp);
}

bool isRealLoop(const ir::Stmt& stmt) {
  return stmt.isLoop() && (stmt.kind != StmtKind::DoWhile || !constantTrips(stmt));
}

/// The loops that must directly follow their pragmas.
std::set<const ir::Stmt*> pinnedLoops(const ir::Function& function) {
  const std::vector<const ir::Stmt*> loops = analysis::loopsIn(*function.body);
  std::set<const ir::Stmt*> pinned;
  for (const ir::Directive& directive : function.directives) {
    const auto next = std::ranges::find_if(
        loops, [&](const ir::Stmt* loop) { return loop->location.offset >= directive.spelling.begin; });
    if (directive.kind == ir::Directive::Kind::LoopPragma && next != loops.end()) pinned.insert(*next);
  }
  return pinned;
}

/// By label. Computed ones are under the empty name.
std::map<std::string, int> gotosIn(const ir::Stmt& root) {
  std::map<std::string, int> counts;
  ir::forEachStmt(root, [&](const ir::Stmt& stmt) {
    if (stmt.kind == StmtKind::Goto) ++counts[stmt.text];
  });
  return counts;
}

/// A compound literal lives to the end of its block, so a new block around it could end it too soon.
bool mayKeepLiteral(const ir::Expr& root) {
  int kept = 0;
  ir::forEachExpr(root, [&](const ir::Expr& expr) {
    kept += expr.kind == ExprKind::CompoundLiteral ? 1 : 0;
    kept -= expr.kind == ExprKind::Load && expr.operand(0).kind == ExprKind::CompoundLiteral ? 1 : 0;
  });
  return kept > 0;
}

/// The call of `f(…)` or `x = f(…)`. The whole expression is timed in its place, since a compiler may order
/// the two sides differently when the right one is not a call.
const ir::Expr* mainCall(const ir::Expr& whole) {
  const ir::Expr* value = &whole;
  if (value->kind == ExprKind::Assign) value = value->operands[1];
  while (value->kind == ExprKind::Cast) value = value->operands[0];
  return value->kind == ExprKind::Call ? value : nullptr;
}

bool isLongJump(const ir::Expr& call) {
  const ir::Function* callee = ir::directCallee(call);
  return callee && !callee->body && contains(callee->name, "longjmp");
}

/// A probe would keep a small function from being inlined. So where it is only ever called by name, from code
/// with probes, the probe of its one kernel goes around each call.
using LiftedKernels = std::map<const ir::Function*, const ir::Stmt*>;

LiftedKernels liftedKernels(const ir::Program& program, Scales& scales) {
  std::map<const ir::Function*, int> uses, fitCalls;
  const auto countUse = [&](const ir::Expr& expr) { ++uses[expr.function]; };
  const auto isLight = [&](const ir::Expr* operand) { return !scales.of(*operand).isNotable; };
  for (const ir::Variable* variable : program.statics)
    if (variable->initializer) ir::forEachExpr(*variable->initializer, countUse);
  for (const ir::Function* caller : program.functions) {
    if (!caller->body) continue;
    ir::forEachExpr(*caller->body, [&, isChanged = mayChange(*caller)](const ir::Expr& expr) {
      countUse(expr);
      if (isChanged && expr.kind == ExprKind::Call && expr.spelling &&
          std::ranges::all_of(expr.operands, isLight))
        ++fitCalls[ir::directCallee(expr)];
    });
  }
  LiftedKernels lifted;
  for (const auto& [function, count] : fitCalls)
    if (function && count == uses[function] && mayChange(*function) && !function->isExported)
      if (const ir::Stmt* kernel = scales.soleKernelOf(*function)) lifted[function] = kernel;
  return lifted;
}

class FunctionInstrumenter {
public:
  FunctionInstrumenter(const ir::Builder& build, Scales& scales, Sites& sites, const LiftedKernels& lifted,
                       const ir::Function& function)
      : build_(build), scales_(scales), sites_(sites), lifted_(lifted), function_(function),
        pinned_(pinnedLoops(function)), gotos_(gotosIn(*function.body)) {}

  const ir::Stmt* run() {
    const bool isTimed = scales_.of(*function_.body).isNotable && !lifted_.contains(&function_) &&
                         !onlyWrapsLibrary() && !ir::namesLooseDeclaration(*function_.body);
    return inside(*function_.body, isTimed ? Mode::Timed : Mode::Plain);
  }

private:
  // ---- What may be done ----

  /// No jump may enter the scope of a cleanup, and no computed one may leave it.
  bool canEnclose(const ir::Stmt& stmt) const {
    if (pinned_.contains(&stmt) || (stmt.kind == StmtKind::Expression && mayKeepLiteral(*stmt.exprs[0])))
      return false;
    const analysis::Syntax syntax = analysis::syntaxOf(stmt);
    std::map<std::string, int> own = gotosIn(stmt);
    const auto isEntered = [&](const std::string& label) {
      return gotos_.contains("") || (gotos_.contains(label) && gotos_.at(label) > own[label]);
    };
    return !syntax.strayCase && !own.contains("") && std::ranges::none_of(syntax.labels, isEntered);
  }

  bool canCopy(const ir::Stmt& loop) const {
    const analysis::Syntax syntax = analysis::syntaxOf(loop);
    return syntax.labels.empty() && std::ranges::all_of(syntax.declared, &ir::Variable::isLocal) &&
           ir::whyTextCannotMove(function_, loop).empty();
  }

  /// As a comparison for `qsort` may. The node of its call says all that there is to say.
  bool onlyWrapsLibrary() const {
    const Weight weight = scales_.of(*function_.body);
    std::vector<const ir::Function*> callees;
    ir::forEachExpr(*function_.body, [&](const ir::Expr& expr) {
      if (expr.kind == ExprKind::Call) callees.push_back(ir::directCallee(expr));
    });
    return !weight.holdsLoop && weight.operations < 2 * leastOperations && callees.size() == 1 &&
           callees[0] && callees[0]->isSystem;
  }

  /// A copy keeps a function that had one call from being inlined, and gains little where the time goes to
  /// functions with probes of their own. It still pays if an inner loop calls a small one over and over.
  bool isWorthCopying(const ir::Stmt& loop) const {
    bool callsProbed = false;
    ir::forEachExpr(loop, [&](const ir::Expr& expr) {
      if (expr.kind != ExprKind::Call) return;
      const ir::Function* callee = ir::directCallee(expr);
      callsProbed |=
          !callee || (callee->body && !lifted_.contains(callee) && scales_.ofCallee(expr).isNotable);
    });
    bool repeatsLifted = false;
    for (const ir::Stmt* inner : analysis::loopsIn(loop.body()))
      ir::forEachExpr(*inner,
                      [&](const ir::Expr& expr) { repeatsLifted |= lifted_.contains(expr.function); });
    return repeatsLifted || !callsProbed;
  }

  static bool isWorthTiming(const Weight& weight) {
    return weight.isNotable || weight.holdsLoop || weight.operations >= leastOperations;
  }

  // ---- Generated code ----

  const ir::Stmt* macro(std::string name, Exprs arguments = {}) const {
    return build_.evaluate(build_.call(std::move(name), std::move(arguments)));
  }

  const ir::Expr* number(const ir::Stmt& stmt) {
    return build_.integer(sites_.numberOf({&function_, &stmt}));
  }

  const ir::Stmt* probe(const ir::Stmt& stmt, std::string kind) {
    return macro("HEDDLE_PROBE", {number(stmt), build_.named(std::move(kind))});
  }

  /// `stmt` makes the call. A function with `setjmp` is among those that stay as they are.
  const ir::Stmt* timedCall(const ir::Expr& call, const ir::Stmt* stmt) {
    const ir::Function* callee = ir::directCallee(call);
    const bool mayCatch = callee && contains(callee->whyFixed, "setjmp");
    const ir::Expr* site = build_.integer(sites_.numberOf({.function = &function_, .call = &call}));
    const auto lifted = lifted_.find(callee);
    return build_.block(
        {macro("HEDDLE_PROBE", {site, build_.named(mayCatch ? "HEDDLE_CATCH" : "HEDDLE_CALL")}),
         lifted == lifted_.end() ? nullptr : macro("HEDDLE_CALLEES_KERNEL", {number(*lifted->second)}),
         stmt});
  }

  const ir::Stmt* startingWith(const ir::Stmt* first, const ir::Stmt& loop) const {
    Stmts children = loop.stmts;
    children[0] = build_.block({first, children[0]});
    return ir::withChildren(build_.program, loop, loop.exprs, children);
  }

  // ---- Expressions ----

  /// `timedAlready` is a call that gets no probe of its own.
  const ir::Expr* expression(const ir::Expr& expr, Mode mode, const ir::Expr* timedAlready) {
    if (expr.kind == ExprKind::SizeOf || expr.kind == ExprKind::Opaque) return &expr;
    if (expr.kind == ExprKind::Call && isLongJump(expr))
      return build_.binary(ir::Op::Comma, build_.call("heddle_probe_jump", {}),
                           withOperands(expr, mode, timedAlready));
    // A variable is the same place before and after the call.
    const bool storesToMemory = expr.kind == ExprKind::Assign && expr.operand(0).kind != ExprKind::Variable;
    const ir::Expr* call = expr.kind == ExprKind::Call || storesToMemory ? mainCall(expr) : nullptr;
    if (!call || mode == Mode::Plain || call == timedAlready || !isWorthTiming(scales_.ofCallee(*call)))
      return withOperands(expr, mode, timedAlready);
    const ir::Expr* result = withOperands(expr, mode, call);
    // The value of a statement expression would not have a bit-field's promotions.
    const bool isBitField = storesToMemory && expr.operand(0).field && expr.operand(0).field->isBitField;
    if (isBitField || mayKeepLiteral(expr)) return result;
    ir::Expr& timed = build_.program.make(ir::Expr{.kind = ExprKind::Statements, .type = expr.type});
    timed.body = timedCall(*call, build_.evaluate(result));
    return &timed;
  }

  const ir::Expr* withOperands(const ir::Expr& expr, Mode mode, const ir::Expr* timedAlready) {
    Exprs operands = expr.operands;
    for (const ir::Expr*& operand : operands) operand = expression(*operand, mode, timedAlready);
    if (operands == expr.operands) return &expr;
    ir::Expr& copy = build_.program.make(expr);
    copy.operands = std::move(operands);
    copy.origin = &expr;
    return &copy;
  }

  // ---- Statements ----

  /// With its children instrumented, as far as the result can be written as C.
  const ir::Stmt* inside(const ir::Stmt& stmt, Mode mode, const ir::Expr* timedAlready = nullptr) {
    Exprs exprs = stmt.exprs;
    for (const ir::Expr*& expr : exprs)
      if (expr) expr = expression(*expr, mode, timedAlready);
    Stmts children = stmt.stmts;
    for (const ir::Stmt*& child : children)
      if (child) child = childOf(stmt, *child, mode);
    const ir::Stmt* whole = ir::withChildren(build_.program, stmt, exprs, children);
    if (whole == &stmt || !ir::firstUnprintable(*whole)) return whole;
    for (std::size_t i = 0; i < children.size(); ++i)
      if (children[i] && !stmt.stmts[i]->spelling) children[i] = stmt.stmts[i];
    return printableOr(ir::withChildren(build_.program, stmt, stmt.exprs, children), &stmt);
  }

  static const ir::Stmt* printableOr(const ir::Stmt* changed, const ir::Stmt* otherwise) {
    return ir::firstUnprintable(*changed) ? otherwise : changed;
  }

  const ir::Stmt* childOf(const ir::Stmt& parent, const ir::Stmt& child, Mode mode) {
    if (parent.kind == StmtKind::If && scales_.isFatal(child)) mode = Mode::Plain;
    const bool isBody =
        child.kind == StmtKind::Block && parent.kind != StmtKind::Block && parent.kind != StmtKind::Label;
    return isBody || &child == parent.init() ? inside(child, mode) : statement(child, mode);
  }

  const ir::Stmt* statement(const ir::Stmt& stmt, Mode mode) {
    if (isRealLoop(stmt)) return loop(stmt, mode);
    if (mode == Mode::Plain || !isWorthTiming(scales_.of(stmt)) || !canEnclose(stmt))
      return inside(stmt, mode);
    const ir::Expr* call = stmt.kind == StmtKind::Expression ? mainCall(*stmt.exprs[0]) : nullptr;
    if (call && isWorthTiming(scales_.ofCallee(*call)))
      return printableOr(timedCall(*call, inside(stmt, mode, call)), &stmt);
    const ir::Stmt* changed = inside(stmt, mode);
    const bool isCompound =
        stmt.kind == StmtKind::If || stmt.kind == StmtKind::Switch || stmt.kind == StmtKind::Block;
    const bool isArithmetic = stmt.kind == StmtKind::Expression && changed == &stmt;
    if (!isCompound && !isArithmetic) return changed;
    return printableOr(build_.block({probe(stmt, "HEDDLE_STATEMENT"), changed}), changed);
  }

  // ---- Loops ----

  const ir::Stmt* loop(const ir::Stmt& stmt, Mode mode) {
    if (!canEnclose(stmt)) return inside(stmt, scales_.isKernel(stmt) ? Mode::Plain : mode);
    if (const auto lifted = lifted_.find(&function_); lifted != lifted_.end() && lifted->second == &stmt)
      return printableOr(counted(stmt), &stmt);
    if (mode == Mode::Plain)
      return constantTrips(stmt) ? inside(stmt, mode) : printableOr(counted(stmt), &stmt);
    return printableOr(scales_.isKernel(stmt) ? build_.block({probe(stmt, "HEDDLE_KERNEL"), counted(stmt)})
                                              : reporting(stmt),
                       &stmt);
  }

  const ir::Stmt* counted(const ir::Stmt& loop) {
    return build_.block({macro("HEDDLE_COUNT", {number(loop)}),
                         startingWith(macro("HEDDLE_TRIP"), *inside(loop, Mode::Plain))});
  }

  const ir::Stmt* reporting(const ir::Stmt& loop) {
    const ir::Stmt* timed =
        build_.block({macro("HEDDLE_RUN", {number(loop)}),
                      startingWith(macro("HEDDLE_ITERATION", {number(loop)}), *inside(loop, Mode::Timed))});
    if (!isWorthCopying(loop) || !canCopy(loop)) return build_.block({probe(loop, "HEDDLE_LOOP"), timed});
    return build_.block({probe(loop, "HEDDLE_TWO_LOOPS"),
                         build_.ifThen(build_.named("HEDDLE_WANTS_ITERATIONS"), timed, counted(loop))});
  }

  const ir::Builder& build_;
  Scales& scales_;
  Sites& sites_;
  const LiftedKernels& lifted_;
  const ir::Function& function_;
  const std::set<const ir::Stmt*> pinned_;
  const std::map<std::string, int> gotos_;
};

std::vector<const ir::Function*> changeableFunctions(const ir::Program& program) {
  std::vector<const ir::Function*> functions;
  for (const ir::Unit* unit : program.units)
    for (const ir::Function* function : unit->functions)
      if (function->unit == unit && mayChange(*function)) functions.push_back(function);
  std::ranges::stable_sort(functions, {}, [](const ir::Function* function) {
    return std::pair(function->name, std::filesystem::path(function->unit->file->path).filename());
  });
  return functions;
}

} // namespace

Instrumented instrument(ir::Program& program) {
  const std::vector<const ir::Function*> functions = changeableFunctions(program);
  Sites sites;
  for (const ir::Function* function : functions)
    for (const ir::Stmt* loop : analysis::loopsIn(*function->body))
      sites.numberOf({.function = function, .stmt = loop, .countsAllTrips = !constantTrips(*loop)});
  Instrumented result{.patch = {.usesRuntime = false}, .loopCount = sites.all.size()};

  const ir::Builder build(program);
  Scales scales;
  const LiftedKernels lifted = liftedKernels(program, scales);
  for (const ir::Function* function : functions)
    result.patch.functions[function].body =
        FunctionInstrumenter(build, scales, sites, lifted, *function).run();
  result.sites = std::move(sites.all);
  return result;
}

} // namespace heddle::transform

#include "strategy/pipeline/stream.h"

#include "ir/printable.h"
#include "ir/rewrite.h"
#include "ir/walk.h"
#include "strategy/pipeline/fission.h"
#include "transform/edits.h"

#include <algorithm>
#include <fmt/format.h>
#include <utility>

namespace heddle::strategy::pipeline {
namespace {

using analysis::Reason;
using ir::ExprKind;
using ir::Op;
using ir::StmtKind;
using Names = decltype(Step::names);

constexpr std::size_t maxSteps = 96;
constexpr std::size_t maxInlining = 2;
constexpr double costlyLibraryCall = 20;

const ir::Stmt& bare(const ir::Stmt& stmt) {
  const bool wraps = stmt.kind == StmtKind::Label || (stmt.kind == StmtKind::Block && stmt.stmts.size() == 1);
  return wraps ? bare(stmt.body()) : stmt;
}

bool isDefinedAbove(const ir::Function& callee, const ir::Function& caller) {
  return callee.unit == caller.unit && callee.whyFixed.empty() &&
         callee.spelling.begin < caller.spelling.begin;
}

/// Builtins such as `__builtin_constant_p` look at their arguments without evaluating them.
bool mayPassOverOperands(const ir::Expr& expr) {
  const ir::Function* callee = expr.kind == ExprKind::Call ? ir::directCallee(expr) : nullptr;
  return expr.kind == ExprKind::SizeOf || expr.kind == ExprKind::Opaque ||
         (callee && callee->name.starts_with("__builtin_") && callee->name != "__builtin_expect");
}

class StreamBuilder {
public:
  StreamBuilder(const analysis::Facts& facts, const ir::Builder& build,
                const std::set<const ir::Node*>& kernels, bool rewrites)
      : facts_(facts), build_(build), kernels_(kernels), rewrites_(rewrites) {}

  Stream run(const analysis::Loop& loop) {
    stream_.loop = loop;
    stream_.exitCode = &build_.variable("heddle_exit", build_.types.intType);
    if (joinsInner(*loop.stmt)) stream_.outer = std::exchange(stream_.loop.stmt, &bare(loop.stmt->body()));
    const ir::Stmt& stmt = *stream_.loop.stmt;
    if (facts_.syntax(stmt.body()).isTangled)
      throw transform::Declined{
          {Reason::EarlyExit, "a 'goto' inside it makes its statements impossible to tell apart"}};
    frames_ = {loop.function};
    stream_.steps.push_back({.function = loop.function, .stmt = test(), .isGlue = true});

    ir::Builder::Stmts body =
        stmt.body().kind == StmtKind::Block ? stmt.body().stmts : ir::Builder::Stmts{&stmt.body()};
    while (!body.empty() && onlyCounts(*body.back())) {
      stream_.ending.insert(stream_.ending.begin(), body.back());
      body.pop_back();
    }
    for (const ir::Stmt* part : body) flatten(*part, {{loop.function, &stmt}});
    for (const ir::Stmt* part : stream_.ending) stream_.parts.numbers[part] = stream_.endingNumber();
    stream_.parts.numbers[&stmt] = stream_.endingNumber();
    if (stmt.step()) stream_.ending.push_back(build_.evaluate(stmt.step()));
    if (stmt.kind == StmtKind::DoWhile) stream_.ending.push_back(unless(stmt.condition()));
    return std::move(stream_);
  }

private:
  const ir::Function& function() const { return *frames_.back(); }
  const ir::Stmt* leave() const { return build_.jump(StmtKind::Break); }
  const ir::Stmt* unless(const ir::Expr* holds) const {
    return build_.ifThen(build_.unary(Op::Not, holds), leave());
  }

  /// Whether it touches nothing but plain variables, and memory that the nest never writes.
  bool isBookkeeping(const ir::Expr* expr, const ir::Stmt& nest) const {
    if (!expr) return true;
    bool isPlain = true;
    ir::forEachExpr(*expr, [&](const ir::Expr& part) {
      const bool writes = part.kind == ExprKind::Assign || part.kind == ExprKind::Increment;
      const ir::Variable* target = ir::assignedVariable(part);
      isPlain &= part.kind != ExprKind::Call && part.kind != ExprKind::Opaque && !part.body &&
                 (!writes || (target && target->isLocal() && facts_.isPlain(*target)));
      isPlain &= !part.variable || facts_.isPlain(*part.variable) ||
                 !facts_.syntax(nest).assigned.contains(part.variable);
    });
    const analysis::Effects effects = facts_.effects.of(*expr);
    return isPlain && effects.hazards.empty() && !effects.reads.mayOverlap(facts_.effects.of(nest).writes);
  }

  bool joinsInner(const ir::Stmt& outer) const {
    const ir::Stmt& inner = bare(outer.body());
    if (outer.kind != StmtKind::For || inner.kind != StmtKind::For || !outer.condition() ||
        !inner.condition() || !inner.init() || kernels_.contains(&inner) ||
        facts_.syntax(inner.body()).breaks || facts_.syntax(inner.body()).leaves ||
        !facts_.effects.of(inner).hazards.empty())
      return false;
    const auto isSimple = [&](const ir::Expr* expr) { return expr && isBookkeeping(expr, outer); };
    const auto isCounter = [&](const ir::Variable* variable) {
      return variable->type->isInteger() && facts_.isPlain(*variable);
    };
    return isSimple(outer.condition()) && isBookkeeping(outer.step(), outer) && isSimple(inner.condition()) &&
           !ir::hasSideEffects(*inner.condition()) && !ir::hasSideEffects(*outer.condition()) &&
           std::ranges::all_of(inner.init()->exprs, isSimple) &&
           std::ranges::all_of(inner.init()->variables, isCounter) &&
           std::ranges::none_of(inner.init()->variables,
                                [](const ir::Variable* v) { return v->type->isConst; });
  }

  /// The first step: it breaks if there is no further iteration. In a nest it first moves the outer loop on.
  const ir::Stmt* test() {
    const ir::Stmt& loop = *stream_.loop.stmt;
    if (!stream_.outer)
      return loop.kind == StmtKind::DoWhile || !loop.condition() ? build_.block({})
                                                                 : unless(loop.condition());
    ir::Builder::Stmts restart;
    const ir::Stmt& init = *loop.init();
    for (std::size_t i = 0; i < init.exprs.size(); ++i)
      restart.push_back(init.variables.empty() ? build_.evaluate(init.exprs[i])
                                               : build_.set(build_.ref(*init.variables[i]), init.exprs[i]));
    const ir::Variable& more = build_.variable("heddle_more", build_.types.intType);
    const ir::Expr* next =
        build_.assign(build_.ref(more),
                      build_.conditional(stream_.outer->condition(), build_.integer(1), build_.integer(0)));
    if (stream_.outer->step()) next = build_.binary(Op::Comma, stream_.outer->step(), next);
    const ir::Stmt* advance =
        build_.forLoop(nullptr, build_.binary(Op::And, build_.unary(Op::Not, loop.condition()), next),
                       nullptr, build_.block(restart));
    stream_.parts.restarted = analysis::syntaxOf(*advance).assigned;
    stream_.parts.restarted.erase(&more);
    return build_.block({build_.declare(more, build_.integer(1)), advance, unless(build_.ref(more))});
  }

  /// Whether it is `if (++done == limit) break;`, which needs nothing from the iteration that it ends.
  bool onlyCounts(const ir::Stmt& stmt) const {
    const analysis::Syntax& body = facts_.syntax(stream_.loop.stmt->body());
    const auto isFromOutside = [&](const ir::Variable* variable) {
      return facts_.isPlain(*variable) && !body.declared.contains(variable);
    };
    return stmt.kind == StmtKind::If && !stmt.otherwise() && bare(stmt.body()).kind == StmtKind::Break &&
           !body.continues && isBookkeeping(stmt.condition(), *stream_.loop.stmt) &&
           std::ranges::all_of(facts_.syntax(stmt).named, isFromOutside);
  }

  void add(Step step, const Names& outer, const ir::Node* self) {
    if (stream_.steps.size() == maxSteps)
      throw transform::Declined{{Reason::OverBudget, "it has too many statements to split into stages"}};
    step.function = &function();
    if (self) step.names.emplace_back(&function(), self);
    step.names.insert(step.names.end(), outer.rbegin(), outer.rend());
    stream_.steps.push_back(std::move(step));
  }

  void number(const ir::Node& node) { stream_.parts.numbers[&node] = int(stream_.steps.size()); }

  void flatten(const ir::Stmt& stmt, Names names) {
    const bool isKernel = kernels_.contains(&stmt);
    const auto declares = [](const ir::Stmt* part) {
      return part->kind == StmtKind::Declare || part->kind == StmtKind::DeclareOther;
    };
    if (stmt.kind == StmtKind::Empty || (stmt.kind == StmtKind::DeclareOther && stmt.exprs.empty())) return;
    if (frames_.size() > 1 && !stmt.variables.empty() && !stmt.variables.front()->isLocal()) return;
    if (stmt.kind == StmtKind::Label ||
        (stmt.kind == StmtKind::Block && !isKernel && std::ranges::none_of(stmt.stmts, declares))) {
      names.emplace_back(&function(), &stmt);
      for (const ir::Stmt* part : stmt.stmts) flatten(*part, names);
      return;
    }
    const bool mayRewrite = rewrites_ && !isKernel;
    if (mayRewrite && stmt.kind == StmtKind::For && split(stmt, names)) return;
    std::map<const ir::Expr*, const ir::Variable*> temporaries;
    const ir::Expr* inlined = mayRewrite ? inlinableCall(stmt) : nullptr;
    Names within = names;
    within.emplace_back(&function(), &stmt);
    const int first = stream_.endingNumber();
    if (inlined)
      temporaries[inlined] = inlineCall(*inlined, within);
    else if (mayRewrite)
      hoistCalls(stmt, within, temporaries);

    noteOpened(temporaries, first);
    number(stmt);
    const ir::Stmt* rest = replaceExits(*substitute(stmt, temporaries));
    if (inlined && inlined == stmt.exprs[0] && stmt.kind == StmtKind::Expression) rest = build_.block({});
    const bool onlyDeclares =
        stmt.kind == StmtKind::Declare && std::ranges::count(stmt.exprs, nullptr) == std::ssize(stmt.exprs);
    if (const ir::Expr* call = soleCall(stmt); call && !temporaries.contains(call))
      names.emplace_back(&function(), call);
    add({.stmt = rest,
         .named = &stmt,
         .isGlue = onlyDeclares || (rest->kind == StmtKind::Block && rest->stmts.empty())},
        names, &stmt);
  }

  template <class Node>
  const Node* substitute(const Node& node,
                         const std::map<const ir::Expr*, const ir::Variable*>& temporaries) const {
    return ir::rewrite(build_.program, node, {.onExpr = [&](const ir::Expr& expr) {
                         const auto found = temporaries.find(&expr.source());
                         return found != temporaries.end() && found->second ? build_.ref(*found->second)
                                                                            : &expr;
                       }});
  }

  void noteOpened(const std::map<const ir::Expr*, const ir::Variable*>& temporaries, int first) {
    std::vector<Opened> found;
    for (const auto& entry : temporaries) {
      const auto hoisted = std::ranges::find(stream_.steps, entry.first, &Step::call);
      found.push_back({&function(), entry.first,
                       hoisted == stream_.steps.end() ? first : int(hoisted - stream_.steps.begin()),
                       stream_.endingNumber()});
    }
    std::ranges::sort(found, {}, &Opened::first);
    stream_.opened.insert(stream_.opened.end(), found.begin(), found.end());
  }

  const ir::Variable& temporary(const ir::Type& type) {
    ir::Variable& made =
        build_.variable(fmt::format("heddle_value_{}", ++temporaries_), build_.unqualified(&type));
    made.function = &function();
    return made;
  }

  // ---- Exits ----

  /// A call that ends the program is left in its stage, unless reading input puts its test in the first
  /// anyway.
  bool endsAway(const ir::Stmt& branch, const ir::Expr& test) const {
    const ir::Stmt& last =
        branch.kind == StmtKind::Block && !branch.stmts.empty() ? *branch.stmts.back() : branch;
    const analysis::Syntax& syntax = facts_.syntax(branch);
    const analysis::VariableSet& inside = facts_.syntax(stream_.loop.stmt->body()).declared;
    const auto isGone = [&](const ir::Variable* variable) {
      return inside.contains(variable) && !syntax.declared.contains(variable);
    };
    const analysis::Effects effects = facts_.effects.of(branch);
    const auto isReached = [&](const ir::Variable* variable) {
      if (!variable->isLocal() || !isGone(variable) || !facts_.pointsTo.isAddressTaken(*variable))
        return false;
      const analysis::ObjectSet memory(facts_.pointsTo.object(*variable));
      return effects.reads.mayOverlap(memory) || effects.writes.mayOverlap(memory);
    };
    bool mentionsAny = false;
    ir::forEachExpr(branch, [&](const ir::Expr& e) {
      mentionsAny |= !e.mentions.declarations.empty() || !e.mentions.variables.empty();
    });
    const bool jumps = last.kind == StmtKind::Return || last.kind == StmtKind::Goto ||
                       (last.kind == StmtKind::Break && &last != &bare(branch));
    const ir::Expr* call =
        last.kind == StmtKind::Expression && last.exprs[0]->kind == ExprKind::Call ? last.exprs[0] : nullptr;
    const bool dies =
        call && ir::directCallee(*call) && ir::directCallee(*call)->isNoReturn &&
        facts_.effects.of(test.source()).writes.contains(facts_.pointsTo.object(analysis::Hidden::Input));
    return (jumps || dies) && !syntax.continues && syntax.labels.empty() && !mentionsAny &&
           std::ranges::none_of(syntax.named, isGone) && std::ranges::none_of(inside, isReached);
  }

  const ir::Stmt* replaceExits(const ir::Stmt& stmt) {
    if (frames_.size() > 1 || (stmt.kind != StmtKind::If && stmt.kind != StmtKind::Block)) return &stmt;
    ir::Builder::Stmts children = stmt.stmts;
    for (const ir::Stmt*& child : children) {
      if (!child) continue;
      if (stmt.kind != StmtKind::If || !endsAway(*child, *stmt.condition())) {
        child = replaceExits(*child);
        continue;
      }
      stream_.exits.push_back(child);
      stream_.parts.exits.insert(child);
      child = build_.block(
          {build_.set(build_.ref(*stream_.exitCode), build_.integer(std::ssize(stream_.exits))), leave()});
    }
    return ir::withChildren(build_.program, stmt, stmt.exprs, children);
  }

  // ---- Rewrites ----

  bool split(const ir::Stmt& loop, Names names) {
    const std::vector<ir::Builder::Stmts> pieces = fission(facts_, {&function(), &loop});
    if (pieces.size() < 2) return false;
    names.emplace_back(&function(), &loop);
    number(loop);
    for (const ir::Builder::Stmts& piece : pieces) {
      Names within = names;
      for (const ir::Stmt* part : piece) {
        number(*part);
        if (part != piece.front()) within.emplace_back(&function(), part);
        if (const ir::Expr* call = soleCall(*part)) within.emplace_back(&function(), call);
      }
      add({.stmt = withOnly(build_, loop, piece), .splitLoop = &loop, .named = piece.front()}, within,
          piece.front());
    }
    return true;
  }

  bool changesNothing(const ir::Expr& expr) const {
    bool assigns = false;
    ir::forEachExpr(expr, [&](const ir::Expr& part) {
      assigns |= part.kind == ExprKind::Assign || part.kind == ExprKind::Increment ||
                 part.kind == ExprKind::Opaque || part.body != nullptr;
    });
    const analysis::Effects effects = facts_.effects.of(expr);
    const auto isErrno = [](const analysis::Object* object) {
      return object->hidden == analysis::Hidden::Errno;
    };
    return !assigns && effects.hazards.empty() && std::ranges::all_of(effects.writes, isErrno);
  }

  bool isCostly(const ir::Expr& call) const {
    return std::ranges::any_of(facts_.pointsTo.callees(call), [&](const ir::Function* callee) {
      if (!callee->body) return facts_.library.find(*callee, call)->cost >= costlyLibraryCall;
      const auto loops = [](const ir::Function* f) { return !analysis::loopsIn(*f->body).empty(); };
      return loops(callee) || facts_.effects.isRecursive(*callee) ||
             std::ranges::any_of(facts_.effects.reachedFrom(*callee->body), loops);
    });
  }

  /// The one expression that a statement surely evaluates first, or null.
  static const ir::Expr* valueOf(const ir::Stmt& stmt) {
    const bool declaresOne = stmt.variables.size() == 1 && stmt.variables[0]->isLocal() &&
                             stmt.variables[0]->type->isScalar() &&
                             !stmt.variables[0]->type->isVariablyModified();
    return stmt.kind == StmtKind::Expression || stmt.kind == StmtKind::If || stmt.kind == StmtKind::Return ||
                   declaresOne
               ? stmt.exprs[0]
               : nullptr;
  }

  void hoistCalls(const ir::Stmt& stmt, const Names& names,
                  std::map<const ir::Expr*, const ir::Variable*>& temporaries) {
    const ir::Expr* root = valueOf(stmt);
    if (!root) return;
    // What the statement's other calls write, they might have written first.
    analysis::ObjectSet written;
    ir::forEachExpr(*root, [&](const ir::Expr& part) {
      if (part.kind == ExprKind::Call || (&part != root && part.kind == ExprKind::Assign))
        written.insert(facts_.effects.of(part).writes);
    });
    const ir::Variable* target = ir::assignedVariable(*root);
    const ir::Expr* sole = !stmt.variables.empty()                               ? root
                           : target && root->op == Op::None && target->isLocal() ? root->operands[1]
                                                                                 : nullptr;
    const std::function<void(const ir::Expr&)> visit = [&](const ir::Expr& expr) {
      if (mayPassOverOperands(expr) || expr.kind == ExprKind::InitList) return;
      const bool chooses = expr.kind == ExprKind::Conditional || expr.op == Op::And || expr.op == Op::Or ||
                           expr.op == Op::Comma;
      for (std::size_t i = 0; i < (chooses ? 1 : expr.operands.size()); ++i) visit(expr.operand(i));
      const bool isWorthIt = expr.kind == ExprKind::Call && expr.type->isArithmetic() && expr.spelling &&
                             !kernels_.contains(&expr) &&
                             (!sole || &expr != &ir::withoutImplicitCasts(*sole)) &&
                             (&expr != root || stmt.kind != StmtKind::Expression);
      if (!isWorthIt || !changesNothing(expr) || !isCostly(expr) ||
          facts_.effects.of(expr).reads.mayOverlap(written))
        return;
      const ir::Variable& value = temporary(*expr.type);
      number(expr);
      add({.stmt = build_.declare(value, substitute(expr, temporaries)), .call = &expr}, names, &expr);
      temporaries[&expr] = &value;
    };
    visit(*root);
  }

  /// The call that is all there is to `f(…);`, `x = f(…);` or `int x = f(…);`.
  static const ir::Expr* soleCall(const ir::Stmt& stmt) {
    const ir::Expr* root = stmt.kind == StmtKind::If ? nullptr : valueOf(stmt);
    if (!root) return nullptr;
    const ir::Expr& value =
        ir::withoutImplicitCasts(root->kind == ExprKind::Assign ? root->operand(1) : *root);
    return value.kind == ExprKind::Call ? &value : nullptr;
  }

  /// That call, if its callee can be opened.
  const ir::Expr* inlinableCall(const ir::Stmt& stmt) const {
    if (!soleCall(stmt) || frames_.size() > maxInlining) return nullptr;
    const ir::Expr *root = valueOf(stmt), &call = *soleCall(stmt);
    const bool assigns = root->kind == ExprKind::Assign;
    const ir::Function* callee = ir::directCallee(call);
    if (!callee || !callee->body || !call.spelling || kernels_.contains(&call) ||
        !isDefinedAbove(*callee, function()) || facts_.effects.callers(*callee).size() != 1 ||
        !callee->type->hasPrototype || callee->type->isVariadic ||
        callee->parameters.size() + 1 != call.operands.size() ||
        (!call.type->isScalar() && call.type->kind != ir::TypeKind::Void))
      return nullptr;
    const analysis::Effects& effects = facts_.effects.of(*callee);
    if (effects.writes.empty() || !isCostly(call) ||
        !std::ranges::all_of(call.operands, [&](const ir::Expr* e) { return changesNothing(*e); }) ||
        (assigns && (ir::hasSideEffects(root->operand(0)) ||
                     facts_.effects.of(root->operand(0)).reads.mayOverlap(effects.writes))))
      return nullptr;
    return hasSimpleBody(*callee) && mayHideStages(*callee) ? &call : nullptr;
  }

  bool hasSimpleBody(const ir::Function& callee) const {
    bool isSimple =
        facts_.syntax(*callee.body).labels.empty() && ir::whyTextCannotMove(callee, *callee.body).empty();
    for (const ir::Stmt* part : callee.body->stmts)
      isSimple &= !facts_.syntax(*part).leaves ||
                  (part == callee.body->stmts.back() && part->kind == StmtKind::Return);
    for (const ir::Variable* parameter : callee.parameters)
      isSimple &= facts_.isPlain(*parameter) && !parameter->type->isVariablyModified();
    ir::forEachExpr(*callee.body, [&](const ir::Expr& e) {
      isSimple &= !e.function || !e.function->name.ends_with("alloca");
    });
    return isSimple &&
           (callee.type->element->kind == ir::TypeKind::Void || facts_.syntax(*callee.body).leaves);
  }

  /// Whether it has two pieces of work that could go to different stages.
  static bool mayHideStages(const ir::Function& callee) {
    int pieces = 0;
    for (const ir::Stmt* part : callee.body->stmts) {
      int calls = 0;
      ir::forEachExpr(*part, [&](const ir::Expr& e) { calls += e.kind == ExprKind::Call ? 1 : 0; });
      pieces += part->isLoop() ? 1 : calls;
    }
    return pieces > 1;
  }

  /// Adds the callee's steps, and returns the temporary with its result, if there is one.
  const ir::Variable* inlineCall(const ir::Expr& call, Names names) {
    const ir::Function& callee = *ir::directCallee(call);
    stream_.parts.entered.insert(&callee);
    names.emplace_back(&function(), &call);
    ir::Builder::Stmts arguments, parameters;
    for (std::size_t i = 0; i < callee.parameters.size(); ++i) {
      const ir::Variable& passed = temporary(*call.operand(i + 1).type);
      arguments.push_back(build_.declare(passed, &call.operand(i + 1)));
      parameters.push_back(build_.declare(*callee.parameters[i], build_.ref(passed)));
    }
    number(call);
    for (const ir::Stmt* argument : arguments) add({.stmt = argument, .isGlue = true}, names, nullptr);
    for (std::size_t i = 0; i < arguments.size(); ++i)
      stream_.parts.numbers[call.operands[i + 1]] = int(stream_.steps.size() - arguments.size() + i);
    frames_.push_back(&callee);
    for (const ir::Stmt* parameter : parameters) add({.stmt = parameter, .isGlue = true}, names, nullptr);
    const ir::Variable* result = nullptr;
    for (const ir::Stmt* part : callee.body->stmts) {
      if (part->kind != StmtKind::Return)
        flatten(*part, names);
      else if (part->exprs[0])
        result = returned(*part, names);
    }
    frames_.pop_back();
    return result;
  }

  const ir::Variable* returned(const ir::Stmt& stmt, const Names& names) {
    std::map<const ir::Expr*, const ir::Variable*> temporaries;
    Names within = names;
    within.emplace_back(&function(), &stmt);
    const int first = stream_.endingNumber();
    hoistCalls(stmt, within, temporaries);
    noteOpened(temporaries, first);
    const ir::Expr* value = substitute(*stmt.exprs[0], temporaries);
    const ir::Variable* result = value->type->isScalar() ? &temporary(*stmt.exprs[0]->type) : nullptr;
    number(stmt);
    add({.stmt = result ? build_.declare(*result, value) : build_.evaluate(value), .named = &stmt}, names,
        &stmt);
    return result;
  }

  const analysis::Facts& facts_;
  const ir::Builder& build_;
  const std::set<const ir::Node*>& kernels_;
  const bool rewrites_;
  Stream stream_;
  std::vector<const ir::Function*> frames_;
  int temporaries_ = 0;
};

} // namespace

Stream streamOf(const analysis::Facts& facts, const ir::Builder& build, const analysis::Loop& loop,
                const std::set<const ir::Node*>& kernels, bool rewrites) {
  return StreamBuilder(facts, build, kernels, rewrites).run(loop);
}

} // namespace heddle::strategy::pipeline

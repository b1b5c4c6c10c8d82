// Cuts the bodies of loops into runs of simple statements, and puts calls in the place of each run.
#include "transform/encapsulate.h"

#include "ir/lexing.h"
#include "ir/printable.h"
#include "ir/rewrite.h"
#include "ir/walk.h"
#include "transform/edits.h"
#include "transform/encapsulate_function.h"
#include "transform/encapsulate_tidy.h"

#include <algorithm>
#include <fmt/format.h>
#include <span>
#include <utility>

namespace heddle::transform {
namespace encapsulation {
namespace {

using analysis::VariableSet;
using ir::ExprKind;
using ir::StmtKind;
using Stmts = ir::Builder::Stmts;
using Statements = std::span<const ir::Stmt* const>;

constexpr std::size_t longestRun = 200;

void add(VariableSet& to, const VariableSet& more) { to.insert(more.begin(), more.end()); }

/// Whether `stmt` declares a name that `earlier` uses, which would hide it from a call further down.
bool hidesName(const ir::Stmt& stmt, Statements earlier) {
  if (stmt.variables.empty()) return false;
  std::set<std::string> names;
  const auto note = [&](const ir::Expr& expr) {
    if (expr.variable && std::ranges::count(stmt.variables, expr.variable) == 0)
      names.insert(expr.variable->name);
  };
  for (const ir::Stmt* other : earlier) {
    ir::forEachExpr(*other, note);
    ir::forEachStmt(*other, [&](const ir::Stmt& part) {
      for (const ir::Expr* expr : part.exprs)
        if (expr) addOtherNames(*expr, names);
    });
  }
  return std::ranges::any_of(stmt.variables,
                             [&](const ir::Variable* each) { return names.contains(each->name); });
}

/// Whether a function would hide nothing: the step is a copy, a constant or the sum for a subscript.
bool isTrivial(const Step& step, const Slice& slice) {
  if (slice.steps.size() > 1) return false;
  const ir::Expr& value = ir::withoutImplicitCasts(*step.value);
  const ir::Expr& bare =
      step.isCondition && !value.location ? ir::withoutImplicitCasts(value.operand(0)) : value;
  const bool isSum = step.variable && asLinear(value, itself) &&
                     !std::ranges::any_of(slice.arguments, [&](const auto& each) {
                       return ir::loadedVariable(*each.value) == step.variable && slice.arguments.size() > 1;
                     });
  return slice.arguments.empty() || slice.passed.contains({slice.result, &bare}) || isSum;
}

class Encapsulator {
public:
  Encapsulator(const analysis::Facts& facts, const ir::Builder& build, const LoopChoice& choice)
      : facts_(facts), build_(build), choice_(choice), safety_(facts) {
    for (const ir::Function* function : facts.program.functions) names_.names.insert(function->name);
  }

  Encapsulation run() {
    for (const ir::Unit* unit : facts_.program.units)
      for (const ir::Function* function : unit->functions) {
        if (!function->body) continue;
        function_ = function;
        definitions_.clear();
        const ir::Stmt* body = findNests(*function->body);
        if (body != function->body)
          result_.patch.functions[function] = {definitions_, withoutUnused(facts_, build_, *function, *body)};
      }
    return std::move(result_);
  }

private:
  void note(const ir::Stmt& stmt, std::string_view what, const std::string& why) {
    result_.notes.push_back({stmt.location, fmt::format("{}: it {}", what, why)});
  }

  // ---- Nests ----

  const ir::Stmt* findNests(const ir::Stmt& stmt) {
    if (stmt.isLoop() && choice_.skips(stmt)) return &stmt;
    if (stmt.isLoop() && choice_.takes(stmt)) return nest(stmt);
    if (stmt.isLoop()) safety_.enter(stmt);
    Stmts children = stmt.stmts;
    for (const ir::Stmt*& child : children)
      if (child) child = findNests(*child);
    if (stmt.isLoop()) safety_.leave();
    return ir::withChildren(build_.program, stmt, stmt.exprs, std::move(children));
  }

  std::string whyFixed(const ir::Stmt& loop) const {
    if (!function_->whyFixed.empty()) return "is in a function that " + function_->whyFixed;
    if (!facts_.syntax(loop).labels.empty() || facts_.syntax(loop).strayCase) return "holds a label";
    for (const ir::Directive& directive : function_->directives) {
      const ir::Spelling& text = directive.spelling;
      if (ir::onOneLine(text.text()).find("pragma omp") != std::string::npos)
        return "is near an OpenMP pragma";
      if (directive.kind == ir::Directive::Kind::Define && text.begin > loop.location.offset &&
          (!loop.spelling || text.begin < loop.spelling.end))
        return fmt::format("changes the macro '{}'", directive.macro);
    }
    return ir::namesLooseDeclaration(loop) ? "uses a type that an expression declares"
                                           : ir::whyTextCannotMove(*function_, loop);
  }

  const ir::Stmt* nest(const ir::Stmt& stmt) {
    std::string why = whyFixed(stmt);
    if (why.empty()) {
      const std::size_t made = definitions_.size(), listed = result_.functions.size();
      const ir::Stmt* changed = loop(stmt);
      const auto replace = [&](const ir::Stmt& part) { return &part == &stmt ? changed : &part; };
      if (!ir::firstUnprintable(*ir::rewrite(build_.program, *function_->body, {.onStmt = replace})))
        return changed;
      definitions_.resize(made);
      result_.functions.resize(listed);
      why = "comes from a macro that cannot be rewritten";
    }
    note(stmt, "the loop is left as written", why);
    return &stmt;
  }

  const ir::Stmt* loop(const ir::Stmt& stmt) {
    if (choice_.skips(stmt)) return &stmt;
    const analysis::LiveAround& around = facts_.liveAround({function_, &stmt});
    VariableSet live = around.atTest;
    add(live, around.after);
    add(live, around.afterGoto);
    for (const ir::Expr* expr : stmt.exprs)
      if (expr) add(live, analysis::syntaxOf(*build_.evaluate(expr)).named);
    const VariableSet outer = std::exchange(liveAtJumps_, live);
    safety_.enter(stmt);
    Stmts children = stmt.stmts;
    children[0] = branch(stmt.body(), live);
    safety_.leave();
    liveAtJumps_ = outer;
    return ir::withChildren(build_.program, stmt, stmt.exprs, std::move(children));
  }

  const ir::Stmt* branch(const ir::Stmt& stmt, const VariableSet& live) {
    if (stmt.kind == StmtKind::Block) return refill(build_, *function_, stmt, sequence(stmt.stmts, live));
    const Stmts made = sequence(Stmts{&stmt}, live).front();
    return made.size() == 1 ? made.front() : build_.block(made);
  }

  VariableSet liveBefore(Statements statements, const VariableSet& liveAfter) const {
    const ir::Stmt* block = build_.block({statements.begin(), statements.end()});
    VariableSet live =
        analysis::liveIntoIteration(*build_.forLoop(nullptr, nullptr, nullptr, block), liveAfter);
    const analysis::Syntax syntax = analysis::syntaxOf(*block);
    if (syntax.breaks || syntax.continues || syntax.leaves) add(live, liveAtJumps_);
    return live;
  }

  // ---- Runs ----

  std::string whyLeft(const ir::Stmt& stmt) const {
    if (const auto given = givenUp_.find(&stmt); given != givenUp_.end()) return given->second;
    if (std::string why = safety_.whyNotSimple(stmt); !why.empty()) return why;
    if (!stmt.spelling || stmt.spelling.argumentDepth > 0) return "is part of a macro";
    if (!ir::directivesIn(stmt.spelling).empty()) return "holds a directive";
    if (hidesName(stmt, Stmts{&stmt})) return "hides a name that it uses";
    bool stores = false;
    ir::forEachExpr(stmt, [&](const ir::Expr& expr) {
      const ir::Variable* variable = ir::assignedVariable(expr);
      stores |= (expr.kind == ExprKind::Assign || expr.kind == ExprKind::Increment) &&
                !(variable && safety_.isScalar(*variable));
    });
    const bool isPartOfNest = stmt.kind == StmtKind::If && stores && safety_.isAffine(*stmt.condition());
    return isPartOfNest || stmt.kind == StmtKind::Block ? "is part of the nest" : "";
  }

  bool hasTest(const ir::Stmt& stmt) const {
    return stmt.kind == StmtKind::If && !fixedTests_.contains(&stmt) && stmt.spelling &&
           stmt.spelling.argumentDepth == 0 && !safety_.isAffine(*stmt.condition()) &&
           safety_.whyNotQuiet(*stmt.condition()).empty();
  }

  /// What takes the place of each statement.
  std::vector<Stmts> sequence(Statements statements, const VariableSet& live) {
    std::vector<Stmts> places;
    while (places.size() < statements.size()) {
      const Statements rest = statements.subspan(places.size());
      std::size_t length = 0;
      while (length < std::min(rest.size(), longestRun) && whyLeft(*rest[length]).empty() &&
             !hidesName(*rest[length], rest.first(length)))
        ++length;
      const ir::Stmt* left = length < rest.size() && !whyLeft(*rest[length]).empty() ? rest[length] : nullptr;
      try {
        const ir::Expr* test = replaceRun(rest, length, left && hasTest(*left), live, places);
        if (left) places.push_back({leave(*left, test, liveBefore(rest.subspan(length + 1), live))});
      } catch (const GivenUp& given) {
        if (given.stmt == left) fixedTests_.insert(left);
        givenUp_.try_emplace(given.stmt, given.why);
      }
    }
    return places;
  }

  /// A statement that is in no run, with the runs inside it replaced.
  const ir::Stmt* leave(const ir::Stmt& stmt, const ir::Expr* test, const VariableSet& live) {
    if (stmt.isLoop()) return loop(stmt);
    if (stmt.kind == StmtKind::Block) return branch(stmt, live);
    if (stmt.kind != StmtKind::If) {
      bool computes = stmt.kind == StmtKind::Switch;
      ir::forEachExpr(stmt, [&](const ir::Expr& expr) {
        computes |= expr.kind == ExprKind::Assign || expr.kind == ExprKind::Increment ||
                    expr.kind == ExprKind::Binary;
      });
      if (computes) note(stmt, "the statement is left as written", whyLeft(stmt));
      return &stmt;
    }
    if (!safety_.isAffine(*stmt.condition())) note(stmt, "the `if` stays", whyLeft(stmt));
    const ir::Stmt* then = branch(stmt.body(), live);
    return ir::withChildren(build_.program, stmt, {test ? test : stmt.condition()},
                            {then, stmt.otherwise() ? branch(*stmt.otherwise(), live) : nullptr});
  }

  /// Adds the places of the first `length` statements, or throws GivenUp and adds nothing. Returns the new
  /// condition of the `if` that follows them, if it gets one.
  const ir::Expr* replaceRun(Statements rest, std::size_t length, bool endsInTest, const VariableSet& live,
                             std::vector<Stmts>& places) {
    Steps steps(safety_, build_);
    for (const ir::Stmt* stmt : rest.first(length)) steps.add(*stmt);
    Stmts later(rest.begin() + std::ptrdiff_t(length), rest.end());
    if (endsInTest) {
      steps.addTest(*later[0]);
      later[0] = build_.ifThen(build_.integer(1), &later[0]->body(), later[0]->otherwise());
    }
    const Surroundings around{*function_, setBefore(facts_, *function_, *rest[0]), liveBefore(later, live),
                              endsInTest};
    Edits names = names_;
    std::map<StepId, Capsule> capsules;
    for (const Slice& slice : slicesOf(safety_, build_, steps, around))
      capsules[slice.result] = capsuleFor(steps.all, slice, names);
    std::vector<Stmts> made;
    for (const ir::Stmt* stmt : rest.first(length)) made.push_back(replacementOf(*stmt, steps.all, capsules));

    places.insert(places.end(), made.begin(), made.end());
    names_ = std::move(names);
    for (const auto& [id, capsule] : capsules)
      if (capsule.definition) keep(*capsule.definition, *steps.all[id].stmt);
    return endsInTest ? capsules.rbegin()->second.call : nullptr;
  }

  /// Empty if the step stays as written.
  Capsule capsuleFor(const std::vector<Step>& steps, const Slice& slice, Edits& names) const {
    const Step& step = steps[slice.result];
    if (isTrivial(step, slice)) return {};
    const std::string name =
        names.freshName(fmt::format("heddle_{}_{}", wordFor(step), step.stmt->location.line));
    const Capsule capsule = capsuleOf(build_, steps, slice, name);
    if (ir::firstUnprintable(*capsule.definition) || ir::firstUnprintable(*build_.evaluate(capsule.call)))
      throw GivenUp{step.stmt, "depends on a macro that cannot be rewritten"};
    return capsule;
  }

  Stmts replacementOf(const ir::Stmt& stmt, const std::vector<Step>& steps,
                      const std::map<StepId, Capsule>& capsules) const {
    Stmts made;
    ir::Builder::Exprs initializers(stmt.variables.size());
    for (const auto& [id, capsule] : capsules) {
      const Step& step = steps[id];
      if (step.stmt != &stmt) continue;
      if (stmt.kind == StmtKind::Declare)
        initializers[std::ranges::find(stmt.variables, step.variable) - stmt.variables.begin()] =
            capsule.call ? capsule.call : step.value;
      else
        made.push_back(capsule.call
                           ? build_.set(step.target ? step.target : build_.ref(*step.variable), capsule.call)
                           : &stmt);
    }
    if (stmt.kind == StmtKind::Declare) made = {ir::withChildren(build_.program, stmt, initializers, {})};
    if (stmt.kind == StmtKind::Empty) made = {&stmt};
    if (ir::firstUnprintable(*build_.block(made))) throw GivenUp{&stmt, "cannot be written in another way"};
    return made;
  }

  void keep(const ir::Stmt& definition, const ir::Stmt& caller) {
    definitions_.push_back(&definition);
    result_.functions.push_back({caller.location, definition.function->name});
    ir::forEachExpr(definition, [&](const ir::Expr& expr) {
      result_.movedFloatingPoint |= expr.op == ir::Op::Multiply && expr.type->isFloat();
    });
  }

  const analysis::Facts& facts_;
  const ir::Builder& build_;
  const LoopChoice& choice_;
  Safety safety_;
  Edits names_;
  Encapsulation result_;
  const ir::Function* function_ = nullptr;
  Stmts definitions_;       ///< For `function_`.
  VariableSet liveAtJumps_; ///< Out of the innermost loop's body.
  std::map<const ir::Stmt*, std::string> givenUp_;
  std::set<const ir::Stmt*> fixedTests_; ///< The `if`s whose conditions stay as written.
};

} // namespace
} // namespace encapsulation

Encapsulation encapsulate(const analysis::Facts& facts, const ir::Builder& build, const LoopChoice& choice) {
  return encapsulation::Encapsulator(facts, build, choice).run();
}

} // namespace heddle::transform

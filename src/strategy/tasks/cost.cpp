#include "strategy/tasks/cost.h"

#include "ir/walk.h"
#include "strategy/tasks/barriers.h"
#include "strategy/tasks/graph.h"
#include "strategy/tasks/tasks.h"
#include "transform/evaluate.h"

#include <algorithm>

namespace heddle::strategy::tasks {
namespace {

using analysis::AtomKind;
using Term = model::Estimate::Term;

/// For a statement that the analysis cannot follow.
constexpr double unknownCost = 1000;
/// For a recursion that branches. It is enough for the runtime to try threads, and so to measure it.
constexpr double recursionCost = 1'000'000;
/// By which tasks must beat parallel loops, since estimates are rough.
constexpr double leastAdvantage = 1.25;

/// Whether it calls itself in two places, or in a loop.
bool branches(const ir::Function& function) {
  int calls = 0;
  const ir::ExprVisitor count = [&](const ir::Expr& expr) { calls += expr.function == &function ? 1 : 0; };
  ir::forEachExpr(*function.body, count);
  for (const ir::Stmt* loop : analysis::loopsIn(*function.body)) ir::forEachExpr(*loop, count);
  return calls > 1;
}

bool isTraceable(const analysis::Facts& facts, const ir::Stmt& stmt) {
  const analysis::Syntax syntax = wholeSyntaxOf(stmt);
  return !syntax.leaves && !syntax.breaks && !syntax.continues && !syntax.isTangled &&
         facts.effects.of(stmt).hazards.empty();
}

} // namespace

Cost::Cost(const analysis::Facts& facts, const ir::Builder& build, const ir::Function& function,
           const ir::Stmt& stmt)
    : facts_(facts), build_(build), loop_(std::make_unique<analysis::LoopFacts>()),
      estimate_{.perIteration = {{unknownCost, {}}}, .isGuess = true} {
  loop_->loop = {&function, &asIteration(build, stmt)};
  loop_->trips = 1;
  if (!isTraceable(facts, stmt)) return;
  try {
    loop_->trace = analysis::traceIteration(facts, loop_->loop, loop_->symbols);
    estimate_ = model::estimate(*loop_);
  } catch (const analysis::TooComplex&) { // NOLINT(bugprone-empty-catch): the guess stands
  }
  const auto isVast = [&](const ir::Function& callee) {
    return facts.effects.isRecursive(callee) && branches(callee);
  };
  if (estimate_.isGuess && facts.effects.reaches(stmt, isVast))
    estimate_.perIteration.push_back({recursionCost, {}});
}

bool Cost::isOpen() const {
  return std::ranges::any_of(estimate_.perIteration, [](const Term& term) { return !term.factors.empty(); });
}

double Cost::shareIn(const std::set<const ir::Stmt*>& loops) const {
  const double share = model::shareIn(*loop_, loops, 0);
  return share > 0 ? std::min(share, 1.0) : 0;
}

void Cost::addTo(Formula& formula, transform::Edits& edits, const analysis::VariableSet& unsettled) const {
  transform::Reach reach(facts_, loop_->loop, build_, edits);
  transform::Evaluator evaluate(facts_, *loop_, build_, reach, build_.types.wideType);
  const auto isOutOfReach = [&](analysis::AtomId id) {
    const analysis::Atom& atom = loop_->symbols[id];
    if (atom.kind != AtomKind::Entry)
      return atom.kind == AtomKind::Load || atom.kind == AtomKind::Address || atom.kind == AtomKind::Length;
    return !atom.variable->type->isInteger() || unsettled.contains(atom.variable) ||
           !reach.isVisible(*atom.variable);
  };
  formula.isGuess |= estimate_.isGuess;
  for (const Term& term : estimate_.perIteration) {
    Term guessed{term.operations, {}};
    ir::Builder::Exprs factors;
    for (const analysis::Poly& factor : term.factors)
      if (loop_->symbols.any(factor, isOutOfReach))
        guessed.factors.push_back(factor);
      else
        factors.push_back(evaluate.number(factor));
    formula.isGuess |= !guessed.factors.empty();
    const double rest = model::Estimate{.perIteration = {guessed}}.typicalIteration();
    factors.insert(factors.begin(), build_.real(std::max(rest, 0.1)));
    if (factors.size() == 1)
      formula.constant += rest;
    else
      formula.terms.push_back(build_.chain(ir::Op::Multiply, factors));
  }
}

bool outrunsLoops(const analysis::Facts& facts, const ir::Builder& build, const ir::Function& function,
                  const std::vector<std::vector<const ir::Stmt*>>& tasks,
                  const std::set<const ir::Stmt*>& parallel) {
  double total = 0, longest = 0, inOrder = 0;
  for (const std::vector<const ir::Stmt*>& task : tasks) {
    double own = 0;
    for (const ir::Stmt* stmt : task) {
      const Cost cost(facts, build, function, *stmt);
      if (!cost.isKnown()) return false;
      own += cost.typical();
      inOrder += cost.typical() * (1 - cost.shareIn(parallel) / 2);
    }
    total += own;
    longest = std::max(longest, own);
  }
  // At worst the longest of several tasks starts last. No loop is counted on to find a spare core.
  const double sideBySide = tasks.size() == 2 ? longest : (total + longest) / 2;
  return sideBySide * leastAdvantage <= inOrder;
}

} // namespace heddle::strategy::tasks

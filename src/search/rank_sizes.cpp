#include "search/rank_sizes.h"

#include "ir/walk.h"

#include <algorithm>
#include <cmath>
#include <fmt/format.h>

namespace heddle::search {
namespace {

using analysis::Atom;
using analysis::AtomId;
using analysis::AtomKind;
using analysis::Cond;
using analysis::Poly;
using ir::ExprKind;
using ir::Op;

constexpr int deepest = 16;
constexpr double largestSize = 0x1p40;

std::optional<double> apply(Op op, double a, double b) {
  const double power = std::exp2(std::clamp(b, 0.0, 63.0));
  switch (op) {
  case Op::Add: return a + b;
  case Op::Subtract: return a - b;
  case Op::Multiply: return a * b;
  case Op::Divide: return b == 0 ? 0 : std::trunc(a / b);
  case Op::Remainder: return b == 0 ? 0 : std::fmod(a, b);
  case Op::ShiftLeft: return a * power;
  case Op::ShiftRight: return std::floor(a / power);
  default: return std::nullopt;
  }
}

double meanTrips(const model::Profile::Node& loop) {
  return double(loop.iterations) / std::max(double(loop.runs), 1.0);
}

bool isInput(const Atom& atom) { return atom.kind <= AtomKind::Length || atom.kind == AtomKind::Unknown; }

} // namespace

// ---- The program ----

ProgramSizes::Source ProgramSizes::sourceOf(const ir::Variable& variable, std::size_t context) const {
  if (variable.storage != ir::Storage::Parameter || !variable.function || !facts.isSetOnce(variable))
    return {&variable, nullptr, context};
  const auto& parameters = variable.function->parameters;
  const auto position = std::size_t(std::ranges::find(parameters, &variable) - parameters.begin()) + 1;
  for (std::size_t at = context; at != 0; at = measured[at].parent) {
    const ir::Expr* call = measured.code(at).call;
    if (!call || position >= call->operands.size() ||
        std::ranges::count(facts.pointsTo.callees(*call), variable.function) == 0)
      continue;
    const ir::Expr& argument = ir::withoutImplicitCasts(call->operand(position));
    const ir::Variable* named = ir::loadedVariable(argument);
    return named ? sourceOf(*named, measured[at].parent) : Source{&variable, &argument, measured[at].parent};
  }
  return {&variable, nullptr, context};
}

std::optional<double> ProgramSizes::valueOf(const ir::Variable& variable, std::size_t context,
                                            int depth) const {
  const Source source = sourceOf(variable, context);
  if (source.argument) return valueOf(*source.argument, source.context, depth + 1);
  if (const ir::Expr* initializer = facts.initializer(*source.variable);
      initializer && facts.isSetOnce(*source.variable))
    if (const std::optional<double> value = valueOf(*initializer, source.context, depth + 1)) return value;
  const auto known = values_.find(source.variable);
  return known == values_.end() ? std::nullopt : std::optional(known->second);
}

std::optional<double> ProgramSizes::valueOf(const ir::Expr& expr, std::size_t context, int depth) const {
  if (expr.constant) return double(*expr.constant);
  if (depth > deepest || !expr.type->isInteger()) return std::nullopt;
  if (const ir::Variable* variable = ir::loadedVariable(expr)) return valueOf(*variable, context, depth);
  if (expr.kind == ExprKind::Cast) return valueOf(expr.operand(0), context, depth);
  if (expr.kind != ExprKind::Binary) return std::nullopt;
  const std::optional<double> a = valueOf(expr.operand(0), context, depth + 1),
                              b = a ? valueOf(expr.operand(1), context, depth + 1) : std::nullopt;
  return b ? apply(expr.op, *a, *b) : std::nullopt;
}

const model::Profile::Node* ProgramSizes::loopChanging(const ir::Variable& variable,
                                                       std::size_t context) const {
  const ir::Variable* source = sourceOf(variable, context).variable;
  for (std::size_t at = measured[context].parent; at != 0; at = measured[at].parent)
    if (const ir::Stmt* around = measured.code(at).stmt;
        around && around->isLoop() && facts.syntax(*around).assigned.contains(source))
      return &measured[at];
  return nullptr;
}

/// A variable that no loop around it changes is taken to have one value in all loops.
void ProgramSizes::learn(const ir::Variable& variable, std::size_t context, double value) {
  const Source source = sourceOf(variable, context);
  if (!source.argument && !loopChanging(variable, context)) values_.emplace(source.variable, value);
}

// ---- One loop ----

LoopSizes::LoopSizes(ProgramSizes& program, const analysis::LoopFacts& loop, std::size_t context)
    : program_(program), loop_(loop), context_(context) {
  const double trips = meanTrips(program.measured[context]);
  trips_[loop.trace.counter] = trips;
  equations_.push_back({loop.trips, trips, true});
  addEquations(loop.trace.work);
  solveAll(true);
  for (const auto& [id, value] : values_)
    if (loop.symbols[id].kind == AtomKind::Entry) program.learn(*loop.symbols[id].variable, context, value);
}

/// The mean trips of an inner loop, and whether they are those of this context.
std::pair<std::optional<double>, bool> LoopSizes::countedTrips(const ir::Stmt& inner) const {
  const model::Measured& measured = program_.measured;
  std::vector<std::size_t> below{context_};
  for (std::size_t i = 0; i < below.size(); ++i) {
    const model::Profile::Node& node = measured[below[i]];
    if (measured.code(below[i]).stmt == &inner && node.runs > 0) return {meanTrips(node), true};
    below.insert(below.end(), node.children.begin(), node.children.end());
  }
  int contexts = 0;
  for (std::size_t at = 0; at < measured.size(); ++at)
    contexts += measured.code(at).stmt == loop_.loop.stmt ? 1 : 0;
  return {measured.trips(inner), contexts == 1};
}

void LoopSizes::addEquations(const analysis::Work& work) {
  const auto varies = [&](AtomId id) { return loop_.symbols[id].depth > 0; };
  const auto isData = [&](AtomId id) { return varies(id) && isInput(loop_.symbols[id]); };
  for (const analysis::Work::Repeat& repeat : work.loops) {
    const std::optional<std::int64_t> constant = repeat.trips ? repeat.trips->constant() : std::nullopt;
    const auto [counted, isOwn] =
        repeat.loop ? countedTrips(*repeat.loop) : std::pair(std::optional<double>(), false);
    if (repeat.counter != AtomId::None)
      trips_[repeat.counter] = counted.value_or(double(constant.value_or(1)));
    if (counted && repeat.trips && !repeat.mayStopEarly && !loop_.symbols.any(*repeat.trips, isData))
      equations_.push_back({*repeat.trips, *counted, isOwn && !loop_.symbols.any(*repeat.trips, varies)});
    addEquations(repeat.body);
  }
}

double LoopSizes::tripsOf(AtomId counter) const { return trips_.contains(counter) ? trips_.at(counter) : 1; }

double LoopSizes::tripsOf(const ir::Stmt& inner) const {
  if (const std::optional<double> counted = countedTrips(inner).first) return *counted;
  std::vector<const analysis::Work*> open{&loop_.trace.work};
  for (std::size_t i = 0; i < open.size(); ++i)
    for (const analysis::Work::Repeat& repeat : open[i]->loops) {
      if (repeat.loop == &inner) return tripsOf(repeat.counter);
      open.push_back(&repeat.body);
    }
  return 1;
}

std::vector<AtomId> LoopSizes::openIn(const Poly& poly) const {
  std::vector<AtomId> open;
  const std::function<void(const Poly&)> visit = [&](const Poly& part) {
    for (const Poly::Term& term : part.terms())
      for (const AtomId id : term.atoms) {
        const Atom& atom = loop_.symbols[id];
        if (!isInput(atom)) {
          visit(atom.a);
          visit(atom.b);
          atom.condition.forEachPoly(visit);
        } else if (!values_.contains(id) && std::ranges::count(open, id) == 0) {
          open.push_back(id);
        }
      }
  };
  visit(poly);
  return open;
}

void LoopSizes::solveAll(bool onlyExact) {
  for (bool hasGrown = true; hasGrown;) {
    hasGrown = false;
    for (const Equation& equation : equations_)
      if (const std::vector<AtomId> open = openIn(equation.trips);
          open.size() == 1 && (equation.isExact || !onlyExact)) {
        solve(equation, open.front());
        hasGrown = true;
      }
  }
}

/// By bisection, since trips only rise or only fall with a bound.
void LoopSizes::solve(const Equation& equation, AtomId input) {
  const auto tripsAt = [&](double value) {
    values_[input] = value;
    return evaluate(equation.trips);
  };
  const double last = tripsAt(largestSize), sign = last > tripsAt(1) ? 1 : -1;
  double low = -1, high = largestSize;
  while (high - low > 1) {
    const double middle = std::floor((low + high) / 2);
    (sign * (tripsAt(middle) - equation.value) >= -0.5 ? high : low) = middle;
  }
  values_[input] = high < largestSize ? high : 0;
}

/// What an outer loop changes is taken to be its counter, halfway through.
void LoopSizes::assume(AtomId input, double otherwise) {
  const Atom& atom = loop_.symbols[input];
  const model::Profile::Node* outer =
      atom.kind == AtomKind::Entry ? program_.loopChanging(*atom.variable, context_) : nullptr;
  const double value = outer ? std::floor(meanTrips(*outer) / 2) : otherwise;
  values_[input] = value;
  assumed_.push_back(fmt::format(
      "{} is {:.0f}", atom.variable ? fmt::format("'{}'", atom.variable->name) : "a size in memory", value));
}

void LoopSizes::complete() {
  const auto askProgram = [&](const Poly& poly) {
    for (const AtomId id : openIn(poly))
      if (const Atom& atom = loop_.symbols[id]; atom.kind == AtomKind::Entry)
        if (const std::optional<double> value = program_.valueOf(*atom.variable, context_)) {
          values_[id] = *value;
          solveAll(true);
        }
  };
  for (const Equation& equation : equations_) askProgram(equation.trips);
  solveAll(false);
  // Of `last - first`, only the difference is known.
  for (const Equation& equation : equations_)
    for (std::vector<AtomId> open; (open = openIn(equation.trips)).size() > 1; solveAll(false)) {
      const auto tripsWith = [&](AtomId raised) {
        for (const AtomId id : open) values_[id] = id == raised ? largestSize : 1;
        const double trips = evaluate(equation.trips);
        for (const AtomId id : open) values_.erase(id);
        return trips;
      };
      const AtomId lowest = std::ranges::min(open, {}, tripsWith);
      const bool isFactor = tripsWith(lowest) > tripsWith(AtomId::None);
      assume(lowest, isFactor ? 1 : 0);
    }
}

double LoopSizes::valueOf(const Poly& poly) {
  for (const AtomId id : openIn(poly)) {
    const Atom& atom = loop_.symbols[id];
    const std::optional<double> known = atom.kind == AtomKind::Entry
                                            ? program_.valueOf(*atom.variable, context_)
                                        : atom.length ? program_.valueOf(*atom.length, context_)
                                                      : std::nullopt;
    double largest = 1;
    for (const auto& [counter, trips] : trips_) largest = std::max(largest, std::round(trips));
    if (known)
      values_[id] = *known;
    else
      assume(id, largest);
  }
  constexpr double limit = 1e18;
  const double value = evaluate(poly);
  return std::isnan(value) ? 0 : std::clamp(value, -limit, limit);
}

double LoopSizes::evaluate(const Poly& poly) const {
  double sum = 0;
  for (const Poly::Term& term : poly.terms()) {
    auto product = double(term.coefficient);
    for (const AtomId id : term.atoms) product *= evaluate(id);
    sum += product;
  }
  return sum;
}

/// A counter is halfway through its loop. Nothing wraps, and a mask changes little.
double LoopSizes::evaluate(AtomId id) const {
  const Atom& atom = loop_.symbols[id];
  if (isInput(atom)) return values_.at(id);
  switch (atom.kind) {
  case AtomKind::Counter: return std::max(tripsOf(id) - 1, 0.0) / 2;
  case AtomKind::Quotient: return *apply(Op::Divide, evaluate(atom.a), evaluate(atom.b));
  case AtomKind::Remainder: return *apply(Op::Remainder, evaluate(atom.a), evaluate(atom.b));
  case AtomKind::Floor: return std::floor(evaluate(atom.a) / evaluate(atom.b));
  case AtomKind::Select: return evaluate(holds(atom.condition) ? atom.a : atom.b);
  case AtomKind::Operation: {
    const double a = evaluate(atom.a);
    return apply(atom.op, a, evaluate(atom.b)).value_or(a);
  }
  default: return evaluate(atom.a);
  }
}

bool LoopSizes::holds(const Cond& cond) const {
  const auto partHolds = [&](const Cond& part) { return holds(part); };
  switch (cond.kind) {
  case Cond::Kind::All: return std::ranges::all_of(cond.parts, partHolds);
  case Cond::Kind::Any: return std::ranges::any_of(cond.parts, partHolds);
  case Cond::Kind::NonNegative: return evaluate(cond.poly) >= 0;
  default: return (evaluate(cond.poly) == 0) == (cond.kind == Cond::Kind::Zero);
  }
}

} // namespace heddle::search

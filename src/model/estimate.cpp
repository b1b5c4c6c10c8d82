#include "model/estimate.h"

#include <algorithm>

namespace heddle::model {
namespace {

using analysis::Atom;
using analysis::AtomId;
using analysis::AtomKind;
using analysis::Poly;

constexpr std::int64_t guessedTrips = 24;
/// When stages are compared, nested guesses of that size would swamp all that is known.
constexpr std::int64_t modestGuess = 2;
constexpr double typicalFactor = 200;
constexpr std::size_t maxTerms = 6;

double typical(const Estimate::Term& term) {
  double cost = term.operations;
  for (std::size_t i = 0; i < term.factors.size(); ++i) cost *= typicalFactor;
  return cost;
}

class Estimator {
public:
  explicit Estimator(analysis::LoopFacts& loop) : loop_(loop), symbols_(loop.symbols) {
    trips_[loop.trace.counter] = loop.trips;
  }

  Estimate result;

  std::int64_t guess = guessedTrips;
  std::map<int, double> byPart;
  double total = 0;
  /// Told the typical cost of one run of each inner loop, and of all its runs.
  std::function<void(const ir::Stmt*, double, double)> onLoop;

  void add(const analysis::Work& work, const Estimate::Term& scale, int part = 0) {
    result.isGuess |= work.isGuess;
    accumulate({scale.operations * (work.operations + 1), scale.factors}, part);
    for (const analysis::Work::Repeat& repeat : work.loops) {
      const Poly trips = trips_[repeat.counter] = tripsOf(repeat);
      Estimate::Term inner{scale.operations * repeat.chance, scale.factors};
      if (trips.constant())
        inner.operations *= double(*trips.constant());
      else
        inner.factors.push_back(trips);
      const double before = total;
      if (repeat.counter == AtomId::None && !repeat.part)
        accumulate({inner.operations * repeat.body.operations, inner.factors}, part);
      else
        add(repeat.body, inner, repeat.part.value_or(part));
      if (onLoop && repeat.loop)
        onLoop(repeat.loop, (total - before) / std::max(typical(scale), 1e-9), total - before);
    }
  }

private:
  void accumulate(Estimate::Term term, int part) {
    byPart[part] += typical(term);
    total += typical(term);
    std::ranges::sort(term.factors);
    const auto same = std::ranges::find(result.perIteration, term.factors, &Estimate::Term::factors);
    if (same != result.perIteration.end())
      same->operations += term.operations;
    else
      result.perIteration.push_back(std::move(term));
  }

  Poly tripsOf(const analysis::Work::Repeat& repeat) {
    try {
      if (repeat.trips && !symbols_.hasUnknown(*repeat.trips)) {
        Poly mean = average(*repeat.trips);
        const bool isUsable = symbols_.depth(mean) == 0 && analysis::whenLoadable(loop_, mean).isTrue();
        if (isUsable && !repeat.mayStopEarly) return mean;
        result.isGuess = true;
        if (mean.constant()) return (*mean.constant() + 1) / 2;
      }
    } catch (const analysis::TooComplex&) { // NOLINT(bugprone-empty-catch): the guess below stands in
    }
    result.isGuess = true;
    return guess;
  }

  /// Roughly its value halfway through the loops around it. Clamps are dropped: they rarely bind.
  Poly average(const Poly& poly) {
    return symbols_.substitute(poly, [&](AtomId id) -> Poly {
      const Atom& atom = symbols_[id];
      if (atom.kind == AtomKind::Select && (atom.depth > 0 || atom.b.isZero())) return average(atom.a);
      if (atom.depth == 0) return id;
      result.isSloped |= id == loop_.trace.counter;
      if (atom.kind == AtomKind::Counter) return symbols_.quotient(average(trips_.at(id)), 2);
      if (atom.kind == AtomKind::Floor || atom.kind == AtomKind::Quotient)
        return symbols_.quotient(average(atom.a), average(atom.b));
      if (atom.kind == AtomKind::Remainder) return symbols_.quotient(average(atom.b), 2);
      return atom.kind == AtomKind::Wrap || atom.kind == AtomKind::Factor ? average(atom.a) : Poly(id);
    });
  }

  analysis::LoopFacts& loop_;
  analysis::Symbols& symbols_;
  std::map<AtomId, Poly> trips_;
};

/// A loop that steps through an array makes no more trips than the largest such array has elements.
/// That may be a member, or a row.
std::optional<double> tripsThatFit(const analysis::LoopFacts& loop) {
  std::optional<double> most;
  for (const analysis::Access& access : loop.trace.accesses) {
    const std::int64_t stride = std::abs(access.offset.slope(loop.trace.counter).constant().value_or(0));
    if (stride == 0 || access.domain != loop.trace.continues) continue;
    std::int64_t largest = 0;
    for (const analysis::Object* object : loop.symbols[access.base].targets.objects)
      largest =
          std::max(largest, object->variable ? object->variable->type->size.value_or(INT64_MAX) : INT64_MAX);
    for (const auto& window : {access.member, access.row})
      if (window && window->first.slope(loop.trace.counter).isZero() && window->second.constant() > stride)
        largest = std::min(largest, window->second.constant().value_or(largest));
    if (largest < INT64_MAX)
      most = std::min(most.value_or(double(largest)), double(largest) / double(stride));
  }
  return most;
}

} // namespace

double Estimate::typicalIteration() const {
  double cost = 0;
  for (const Term& term : perIteration) cost += typical(term);
  return cost;
}

std::optional<double> Estimate::most() const {
  const bool isConstant =
      std::ranges::all_of(perIteration, [](const Term& term) { return term.factors.empty(); });
  return isConstant && !isGuess && mostTrips ? std::optional(*mostTrips * typicalIteration()) : std::nullopt;
}

std::map<int, double> partCosts(analysis::LoopFacts& loop) {
  Estimator estimator(loop);
  estimator.guess = modestGuess;
  estimator.add(loop.trace.work, {1, {}});
  return estimator.byPart;
}

double shareIn(analysis::LoopFacts& loop, const std::set<const ir::Stmt*>& loops, double least) {
  Estimator estimator(loop);
  estimator.guess = modestGuess;
  double inside = 0;
  estimator.onLoop = [&](const ir::Stmt* inner, double once, double all) {
    inside += loops.contains(inner) && once >= least ? all : 0;
  };
  estimator.add(loop.trace.work, {1, {}});
  return inside / estimator.total;
}

Estimate estimate(analysis::LoopFacts& loop) {
  Estimator estimator(loop);
  estimator.add(loop.trace.work, {1, {}});
  Estimate result = std::move(estimator.result);
  // Terms that matter little beside the others would only lengthen the test.
  std::ranges::stable_sort(result.perIteration, std::greater{}, typical);
  const double largest = typical(result.perIteration.front());
  std::erase_if(result.perIteration, [&](const Estimate::Term& term) {
    return !term.factors.empty() && typical(term) * 50 < largest;
  });
  if (result.perIteration.size() > maxTerms) result.perIteration.resize(maxTerms);

  const std::optional<std::int64_t> bound = loop.symbols.range(loop.trips).high;
  result.mostTrips = tripsThatFit(loop);
  if (bound) result.mostTrips = std::min(result.mostTrips.value_or(double(*bound)), double(*bound));
  return result;
}

} // namespace heddle::model

// What the members of a join are expected to wait for. The runtime decides that from the real addresses.
// Here, sizes are given typical values, and pointers of different names are taken to be apart unless they are
// swapped.
#include "strategy/loop/header.h"
#include "strategy/loop/join.h"
#include "transform/counted.h"

#include <algorithm>
#include <cmath>
#include <fmt/format.h>
#include <fmt/ranges.h>
#include <utility>

namespace heddle::strategy::loop {
namespace {

using analysis::Atom;
using analysis::AtomKind;
using analysis::Cond;

constexpr double typicalSize = 1000;
/// A distance of up to this share of the trips reaches only the neighbours in a usual team.
constexpr double nearShare = 1.0 / 16;

/// Typical values of one loop's symbols. What the join itself changes is small, like a step's number.
class Sample {
public:
  Sample(const analysis::Facts& facts, const analysis::LoopFacts& loop, const analysis::VariableSet& changed)
      : facts_(facts), loop_(loop), changed_(changed) {}

  double of(const analysis::Poly& poly) const {
    double sum = 0;
    for (const analysis::Poly::Term& term : poly.terms()) {
      auto product = double(term.coefficient);
      for (const analysis::AtomId id : term.atoms) product *= of(loop_.symbols[id]);
      sum += product;
    }
    return sum;
  }

  /// The counter's first value, by which the runtime aligns the threads' shares.
  double origin() const {
    const analysis::Scalar* counter = simpleCounter(loop_);
    const ir::Stmt* init = loop_.loop.stmt->init();
    if (!counter || counter->step != 1 || !init || init->exprs.size() != 1 || !init->exprs[0]) return 0;
    const ir::Expr& start = *init->exprs[0];
    const auto first =
        transform::asLinear(start.kind == ir::ExprKind::Assign ? start.operand(1) : start, transform::itself);
    if (!first) return 0;
    auto sum = double(first->constant);
    for (const auto& [variable, factor] : first->terms) sum += double(factor) * of(*variable);
    return sum;
  }

private:
  double of(const ir::Variable& variable) const {
    return double(facts_.constant(variable).value_or(changed_.contains(&variable) ? 1 : typicalSize));
  }

  double of(const Atom& atom) const {
    const auto quotient = [&] { return of(atom.b) == 0 ? 0 : std::floor(of(atom.a) / of(atom.b)); };
    switch (atom.kind) {
    case AtomKind::Entry: return of(*atom.variable);
    case AtomKind::Factor:
    case AtomKind::Wrap: return of(atom.a);
    case AtomKind::Select: return of(holds(atom.condition) ? atom.a : atom.b);
    case AtomKind::Quotient:
    case AtomKind::Floor: return quotient();
    case AtomKind::Remainder: return of(atom.a) - quotient() * of(atom.b);
    case AtomKind::Operation: return atom.op == ir::Op::BitAnd ? 0 : typicalSize;
    default: return typicalSize;
    }
  }

  bool holds(const Cond& cond) const {
    const auto partHolds = [&](const Cond& part) { return holds(part); };
    switch (cond.kind) {
    case Cond::Kind::All: return std::ranges::all_of(cond.parts, partHolds);
    case Cond::Kind::Any: return std::ranges::any_of(cond.parts, partHolds);
    case Cond::Kind::NonNegative: return of(cond.poly) >= 0;
    default: return (of(cond.poly) == 0) == (cond.kind == Cond::Kind::Zero);
    }
  }

  const analysis::Facts& facts_;
  const analysis::LoopFacts& loop_;
  const analysis::VariableSet& changed_;
};

/// A footprint with typical values.
struct Track {
  double origin, trips, stride, begin, end;

  double low() const { return begin + std::min(0.0, stride * (trips - 1)); }
  double high() const { return end + std::max(0.0, stride * (trips - 1)); }
};

enum class Wait : std::uint8_t { None, Neighbours, Barrier };

Wait waitBetween(const Track& a, const Track& b) {
  if (a.high() <= b.low() || b.high() <= a.low()) return Wait::None;
  if (a.stride == 0 || b.stride == 0) return Wait::Barrier;
  const double near = std::max(2.0, a.trips * nearShare);
  // As when a fine grid meets a coarse one.
  if (a.stride != b.stride || std::abs(a.trips - b.trips) > near) {
    const double apart = std::max(std::abs(a.low() - b.low()), std::abs(a.high() - b.high()));
    return a.stride * b.stride > 0 && apart <= near * std::abs(a.stride) &&
                   std::max(a.end - a.begin, b.end - b.begin) <= near * std::abs(a.stride)
               ? Wait::Neighbours
               : Wait::Barrier;
  }
  const double lag = std::abs(a.origin - b.origin) <= near ? a.stride * (b.origin - a.origin) : 0;
  const double distance =
      std::floor((std::max(a.end + lag - b.begin, b.end - a.begin - lag) - 1) / std::abs(a.stride));
  return distance <= 0 ? Wait::None : distance <= near ? Wait::Neighbours : Wait::Barrier;
}

std::uint32_t lineOf(const Join::Member& member) { return member.sweep->facts.loop.stmt->location.line; }

class Forecast {
public:
  Forecast(const analysis::Facts& facts, const Join& join) : facts_(facts) {
    for (const ir::Stmt* stmt : join.timeLoop ? ir::Builder::Stmts{join.timeLoop} : join.statements)
      changed_.merge(analysis::VariableSet(facts.syntax(*stmt).assigned));
  }

  /// With the name of the memory that causes it.
  std::pair<Wait, std::string> between(const Join::Member& a, const Join::Member& b) const {
    std::pair<Wait, std::string> worst{Wait::None, ""};
    for (const Footprint& x : a.footprints)
      for (const Footprint& y : b.footprints) {
        if (!x.mayConflict(y)) continue;
        const Wait wait = !x.bounds || !y.bounds ? Wait::Barrier
                          : x.name == y.name || mayMove(a, x) || mayMove(b, y)
                              ? waitBetween(trackOf(a, x), trackOf(b, y))
                              : Wait::None;
        if (wait > worst.first) worst = {wait, x.name};
      }
    return worst;
  }

private:
  static const Atom& baseOf(const Join::Member& member, const Footprint& footprint) {
    return member.sweep->facts.symbols[footprint.bounds->base];
  }

  /// Whether its name does not tell which memory it is. In a callee, it is that of a parameter.
  bool mayMove(const Join::Member& member, const Footprint& footprint) const {
    const Atom& base = baseOf(member, footprint);
    return base.kind != AtomKind::Entry || changed_.contains(base.variable) ||
           base.variable->name != footprint.name;
  }

  Track trackOf(const Join::Member& member, const Footprint& footprint) const {
    const Sample sample(facts_, member.sweep->facts, changed_);
    const Footprint::Bounds& bounds = *footprint.bounds;
    return {sample.origin(), sample.of(member.sweep->facts.trips), sample.of(bounds.stride),
            sample.of(bounds.extent.begin), sample.of(bounds.extent.end)};
  }

  const analysis::Facts& facts_;
  analysis::VariableSet changed_;
};

std::string companyOf(const Join& join) {
  std::vector<std::uint32_t> lines;
  lines.reserve(join.members.size());
  for (const Join::Member& member : join.members) lines.push_back(lineOf(member));
  return fmt::format(
      "one team for the {} {}{}", lines.size() > 1 ? "loops at lines" : "loop at line",
      fmt::join(lines, ", "),
      join.timeLoop ? fmt::format(" and the time loop at line {}", join.timeLoop->location.line) : "");
}

} // namespace

std::vector<std::string> describeJoin(const analysis::Facts& facts, const Join& join, std::size_t member) {
  const Forecast forecast(facts, join);
  const std::size_t count = join.members.size();
  std::vector<std::string> phrases{companyOf(join)};
  bool hasNeighbours = false;
  for (std::size_t back = 1; back <= (join.timeLoop ? count : member); ++back) {
    const Join::Member& earlier = join.members[(member + count - back) % count];
    const auto [wait, name] = forecast.between(join.members[member], earlier);
    const std::string why = hasResults(earlier.sweep->facts) ? "its results"
                            : earlier.waiter
                                ? fmt::format("the code at line {}", earlier.waiter->location.line)
                            : wait == Wait::Barrier ? fmt::format("'{}'", name)
                                                    : "";
    // A wait for the calling thread has been told with the loop that follows it.
    if (back > 1 && (earlier.waiter || hasResults(earlier.sweep->facts))) break;
    if (!why.empty()) {
      phrases.push_back(fmt::format("a barrier after line {}, for {}", lineOf(earlier), why));
      break;
    }
    if (wait == Wait::Neighbours && !std::exchange(hasNeighbours, true))
      phrases.push_back(
          fmt::format("threads wait for their neighbours in line {}, for '{}'", lineOf(earlier), name));
  }
  if (phrases.size() == 1) phrases.emplace_back("no thread waits before it");
  return phrases;
}

} // namespace heddle::strategy::loop

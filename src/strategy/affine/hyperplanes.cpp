// Useful partitions have small coefficients, so they are searched for, simplest first, and not solved for by
// Farkas' lemma, whose cost has no useful bound.
//
// Statements get their coefficients one after another. Between two that have them, the dependence that falls
// furthest says how far the second must be shifted; the shifts exist unless those demands form a growing
// cycle. Each dependence that has ruled out a choice is kept, and rules out most others without asking isl.
#include "strategy/affine/hyperplanes.h"

#include "strategy/affine/sets.h"
#include "strategy/affine/sizes.h"
#include "strategy/affine/strides.h"

#include <algorithm>
#include <numeric>

namespace heddle::strategy::affine {
namespace {

/// Steeper functions make loops that mostly skip.
constexpr std::int64_t largestCoefficient = 4;
constexpr int mostTerms = 3;
constexpr std::int64_t largestShift = 16;
constexpr int mostChoices = 10'000;
constexpr int mostQuestions = 1500;

using Vector = std::vector<std::int64_t>;

std::int64_t sumOf(const Vector& vector) {
  return std::accumulate(vector.begin(), vector.end(), std::int64_t{0});
}

/// Over these dimensions, with at most one coefficient above 1. Simpler ones and outer loops come first.
std::vector<Vector> candidatesFor(const isl::set& statement, const std::vector<int>& dimensions) {
  std::vector<Vector> all{Vector(dimensionsOf(statement))};
  for (const int dimension : dimensions)
    for (Vector next : std::vector(all)) {
      if (std::ssize(next) - std::ranges::count(next, 0) == mostTerms) continue;
      const std::int64_t largest = std::ranges::max(next) > 1 ? 1 : largestCoefficient;
      for (next[dimension] = 1; next[dimension] <= largest; ++next[dimension]) all.push_back(next);
    }
  std::ranges::sort(
      all, [](const Vector& a, const Vector& b) { return std::pair(sumOf(a), b) < std::pair(sumOf(b), a); });
  return all;
}

/// `vector` without its part in the span of `basis`, which is in echelon form.
Vector reduced(Vector vector, const std::vector<Vector>& basis) {
  for (const Vector& row : basis) {
    const std::size_t pivot =
        std::ranges::find_if(row, [](std::int64_t entry) { return entry != 0; }) - row.begin();
    const std::int64_t factor = vector[pivot];
    for (std::size_t index = 0; index < vector.size(); ++index)
      vector[index] = vector[index] * row[pivot] - row[index] * factor;
  }
  return vector;
}

/// The dependences from one statement to another, each as both instances' coordinates.
struct Edge {
  std::size_t from = 0;
  std::size_t to = 0;
  isl::set pairs;
  std::vector<Vector> witnesses;
  std::map<Vector, std::optional<std::int64_t>> minima;
};

class Search {
public:
  using Filter = std::function<bool(const isl::set&, const Vector&)>;

  Search(const Subnest& subnest, std::int64_t mostShift, const Filter& admits) : mostShift_(mostShift) {
    orderStatements(subnest);
    for (const isl::set& statement : statements_) {
      // The heaviest needs independent dimensions. Another may have a use for one that follows from the rest.
      std::vector<int> dimensions = freeDimensions(subnest, statement);
      for (int other = 0; !candidates_.empty() && other < dimensionsOf(statement); ++other)
        if (std::ranges::count(dimensions, other) == 0 &&
            extentOf(subnest.only(statement), positionOf(statement, other)) > 1)
          dimensions.push_back(other);
      candidates_.push_back(candidatesFor(statement, dimensions));
      std::erase_if(candidates_.back(), [&](const Vector& vector) { return !admits(statement, vector); });
    }
  }

  /// For the heaviest statement.
  const std::vector<Vector>& candidates() const { return candidates_.front(); }

  /// A partition in which the heaviest statement has these coefficients.
  std::optional<isl::union_map> complete(const Vector& heavy, bool isSpace) {
    isSpace_ = isSpace;
    chosen_ = {heavy};
    if (!findShifts() || !extend()) return std::nullopt;
    isl::union_map position = isl::union_map::empty(statements_.front().ctx());
    for (std::size_t index = 0; index < statements_.size(); ++index)
      position = position.unite(
          positionOf(functionOn(statements_[index], chosen_[index]).add_constant(shifts_[index])));
    return position;
  }

private:
  static isl::aff functionOn(const isl::set& set, const Vector& coefficients) {
    isl::aff function = set.space().zero_aff_on_domain();
    for (int dimension = 0; dimension < std::ssize(coefficients); ++dimension)
      function = function.add(coordinate(set, dimension).scale(coefficients[dimension]));
    return function;
  }

  /// The heaviest comes first, and then always one that is tied to those before it.
  void orderStatements(const Subnest& subnest) {
    const auto between = [&](const isl::set& from, const isl::set& to) {
      return subnest.dependences.intersect_domain(from.space()).intersect_range(to.space());
    };
    std::vector<isl::set> left = statementsIn(subnest.instances);
    std::ranges::stable_sort(left, std::greater{}, [&](const isl::set& set) { return workOf(subnest, set); });
    while (!left.empty()) {
      auto next = std::ranges::find_if(left, [&](const isl::set& set) {
        return std::ranges::any_of(statements_, [&](const isl::set& placed) {
          return !between(set, placed).is_empty() || !between(placed, set).is_empty();
        });
      });
      if (next == left.end()) next = left.begin();
      statements_.push_back(*next);
      left.erase(next);
    }
    for (std::size_t from = 0; from < statements_.size(); ++from)
      for (std::size_t to = 0; to < statements_.size(); ++to)
        if (const isl::union_map pairs = between(statements_[from], statements_[to]); !pairs.is_empty())
          edges_.push_back({from, to, pairs.as_map().wrap().flatten().project_out_all_params().coalesce()});
  }

  /// Gives the other statements coefficients, trying first those most like the heaviest one's.
  bool extend() {
    if (chosen_.size() == statements_.size()) return true;
    std::vector<Vector> candidates = candidates_[chosen_.size()];
    std::ranges::stable_sort(candidates, {}, [&](const Vector& vector) {
      std::int64_t difference = 0;
      for (std::size_t depth = 0; depth < vector.size(); ++depth)
        difference += std::abs(vector[depth] - (depth < chosen_.front().size() ? chosen_.front()[depth] : 0));
      return sumOf(vector) == 0 ? difference + 2 * sumOf(chosen_.front()) : difference;
    });
    for (const Vector& vector : candidates) {
      if (++choices_ > mostChoices) return false;
      chosen_.push_back(vector);
      if (findShifts() && extend()) return true;
      chosen_.pop_back();
    }
    return false;
  }

  /// The least that the function takes on the edge, unless that is below `floor`.
  std::optional<std::int64_t> minimum(Edge& edge, const Vector& function, std::int64_t floor) {
    if (const auto known = edge.minima.find(function); known != edge.minima.end()) return known->second;
    const auto fallsShort = [&](const Vector& pair) {
      return std::inner_product(pair.begin(), pair.end(), function.begin(), std::int64_t{0}) < floor;
    };
    if (std::ranges::any_of(edge.witnesses, fallsShort) || ++questions_ > mostQuestions) return std::nullopt;
    const isl::aff value = functionOn(edge.pairs, function);
    const isl::val least = edge.pairs.min_val(value);
    if (least.ge(floor)) return edge.minima[function] = least.num_si();
    const isl::multi_val pair =
        edge.pairs.intersect(value.lt_set(value.scale(0).add_constant(floor))).sample_point().multi_val();
    Vector witness;
    for (int index = 0; index < int(pair.size()); ++index)
      if (pair.at(index).abs().lt(std::int64_t{1} << 48)) witness.push_back(pair.at(index).num_si());
    if (witness.size() == function.size()) edge.witnesses.push_back(std::move(witness));
    return edge.minima[function] = std::nullopt;
  }

  /// For the statements that have coefficients.
  bool findShifts() {
    std::vector<std::tuple<std::size_t, std::size_t, std::int64_t>> demands;
    for (Edge& edge : edges_) {
      if (std::max(edge.from, edge.to) >= chosen_.size()) continue;
      Vector rise = chosen_[edge.from];
      for (std::int64_t& entry : rise) entry = -entry;
      rise.insert(rise.end(), chosen_[edge.to].begin(), chosen_[edge.to].end());
      const std::int64_t floor = edge.from == edge.to ? 0 : -mostShift_;
      const std::optional<std::int64_t> least = minimum(edge, rise, floor);
      if (!least) return false;
      demands.emplace_back(edge.from, edge.to, -*least);
      if (!isSpace_) continue;
      for (std::int64_t& entry : rise) entry = -entry;
      if (minimum(edge, rise, floor) != -*least) return false;
      demands.emplace_back(edge.to, edge.from, *least);
    }
    shifts_.assign(chosen_.size(), 0);
    for (std::size_t round = 0; round <= chosen_.size(); ++round) {
      const Vector before = shifts_;
      for (const auto& [from, to, gap] : demands) shifts_[to] = std::max(shifts_[to], shifts_[from] + gap);
      if (shifts_ == before) return true;
    }
    return false;
  }

  const std::int64_t mostShift_;
  std::vector<isl::set> statements_;
  std::vector<std::vector<Vector>> candidates_;
  std::vector<Edge> edges_;
  std::vector<Vector> chosen_;
  Vector shifts_;
  bool isSpace_ = false;
  int choices_ = 0;
  int questions_ = 0;
};

} // namespace

std::vector<isl::union_map> outermostBand(const Subnest& subnest) {
  Search search(subnest, largestShift, [](const isl::set&, const Vector&) { return true; });
  std::vector<isl::union_map> members;
  std::vector<Vector> basis;
  for (const bool isSpace : {true, false})
    for (const Vector& vector : search.candidates()) {
      const Vector rest = reduced(vector, basis);
      if (std::ranges::count(rest, 0) == std::ssize(rest)) continue;
      if (const std::optional<isl::union_map> member = search.complete(vector, isSpace)) {
        members.push_back(*member);
        basis.push_back(rest);
      }
    }
  return members;
}

std::optional<isl::union_map> sharedOuterLoop(const Subnest& subnest) {
  if (freeDimensions(subnest, heaviest(subnest)).size() < 2) return std::nullopt;
  const double leastHeavy = workOf(subnest) / 100;
  // A shift by much of a loop's length would leave nothing fused.
  const std::int64_t length = std::ranges::max(extentsOf(subnest, heaviest(subnest)));
  Search search(subnest, std::clamp<std::int64_t>(length / 4, 2, largestShift),
                [&](const isl::set& statement, const Vector& vector) {
                  const std::vector<int> free = freeDimensions(subnest, statement);
                  if (free.empty() || workOf(subnest, statement) < leastHeavy) return true;
                  return std::ssize(vector) - std::ranges::count(vector, 0) == 1 &&
                         vector[free.back()] == 0 && vector[bestInnermost(subnest, statement, free)] == 0;
                });
  for (const Vector& vector : search.candidates())
    if (const std::optional<isl::union_map> position = search.complete(vector, false)) return position;
  return std::nullopt;
}

} // namespace heddle::strategy::affine

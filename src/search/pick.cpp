#include "search/pick.h"

#include "support/error.h"

#include <algorithm>
#include <cmath>
#include <fmt/format.h>

namespace heddle::search {
namespace {

/// A limit is not missed by a rounding error.
constexpr double slack = 1e-9;

/// A point of the front, measured against the sequential program.
struct Mark {
  std::size_t index = 0;
  double speedup = 1;
  double energy = 1;
  double cores = 1;
  double latency = 1;
};

using Marks = std::vector<Mark>;

double ratio(double a, double b) { return a == b ? 1 : a / b; }

std::string counted(double count, std::string_view noun) {
  return fmt::format("{:.10g} {}{}", count, noun, count == 1 ? "" : "s");
}

std::string coresText(double cores) { return counted(cores, "core"); }
std::string latencyText(double latency) { return counted(latency, "iteration") + " in flight"; }
std::string energyText(double energy) { return fmt::format("{:g}% of the sequential energy", 100 * energy); }

/// The most that a wish allows of something.
struct Ceiling {
  std::optional<double> most;
  double Mark::* value;
  std::string (*toText)(double);
  double step; ///< What the nearest point needs is rounded up to this, so that it never seems to be enough.
};

/// As in "3 cores, 8 iterations in flight and 200% of the sequential energy".
std::string listed(const std::vector<std::string>& limits) {
  std::string text;
  for (std::size_t i = 0; i < limits.size(); ++i)
    text += (i == 0 ? "" : i + 1 < limits.size() ? ", " : " and ") + limits[i];
  return text;
}

Mark fastest(const Marks& marks) {
  return std::ranges::min(marks, {}, [](const Mark& mark) { return std::pair(-mark.speedup, mark.energy); });
}

Mark least(const Marks& marks, double Mark::* value) {
  return std::ranges::min(marks, {}, [&](const Mark& mark) { return std::pair(mark.*value, -mark.speedup); });
}

/// The nearest to having both the best speedup and the least energy, when the way between the points that
/// have them counts as 1 on each axis. The faster wins a tie.
Mark knee(const Marks& marks) {
  const Mark fast = fastest(marks), frugal = least(marks, &Mark::energy);
  if (fast.index == frugal.index) return fast;
  return std::ranges::min(marks, {}, [&](const Mark& mark) {
    return std::pair(std::hypot((fast.speedup - mark.speedup) / (fast.speedup - frugal.speedup),
                                (mark.energy - frugal.energy) / (fast.energy - frugal.energy)),
                     -mark.speedup);
  });
}

Mark best(const Marks& marks, Goal goal) {
  if (goal == Goal::Knee) return knee(marks);
  return goal == Goal::Fastest ? fastest(marks) : least(marks, &Mark::energy);
}

Marks marksOf(std::span<const model::Cost> costs, const model::Cost& sequential) {
  Marks marks;
  for (const model::Cost& cost : costs)
    marks.push_back({marks.size(), ratio(sequential.seconds, cost.seconds),
                     ratio(cost.joules, sequential.joules), static_cast<double>(cost.cores), cost.latency});
  return marks;
}

Picked overCeiling(const Mark& nearest, const Ceiling& ceiling, const std::vector<std::string>& limits) {
  const double needed = std::ceil(nearest.*ceiling.value / ceiling.step - slack) * ceiling.step;
  return {nearest.index, fmt::format("no plan stays within {}; the nearest needs {}", listed(limits),
                                     ceiling.toText(needed))};
}

Picked tooSlow(const Mark& nearest, double speedup, const std::vector<std::string>& limits) {
  return {nearest.index, fmt::format("no plan reaches a speedup of {:g}{}{}; the nearest reaches {:.2f}",
                                     speedup, limits.empty() ? "" : " within ", listed(limits),
                                     std::floor(100 * nearest.speedup + slack) / 100)};
}

} // namespace

// The limits narrow the choice one after another, the hardest first, and the one that leaves nothing is
// blamed.
Picked pick(std::span<const model::Cost> costs, const model::Cost& sequential, const Wish& wish) {
  ensure(!costs.empty(), "there is nothing to pick from");
  Marks marks = marksOf(costs, sequential);
  std::vector<std::string> limits;
  for (const Ceiling& ceiling : {Ceiling{wish.mostCores, &Mark::cores, coresText, 1},
                                 Ceiling{wish.mostLatency, &Mark::latency, latencyText, 1},
                                 Ceiling{wish.mostEnergy, &Mark::energy, energyText, 0.01}}) {
    if (!ceiling.most) continue;
    limits.push_back(ceiling.toText(*ceiling.most));
    const Mark nearest = least(marks, ceiling.value);
    std::erase_if(marks, [&](const Mark& mark) { return mark.*ceiling.value > *ceiling.most + slack; });
    if (marks.empty()) return overCeiling(nearest, ceiling, limits);
  }
  if (wish.leastSpeedup) {
    const Mark nearest = fastest(marks);
    std::erase_if(marks, [&](const Mark& mark) { return mark.speedup < *wish.leastSpeedup - slack; });
    if (marks.empty()) return tooSlow(nearest, *wish.leastSpeedup, limits);
  }
  return {best(marks, wish.goal).index};
}

} // namespace heddle::search

#include "search/genetic/menu.h"

#include <algorithm>

namespace heddle::search::genetic {
namespace {

/// The first outcome, and the fastest of each kind if it is faster than that.
Indices champions(std::span<const Outcome> outcomes) {
  std::array<std::size_t, kindCount> fastest{};
  for (std::size_t i = 0; i < outcomes.size(); ++i) {
    std::size_t& best = fastest[static_cast<std::size_t>(outcomes[i].kind)];
    if (outcomes[i].cost.seconds < outcomes[best].cost.seconds) best = i;
  }
  Indices indices{0};
  std::ranges::remove_copy(fastest, std::back_inserter(indices), 0);
  return indices;
}

/// The indices of the outcomes that belong on a menu.
Indices worthKeeping(std::span<const Outcome> outcomes, const Axes& axes, Grain grain) {
  std::vector<Point> points;
  points.reserve(outcomes.size());
  for (const Outcome& outcome : outcomes) points.push_back(axes.pointOf(outcome));
  return thin(points, axes, grain, champions(outcomes));
}

} // namespace

Menu trimmed(Menu menu, const Axes& axes, Grain grain) {
  std::vector<Outcome> outcomes;
  for (const Option& option : menu) outcomes.push_back(option.outcome);
  Menu kept;
  for (const std::size_t index : worthKeeping(outcomes, axes, grain)) kept.push_back(std::move(menu[index]));
  return kept;
}

Menu inSequence(const Menu& first, const Menu& second, const Axes& axes, Grain grain) {
  std::vector<Outcome> outcomes;
  outcomes.reserve(first.size() * second.size());
  for (const Option& a : first)
    for (const Option& b : second) outcomes.push_back(inSequence(a.outcome, b.outcome));
  Menu both;
  for (const std::size_t index : worthKeeping(outcomes, axes, grain)) {
    const Option &a = first[index / second.size()], &b = second[index % second.size()];
    Option& option = both.emplace_back(Option{outcomes[index], a.layouts});
    option.layouts.insert(option.layouts.end(), b.layouts.begin(), b.layouts.end());
  }
  return both;
}

} // namespace heddle::search::genetic

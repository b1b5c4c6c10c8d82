#include "report/front_figures.h"

#include <algorithm>

namespace heddle::report {
namespace {

Kind kindOf(plan::Strategy strategy) {
  if (strategy == plan::Strategy::Pipeline) return Kind::Pipeline;
  if (strategy == plan::Strategy::Affine) return Kind::Affine;
  return strategy == plan::Strategy::Tasks ? Kind::Tasks : Kind::Loop;
}

std::set<Kind> kindsOf(const Exploration::Point& point) {
  std::set<Kind> kinds;
  for (const Exploration::Section& section : point.sections) kinds.insert(kindOf(section.strategy));
  return kinds;
}

/// A program may be too short for the profile to see.
double ratio(double dividend, double divisor) { return divisor > 0 ? dividend / divisor : 1; }

} // namespace

std::string_view nameOf(Kind kind) {
  constexpr std::array names{"sequential", "loop", "pipeline", "tasks", "affine", "mixed"};
  return names.at(static_cast<std::size_t>(kind));
}

std::vector<std::string_view> kindNamesOf(const Exploration::Point& point) {
  std::vector<std::string_view> names;
  for (const Kind kind : kindsOf(point)) names.push_back(nameOf(kind));
  return names;
}

Kind kindOf(const Exploration::Point& point) {
  const std::set<Kind> kinds = kindsOf(point);
  if (kinds.empty()) return Kind::Sequential;
  return kinds.size() == 1 ? *kinds.begin() : Kind::Mixed;
}

double speedupOf(const Exploration::Point& point, const Exploration& exploration) {
  return ratio(exploration.sequential.seconds, point.cost.seconds);
}

double energyOf(const Exploration::Point& point, const Exploration& exploration) {
  return ratio(point.cost.joules, exploration.sequential.joules);
}

std::size_t countOnFront(const Exploration& exploration, Kind kind) {
  return std::ranges::count_if(frontOf(exploration),
                               [&](const auto& point) { return kindOf(point) == kind; });
}

} // namespace heddle::report

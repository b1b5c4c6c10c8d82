// What the table, front.json and the page all say about a point. Private to this folder.
#pragma once

#include "report/exploration.h"

#include <ranges>

namespace heddle::report {

enum class Kind : std::uint8_t { Sequential, Loop, Pipeline, Tasks, Affine, Mixed };
inline constexpr std::array allKinds{Kind::Sequential, Kind::Loop,   Kind::Pipeline,
                                     Kind::Tasks,      Kind::Affine, Kind::Mixed};

std::string_view nameOf(Kind kind);

/// The names of the kinds of its sections, each once.
std::vector<std::string_view> kindNamesOf(const Exploration::Point& point);
Kind kindOf(const Exploration::Point& point);

/// Predicted, and 1 for the sequential program.
double speedupOf(const Exploration::Point& point, const Exploration& exploration);
double energyOf(const Exploration::Point& point, const Exploration& exploration);

/// The points that are not dominated.
inline auto frontOf(const Exploration& exploration) {
  return exploration.points | std::views::filter([](const auto& point) { return !point.isDominated; });
}

std::size_t countOnFront(const Exploration& exploration, Kind kind);

} // namespace heddle::report

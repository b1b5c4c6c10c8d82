// How good a front of time, energy and communication is: the volume that it dominates.
#pragma once

#include "search/front.h"

#include <algorithm>
#include <array>
#include <map>

namespace heddle::search {

using Corner = std::array<double, 3>;

inline Corner cornerOf(const model::Cost& cost) { return {cost.seconds, cost.joules, cost.communication}; }

/// 10% beyond the worst of the front on each axis, so that its extremes count.
inline Corner referenceOf(const Front& front) {
  Corner corner{0, 0, 1};
  for (const Solution& solution : front.solutions)
    for (std::size_t axis = 0; axis < corner.size(); ++axis)
      corner[axis] = std::max(corner[axis], 1.1 * cornerOf(solution.cost)[axis]);
  return corner;
}

/// It sweeps along the communication, with the least energy for each time so far.
inline double hypervolume(const Front& front, const Corner& reference) {
  std::vector<Corner> points;
  for (const Solution& solution : front.solutions)
    if (const Corner point = cornerOf(solution.cost); std::ranges::equal(point, reference, std::less{}))
      points.push_back(point);
  std::ranges::sort(points, {}, [](const Corner& point) { return point[2]; });
  std::multimap<double, double> stairs;
  double volume = 0;
  for (std::size_t i = 0; i < points.size(); ++i) {
    stairs.emplace(points[i][0], points[i][1]);
    double area = 0, joules = reference[1];
    for (const auto& [time, energy] : stairs) {
      area += (reference[0] - time) * std::max(joules - energy, 0.0);
      joules = std::min(joules, energy);
    }
    volume += area * ((i + 1 < points.size() ? points[i + 1][2] : reference[2]) - points[i][2]);
  }
  return volume;
}

/// Nothing is merged or thinned, so that the front shows all that the method found.
inline Settings unthinned(Method method) {
  return {.mostSolutions = 1'000'000, .resolution = 0, .method = method};
}

/// The hypervolume of `front` over that of `other`, from the reference of `other`.
inline double shareOf(const Front& front, const Front& other) {
  return hypervolume(front, referenceOf(other)) / hypervolume(other, referenceOf(other));
}

} // namespace heddle::search

// Points in the space of objectives, where less is better: dominance, ranking and thinning.
#pragma once

#include "search/front.h"
#include "search/genetic/option.h"

#include <span>

namespace heddle::search::genetic {

inline constexpr std::size_t mostAxes = 7;

/// Axes that are not in use are 0.
using Point = std::array<float, mostAxes>;
using Indices = std::vector<std::size_t>;

double valueOf(const model::Cost& cost, Objective objective);

/// What is compared.
class Axes {
public:
  explicit Axes(const std::set<Objective>& objectives) : objectives_(objectives.begin(), objectives.end()) {}

  /// For a piece that may run beside others. What it leaves them counts too: time, and cores of each class.
  static Axes forSharing(std::set<Objective> objectives, const model::Platform& platform);

  std::size_t size() const { return objectives_.size() + countsFirstClass_; }
  Point pointOf(const Outcome& outcome) const;
  /// Bytes, unlike time, energy and cores, can be 0, so that a ratio says little about them.
  bool isBytes(std::size_t axis) const;
  bool areForSharing() const { return areForSharing_; }
  /// With 0 for all but the time and the cores.
  Point speedOf(Point point) const;

private:
  std::vector<Objective> objectives_;
  bool areForSharing_ = false;
  bool countsFirstClass_ = false;
};

/// Whether `a` is nowhere worse than `b`.
inline bool covers(const Point& a, const Point& b, std::size_t axes) {
  // A branch for each of the first axes would often be mispredicted.
  if (std::max(std::max(a[0] - b[0], a[1] - b[1]), std::max(a[2] - b[2], a[3] - b[3])) > 0) return false;
  for (std::size_t axis = 4; axis < axes; ++axis)
    if (a[axis] > b[axis]) return false;
  return true;
}

/// Moves points to where a distance of 0.01 is a difference of about 1% on every axis. Bytes are measured
/// against the most that any of the given points has.
class Ruler {
public:
  Ruler(const Axes& axes, std::span<const Point> points);

  Point operator()(Point point) const;
  /// For points that have been moved: by how much `a` is worse than `b`, where it is worst.
  float lag(const Point& a, const Point& b) const;
  float distance(const Point& a, const Point& b) const { return std::max(lag(a, b), lag(b, a)); }

private:
  std::size_t axes_;
  Point perByte_{}; ///< 0 for an axis of ratios.
};

struct Ranking {
  Indices front; ///< All that nothing dominates.
  Indices best;  ///< Front by front, and within a front the least crowded first.
};

/// NSGA-II's selection of the best `count`.
Ranking rank(std::span<const Point> points, const Axes& axes, std::size_t count);

struct Grain {
  std::size_t most = 0;  ///< Points to keep.
  double resolution = 0; ///< A point is not worth keeping for less gain than this.
};

/// Points that stand for the front: those in `kept`, the best on each axis, and then again and again the one
/// that gains most on all that are kept. No point that is added is dominated. On axes for sharing, up to half
/// are first chosen for time and cores alone, since the fastest plan is made of those.
Indices thin(std::span<const Point> points, const Axes& axes, Grain grain, Indices kept = {});

/// Likewise, but always the point that is farthest from those kept, whether it is better or worse.
Indices scatter(std::span<const Point> points, const Axes& axes, Grain grain, Indices kept = {});

} // namespace heddle::search::genetic

#include "search/genetic/pareto.h"

#include <algorithm>
#include <bit>
#include <cmath>
#include <limits>
#include <tuple>

namespace heddle::search::genetic {
namespace {

constexpr float infinity = std::numeric_limits<float>::infinity();
constexpr float tiny = 1e-30F;

/// A value and whose it is, as one integer that sorts by both. The value must not be negative.
class Keyed {
public:
  Keyed(float value, std::size_t index)
      : bits_(std::uint64_t{std::bit_cast<std::uint32_t>(value)} << 32 | index) {}

  float value() const { return std::bit_cast<float>(static_cast<std::uint32_t>(bits_ >> 32)); }
  std::size_t index() const { return static_cast<std::uint32_t>(bits_); }
  bool operator<(Keyed other) const { return bits_ < other.bits_; }

private:
  std::uint64_t bits_;
};

/// An order in which no point comes after one that it dominates.
Indices inOrder(std::span<const Point> points) {
  std::vector<Keyed> line;
  line.reserve(points.size());
  for (std::size_t i = 0; i < points.size(); ++i) line.emplace_back(points[i][0], i);
  std::sort(line.begin(), line.end());
  Indices order(points.size());
  std::ranges::transform(line, order.begin(), [](Keyed keyed) { return keyed.index(); });
  for (std::size_t first = 0, end = 0; first < line.size(); first = end) {
    end = first + 1;
    while (end < line.size() && line[end].value() == line[first].value()) ++end;
    if (end - first > 1)
      std::sort(&order[first], &order[end - 1] + 1, [&](std::size_t a, std::size_t b) {
        return std::tie(points[a], a) < std::tie(points[b], b);
      });
  }
  return order;
}

/// Takes the first front out of `rest`, which is in order. It leaves a point that is better than an earlier
/// one by no more than the share `slack`, so of equal points it takes one.
Indices peel(Indices& rest, std::span<const Point> points, std::size_t axes, float slack = 0) {
  Indices front;
  std::vector<Point> rivals; // One that wins moves halfway to the end, where the next look starts.
  front.reserve(rest.size());
  rivals.reserve(rest.size());
  std::size_t left = 0;
  for (const std::size_t next : rest) {
    Point point = points[next];
    for (std::size_t axis = 1; axis < axes; ++axis) point[axis] *= 1 + slack;
    std::size_t count = rivals.size();
    while (count > 0 && !covers(rivals[count - 1], point, axes)) --count;
    if (count > 0) {
      std::swap(rivals[count - 1], rivals[(count + rivals.size() - 1) / 2]);
      rest[left++] = next;
    } else {
      rivals.push_back(points[next]);
      front.push_back(next);
    }
  }
  rest.resize(left);
  return front;
}

/// For each member, the sum over the axes of the room between its neighbours.
std::vector<float> roomAround(const Indices& front, std::span<const Point> points, std::size_t axes) {
  std::vector<float> room(front.size());
  std::vector<Keyed> line(front.size(), {0, 0});
  for (std::size_t axis = 0; axis < axes; ++axis) {
    for (std::size_t i = 0; i < front.size(); ++i) line[i] = {points[front[i]][axis], i};
    if (axis > 0) std::sort(line.begin(), line.end());
    const float range = line.back().value() - line.front().value();
    if (!(range > 0)) continue;
    for (std::size_t i = 1; i + 1 < line.size(); ++i)
      room[line[i].index()] += (line[i + 1].value() - line[i - 1].value()) / range;
    room[line.front().index()] = room[line.back().index()] = infinity;
  }
  return room;
}

struct Contender {
  Point point; ///< As moved by the ruler.
  float gap = infinity;
  std::size_t index = 0;
};

/// Adds the contender with the widest gap to those kept, until the grain is reached. The first wins a tie.
template <class Gap>
Indices fillGaps(std::span<const Point> points, const Indices& candidates, const Ruler& ruler, Grain grain,
                 Indices kept, Gap gapBetween) {
  std::vector<Contender> contenders;
  contenders.reserve(candidates.size());
  for (const std::size_t index : candidates) contenders.push_back({ruler(points[index]), infinity, index});
  if (kept.empty() && !candidates.empty() && grain.most > 0) kept.push_back(candidates.front());
  for (std::size_t done = 0; done < kept.size() && kept.size() < grain.most; ++done) {
    const Point latest = ruler(points[kept[done]]);
    std::size_t left = 0, widest = 0;
    for (Contender& contender : contenders) {
      contender.gap = std::min(contender.gap, gapBetween(latest, contender.point));
      if (contender.gap <= grain.resolution) continue;
      if (contender.gap > contenders[widest].gap) widest = left;
      contenders[left++] = contender;
    }
    contenders.resize(left);
    if (done + 1 == kept.size() && left > 0) kept.push_back(contenders[widest].index);
  }
  return kept;
}

Indices fillLags(std::span<const Point> points, const Indices& front, const Axes& axes, Grain grain,
                 Indices kept) {
  std::vector<Point> members;
  for (const std::size_t index : front) members.push_back(points[index]);
  const Ruler ruler(axes, members);
  return fillGaps(points, front, ruler, grain, std::move(kept),
                  [&](const Point& a, const Point& b) { return ruler.lag(a, b); });
}

} // namespace

double valueOf(const model::Cost& cost, Objective objective) {
  switch (objective) {
  case Objective::Time: return cost.seconds;
  case Objective::Energy: return cost.joules;
  case Objective::Communication: return cost.communication;
  case Objective::Cores: return cost.cores;
  case Objective::Buffers: return cost.bufferBytes;
  case Objective::CodeSize: break;
  }
  return cost.codeSize;
}

Axes Axes::forSharing(std::set<Objective> objectives, const model::Platform& platform) {
  objectives.insert({Objective::Time, Objective::Cores});
  Axes axes(objectives);
  axes.areForSharing_ = true;
  axes.countsFirstClass_ = platform.classes.size() > 1;
  return axes;
}

Point Axes::pointOf(const Outcome& outcome) const {
  Point point{};
  std::size_t axis = 0;
  for (const Objective objective : objectives_)
    point[axis++] = static_cast<float>(std::max(0.0, valueOf(outcome.cost, objective)));
  if (countsFirstClass_) point[axis] = static_cast<float>(1 + outcome.usage[0]);
  return point;
}

bool Axes::isBytes(std::size_t axis) const {
  if (axis >= objectives_.size()) return false;
  const Objective objective = objectives_[axis];
  return objective != Objective::Time && objective != Objective::Energy && objective != Objective::Cores;
}

Point Axes::speedOf(Point point) const {
  for (std::size_t axis = 0; axis < objectives_.size(); ++axis)
    if (objectives_[axis] != Objective::Time && objectives_[axis] != Objective::Cores) point[axis] = 0;
  return point;
}

Ruler::Ruler(const Axes& axes, std::span<const Point> points) : axes_(axes.size()) {
  for (std::size_t axis = 0; axis < axes_; ++axis) {
    if (!axes.isBytes(axis)) continue;
    float most = 1;
    for (const Point& point : points) most = std::max(most, point[axis]);
    perByte_[axis] = 1 / most;
  }
}

Point Ruler::operator()(Point point) const {
  for (std::size_t axis = 0; axis < axes_; ++axis)
    point[axis] = perByte_[axis] > 0 ? std::sqrt(point[axis] * perByte_[axis]) : std::log(point[axis] + tiny);
  return point;
}

float Ruler::lag(const Point& a, const Point& b) const {
  float most = 0;
  for (std::size_t axis = 0; axis < axes_; ++axis) most = std::max(most, a[axis] - b[axis]);
  return most;
}

Ranking rank(std::span<const Point> points, const Axes& axes, std::size_t count) {
  Ranking ranking;
  Indices& best = ranking.best;
  best.reserve(points.size());
  std::vector<Keyed> byRoom;
  byRoom.reserve(points.size());
  for (Indices rest = inOrder(points); best.size() < count && !rest.empty(); byRoom.clear()) {
    const Indices front = peel(rest, points, axes.size());
    if (best.empty()) ranking.front = front;
    const std::vector<float> room = roomAround(front, points, axes.size());
    for (std::size_t i = 0; i < front.size(); ++i) byRoom.emplace_back(room[i], front[i]);
    std::sort(byRoom.begin(), byRoom.end());
    for (std::size_t i = byRoom.size(); i-- > 0 && best.size() < count;) best.push_back(byRoom[i].index());
  }
  return ranking;
}

Indices thin(std::span<const Point> points, const Axes& axes, Grain grain, Indices kept) {
  if (points.empty()) return kept;
  Indices rest = inOrder(points);
  for (std::size_t axis = 0; axis < axes.size() && kept.size() < grain.most; ++axis) {
    const std::size_t best = std::ranges::min(rest, {}, [&](std::size_t i) { return points[i][axis]; });
    if (std::ranges::none_of(kept, [&](std::size_t i) { return points[i] == points[best]; }))
      kept.push_back(best);
  }
  // Points that are far closer together than the grain can ever get would only slow down what follows.
  const Indices front =
      peel(rest, points, axes.size(), 0.5F / std::max(static_cast<float>(grain.most), 50.0F));
  if (axes.areForSharing()) {
    std::vector<Point> speeds;
    for (const Point& point : points) speeds.push_back(axes.speedOf(point));
    const Grain half{(kept.size() + grain.most) / 2, grain.resolution};
    kept = fillLags(speeds, front, axes, half, std::move(kept));
  }
  return fillLags(points, front, axes, grain, std::move(kept));
}

Indices scatter(std::span<const Point> points, const Axes& axes, Grain grain, Indices kept) {
  const Ruler ruler(axes, points);
  return fillGaps(points, inOrder(points), ruler, grain, std::move(kept),
                  [&](const Point& a, const Point& b) { return ruler.distance(a, b); });
}

} // namespace heddle::search::genetic

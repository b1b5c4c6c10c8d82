#include "search/genetic/archive.h"

#include <algorithm>

namespace heddle::search::genetic {

void Archive::offer(const Individual& individual) {
  const std::size_t axes = axes_.size();
  for (const Point& point : points_)
    if (covers(point, individual.point, axes)) return;
  for (std::size_t i = points_.size(); i-- > 0;) {
    if (!covers(individual.point, points_[i], axes)) continue;
    std::swap(members_[i], members_.back());
    points_[i] = points_.back();
    members_.pop_back();
    points_.pop_back();
  }
  members_.push_back(individual);
  points_.push_back(individual.point);
  if (members_.size() > 2 * grain_.most) prune();
}

void Archive::time(const Individual& individual) {
  const auto beats = [&](std::size_t kind) {
    return !fastest_[kind] || individual.outcome.cost.seconds < fastest_[kind]->outcome.cost.seconds;
  };
  const auto kind = static_cast<std::size_t>(individual.outcome.kind);
  if (beats(fastestKind_)) fastestKind_ = kind;
  if (beats(kind)) fastest_[kind] = individual;
}

std::vector<Individual> Archive::takeAll() {
  prune();
  for (std::optional<Individual>& fastest : fastest_)
    if (fastest && std::ranges::find(points_, fastest->point) == points_.end())
      members_.push_back(std::move(*fastest));
  return std::move(members_);
}

void Archive::prune() {
  std::vector<Individual> kept;
  for (const std::size_t index : thin(points_, axes_, grain_)) kept.push_back(std::move(members_[index]));
  members_ = std::move(kept);
  points_.clear();
  for (const Individual& member : members_) points_.push_back(member.point);
}

} // namespace heddle::search::genetic

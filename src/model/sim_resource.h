// Something that its users share evenly: the cores of a class, or the bus.
#pragma once

#include <algorithm>
#include <limits>
#include <queue>
#include <tuple>
#include <vector>

namespace heddle::model::sim {

/// All users advance at one rate, so a single clock of progress tells when each is done.
class Resource {
public:
  explicit Resource(double capacity) : capacity_(capacity) {}

  /// The thread needs `seconds` of `width` units.
  void enter(int thread, double seconds, double width) {
    users_.emplace(progress_ + seconds, thread, width);
    demand_ += width;
  }

  /// Until the next user is done, if users that hold their units advance at `pace`.
  double secondsLeft(double pace) const {
    if (users_.empty()) return std::numeric_limits<double>::infinity();
    return std::max(std::get<0>(users_.top()) - progress_, 0.0) / (share() * pace);
  }

  void advance(double seconds, double pace) {
    held_ += seconds * share();
    progress_ += seconds * share() * pace;
  }

  /// Returns the next user that is done.
  int leave() {
    const auto [progress, thread, width] = users_.top();
    users_.pop();
    demand_ = users_.empty() ? 0 : demand_ - width;
    return thread;
  }

  double unitsInUse() const { return std::min(demand_, capacity_); }
  /// A clock that runs while a user holds its units.
  double held() const { return held_; }

private:
  using User = std::tuple<double, int, double>;

  double share() const { return demand_ > capacity_ ? capacity_ / demand_ : 1; }

  double capacity_;
  double demand_ = 0;
  double progress_ = 0;
  double held_ = 0;
  std::priority_queue<User, std::vector<User>, std::greater<>> users_;
};

} // namespace heddle::model::sim

// Which thread of a staged pipeline's stage does which iterations.
#pragma once

#include "model/sim_machine.h"

namespace heddle::model::sim {

/// Replicas take batches in rotation, unless the stage is routed by ranges. They are numbered from 0.
class Owners {
public:
  Owners(const Setup& setup, const Workload& workload, int stage);

  /// The rotation starts afresh with each run.
  void begin(Range run) { run_ = run; }

  int count() const { return count_; }
  bool isRouted() const { return !routes_.empty(); }
  int threadOf(int replica) const { return firstThread_ + replica; }
  int replicaOf(std::int64_t iteration) const;
  /// An iteration up to which those from this one on have the same owner.
  std::int64_t endOfStretch(std::int64_t iteration) const;
  /// The replica's first iteration from `iteration` on, or the run's end.
  std::int64_t nextOf(int replica, std::int64_t iteration) const;

private:
  struct Route {
    int replica = 0;
    std::int64_t stretch = 1;
  };

  const Workload* workload_;
  int firstThread_;
  int count_;
  std::int64_t batch_;
  std::vector<Route> routes_; ///< For each slot of the workload.
  Range run_;
};

/// How often the owner changes in all routed stages, for each iteration.
double routeChanges(const Layout& layout);

} // namespace heddle::model::sim

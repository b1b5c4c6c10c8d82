#include "model/sim_owners.h"

namespace heddle::model::sim {

Owners::Owners(const Setup& setup, const Workload& workload, int stage)
    : workload_(&workload), firstThread_(setup.layout.stages[stage].firstThread),
      count_(stage == 0 ? 1 : setup.layout.stages[stage].threadCount), batch_(setup.batch) {
  const auto& routes = setup.layout.routes;
  if (count_ == 1 || std::size_t(stage) >= routes.size() || routes[stage].empty()) return;
  routes_.resize(workload.slotCount());
  for (std::size_t slot = routes_.size(); slot-- > 0;) {
    const int offset =
        (routes[stage][workload.sampleIn(slot) % routes[stage].size()] - firstThread_) % count_;
    Route& route = routes_[slot];
    route.replica = offset < 0 ? offset + count_ : offset;
    if (slot + 1 < routes_.size() && routes_[slot + 1].replica == route.replica)
      route.stretch += routes_[slot + 1].stretch;
  }
}

int Owners::replicaOf(std::int64_t iteration) const {
  if (count_ == 1) return 0;
  if (isRouted()) return routes_[workload_->slotOf(iteration)].replica;
  return int((iteration - run_.first) / batch_ % count_);
}

std::int64_t Owners::endOfStretch(std::int64_t iteration) const {
  if (count_ == 1) return run_.end();
  if (!isRouted()) return iteration + batch_ - (iteration - run_.first) % batch_;
  return iteration + std::min(routes_[workload_->slotOf(iteration)].stretch, workload_->leftInLap(iteration));
}

std::int64_t Owners::nextOf(int replica, std::int64_t iteration) const {
  if (isRouted()) {
    while (iteration < run_.end() && replicaOf(iteration) != replica) iteration = endOfStretch(iteration);
  } else if (const int ahead = (replica - replicaOf(iteration) + count_) % count_; ahead > 0) {
    iteration = endOfStretch(iteration) + (ahead - 1) * batch_;
  }
  return std::min(iteration, run_.end());
}

double routeChanges(const Layout& layout) {
  double total = 0;
  for (const std::vector<int>& route : layout.routes) {
    if (route.empty()) continue;
    double changes = 1;
    for (std::size_t i = 1; i < route.size(); ++i) changes += route[i] != route[i - 1] ? 1 : 0;
    total += changes / double(route.size());
  }
  return total;
}

} // namespace heddle::model::sim

#include "model/cluster.h"

#include <algorithm>
#include <bit>
#include <cstdlib>

namespace heddle::model {

Hops::Hops(Topology topology, int nodes) : topology_(topology), nodes_(nodes), width_(gridWidth(nodes)) {}

int Hops::between(int a, int b) const {
  switch (topology_) {
  case Topology::Ring: return std::min(std::abs(a - b), nodes_ - std::abs(a - b));
  case Topology::Mesh: return std::abs(a / width_ - b / width_) + std::abs(a % width_ - b % width_);
  case Topology::Hypercube: return std::popcount(unsigned(a ^ b));
  default: return a == b ? 0 : 1;
  }
}

int gridWidth(int places) {
  int width = 1;
  while (width * width < places) ++width;
  return width;
}

} // namespace heddle::model

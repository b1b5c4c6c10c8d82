// The network that joins a platform's nodes. docs/platforms.md describes its TOML form.
#pragma once

#include <array>
#include <cstdint>
#include <string_view>

namespace heddle::model {

enum class Topology : std::uint8_t { Switch, Ring, Mesh, Hypercube };

/// As platform files and the MPI runtime spell them.
inline constexpr std::array<std::string_view, 4> topologyNames{"switch", "ring", "mesh", "hypercube"};

inline std::string_view nameOf(Topology topology) { return topologyNames.at(std::size_t(topology)); }

/// Each node has all the platform's cores.
struct Cluster {
  int nodes = 1;
  Topology topology = Topology::Switch;
  double latency = 0;        ///< Seconds for each hop.
  double overhead = 0;       ///< Seconds that a node spends on a message, apart from its bytes.
  double bytesPerSecond = 0; ///< Out of one node, and as many into it.
  double joulesPerByte = 0;  ///< For each hop.
};

/// The distances among the nodes of one job, as the runtime's `hops_between` has them.
class Hops {
public:
  Hops(Topology topology, int nodes);

  int between(int a, int b) const;

private:
  Topology topology_;
  int nodes_;
  int width_;
};

/// The columns of the smallest square grid with that many places.
int gridWidth(int places);

} // namespace heddle::model

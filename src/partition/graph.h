// A graph to be cut into parts.
#pragma once

#include <cstddef>
#include <cstdint>
#include <ranges>
#include <vector>

namespace heddle::partition {

/// Vertices count from 0. Each edge is listed at both of its ends.
struct Graph {
  std::vector<std::int32_t> first{0}; ///< Where each vertex's edges start in `adjacent`, and then the end.
  std::vector<std::int32_t> adjacent;
  std::vector<std::int32_t> weights;     ///< Of vertices; empty if all are 1.
  std::vector<std::int32_t> edgeWeights; ///< Beside `adjacent`; empty if all are 1.
  int constraints = 1;                   ///< How many weights of the file each of `weights` is the sum of.
  std::vector<double> coordinates;       ///< `dimensions` for each vertex.
  int dimensions = 0;

  std::int32_t vertices() const { return static_cast<std::int32_t>(first.size() - 1); }
  std::size_t edges() const { return adjacent.size() / 2; }
  auto edgesOf(std::int32_t vertex) const { return std::views::iota(first[vertex], first[vertex + 1]); }
  std::int32_t weight(std::int32_t vertex) const { return weights.empty() ? 1 : weights[vertex]; }
  std::int32_t edgeWeight(std::int32_t edge) const { return edgeWeights.empty() ? 1 : edgeWeights[edge]; }

  /// 0 along an axis that the graph does not have.
  double coordinate(std::int32_t vertex, int axis) const {
    return axis < dimensions ? coordinates[static_cast<std::size_t>(vertex) * dimensions + axis] : 0;
  }
};

} // namespace heddle::partition

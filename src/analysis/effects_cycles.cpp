#include "analysis/effects_cycles.h"

#include <algorithm>

namespace heddle::analysis {
namespace {

/// Appends the unseen vertices that `start` leads to, each after its successors. Paths can be very long, so
/// this keeps its own stack.
void appendPostorder(const Digraph& graph, std::size_t start, std::vector<bool>& seen,
                     std::vector<std::size_t>& order) {
  if (seen[start]) return;
  seen[start] = true;
  for (std::vector<std::pair<std::size_t, std::size_t>> path{{start, 0}}; !path.empty();) {
    const std::size_t vertex = path.back().first;
    const std::size_t edge = path.back().second++;
    if (edge == graph[vertex].size()) {
      order.push_back(vertex);
      path.pop_back();
    } else if (const std::size_t next = graph[vertex][edge]; !seen[next]) {
      seen[next] = true;
      path.emplace_back(next, 0);
    }
  }
}

} // namespace

Digraph reversed(const Digraph& graph) {
  Digraph result(graph.size());
  for (std::size_t from = 0; from < graph.size(); ++from)
    for (const std::size_t to : graph[from]) result[to].push_back(from);
  return result;
}

// Kosaraju's algorithm.
std::vector<std::vector<std::size_t>> componentsOf(const Digraph& graph) {
  const Digraph backwards = reversed(graph);
  std::vector<bool> seen(graph.size());
  std::vector<std::size_t> order;
  for (std::size_t vertex = 0; vertex < graph.size(); ++vertex)
    appendPostorder(backwards, vertex, seen, order);
  std::ranges::reverse(order);

  seen.assign(graph.size(), false);
  std::vector<std::vector<std::size_t>> components;
  for (const std::size_t vertex : order)
    if (!seen[vertex]) appendPostorder(graph, vertex, seen, components.emplace_back());
  return components;
}

} // namespace heddle::analysis

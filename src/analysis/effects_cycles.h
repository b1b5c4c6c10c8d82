// The strongly connected components of a directed graph.
#pragma once

#include <cstddef>
#include <vector>

namespace heddle::analysis {

/// Each vertex's successors.
using Digraph = std::vector<std::vector<std::size_t>>;

/// Every component comes after all those that it leads to.
std::vector<std::vector<std::size_t>> componentsOf(const Digraph& graph);

Digraph reversed(const Digraph& graph);

} // namespace heddle::analysis

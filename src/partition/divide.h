// Cuts a graph into parts, with the code that distributed programs run: runtime/mpi/heddle_graph.h.
#pragma once

#include "partition/graph.h"

#include <string_view>

namespace heddle::partition {

enum class Method : std::uint8_t { Metis, Rcb, Gde };

std::string_view nameOf(Method method);

/// METIS if heddle was built with it.
Method defaultMethod();

struct Partition {
  Method method = Method::Gde;
  int parts = 0;
  std::vector<std::int32_t> part; ///< Of each vertex.
  std::int64_t cut = 0;
  double imbalance = 1;
};

/// Throws InputError if the method is missing, or memory is.
Partition divide(const Graph& graph, int parts, Method method);

} // namespace heddle::partition

#include "partition/divide.h"

#include "support/error.h"

#include <heddle_graph.h>

#include <array>

namespace heddle::partition {
namespace {

#ifdef HEDDLE_METIS
constexpr bool hasMetis = true;
#else
constexpr bool hasMetis = false;
#endif

/// As in METIS, so that the cuts can be compared.
constexpr double tolerance = 1.03;

template <class T> const T* dataOrNull(const std::vector<T>& values) {
  return values.empty() ? nullptr : values.data();
}

heddle_graph viewOf(const Graph& graph) {
  return {.vertices = graph.vertices(),
          .first = graph.first.data(),
          .adjacent = graph.adjacent.data(),
          .weights = dataOrNull(graph.weights),
          .edge_weights = dataOrNull(graph.edgeWeights),
          .coordinates = dataOrNull(graph.coordinates),
          .dimensions = graph.dimensions};
}

bool run(Method method, const heddle_graph& graph, int parts, std::int32_t* part) {
  if (method == Method::Metis) return heddle_graph_metis(&graph, parts, part);
  return heddle_graph_bisect(&graph, parts, part) &&
         (method == Method::Rcb || heddle_graph_exchange(&graph, parts, part, tolerance, true));
}

} // namespace

std::string_view nameOf(Method method) {
  constexpr std::array names{"metis", "rcb", "gde"};
  return names[static_cast<std::size_t>(method)];
}

Method defaultMethod() { return hasMetis ? Method::Metis : Method::Gde; }

Partition divide(const Graph& graph, int parts, Method method) {
  if (method == Method::Metis && !hasMetis)
    throw InputError("this heddle was built without METIS: install it (libmetis-dev on Debian) and build "
                     "heddle again, or use --method gde");
  const heddle_graph view = viewOf(graph);
  Partition result{.method = method, .parts = parts, .part = std::vector<std::int32_t>(graph.vertices())};
  if (!run(method, view, parts, result.part.data())) throw InputError("not enough memory for this graph");
  result.cut = heddle_graph_cut(&view, result.part.data());
  result.imbalance = heddle_graph_imbalance(&view, parts, result.part.data());
  return result;
}

} // namespace heddle::partition

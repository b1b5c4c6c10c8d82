#include "partition/results.h"

#include <fmt/format.h>
#include <fmt/ranges.h>
#include <nlohmann/json.hpp>

namespace heddle::partition {

std::string summaryOf(const Partition& partition) {
  return fmt::format("cut={} imbalance={:.3f}", partition.cut, partition.imbalance);
}

std::string listOf(const Partition& partition) {
  return fmt::format("{}\n", fmt::join(partition.part, "\n"));
}

std::string toJson(const Graph& graph, const Partition& partition, const std::string& directory,
                   const Words& files) {
  std::vector<std::int64_t> loads(partition.parts);
  for (std::int32_t vertex = 0; vertex < graph.vertices(); ++vertex)
    loads[partition.part[vertex]] += graph.weight(vertex);
  Words names;
  for (const std::string& file : files) names.push_back(toUtf8(file));
  const nlohmann::ordered_json json{{"version", 1},
                                    {"vertices", graph.vertices()},
                                    {"edges", graph.edges()},
                                    {"parts", partition.parts},
                                    {"method", nameOf(partition.method)},
                                    {"cut", partition.cut},
                                    {"imbalance", partition.imbalance},
                                    {"loads", loads},
                                    {"written", {{"directory", toUtf8(directory)}, {"files", names}}}};
  return json.dump(2) + "\n";
}

} // namespace heddle::partition

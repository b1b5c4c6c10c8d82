// Task graphs made up from a seed, and the shipped platforms, for testing and measuring the search.
#pragma once

#include "model/scenario.h"
#include "search/genetic/random.h"
#include "support/files.h"

#include <algorithm>
#include <cmath>

namespace heddle::search {

inline model::Platform shippedPlatform(const std::string& name) {
  return model::readPlatform(readFile(HEDDLE_SOURCE_DIR "/platforms/" + name + ".toml"), name);
}

/// arm4, with another number of cores.
inline model::Platform equalCores(int count) {
  model::Platform platform = shippedPlatform("arm4");
  platform.classes.front().count = count;
  return platform;
}

struct GraphShape {
  std::size_t nodes = 0;
  std::size_t regions = 0;
  std::size_t leastParts = 2; ///< Of a pipeline, and likewise the next. Tasks have fewer.
  std::size_t mostParts = 2;
};

class GraphMaker {
public:
  GraphMaker(GraphShape shape, std::uint64_t seed) : shape_(shape), random_(seed) {}

  /// The regions lie in the heaviest nodes under the root, and their strategies take turns.
  model::TaskGraph make() && {
    growTree();
    std::vector<model::NodeId> heaviest;
    for (model::NodeId node = 1; node < shape_.nodes; ++node) heaviest.push_back(node);
    std::ranges::stable_sort(heaviest, std::greater{},
                             [&](model::NodeId id) { return graph_.nodes[id].seconds; });
    constexpr std::array strategies{plan::Strategy::Pipeline, plan::Strategy::Tasks, plan::Strategy::Loop};
    for (std::size_t i = 0, node = 0; i < shape_.regions; ++i, node += random_.chance(0.85))
      addRegion(heaviest[node % heaviest.size()], strategies[i % strategies.size()]);
    return std::move(graph_);
  }

private:
  /// As likely in each decade.
  double between(double least, double most) { return least * std::pow(most / least, random_.fraction()); }

  void growTree() {
    graph_.nodes.resize(shape_.nodes);
    for (model::NodeId node = 1; node < shape_.nodes; ++node)
      graph_.nodes[random_.below(1 + node / 3)].children.push_back(node);
    graph_.nodes[0].seconds = 1;
    for (const model::Node& node : graph_.nodes) {
      std::vector<double> weights{between(0.05, 0.5)};
      double sum = weights.front();
      for (std::size_t i = 0; i < node.children.size(); ++i) sum += weights.emplace_back(between(1, 8));
      for (std::size_t i = 0; i < node.children.size(); ++i)
        graph_.nodes[node.children[i]].seconds = node.seconds * weights[i + 1] / sum;
    }
  }

  void addRegion(model::NodeId node, plan::Strategy strategy) {
    model::Region region{.node = node, .strategy = strategy, .runs = std::round(between(1, 30))};
    region.iterations = region.runs * (strategy == plan::Strategy::Tasks ? 1 : std::round(between(16, 4000)));
    region.privateBytes = between(8, 1e4);
    region.codeSize = between(100, 5000);
    const std::size_t parts = shape_.leastParts + random_.below(shape_.mostParts - shape_.leastParts + 1);
    addParts(region, strategy == plan::Strategy::Loop       ? 1
                     : strategy == plan::Strategy::Pipeline ? parts
                                                            : std::max<std::size_t>(2, parts * 3 / 4));
    if (strategy == plan::Strategy::Pipeline) makeStream(region);
    graph_.nodes[node].regions.push_back(graph_.regions.size());
    graph_.regions.push_back(std::move(region));
  }

  /// Children go into parts until those hold half of the time. The rest is spread over all parts.
  void addParts(model::Region& region, std::size_t count) {
    const model::Node& node = graph_.nodes[region.node];
    const double bytes = between(1e6, 1e9) * node.seconds / region.iterations / static_cast<double>(count);
    std::vector<double> weights;
    double sum = 0, rest = node.seconds;
    for (std::size_t i = 0; i < count; ++i) {
      region.parts.push_back({.writesInPlace = random_.chance(0.05),
                              .sharedBytes = bytes * between(0.01, 1),
                              .inputBytes = between(8, 4096)});
      sum += weights.emplace_back(between(1, 20));
    }
    for (const model::NodeId child : node.children) {
      if (count == 1 || rest < node.seconds / 2) break;
      model::Part& part = region.parts[random_.below(count)];
      part.inner.push_back(child);
      part.seconds += graph_.nodes[child].seconds;
      rest -= graph_.nodes[child].seconds;
    }
    for (std::size_t i = 0; i < count; ++i) region.parts[i].seconds += rest * weights[i] / sum;
  }

  void makeStream(model::Region& region) {
    if (random_.chance(0.3)) region.parts.insert(region.parts.begin(), model::Part{.isTestOnly = true});
    for (std::size_t i = 0; i < region.parts.size(); ++i) {
      model::Part& part = region.parts[i];
      part.isOrdered = i == 0 || random_.chance(0.35);
      part.stateBytes = part.isOrdered ? between(8, 4096) : 0;
      if (i == 0) continue;
      const std::size_t from = random_.chance(0.8) ? i - 1 : random_.below(i);
      region.flows.push_back({from, i, part.sharedBytes * between(0.3, 10), "", random_.chance(0.1)});
      region.tokenBytes += region.flows.back().bytes;
    }
  }

  GraphShape shape_;
  genetic::Random random_;
  model::TaskGraph graph_;
};

inline model::TaskGraph randomGraph(GraphShape shape, std::uint64_t seed) {
  return GraphMaker(shape, seed).make();
}

} // namespace heddle::search

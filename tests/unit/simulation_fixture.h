// Hand-made programs and platforms, whose runs can be worked out on paper.
#pragma once

#include "model/simulate.h"

#include <algorithm>

namespace heddle::model::fixture {

inline constexpr double ms = 1e-3;
inline constexpr double us = 1e-6;

/// Nothing costs anything but work. A core draws 1 W, or 0.25 W while it waits.
inline Platform idealPlatform(int cores) {
  return {.name = "ideal", .classes = {{"big", cores, 1, 1, 0.25, {{1000, 1}}}}};
}

/// Seconds are for one iteration.
inline Part ordered(std::string name, double seconds) { return {std::move(name), seconds, true}; }
inline Part unordered(std::string name, double seconds) { return {std::move(name), seconds, false}; }

struct Case {
  TaskGraph graph{.nodes = {{.name = "main"}}};
  Scenario scenario;
  Platform platform = idealPlatform(8);

  Region& region() { return graph.regions.back(); }
  Layout& layout() { return scenario.layouts.back(); }
  Simulation run(std::size_t mostSpans = 0) const { return simulate(graph, scenario, platform, mostSpans); }

  /// Its seconds are added to all nodes above it.
  NodeId addNode(std::string name, double seconds, double runs = 1, NodeId parent = 0) {
    const NodeId id = graph.nodes.size();
    graph.nodes.push_back({.name = std::move(name), .runs = runs, .seconds = seconds});
    graph.nodes[parent].children.push_back(id);
    for (NodeId below = id, above = id; above-- > 0;) {
      if (std::ranges::count(graph.nodes[above].children, below) == 0) continue;
      graph.nodes[above].seconds += seconds;
      below = above;
    }
    return id;
  }

  /// A forced region with a stage for each part, a thread for each stage, and batches of one iteration.
  NodeId add(plan::Strategy strategy, std::vector<Part> parts, double trips, double runs = 1,
             NodeId parent = 0) {
    Layout made{
        .region = graph.regions.size(), .mapping = plan::Mapping::Staged, .batch = 1, .isForced = true};
    double seconds = 0;
    for (Part& part : parts) {
      seconds += part.seconds *= trips * runs;
      made.stageOf.push_back(int(made.stages.size()));
      made.stages.push_back({part.isOrdered, int(made.threads.size())});
      made.threads.emplace_back();
    }
    const NodeId node = addNode("region", seconds, runs, parent);
    graph.nodes[node].regions.push_back(made.region);
    graph.regions.push_back({node, strategy, runs, trips * runs, std::move(parts)});
    scenario.layouts.push_back(std::move(made));
    return node;
  }

  NodeId addLoop(double seconds, double trips, int threads, double runs = 1, NodeId parent = 0) {
    const NodeId node = add(plan::Strategy::Loop, {unordered("body", seconds)}, trips, runs, parent);
    layout().threads.resize(threads);
    return node;
  }
};

inline Case staged(std::vector<Part> parts, double trips, double runs = 1) {
  Case made;
  made.add(plan::Strategy::Pipeline, std::move(parts), trips, runs);
  return made;
}

inline Case dealt(std::vector<Part> parts, double trips, int threads) {
  Case made = staged(std::move(parts), trips);
  made.layout().mapping = plan::Mapping::Dealt;
  made.layout().threads.resize(threads);
  return made;
}

inline double secondsIn(const Simulation& run, std::size_t thread, Activity activity) {
  return run.threads[thread].seconds[std::size_t(activity)];
}

} // namespace heddle::model::fixture

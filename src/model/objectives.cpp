#include "model/objectives.h"

#include "model/run.h"
#include "support/error.h"

#include <algorithm>

namespace heddle::model {
namespace {

/// Adds a piece that runs before or after the rest.
void append(Cost& cost, const Cost& piece) {
  cost.seconds += piece.seconds;
  cost.joules += piece.joules;
  cost.communication += piece.communication;
  cost.cores = std::max(cost.cores, piece.cores);
  cost.bufferBytes = std::max(cost.bufferBytes, piece.bufferBytes);
  cost.latency = std::max(cost.latency, piece.latency);
  cost.codeSize += piece.codeSize;
}

/// When the caller runs the original code, which still holds the nested regions.
Cost costAlone(const Region& region, const Layout& layout, const Platform& platform,
               std::span<const Inner> inner) {
  double seconds = 0;
  for (const Part& part : region.parts) seconds += part.seconds;
  for (const Inner& one : inner) seconds -= one.replacedSeconds;
  Cost cost = sequentialCost(std::max(seconds, 0.0), layout.threads.front(), platform);
  for (const Inner& one : inner) append(cost, one.cost);
  cost.codeSize += region.codeSize;
  return cost;
}

double criticalPath(Run& run) {
  switch (run.region.strategy) {
  case plan::Strategy::Pipeline: return timePipeline(run);
  case plan::Strategy::Tasks: return timeTasks(run);
  default: return timeLoop(run);
  }
}

/// Walks the task graph from the top.
class Program {
public:
  Program(const TaskGraph& graph, const Scenario& scenario, const Platform& platform)
      : graph_(graph), platform_(platform), layouts_(graph.nodes.size()) {
    for (const Layout& layout : scenario.layouts) layouts_[graph.regions[layout.region].node] = &layout;
  }

  /// When a thread on `core` reaches it.
  Cost costOf(NodeId id, Core core) const {
    if (layouts_[id]) return costOf(*layouts_[id]);
    const Node& node = graph_.nodes[id];
    double own = node.seconds;
    for (const NodeId child : node.children) own -= graph_.nodes[child].seconds;
    Cost cost = sequentialCost(std::max(own, 0.0), core, platform_);
    for (const NodeId child : node.children) append(cost, costOf(child, core));
    return cost;
  }

private:
  Cost costOf(const Layout& layout) const {
    const Region& region = graph_.regions[layout.region];
    std::vector<Inner> inner;
    for (std::size_t part = 0; part < region.parts.size(); ++part) {
      const Core core = layout.threads[threadsOf(region, layout, part).firstThread];
      for (const NodeId node : region.parts[part].inner)
        if (hasLayout(node)) inner.push_back({part, graph_.nodes[node].seconds, costOf(node, core)});
    }
    return predict(region, layout, platform_, inner);
  }

  bool hasLayout(NodeId id) const {
    return layouts_[id] ||
           std::ranges::any_of(graph_.nodes[id].children, [&](NodeId child) { return hasLayout(child); });
  }

  const TaskGraph& graph_;
  const Platform& platform_;
  std::vector<const Layout*> layouts_; ///< For each node, or null.
};

} // namespace

Cost sequentialCost(double seconds, Core core, const Platform& platform) {
  const double taken = seconds / platform.speed(core);
  return {.seconds = taken, .joules = taken * platform.activeWatts(core)};
}

Cost predict(const Region& region, const Layout& layout, const Platform& platform,
             std::span<const Inner> inner) {
  ensure(!layout.threads.empty(), "a layout without threads");
  const Cost alone = costAlone(region, layout, platform, inner);
  if (region.runs <= 0 || (!layout.isForced && alone.seconds < worthySeconds * region.runs)) return alone;
  Run run(region, layout, platform, inner);
  const Cost together = run.close(criticalPath(run));
  const double margin = region.strategy == plan::Strategy::Pipeline ? pipelineGain : 1;
  return layout.isForced || together.seconds * margin < alone.seconds ? together : alone;
}

Cost predict(const TaskGraph& graph, const Scenario& scenario, const Platform& platform) {
  return graph.nodes.empty() ? Cost{} : Program(graph, scenario, platform).costOf(0, scenario.main);
}

} // namespace heddle::model

// The whole program under a scenario: each region's replay, and what each node adds up to.
//
// Regions nested in a part are replayed first. The part then takes as long as they do, and keeps as many
// cores busy. Each thread that does the part has helpers of its own, which are numbered after the region's
// threads.
#pragma once

#include "model/sim_region.h"

#include <map>

namespace heddle::model::sim {

struct ThreadUse {
  Core core;
  ActivitySeconds seconds{};
};

/// Of a node, in one whole run of the program.
struct Usage {
  double seconds = 0;
  double joules = 0;
  double bytes = 0;
  std::vector<ThreadUse> threads; ///< The one that reaches the node first.
};

/// A region of the scenario.
struct Section {
  Replay replay;
  std::vector<std::vector<NodeId>> nested; ///< For each part, those of its inner nodes that have regions.
  std::vector<int> firstHelpers;           ///< For each thread.
  bool isNested = false;
};

class Program {
public:
  Program(const TaskGraph& graph, const Scenario& scenario, const Platform& platform, Effort effort);

  const TaskGraph& graph() const { return graph_; }
  const Platform& platform() const { return platform_; }
  /// Whether the node, or one under it, has a layout.
  bool hasRegions(NodeId node) const { return hasRegions_[node]; }
  /// For the root, and for nodes that have regions.
  const Usage& usageOf(NodeId node) const { return usages_.at(node); }
  const std::map<NodeId, Section>& sections() const { return sections_; }
  /// In the profile, without its children.
  double ownSeconds(NodeId node) const;

private:
  const Usage& evaluate(NodeId node, Core core, bool isNested);
  Usage evaluateChildren(NodeId node, Core core, bool isNested);
  Usage evaluateRegion(const Layout& layout, bool isNested);
  Effort effortFor(NodeId node) const;

  const TaskGraph& graph_;
  const Platform& platform_;
  Effort effort_;
  std::vector<const Layout*> layouts_; ///< For each node, or null.
  std::vector<bool> hasRegions_;
  double regionCount_ = 0;
  double regionSeconds_ = 0;
  std::map<NodeId, Usage> usages_;
  std::map<NodeId, Section> sections_;
};

/// Such as "dct + quantize".
std::string stageName(const Setup& setup, int stage);

} // namespace heddle::model::sim

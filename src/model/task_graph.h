// The hierarchical task graph: where a program spends its time, and how each piece could run in parallel.
//
// It is all that the analytic model, the simulator and the search see of a program. Times are seconds on the
// machine that made the profile, summed over one whole run of the program.
#pragma once

#include "plan/plan.h"

namespace heddle::model {

using NodeId = std::size_t;
using RegionId = std::size_t;

/// A piece of a region that one thread does at a time: a loop's body, steps of a pipeline that cannot be
/// parted, or statements of a block that depend on each other. Bytes are for one iteration.
struct Part {
  std::string name; ///< The function that it calls, or its line.
  double seconds = 0;
  bool isOrdered = false;     ///< It must see its iterations in order, one at a time.
  bool isTestOnly = false;    ///< It is a pipeline's first part and holds no statement.
  bool writesInPlace = false; ///< It writes memory that is neither private nor its own state.
  double stateBytes = 0;      ///< What it carries from one iteration to the next.
  double sharedBytes = 0;     ///< What it reads from before the region, and leaves for after it.
  double inputBytes = 0;      ///< What all its iterations read alike, which each thread fetches once a run.
  /// The children of the region's node that lie in this part and may have parallel regions while it does.
  std::vector<NodeId> inner;
};

/// Data that one part of a pipeline makes and a later one uses in the same iteration.
struct Flow {
  std::size_t from = 0;
  std::size_t to = 0;
  double bytes = 0; ///< For one iteration.
  std::string name;
  bool isInPlace = false; ///< It stays in the program's own memory, and does not travel in the token.
};

/// One way in which a node could run in parallel. The parts' seconds add up to the node's.
///
/// A loop has one part, and so has an affine region, whose iterations are tiles. A pipeline's are in the
/// program's order, and the first is ordered. Those of tasks are independent of each other, and make one
/// iteration a run.
struct Region {
  NodeId node = 0;
  plan::Strategy strategy = plan::Strategy::Loop;
  double runs = 1;
  double iterations = 1; ///< In all runs.
  std::vector<Part> parts;
  std::vector<Flow> flows;
  double tokenBytes = 0;   ///< What a pipeline keeps for each iteration in flight.
  double privateBytes = 0; ///< What each thread has a copy of.
  double codeSize = 0;     ///< Bytes of source that are duplicated to make it.
  double handOvers = 0;    ///< In one run of a wavefront, the tiles that wait for another thread's.
  /// Windows of consecutive iterations, in order: each part's seconds in the first iteration, then in the
  /// second, and so on. Their mean is the parts' own. Empty if all iterations count as alike.
  std::vector<float> samples;

  std::size_t sampleCount() const { return samples.size() / parts.size(); }
};

/// A statement, or a run of statements, as reached along one chain of calls.
struct Node {
  std::string name;
  ir::Location location;
  double runs = 1;
  double seconds = 0;            ///< With its children. What they leave is sequential.
  std::vector<NodeId> children;  ///< Disjoint pieces of it, in the order in which they run.
  std::vector<RegionId> regions; ///< At most one of them is used.
};

struct TaskGraph {
  std::vector<Node> nodes; ///< The whole program first, and parents before their children.
  std::vector<Region> regions;
};

} // namespace heddle::model

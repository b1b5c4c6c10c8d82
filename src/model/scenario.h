// A plan in the model's terms: which regions of a task graph run in parallel, and on which cores.
#pragma once

#include "model/platform.h"
#include "model/task_graph.h"

namespace heddle::model {

/// A stage of a pipeline, or a task.
struct Stage {
  bool isOrdered = false;
  /// The threads that do it, in a staged pipeline and for tasks. Replicas take batches in rotation.
  int firstThread = 0;
  int threadCount = 1;
};

/// Stage `stage` starts iteration i only when stage `after` has finished iteration i - distance.
struct Sync {
  int stage = 0;
  int after = 0;
  std::int64_t distance = 1;
};

/// How one region runs.
struct Layout {
  RegionId region = 0;
  std::vector<Core> threads; ///< The first is the caller. More threads than cores share them.
  std::vector<int> stageOf;  ///< For each part. It never falls along a pipeline.
  std::vector<Stage> stages; ///< A loop has one.
  plan::Schedule schedule = plan::Schedule::Block;
  plan::Mapping mapping = plan::Mapping::Dealt;
  int batch = 0; ///< 0 leaves it to the runtime's rule, as does a depth of 0.
  int depth = 0;
  bool isForced = false; ///< Otherwise the runtime stays sequential where threads lose.

  // The search leaves the rest empty.
  std::vector<Sync> syncs;
  std::vector<std::string> threadNames;
  /// For each stage that is split by ranges, the thread that does each of the region's samples.
  std::vector<std::vector<int>> routes;
};

struct Scenario {
  Core main; ///< Where code outside all regions runs.
  std::vector<Layout>
      layouts; ///< For different nodes. One under another counts only inside a Part's `inner`.
};

/// What a piece of the program takes in one whole run. All of it is predicted.
struct Cost {
  double seconds = 0;
  double joules = 0;
  double communication = 0; ///< Bytes that pass between cores.
  int cores = 1;            ///< The most in use at a time, and likewise for the next two.
  double bufferBytes = 0;   ///< FIFOs, tokens and private copies.
  double latency = 1;       ///< Iterations of a pipeline in flight.
  double codeSize = 0;      ///< Bytes of source that are added.
};

} // namespace heddle::model

// Seeded regions of every strategy, on platforms with costs of the usual sizes.
#pragma once

#include "simulation_fixture.h"

#include <cmath>
#include <random>

namespace heddle::model::fixture {

enum class Shape : std::uint8_t { Loop, Tasks, Dealt, Staged };

class RandomCases {
public:
  explicit RandomCases(unsigned seed) : random_(seed) {}

  /// All iterations are alike, all cores are alike, and each thread has one.
  Case uniform(Shape shape) {
    Case made;
    made.platform = idealPlatform(32);
    made.platform.task = {spread(0.2 * us, 5 * us), 1e-6};
    made.platform.message = {spread(0.05 * us, us), 1e-7};
    made.platform.byte = {spread(1e-11, 1e-9), 1e-10};
    made.platform.busBytesPerSecond = 1e11;
    made.addNode("before", spread(us, ms));
    addRegion(made, shape, 0);
    return made;
  }

  /// With samples, routes, syncs, nesting, shared threads, little cores and a narrow bus.
  Case wild(Shape shape) {
    Case made = uniform(shape);
    made.platform.classes[0].count = upTo(8);
    made.platform.classes.push_back({"little", upTo(4), 0.4, 0.2, 0.02, {{500, 1}}});
    made.platform.busBytesPerSecond = spread(1e8, 1e11);
    made.platform.crowding = chance() ? 1 : 1.2;
    made.platform.isCoherent = chance();
    disturb(made);
    if (chance()) nest(made);
    return made;
  }

private:
  int upTo(int most) { return 1 + int(random_() % unsigned(most)); }
  bool chance() { return upTo(2) == 1; }
  double spread(double least, double most) {
    return least * std::pow(most / least, double(random_()) / double(std::mt19937::max()));
  }

  std::vector<Part> parts(int count, double scale) {
    std::vector<Part> made;
    made.reserve(count);
    for (int i = 0; i < count; ++i)
      made.push_back({.name = "part" + std::to_string(i),
                      .seconds = scale * spread(1, 10),
                      .isOrdered = i == 0 || chance(),
                      .stateBytes = spread(8, 1000),
                      .sharedBytes = spread(1, 100),
                      .inputBytes = spread(1, 10000)});
    return made;
  }

  NodeId addRegion(Case& made, Shape shape, NodeId parent, double parentRuns = 1) {
    const double runs = parentRuns * (chance() ? 1 : upTo(1000));
    const double trips = std::round(spread(200, 1e7));
    if (shape == Shape::Tasks)
      return made.add(plan::Strategy::Tasks, parts(1 + upTo(5), spread(100 * us, 1)), 1, runs, parent);
    const bool isLoop = shape == Shape::Loop;
    const NodeId node = made.add(isLoop ? plan::Strategy::Loop : plan::Strategy::Pipeline,
                                 parts(isLoop ? 1 : 1 + upTo(5), spread(us, ms)), trips, runs, parent);
    made.layout().schedule = plan::Schedule(upTo(3) - 1);
    made.layout().batch = chance() ? 0 : upTo(8);
    made.layout().depth = upTo(4) - 1;
    for (std::size_t to = 1; to < made.region().parts.size(); ++to)
      made.region().flows.push_back({std::size_t(upTo(int(to)) - 1), to, spread(8, 2000)});
    made.layout().mapping = shape == Shape::Staged ? plan::Mapping::Staged : plan::Mapping::Dealt;
    made.layout().threads.resize(shape == Shape::Staged ? replicate(made.layout()) : 1 + upTo(7));
    return node;
  }

  /// Returns the number of threads.
  int replicate(Layout& layout) {
    int threads = 0;
    for (Stage& stage : layout.stages) {
      stage = {stage.isOrdered, threads, stage.isOrdered ? 1 : upTo(4)};
      threads += stage.threadCount;
    }
    return threads;
  }

  void disturb(Case& made) {
    Region& region = made.region();
    Layout& layout = made.layout();
    region.samples.resize(region.parts.size() * upTo(300));
    for (float& sample : region.samples) sample = chance() ? 0 : float(spread(us, 100 * us));
    region.iterations += region.strategy == plan::Strategy::Tasks ? 0 : upTo(int(region.runs)) - 1;
    for (Core& core : layout.threads) core.kind = upTo(4) == 1 ? 1 : 0;
    layout.isForced = upTo(4) > 1;
    if (region.strategy != plan::Strategy::Pipeline) return;
    const int stages = int(layout.stages.size());
    if (chance()) layout.syncs.push_back({upTo(stages) - 1, upTo(stages) - 1, upTo(20)});
    layout.routes.resize(stages);
    for (int i = 1; i < stages && layout.mapping == plan::Mapping::Staged; ++i) reroute(region, layout, i);
  }

  void reroute(const Region& region, Layout& layout, int index) {
    Stage& stage = layout.stages[index];
    if (upTo(3) == 1) stage.firstThread = upTo(stage.firstThread + 1) - 1;
    if (stage.threadCount == 1 || chance()) return;
    stage.isOrdered = chance();
    for (std::size_t i = 0, stretch = upTo(9); i < region.sampleCount(); ++i)
      layout.routes[index].push_back(stage.firstThread + int(i / stretch) % stage.threadCount);
  }

  void nest(Case& made) {
    const Region outer = made.region();
    const NodeId inner = addRegion(made, Shape(upTo(4) - 1), outer.node, std::min(outer.iterations, 1e6));
    Part& part = made.graph.regions.front().parts.back();
    part.inner = {inner};
    part.seconds += made.graph.nodes[inner].seconds;
  }

  std::mt19937 random_;
};

} // namespace heddle::model::fixture

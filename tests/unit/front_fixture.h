// An exploration that is made by hand, with text that looks like markup wherever a user's text can be.
#pragma once

#include "report/exploration.h"

namespace heddle::report {

inline const ir::File filterFile{
    "filter.c", "#include <stdio.h>\r\n\r\nint gain;\r\nint next(int);\r\nint filter(int);\r\n\r\n"
                "int main(void) {\r\n"
                "  for (int i = 0; i < 100; i++) {\r\n"
                "\tint x = next(i); /* caf\xe9 <!-- <script> */\r\n"
                "\tprintf(\"</script><h1 id='escaped'>%d&amp;\", filter(x));\r\n"
                "  }\r\n"
                "  while (gain) gain = next(gain);\r\n"
                "}\r\n"};

inline Exploration::Section sectionOf(plan::Strategy strategy) {
  using Edge = plan::Picture::Edge;
  return {.location = {&filterFile, 0, 8, 3},
          .strategy = strategy,
          .summary = std::string(nameOf(strategy)) + " in 'main'",
          .picture = {.boxes = {{.name = "<i>read</i>", .in = {"gain"}},
                                {.name = "write", .notes = {"2 replicas"}}},
                      .edges = {{Edge::Kind::Fifo, 0, 1, {"x"}}, {Edge::Kind::Carried, 1, 0, {"gain"}}}},
          .lines = {{&filterFile, 8, 11, 0}, {&filterFile, 10, 10, 1}}};
}

/// The second thread waits for a second, and both work until the fourth.
inline model::Simulation twoThreads(const model::Cost& cost) {
  using model::Activity;
  model::Simulation simulation{
      .cost = cost, .kernels = {"next", "filter"}, .bottleneck = "'write' limits it."};
  simulation.threads = {{.name = "read", .spans = {{0, 4, Activity::Working, 0}}, .seconds = {0, 4}},
                        {.name = "write",
                         .spans = {{0, 1, Activity::WaitsInput}, {1, 4, Activity::Working, 1}},
                         .seconds = {0, 3, 0, 0, 1}}};
  return simulation;
}

inline Exploration::Point pointOf(const std::string& name, const model::Cost& cost,
                                  const std::vector<plan::Strategy>& strategies) {
  Exploration::Point point{.name = name,
                           .path = "plans/" + name + ".parspec",
                           .parSpec = "version 1 # </pre> " + name + "\n",
                           .command = "heddle cc --heddle-plan=plans/" + name + ".parspec filter.c",
                           .cost = cost};
  for (const plan::Strategy strategy : strategies) point.sections.push_back(sectionOf(strategy));
  return point;
}

inline Exploration sequentialExploration() {
  Exploration exploration{
      .program = "filter",
      .sources = {&filterFile},
      .platform = {.name = "quad", .classes = {{.name = "core", .count = 4, .levels = {{500, 1}}}}},
      .sequential = {.seconds = 10, .joules = 2}};
  exploration.points = {pointOf("sequential", exploration.sequential, {})};
  return exploration;
}

inline Exploration sampleExploration() {
  using enum plan::Strategy;
  Exploration exploration = sequentialExploration();
  auto& points = exploration.points;
  points.push_back(pointOf("two", {8, 2.5, 64, 2}, {Tasks}));
  points.push_back(pointOf("staged", {4, 4, 1'500'000, 3, 4096, 8, 700}, {Pipeline}));
  points.back().simulation = twoThreads(points.back().cost);
  points.back().measuredSpeedup = 2.25;
  points.push_back(pointOf("both", {2.5, 6, 2'000'000, 4}, {Tasks, Loop, Loop}));
  points.push_back(pointOf("lost", {9, 7, 3'000'000, 4}, {Loop}));
  points.back().isDominated = true;
  exploration.picked = 2;
  exploration.fastest = 3;
  const ir::Location loop{&filterFile, 0, 12, 3};
  exploration.leftovers = {
      {loop,
       "main",
       0.125,
       {{.message = "each iteration needs 'gain'", .evidence = {{loop, "written here"}}}}}};
  exploration.statistics = {36, 1520, 151'049, 28'154, 1, 0.25};
  exploration.notes = {"caf\xe9 was not timed."};
  return exploration;
}

} // namespace heddle::report

// What `heddle explore` found, as a table, as front.json and as a page.
#pragma once

#include "model/simulate.h"
#include "search/front.h"
#include "search/parallelize.h"

namespace heddle::report {

struct Exploration {
  /// Lines [first, last] of a source, and the box of a section's picture that runs them.
  struct Lines {
    const ir::File* file = nullptr;
    std::uint32_t first = 0;
    std::uint32_t last = 0;
    std::size_t box = 0;
  };

  struct Section {
    ir::Location location;
    plan::Strategy strategy = plan::Strategy::Loop;
    std::string summary; ///< Such as "pipeline in 'main', dealt mapping, 4 cores".
    plan::Picture picture;
    std::vector<Lines> lines; ///< Later ones lie over earlier ones.
  };

  struct Point {
    std::string name;
    std::string path; ///< Of its ParSpec, from the output folder. Empty for a dominated point.
    std::string parSpec;
    std::string command; ///< The shell command that builds it.
    model::Cost cost;
    bool isDominated = false;
    std::vector<Section> sections;
    std::optional<model::Simulation> simulation; ///< With one, `cost` is its cost.
    std::optional<double> measuredSpeedup;       ///< Set if it was built, kept the output and was timed.
  };

  /// A hot loop that no point runs in parallel.
  struct Leftover {
    ir::Location location;
    std::string function;
    double share = 0; ///< Of the sequential time.
    std::vector<analysis::Refusal> refusals;
  };

  std::string program; ///< A name for it.
  std::vector<const ir::File*> sources;
  model::Platform platform;
  model::Cost sequential;
  std::vector<Point> points; ///< The sequential program first.
  std::size_t picked = 0;
  std::size_t fastest = 0;
  std::vector<Leftover> leftovers;
  search::Statistics statistics;
  std::vector<std::string> notes; ///< Sentences for the user.
};

std::string toTable(const Exploration& exploration);
std::string toFrontJson(const Exploration& exploration);
std::string toHtml(const Exploration& exploration);

} // namespace heddle::report

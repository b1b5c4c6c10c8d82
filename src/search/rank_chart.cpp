#include "search/rank_chart.h"

#include "plan/place.h"
#include "search/distributed_plan.h"
#include "search/rank_loops.h"

#include <algorithm>

namespace heddle::search {
namespace {

using model::RankStep;

/// Follows the profile's tree down to the distributed loops. What holds none is one step of sequential code.
class RankChart {
public:
  RankChart(const analysis::Facts& facts, const model::Measured& measured, const RankLoops& loops)
      : facts_(facts), measured_(measured), loops_(loops), isOpen_(measured.size()) {
    isOpen_[0] = true;
    for (std::size_t context = measured.size(); context-- > 1;)
      if (isOpen_[context] || loops.loopAt(context) || libraryCallAt(measured, context) == "free")
        isOpen_[context] = isOpen_[measured[context].parent] = true;
  }

  /// `chances` is how often the code around it runs.
  RankStep stepAt(std::size_t context, double chances) const {
    const model::Profile::Node& node = measured_[context];
    const model::Measured::Code& code = measured_.code(context);
    const double runs = context == 0 ? chances : std::max(double(node.runs), 1.0);
    if (const std::optional<std::size_t> loop = loops_.loopAt(context))
      return {.times = runs / chances, .loop = *loop};
    if (!isOpen_[context]) {
      const analysis::Effects effects = code.call   ? facts_.effects.of(*code.call)
                                        : code.stmt ? facts_.effects.of(*code.stmt)
                                                    : analysis::Effects();
      return {.times = runs / chances,
              .seconds = node.seconds / runs,
              .reads = loops_.arraysOf(effects.reads),
              .writes = loops_.arraysOf(effects.writes)};
    }
    const double rounds = code.stmt && code.stmt->isLoop() ? std::max(double(node.iterations), 1.0) : runs;
    RankStep step{.times = rounds / chances, .seconds = measured_.ownSeconds(context) / rounds};
    for (const std::size_t child : node.children) step.steps.push_back(stepAt(child, rounds));
    return step;
  }

private:
  const analysis::Facts& facts_;
  const model::Measured& measured_;
  const RankLoops& loops_;
  std::vector<bool> isOpen_; ///< It holds a distributed loop, or a `free`, which gathers nothing.
};

bool isForced(const ir::Program& program, const Options& options, const ir::Stmt& loop) {
  const auto forces = [&](const plan::Section& section) {
    return section.forced && plan::find(program, section.block).stmt == &loop;
  };
  return options.force || (options.plan && std::ranges::any_of(options.plan->sections, forces));
}

} // namespace

model::RankProgram chartForRanks(ir::Program& program, const Options& options) {
  analysis::Library library;
  for (const std::filesystem::path& file : options.effectsFiles) library.readEffectsFile(file, program);
  const analysis::Facts facts(program, std::move(library));
  const distribute::Distribution found = distributionFor(facts, ir::Builder(program), options);
  const model::Measured measured(*options.profile, program);

  model::RankProgram result;
  const RankLoops loops(facts, measured, found.regions, result);
  for (model::SpreadLoop& loop : result.loops)
    loop.isForced = loop.region < found.regions.size() &&
                    isForced(program, options, *found.regions[loop.region].loop().stmt);
  result.main =
      RankChart(facts, measured, loops).stepAt(0, std::max(double(options.profile->trainingRuns), 1.0));
  return result;
}

} // namespace heddle::search

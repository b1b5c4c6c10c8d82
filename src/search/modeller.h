// From a plan to the model's terms. Searched and hand-written plans both come through here.
#pragma once

#include "model/scenario.h"
#include "search/chart.h"

namespace heddle::search {

struct Modelled {
  model::TaskGraph graph;
  model::Scenario scenario;
  std::vector<const plan::Section*>
      unmeasured; ///< The profile has no times for these, so they change nothing.
};

/// Remembers its analyses, so many plans for one program cost little more than one.
class Modeller {
public:
  Modeller(const analysis::Facts& facts, const ir::Builder& build, const model::Measured& measured,
           const model::Platform& platform)
      : facts_(facts), build_(build), measured_(measured), platform_(platform) {}

  /// Of a plan that a Realizer has accepted. Fails at the plan's line if the platform cannot run it.
  Modelled model(const plan::Plan& plan);
  /// Only fails likewise, for one section of the plan. It needs no times.
  void admit(const plan::Plan& plan, const plan::Section& section);
  const Site& siteOf(const plan::Section& section) { return placed(section).site; }

private:
  struct Placed {
    Site site;
    strategy::pipeline::Cut cut;
  };

  const Placed& placed(const plan::Section& section);
  Placed place(const plan::Section& section);
  Placed placePipeline(const analysis::Loop& loop, const plan::Section& section, bool rewrites);

  const analysis::Facts& facts_;
  const ir::Builder& build_;
  const model::Measured& measured_;
  const model::Platform& platform_;
  std::map<std::string, Placed> placed_; ///< By the text of the section's outline.
  std::map<std::pair<std::string, bool>, std::shared_ptr<strategy::pipeline::Study>> studies_;
};

/// The section without the numbers that make no difference to whether and how it can be built.
plan::Section outlineOf(plan::Section section);

} // namespace heddle::search

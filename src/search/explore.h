// From a profiled program to plans worth having, each checked and simulated.
#pragma once

#include "model/simulate.h"
#include "search/front.h"
#include "search/modeller.h"
#include "search/parallelize.h"

namespace heddle::search {

struct Prediction {
  plan::Plan plan;
  model::Cost cost;
  bool isDominated = false;
  /// It lacks an affine region of the default plan, whose gains the model does not see.
  bool losesAffine = false;
  // A plan that lost in the search and in the simulator has neither of these.
  std::optional<model::Simulation> simulation;
  std::vector<Verdict> regions; ///< For each section.
};

/// A hot loop that no plan on the front runs in parallel.
struct Leftover {
  analysis::Loop loop;
  double share = 0; ///< Of the time, without the parallel loops and pipelines in it.
  std::vector<analysis::Refusal> refusals;
};

struct Explored {
  /// The sequential program, the rest of the front from the slowest to the fastest, and then dominated plans.
  std::vector<Prediction> predictions;
  std::optional<std::size_t> byEstimates; ///< The default plan, if the settings allow it.
  std::vector<Leftover> leftovers;
  /// The default plan's affine sections by the text of their place, and their shares of the time.
  std::map<std::string, double> affineShares;
  Statistics statistics;
};

class Explorer {
public:
  Explorer(const analysis::Facts& facts, const ir::Builder& build, const Options& options);

  /// Fails at the plan's line if it cannot be built, or the platform cannot run it. Sections that the profile
  /// has no times for get a warning.
  Prediction simulate(const plan::Plan& plan, std::size_t mostSpans,
                      std::vector<Warning>* warnings = nullptr);

  /// `byEstimates` is the outcome without a profile.
  Explored explore(const Settings& settings, const Outcome& byEstimates, std::size_t mostSpans);

private:
  const Outcome& check(const plan::Plan& plan);
  std::optional<Prediction> attempt(const plan::Plan& plan, std::size_t mostSpans);
  std::vector<plan::Section> affineToKeep(const Settings& settings, const plan::Plan& byEstimates);
  std::vector<analysis::Refusal> whySequential(const analysis::Loop& loop, const Outcome& byEstimates) const;
  std::vector<Leftover> leftoversOf(const Explored& explored, const Outcome& byEstimates) const;

  const analysis::Facts& facts_;
  const ir::Builder& build_;
  const Options& options_;
  const model::Platform platform_;
  const model::Measured measured_;
  Modeller modeller_;
  std::map<std::string, Outcome> checked_; ///< By the text of the plan's outline.
};

/// Analyses the program and lets `work` use an Explorer for it. The options have a profile.
void withExplorer(ir::Program& program, const Options& options, const std::function<void(Explorer&)>& work);

/// The platform that the options name, or else this machine.
model::Platform platformOf(const Options& options);

} // namespace heddle::search

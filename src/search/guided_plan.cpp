#include "search/guided_plan.h"

#include "plan/place.h"
#include "search/explore.h"
#include "search/realize.h"

#include <algorithm>

namespace heddle::search {
namespace {

/// The plan by estimates also covers code that training did not reach, so it takes this much to displace it.
constexpr double clearGain = 1.03;

/// Carries out `plan`. A loop that was refused by estimates keeps its reason, and other loops get
/// `otherwise`.
Outcome replan(const analysis::Facts& facts, const ir::Builder& build, const Options& options,
               const plan::Plan& plan, const Outcome& byEstimates, const analysis::Refusal& otherwise) {
  std::map<std::pair<const ir::File*, std::uint32_t>, std::vector<analysis::Refusal>> reasons;
  for (const Verdict& each : byEstimates.verdicts)
    if (!each.section && each.refusals.front().reason != analysis::Reason::InsideParallel)
      reasons[{each.location.file, each.location.offset}] = each.refusals;
  Realizer realizer(facts, build, options.backend);
  for (const ir::Function* function : facts.program.functions)
    for (const ir::Stmt* loop :
         function->body ? analysis::loopsIn(*function->body) : std::vector<const ir::Stmt*>())
      realizer.refuse(
          {function, loop},
          reasons.try_emplace({loop->location.file, loop->location.offset}, 1, otherwise).first->second);
  realizer.addAllWritten(plan.sections);
  Outcome outcome = realizer.finish();
  for (Verdict& verdict : outcome.verdicts)
    for (const Verdict& earlier : byEstimates.verdicts)
      if (!earlier.fallbacks.empty() && verdict.stages.empty() &&
          earlier.location.file == verdict.location.file &&
          earlier.location.offset == verdict.location.offset)
        verdict.fallbacks = earlier.fallbacks;
  return outcome;
}

} // namespace

Outcome planByProfile(const analysis::Facts& facts, const ir::Builder& build, const Options& options,
                      Outcome byEstimates) {
  const Explored explored =
      Explorer(facts, build, options)
          .explore({.objectives = {Objective::Time}, .mapping = options.mapping, .choosesCores = false},
                   byEstimates, 0);
  const Prediction& best = *std::ranges::min_element(explored.predictions, {}, [](const Prediction& each) {
    return std::tuple(each.losesAffine, each.isDominated, each.cost.seconds);
  });
  if (explored.byEstimates &&
      explored.predictions[*explored.byEstimates].cost.seconds < clearGain * best.cost.seconds)
    return byEstimates;
  return replan(facts, build, options, best.plan, byEstimates,
                {analysis::Reason::TooSmall, "by the profile, threads would not pay here"});
}

Outcome fitToPlatform(const analysis::Facts& facts, const ir::Builder& build, const Options& options,
                      Outcome outcome) {
  const model::Profile blank = model::blankProfile(facts.program);
  const model::Measured measured(blank, facts.program);
  Modeller modeller(facts, build, measured, *options.platform);
  if (options.plan) {
    for (const plan::Section& section : options.plan->sections) modeller.admit(*options.plan, section);
    return outcome;
  }
  if (options.platform->isCoherent) return outcome;
  plan::Plan kept;
  for (plan::Section section : outcome.plan.sections) try {
      section.mapping = options.mapping.value_or(plan::Mapping::Staged);
      modeller.admit(kept, section);
      kept.sections.push_back(section);
    } catch (const plan::PlanError&) { // NOLINT(bugprone-empty-catch): it stays sequential
    }
  return replan(facts, build, options, kept, outcome,
                {analysis::Reason::Excluded, "it would share memory, and the platform's is not coherent"});
}

} // namespace heddle::search

#include "search/explore.h"

#include "plan/place.h"
#include "search/affine_site.h"
#include "search/loop_choice.h"
#include "search/plan_writer.h"
#include "search/realize.h"
#include "search/survey.h"

#include <algorithm>
#include <limits>

namespace heddle::search {
namespace {

/// The share of the run from which a loop is worth a mention.
constexpr double hotShare = 0.03;
constexpr std::size_t mostLeftovers = 12;

bool allows(const Settings& settings, const Prediction& prediction) {
  return std::ranges::all_of(
             prediction.plan.sections,
             [&](const plan::Section& each) { return settings.strategies.contains(each.strategy); }) &&
         prediction.cost.cores <= settings.mostCores.value_or(prediction.cost.cores);
}

/// A plan must gain more than this share somewhere to stand beside a simpler one.
constexpr double resolution = 0.005;

model::Cost flattered(model::Cost cost) {
  for (double* each : {&cost.seconds, &cost.joules, &cost.communication, &cost.bufferBytes, &cost.codeSize})
    *each *= 1 - resolution;
  return cost;
}

/// Marks the plans that lack one of the sections, unless all do.
void markLosses(std::vector<Prediction>& predictions, const std::vector<plan::Section>& affine) {
  const auto keeps = [&](const Prediction& each) {
    return each.simulation && std::ranges::all_of(affine, [&](const plan::Section& section) {
             return hasAffine(each.plan, section);
           });
  };
  if (affine.empty() || std::ranges::none_of(predictions, keeps)) return;
  for (Prediction& each : predictions) each.losesAffine = !keeps(each);
}

double secondsKeepingAffine(const Prediction& prediction) {
  return prediction.losesAffine ? std::numeric_limits<double>::infinity() : prediction.cost.seconds;
}

/// The simulator has the last word on which plans are worth having. The first is the sequential one, and
/// stays.
void sortOut(std::vector<Prediction>& predictions, const Settings& settings) {
  std::vector<Prediction*> simplestFirst;
  for (Prediction& each : predictions)
    if (each.simulation) simplestFirst.push_back(&each);
  std::ranges::stable_sort(simplestFirst, {},
                           [](const Prediction* each) { return each->plan.sections.size(); });
  std::vector<model::Cost> kept;
  for (Prediction* each : simplestFirst) {
    const auto beats = [&](const model::Cost& other) {
      return dominates(other, each->cost, settings.objectives);
    };
    each->isDominated = !kept.empty() && (std::ranges::any_of(simplestFirst, beats, &Prediction::cost) ||
                                          std::ranges::any_of(kept, beats, flattered));
    if (!each->isDominated) kept.push_back(each->cost);
  }
  if (std::ranges::any_of(predictions, &Prediction::losesAffine))
    std::ranges::min_element(predictions, {}, secondsKeepingAffine)->isDominated = false;
  std::stable_sort(predictions.begin() + 1, predictions.end(), [](const Prediction& a, const Prediction& b) {
    return std::pair(a.isDominated, -a.cost.seconds) < std::pair(b.isDominated, -b.cost.seconds);
  });
}

std::string identityOf(const plan::Section& section) {
  return section.strategy == plan::Strategy::Tasks
             ? "tasks " + toText(section.threads.front().includes.front())
             : toText(section.block);
}

/// `outcome` is of a plan with the same outline, so only the notes on the threads need to change.
Verdict verdictOn(const plan::Section& section, const Outcome& outcome) {
  const auto found = std::ranges::find_if(outcome.verdicts, [&](const Verdict& each) {
    return each.section && identityOf(*each.section) == identityOf(section);
  });
  ensure(found != outcome.verdicts.end(), "a section has no verdict");
  Verdict verdict = *found;
  const plan::Picture own = plan::pictureOfThreads(section);
  if (verdict.picture.boxes.size() < own.boxes.size()) verdict.picture = own;
  for (std::size_t box = 0; box < own.boxes.size(); ++box)
    verdict.picture.boxes[box].notes = own.boxes[box].notes;
  verdict.section = section;
  return verdict;
}

} // namespace

Explorer::Explorer(const analysis::Facts& facts, const ir::Builder& build, const Options& options)
    : facts_(facts), build_(build), options_(options), platform_(platformOf(options)),
      measured_(*options.profile, facts.program), modeller_(facts, build, measured_, platform_) {}

const Outcome& Explorer::check(const plan::Plan& plan) {
  plan::Plan outline;
  std::ranges::transform(plan.sections, std::back_inserter(outline.sections), outlineOf);
  const std::string key = toParSpec(outline);
  if (const auto found = checked_.find(key); found != checked_.end()) return found->second;
  Realizer realizer(facts_, build_, options_.backend);
  realizer.addAllWritten(plan.sections);
  return checked_[key] = realizer.finish();
}

Prediction Explorer::simulate(const plan::Plan& plan, std::size_t mostSpans, std::vector<Warning>* warnings) {
  const Outcome& outcome = check(plan);
  if (warnings) *warnings = outcome.warnings;
  Prediction prediction{.plan = plan};
  plan::Plan running{.coreClass = plan.coreClass, .level = plan.level};
  for (const plan::Section& section : plan.sections) {
    const Verdict& verdict = prediction.regions.emplace_back(verdictOn(section, outcome));
    // The Realizer warns of a section that gets no threads inside another.
    const auto isHere = [&](const Warning& each) {
      return each.location.file == verdict.location.file && each.location.offset == verdict.location.offset;
    };
    if (std::ranges::none_of(outcome.warnings, isHere)) running.sections.push_back(section);
  }
  const Modelled modelled = modeller_.model(running);
  prediction.simulation = model::simulate(modelled.graph, modelled.scenario, platform_, mostSpans);
  prediction.cost = prediction.simulation->cost;
  for (const plan::Section* section : modelled.unmeasured)
    if (warnings)
      warnings->push_back(
          {plan::find(facts_.program, section->block).stmt->location,
           "the profile has no times for this section, so it is simulated as sequential: it did not "
           "run in training, or is too short to time"});
  return prediction;
}

std::optional<Prediction> Explorer::attempt(const plan::Plan& plan, std::size_t mostSpans) {
  try {
    return simulate(plan, mostSpans);
  } catch (const plan::PlanError&) {
    return std::nullopt;
  }
}

/// The default plan's affine sections, as far as the settings, the profile and the platform allow them.
std::vector<plan::Section> Explorer::affineToKeep(const Settings& settings, const plan::Plan& byEstimates) {
  if (!settings.strategies.contains(plan::Strategy::Affine) || !platform_.isCoherent) return {};
  std::vector<plan::Section> sections = affineSectionsOf(facts_.program, byEstimates, measured_);
  if (settings.mostCores && settings.mostCores < platform_.cores())
    for (plan::Section& section : sections) section.cores = settings.mostCores;
  return sections;
}

Explored Explorer::explore(const Settings& settings, const Outcome& byEstimates, std::size_t mostSpans) {
  const std::deque<Site> sites = survey(facts_, build_, measured_, options_, settings.strategies);
  std::vector<const Site*> all;
  const std::vector<plan::Section> affine = affineToKeep(settings, byEstimates.plan);
  all.reserve(sites.size() + affine.size());
  for (const Site& site : sites) all.push_back(&site);
  for (const plan::Section& section : affine) all.push_back(&modeller_.siteOf(section));
  const Chart chart = chartOf(all, measured_, false);
  const Front front = searchFront(chart.graph, platform_, settings);

  Explored explored{.statistics = front.statistics};
  std::set<std::string> seen;
  const auto add = [&](std::optional<Prediction> prediction) {
    if (prediction && seen.insert(toParSpec(prediction->plan)).second)
      explored.predictions.push_back(std::move(*prediction));
  };
  const auto planFor = [&](const Solution& solution, bool keepsWhole) {
    return planOf(facts_.program, chart, solution.scenario, platform_, keepsWhole);
  };
  const auto finalist = [&](const Solution& solution) {
    std::optional<Prediction> prediction = attempt(planFor(solution, true), mostSpans);
    return prediction ? prediction : attempt(planFor(solution, false), mostSpans);
  };
  for (const Solution& solution : front.solutions) add(finalist(solution));
  if (auto usual = attempt(byEstimates.plan, mostSpans); usual && allows(settings, *usual))
    add(std::move(usual));
  if (!affine.empty()) {
    const plan::Plan fastest = planFor(front.solutions.back(), true);
    if (auto kept = attempt(withAffine(facts_.program, fastest, affine), mostSpans);
        kept && allows(settings, *kept))
      add(std::move(kept));
  }
  // A plan that lost on mean costs may do better on the real ones.
  for (const Solution& solution : front.dominated) {
    const model::Cost cost = model::simulate(chart.graph, solution.scenario, platform_, 0).cost;
    const bool loses = std::ranges::any_of(explored.predictions, [&](const Prediction& each) {
      return each.simulation && dominates(flattered(each.cost), cost, settings.objectives);
    });
    add(loses ? Prediction{planFor(solution, true), cost, true} : finalist(solution));
  }

  markLosses(explored.predictions, affine);
  sortOut(explored.predictions, settings);
  for (const plan::Section& section : affine)
    explored.affineShares[toText(section.block)] =
        secondsOf(facts_.program, section, measured_) / measured_.total();
  for (std::size_t index = 0; index < explored.predictions.size(); ++index)
    if (const Prediction& each = explored.predictions[index];
        each.simulation && toParSpec(each.plan) == toParSpec(byEstimates.plan))
      explored.byEstimates = index;
  explored.leftovers = leftoversOf(explored, byEstimates);
  return explored;
}

std::vector<analysis::Refusal> Explorer::whySequential(const analysis::Loop& loop,
                                                       const Outcome& byEstimates) const {
  const ir::Location& at = loop.stmt->location;
  for (const Verdict& verdict : byEstimates.verdicts)
    if (verdict.location.file == at.file && verdict.location.offset == at.offset && !verdict.section &&
        verdict.refusals.front().reason != analysis::Reason::InsideParallel)
      return verdict.refusals;
  Options unsized = options_;
  unsized.force = plan::Strategy::Loop;
  const std::vector<analysis::Refusal> refusals = LoopChoice(facts_, unsized).study(loop, 0, true).refusals;
  return refusals.empty()
             ? std::vector<analysis::Refusal>{{analysis::Reason::TooSmall,
                                               "it could run in parallel, but is in no plan worth having"}}
             : refusals;
}

std::vector<Leftover> Explorer::leftoversOf(const Explored& explored, const Outcome& byEstimates) const {
  std::set<const ir::Node*> parallel;
  for (const Prediction& prediction : explored.predictions)
    for (const plan::Section& section :
         prediction.isDominated ? plan::Plan().sections : prediction.plan.sections)
      if (section.strategy != plan::Strategy::Tasks)
        for (const ir::Stmt* stmt : territoryOf(facts_.program, section).moved) parallel.insert(stmt);
  std::vector<double> sequential(measured_.size());
  for (std::size_t context = measured_.size() - 1; context > 0; --context) {
    sequential[context] += measured_.ownSeconds(context);
    if (!parallel.contains(measured_.code(context).stmt))
      sequential[measured_[context].parent] += sequential[context];
  }
  std::vector<bool> isCovered(measured_.size());
  std::vector<Leftover> leftovers;
  for (std::size_t context = 1; context < measured_.size(); ++context) {
    const model::Measured::Code& code = measured_.code(context);
    isCovered[context] = isCovered[measured_[context].parent] || parallel.contains(code.stmt);
    if (isCovered[context] || !code.stmt || !code.stmt->isLoop()) continue;
    auto found = std::ranges::find(leftovers, code.stmt, [](const Leftover& each) { return each.loop.stmt; });
    if (found == leftovers.end())
      found = leftovers.insert(found, Leftover{.loop = {code.function, code.stmt}});
    found->share += sequential[context] / measured_.total();
  }
  std::erase_if(leftovers, [](const Leftover& each) { return each.share < hotShare; });
  std::ranges::stable_sort(leftovers, std::greater{}, &Leftover::share);
  leftovers.resize(std::min(leftovers.size(), mostLeftovers));
  for (Leftover& leftover : leftovers) leftover.refusals = whySequential(leftover.loop, byEstimates);
  return leftovers;
}

void withExplorer(ir::Program& program, const Options& options, const std::function<void(Explorer&)>& work) {
  analysis::Library library;
  for (const std::filesystem::path& file : options.effectsFiles) library.readEffectsFile(file, program);
  const analysis::Facts facts(program, std::move(library));
  const ir::Builder build(program);
  Explorer explorer(facts, build, options);
  work(explorer);
}

model::Platform platformOf(const Options& options) {
  return options.platform ? *options.platform : model::uncalibratedHost();
}

} // namespace heddle::search

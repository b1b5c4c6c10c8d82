#include "search/modeller.h"

#include "model/objectives.h"
#include "plan/place.h"
#include "search/affine_site.h"
#include "search/routes.h"
#include "search/seating.h"
#include "strategy/irregular/irregular.h"

#include <algorithm>
#include <deque>
#include <fmt/format.h>

namespace heddle::search {
namespace {

using plan::Strategy;
using strategy::pipeline::Cut;

std::string textOf(const plan::Section& section) { return plan::toParSpec({.sections = {section}}); }

/// Shares out threads as the runtime does.
class Arranger {
public:
  Arranger(const plan::Plan& plan, const Site& site, const Cut& cut, const model::Platform& platform,
           int budget)
      : section_(plan::withThreadNames(site.section)), site_(site), cut_(cut),
        seating_(platform, plan, section_), budget_(std::min(budget, section_.cores.value_or(budget))) {
    layout.schedule = section_.schedule;
    layout.mapping = section_.mapping;
    layout.batch = section_.batch.value_or(0);
    layout.depth = section_.depth.value_or(0);
    layout.isForced = section_.forced;
  }

  model::Layout layout;
  std::vector<int> firstThreads; ///< Of a staged pipeline that names its threads, for each of them.

  void arrange(const model::Region& region) {
    if (section_.strategy == Strategy::Tasks) return arrangeTasks(region);
    if (!hasThreads(section_.strategy)) {
      layout.stageOf = {0};
      layout.stages = {{false, 0, budget_}};
    } else {
      describeStages();
    }
    const auto isAuto = [](const plan::Thread& thread) { return !thread.replicas; };
    if (!plan::isStaged(section_))
      seat({.name = "worker", .written = section_.written}, budget_);
    else if (std::ranges::any_of(section_.threads, isAuto))
      shareOut();
    else
      useNamed();
  }

private:
  int seat(const plan::Thread& thread, int count) {
    const int first = int(layout.threads.size());
    for (int replica = 0; replica < count; ++replica) {
      layout.threads.push_back(seating_.next(thread, replica));
      layout.threadNames.push_back(count == 1 ? thread.name : fmt::format("{}.{}", thread.name, replica + 1));
    }
    return first;
  }

  /// A task past the last thread goes to the one that is free first.
  void arrangeTasks(const model::Region& region) {
    std::vector<double> busy;
    for (std::size_t task = 0; task < region.parts.size(); ++task) {
      if (std::ssize(busy) < budget_) {
        seat(section_.threads[task], 1);
        busy.push_back(-1e-30);
      }
      const auto thread = std::ranges::min_element(busy);
      *thread = std::max(*thread, 0.0) + region.parts[task].seconds;
      layout.stageOf.push_back(int(task));
      layout.stages.push_back({false, int(thread - busy.begin()), 1});
    }
  }

  void describeStages() {
    for (const strategy::pipeline::Stage& part : site_.parts)
      layout.stageOf.push_back(cut_.stageOf(part.first));
    for (const strategy::pipeline::Stage& stage : cut_.stages)
      layout.stages.push_back({stage.isOrdered, 0, budget_});
    for (const strategy::pipeline::Sync& sync : cut_.syncs)
      layout.syncs.push_back({sync.stage, sync.after, sync.distance});
  }

  void shareOut() {
    int free = int(std::ranges::count(layout.stages, false, &model::Stage::isOrdered));
    int spare = std::max(budget_ - (int(layout.stages.size()) - free), free);
    for (std::size_t index = 0; index < layout.stages.size(); ++index) {
      model::Stage& stage = layout.stages[index];
      const std::vector<std::size_t>& owners = cut_.stages[index].threads;
      stage.threadCount = stage.isOrdered ? 1 : spare / free--;
      spare -= stage.isOrdered ? 0 : stage.threadCount;
      stage.firstThread = seat(owners.empty() ? plan::Thread{.name = "test", .written = section_.written}
                                              : section_.threads[owners.front()],
                               stage.threadCount);
    }
  }

  void useNamed() {
    layout.isForced = true;
    for (const plan::Thread& thread : section_.threads)
      firstThreads.push_back(seat(thread, *thread.replicas));
    for (std::size_t index = 0; index < layout.stages.size(); ++index) {
      model::Stage& stage = layout.stages[index];
      stage.threadCount = 1;
      if (cut_.stages[index].threads.empty()) continue;
      const auto [first, last] = std::ranges::minmax(cut_.stages[index].threads);
      stage.firstThread = firstThreads[first];
      if (index > 0)
        stage.threadCount = firstThreads[last] + *section_.threads[last].replicas - stage.firstThread;
    }
  }

  const plan::Section section_;
  const Site& site_;
  const Cut& cut_;
  Seating seating_;
  const int budget_;
};

} // namespace

plan::Section outlineOf(plan::Section section) {
  section.name.clear();
  section.coreClass.clear();
  section.level = section.cores = section.batch = section.depth = std::nullopt;
  section.schedule = plan::Schedule::Block;
  for (plan::Thread& thread : section.threads) {
    thread.coreClass.clear();
    thread.level.reset();
    if (thread.replicas > 1) thread.replicas = 2;
  }
  return section;
}

Modeller::Placed Modeller::placePipeline(const analysis::Loop& loop, const plan::Section& section,
                                         bool rewrites) {
  plan::Section studied = outlineOf(section);
  studied.threads.clear();
  studied.fingerprint.reset();
  studied.mapping = plan::Mapping::Dealt;
  auto& study = studies_[{textOf(studied), rewrites}];
  if (!study)
    study = std::make_shared<strategy::pipeline::Study>(
        strategy::pipeline::study(facts_, build_, loop, section, rewrites));
  Cut cut = cutBy(facts_.program, study->stream, study->order, section);
  return {pipelineSite(build_, study, section, cut, measured_), cut};
}

Modeller::Placed Modeller::place(const plan::Section& section) {
  if (section.strategy == Strategy::Tasks) return {tasksSite(facts_, build_, section, measured_)};
  if (section.strategy == Strategy::Affine) return {affineSite(facts_, build_, section, measured_)};
  const plan::Found found = plan::find(facts_.program, section.block);
  analysis::Loop loop{found.function, found.stmt};
  while (!loop.stmt->isLoop()) loop.stmt = &loop.stmt->body();
  if (section.strategy == Strategy::Irregular)
    return {loopSite(*strategy::irregular::study(facts_, build_, loop, section)->loop, section, measured_)};
  if (section.strategy == Strategy::Loop) {
    const std::unique_ptr<analysis::LoopFacts> studied =
        analysis::studyLoop(facts_, loop, section.reassociate);
    analysis::studyMemory(facts_, *studied, section.reassociate);
    return {loopSite(*studied, section, measured_)};
  }
  try {
    return placePipeline(loop, section, true);
  } catch (const transform::Declined&) {
    return placePipeline(loop, section, false);
  }
}

const Modeller::Placed& Modeller::placed(const plan::Section& section) {
  const std::string key = textOf(outlineOf(section));
  const auto found = placed_.find(key);
  return found != placed_.end() ? found->second : placed_.emplace(key, place(section)).first->second;
}

void Modeller::admit(const plan::Plan& plan, const plan::Section& section) {
  Site site = placed(section).site;
  site.section = section;
  Arranger arranger(plan, site, placed(section).cut, platform_, platform_.cores());
  arranger.arrange(site.shape.region);
  if (const char* why = whyNotAdmitted(site.shape.region, arranger.layout, platform_))
    plan::fail(section.written, fmt::format("'{}' cannot run this section: {}", platform_.name, why));
}

Modelled Modeller::model(const plan::Plan& plan) {
  std::deque<Site> sites;
  std::map<const Site*, const Cut*> cuts;
  std::vector<const Site*> all;
  for (const plan::Section& section : plan.sections) {
    admit(plan, section);
    sites.emplace_back(placed(section).site).section = section;
    all.push_back(&sites.back());
    cuts[&sites.back()] = &placed(section).cut;
  }
  Chart chart = chartOf(all, measured_, true);
  Modelled modelled{.scenario = {.main = Seating(platform_, plan).next()}};
  std::vector<int> budgets(chart.graph.nodes.size(), platform_.cores());
  for (model::NodeId id = 0; id < budgets.size(); ++id) {
    int left = budgets[id];
    for (const model::RegionId region : chart.graph.nodes[id].regions) {
      const Site& site = *chart.sites[region];
      Arranger arranger(plan, site, *cuts[&site], platform_, left);
      arranger.layout.region = region;
      arranger.arrange(chart.graph.regions[region]);
      if (!arranger.firstThreads.empty())
        addRoutes(facts_, *cuts[&site], arranger.firstThreads, chart, arranger.layout);
      left = std::max(1, left + 1 - int(arranger.layout.threads.size()));
      if (arranger.layout.threads.size() > 1) modelled.scenario.layouts.push_back(std::move(arranger.layout));
    }
    for (const model::NodeId child : chart.graph.nodes[id].children) budgets[child] = left;
  }
  for (std::size_t i = 0; i < all.size(); ++i)
    if (std::ranges::count(chart.sites, all[i]) == 0) modelled.unmeasured.push_back(&plan.sections[i]);
  modelled.graph = std::move(chart.graph);
  return modelled;
}

} // namespace heddle::search

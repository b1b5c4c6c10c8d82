#include "search/plan_writer.h"

#include "plan/place.h"

#include <algorithm>
#include <fmt/format.h>

namespace heddle::search {
namespace {

using model::Core;
using model::Layout;
using plan::Strategy;

class Writer {
public:
  Writer(const ir::Program& program, const model::Platform& platform, Core main, bool keepsWhole)
      : program_(program), platform_(platform), main_(main), keepsWhole_(keepsWhole) {}

  /// Says only what differs from the core that `lines` inherit.
  template <class Lines> void seat(Lines& lines, Core core, Core inherited) const {
    if (core.kind != inherited.kind) lines.coreClass = platform_.classes[core.kind].name;
    if (core.level != inherited.level) lines.level = core.level;
  }

  plan::Section sectionOf(const Site& site, const Layout& layout) const {
    plan::Section section = site.section;
    section.mapping = layout.mapping;
    if (section.strategy == Strategy::Tasks) joinTasks(section, layout);
    if (section.strategy == Strategy::Pipeline) cutPipeline(section, site, layout);
    if (section.strategy == Strategy::Loop && layout.schedule != plan::Schedule::Block)
      section.schedule = layout.schedule;
    if (section.strategy != Strategy::Tasks && !plan::isStaged(section)) {
      seat(section, {layout.threads.front().kind, std::ranges::max(layout.threads, {}, &Core::level).level},
           main_);
      // A plan that fills this machine should fill a larger one too.
      if (!platform_.isHost || std::ssize(layout.threads) < platform_.cores())
        section.cores = int(layout.threads.size());
    }
    section.fingerprint = plan::fingerprintOf(program_, section);
    return section;
  }

private:
  void joinTasks(plan::Section& section, const Layout& layout) const {
    std::vector<plan::Thread> tasks(layout.stages.size());
    for (std::size_t part = 0; part < layout.stageOf.size(); ++part) {
      plan::Thread& task = tasks[layout.stageOf[part]];
      std::ranges::copy(section.threads[part].includes, std::back_inserter(task.includes));
      seat(task, layout.threads[layout.stages[layout.stageOf[part]].firstThread], main_);
    }
    std::erase_if(tasks, [](const plan::Thread& task) { return task.includes.empty(); });
    const auto offset = [&](const plan::Place& place) {
      return plan::find(program_, place).stmt->location.offset;
    };
    for (plan::Thread& task : tasks) std::ranges::stable_sort(task.includes, {}, offset);
    std::ranges::stable_sort(tasks, {},
                             [&](const plan::Thread& task) { return offset(task.includes.front()); });
    for (std::size_t i = 0; i < tasks.size(); ++i) tasks[i].name = fmt::format("task{}", i + 1);
    section.threads = std::move(tasks);
  }

  void cutPipeline(plan::Section& section, const Site& site, const Layout& layout) const {
    std::vector<strategy::pipeline::Stage> stages;
    for (std::size_t part = 0; part < site.parts.size(); ++part) {
      if (part == 0 || layout.stageOf[part] != layout.stageOf[part - 1]) stages.push_back(site.parts[part]);
      stages.back().last = site.parts[part].last;
    }
    nameThreads(site.study->stream, stages, keepsWhole_, section);
    const std::size_t unnamed = stages.size() - section.threads.size();
    for (std::size_t i = 0; i < section.threads.size(); ++i) {
      const model::Stage& stage = layout.stages[i + unnamed];
      plan::Thread& thread = section.threads[i];
      if (plan::isStaged(section)) {
        thread.replicas = stage.threadCount;
        seat(thread, layout.threads[stage.firstThread], main_);
      } else if (!stage.isOrdered) {
        thread.replicas.reset();
      }
    }
    if (layout.batch > 0) section.batch = layout.batch;
    if (layout.depth > 0 && plan::isStaged(section)) section.depth = layout.depth;
  }

  const ir::Program& program_;
  const model::Platform& platform_;
  const Core main_;
  const bool keepsWhole_;
};

/// Whether `inner` is for the same code as `outer`, or lies in its text where no region may.
bool blocks(const Site& outer, const Site& inner) {
  const ir::Stmt *own = outer.statements.front(), *other = inner.statements.front();
  if (inner.section.strategy == Strategy::Affine || inner.section.strategy == Strategy::Irregular)
    return std::ranges::any_of(outer.statements, [&](const ir::Stmt* stmt) {
      return std::ranges::count(model::nodesIn(*stmt), other) > 0;
    });
  if (own == other)
    return (outer.section.strategy == Strategy::Tasks) == (inner.section.strategy == Strategy::Tasks);
  return !outer.mayNest() && std::ranges::count(model::nodesIn(*own), other) > 0;
}

} // namespace

plan::Plan planOf(const ir::Program& program, const Chart& chart, const model::Scenario& scenario,
                  const model::Platform& platform, bool keepsWhole) {
  const auto nodeOf = [&](const Layout* layout) { return chart.graph.regions[layout->region].node; };
  std::vector<const Layout*> all, kept;
  all.reserve(scenario.layouts.size());
  for (const Layout& layout : scenario.layouts) all.push_back(&layout);
  std::ranges::stable_sort(all, std::greater{},
                           [&](const Layout* each) { return chart.graph.nodes[nodeOf(each)].seconds; });
  for (const Layout* layout : all) {
    const auto clashes = [&](const Layout* other) {
      const Site &a = *chart.sites[layout->region], &b = *chart.sites[other->region];
      return blocks(a, b) || blocks(b, a);
    };
    if (std::ranges::none_of(kept, clashes)) kept.push_back(layout);
  }
  std::ranges::sort(kept, {}, nodeOf);

  const Writer writer(program, platform, scenario.main, keepsWhole);
  plan::Plan plan;
  writer.seat(plan, scenario.main, {});
  for (const Layout* layout : kept)
    plan.sections.push_back(writer.sectionOf(*chart.sites[layout->region], *layout));
  return plan;
}

} // namespace heddle::search

#include "search/chart.h"

#include "ir/walk.h"
#include "plan/place.h"
#include "search/affine_site.h"
#include "strategy/loop/shape.h"
#include "strategy/tasks/shape.h"

#include <algorithm>
#include <fmt/format.h>

namespace heddle::search {
namespace {

using Contexts = std::vector<std::size_t>;
using model::NodeId;

class Charter {
public:
  Charter(const std::vector<const Site*>& sites, const model::Measured& measured, bool areAllUsed)
      : measured_(measured), areAllUsed_(areAllUsed), matters_(measured.size()) {
    for (const Site* site : sites)
      site->section.strategy == plan::Strategy::Tasks || site->section.strategy == plan::Strategy::Affine
          ? groups_.push_back(site)
          : loops_[site->statements.front()].push_back(site);
    // A group inside another is the smaller one.
    std::ranges::stable_sort(groups_, std::greater{},
                             [](const Site* site) { return site->shape.pieceOf.size(); });
    for (std::size_t context = measured.size(); context-- > 0;) {
      matters_[context] = matters_[context] || measured[context].seconds >= leastShare * measured.total() ||
                          loops_.contains(measured.code(context).stmt) || groupOf(context);
      if (matters_[context]) matters_[measured[context].parent] = true;
    }
  }

  Chart run() {
    chart_.graph.nodes.push_back({.name = "the program", .seconds = measured_.total()});
    addChildren(0, measured_[0].children);
    return std::move(chart_);
  }

private:
  /// The outermost group that holds it and is not being charted.
  const Site* groupOf(std::size_t context) const {
    const auto found = std::ranges::find_if(groups_, [&](const Site* site) {
      return !open_.contains(site) && site->shape.pieceOf.contains(measured_.code(context).node);
    });
    return found == groups_.end() ? nullptr : *found;
  }

  std::string nameOf(std::size_t context) const {
    const model::Measured::Code& code = measured_.code(context);
    if (!code.node) return measured_[context].place.function;
    if (code.call && ir::directCallee(*code.call)) return ir::directCallee(*code.call)->name;
    if (code.stmt && !code.stmt->isLoop()) return model::nameOfCode(*code.stmt, code.stmt->location);
    return fmt::format("{}:{}", code.function->name, code.node->location.line);
  }

  NodeId add(NodeId parent, model::Node node, const Contexts& contexts) {
    node.runs = 1;
    for (const std::size_t context : contexts) {
      node.seconds += measured_[context].seconds;
      node.runs = std::max(node.runs, double(measured_[context].runs));
    }
    chart_.graph.nodes.push_back(std::move(node));
    const NodeId id = chart_.graph.nodes.size() - 1;
    chart_.graph.nodes[parent].children.push_back(id);
    contexts_[id] = contexts;
    return id;
  }

  void addChildren(NodeId parent, Contexts contexts) {
    while (!contexts.empty()) {
      const std::size_t first = contexts.front();
      const Site* group = groupOf(first);
      const auto isMember = [&](std::size_t each) { return group ? groupOf(each) == group : each == first; };
      Contexts members;
      std::ranges::copy_if(contexts, std::back_inserter(members), isMember);
      std::erase_if(contexts, isMember);
      if (group)
        addGroup(parent, *group, members);
      else if (matters_[first])
        addContext(parent, first);
    }
  }

  void addGroup(NodeId parent, const Site& site, const Contexts& members) {
    const ir::Location& at = site.statements.front()->location;
    const NodeId id = add(parent, {fmt::format("{}:{}", site.function->name, at.line), at}, members);
    if (site.section.strategy == plan::Strategy::Affine) return addAffine(id, site, members);
    open_.insert(&site);
    addChildren(id, members);
    open_.erase(&site);
    addRegion(id, site, timeShape(site.shape, measured_, members));
  }

  /// Its node has one child, for what runs on threads. The loops in it are gone, and so get no regions.
  void addAffine(NodeId whole, const Site& site, const Contexts& members) {
    model::Region region = onThreads(site, timeShape(site.shape, measured_, members).region);
    model::Node node = chart_.graph.nodes[whole];
    node.seconds *= site.parallelShare;
    const NodeId id = add(whole, std::move(node), {});
    chart_.graph.nodes[id].runs = region.runs;
    addRegion(id, site, {std::move(region)});
  }

  void addContext(NodeId parent, std::size_t context) {
    const model::Measured::Code& code = measured_.code(context);
    const NodeId id =
        add(parent, {nameOf(context), code.node ? code.node->location : ir::Location()}, {context});
    const std::vector<const Site*> sites =
        loops_.contains(code.stmt) ? loops_[code.stmt] : std::vector<const Site*>();
    std::vector<model::Timed> timed;
    timed.reserve(sites.size());
    for (const Site* site : sites) timed.push_back(timeShape(site->shape, measured_, {context}));
    addChildren(id, areAllUsed_ && !timed.empty() ? withinParts(context, timed.front())
                                                  : measured_[context].children);
    for (std::size_t i = 0; i < sites.size(); ++i) addRegion(id, *sites[i], std::move(timed[i]));
  }

  /// The largest contexts under `context` that each lie in one part.
  Contexts withinParts(std::size_t context, const model::Timed& timed) const {
    Contexts found;
    for (const std::size_t child : measured_[context].children)
      for (const std::size_t each :
           timed.partsOf.at(child).size() == 1 ? Contexts{child} : withinParts(child, timed))
        found.push_back(each);
    return found;
  }

  void addRegion(NodeId id, const Site& site, model::Timed timed) {
    timed.region.node = id;
    for (const NodeId child : chart_.graph.nodes[id].children) {
      std::set<std::size_t> parts;
      for (const std::size_t context : contexts_[child]) parts.merge(std::set(timed.partsOf.at(context)));
      if (parts.size() == 1 && (site.mayNest() || areAllUsed_))
        timed.region.parts[*parts.begin()].inner.push_back(child);
    }
    chart_.graph.nodes[id].regions.push_back(chart_.graph.regions.size());
    chart_.graph.regions.push_back(std::move(timed.region));
    chart_.sites.push_back(&site);
    chart_.rows.push_back(std::move(timed.rows));
  }

  const model::Measured& measured_;
  const bool areAllUsed_;
  std::map<const ir::Stmt*, std::vector<const Site*>> loops_;
  std::vector<const Site*> groups_;
  std::set<const Site*> open_;
  std::vector<bool> matters_;
  std::map<NodeId, Contexts> contexts_;
  Chart chart_;
};

} // namespace

Site loopSite(const analysis::LoopFacts& loop, plan::Section section, const model::Measured& measured) {
  return {std::move(section), loop.loop.function, {loop.loop.stmt}, strategy::loop::shapeOf(loop, measured)};
}

Site pipelineSite(const ir::Builder& build, std::shared_ptr<strategy::pipeline::Study> study,
                  plan::Section section, const strategy::pipeline::Cut& cut,
                  const model::Measured& measured) {
  Site site{.section = std::move(section),
            .function = study->stream.loop.function,
            .statements = {&study->stream.whole()},
            .parts = partsOf(*study, cut)};
  site.shape = shapeOf(build, *study, site.parts, measured);
  site.study = std::move(study);
  return site;
}

Site tasksSite(const analysis::Facts& facts, const ir::Builder& build, plan::Section section,
               const model::Measured& measured) {
  Site site{.function = &plan::findFunction(facts.program, section.block),
            .shape = strategy::tasks::shapeOf(facts, build, section, measured)};
  for (const plan::Thread& thread : section.threads)
    for (const plan::Place& place : thread.includes)
      site.statements.push_back(plan::find(facts.program, place).stmt);
  std::ranges::stable_sort(site.statements, {}, [](const ir::Stmt* stmt) { return stmt->location.offset; });
  site.section = std::move(section);
  return site;
}

Chart chartOf(const std::vector<const Site*>& sites, const model::Measured& measured, bool areAllUsed) {
  return Charter(sites, measured, areAllUsed).run();
}

} // namespace heddle::search

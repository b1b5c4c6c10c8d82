#include "search/affine_site.h"

#include "model/pace.h"
#include "model/traffic.h"
#include "search/nesting.h"
#include "strategy/affine/affine.h"

#include <algorithm>
#include <utility>

namespace heddle::search {
namespace {

/// A fork's work is taken to divide evenly into this many tiles.
constexpr double tiles = 1024;
/// A region without threads still has a place in the task graph.
constexpr double leastParallelShare = 1e-6;

bool isTooShort(const Territory& territory, const model::Measured& measured) {
  double seconds = 0, runs = 0;
  for (std::size_t context = 0; context < measured.size(); ++context)
    if (std::ranges::count(territory.moved, measured.code(context).stmt) > 0) {
      seconds += measured[context].seconds;
      runs = std::max(runs, double(measured[context].runs));
    }
  return seconds < model::worthySeconds * runs;
}

} // namespace

Site affineSite(const analysis::Facts& facts, const ir::Builder& build, const plan::Section& section,
                const model::Measured& measured) {
  const Territory territory = territoryOf(facts.program, section);
  const auto study = strategy::affine::study(facts, build, *territory.function, territory.moved, section);
  Site site{.section = section,
            .function = territory.function,
            .statements = territory.moved,
            .shape = {.pieces = {{}}},
            .parallelShare = std::clamp(study->parallelShare, leastParallelShare, 1.0),
            .forks = std::max(study->forks, 1.0)};
  model::Region& region = site.shape.region;
  region = {.strategy = plan::Strategy::Affine,
            .parts = {{.name = model::nameOfCode(*territory.anchor, territory.anchor->location)}},
            .handOvers = study->handOvers / site.forks};
  for (const ir::Stmt* stmt : territory.moved) {
    site.shape.assign(*stmt, 0);
    region.codeSize += double(stmt->spelling.end - stmt->spelling.begin);
  }
  // The study's one trip is the whole region, whose tiles each touch their share of its memory.
  addTraffic(region, study->loop(), measured, [](int) { return 0; });
  model::Part& part = region.parts.front();
  part.sharedBytes += std::exchange(part.stateBytes, 0) + std::exchange(part.inputBytes, 0);
  part.sharedBytes /= tiles * site.forks;
  part.writesInPlace = true;
  return site;
}

model::Region onThreads(const Site& site, model::Region timed) {
  timed.parts.front().seconds *= site.parallelShare;
  timed.runs *= site.forks;
  timed.iterations = timed.runs * tiles;
  return timed;
}

double secondsOf(const ir::Program& program, const plan::Section& section, const model::Measured& measured) {
  double seconds = 0;
  for (const ir::Stmt* stmt : territoryOf(program, section).moved) seconds += measured.seconds(*stmt);
  return seconds;
}

std::vector<plan::Section> affineSectionsOf(const ir::Program& program, const plan::Plan& plan,
                                            const model::Measured& measured) {
  std::vector<plan::Section> sections;
  std::ranges::copy_if(plan.sections, std::back_inserter(sections), [&](const plan::Section& section) {
    return section.strategy == plan::Strategy::Affine && !isTooShort(territoryOf(program, section), measured);
  });
  return sections;
}

bool hasAffine(const plan::Plan& plan, const plan::Section& section) {
  return std::ranges::any_of(plan.sections, [&](const plan::Section& each) {
    return each.strategy == plan::Strategy::Affine && toText(each.block) == toText(section.block);
  });
}

plan::Plan withAffine(const ir::Program& program, plan::Plan plan,
                      const std::vector<plan::Section>& sections) {
  for (const plan::Section& section : sections) {
    if (hasAffine(plan, section)) continue;
    const Territory territory = territoryOf(program, section);
    std::erase_if(plan.sections,
                  [&](const plan::Section& each) { return territory.overlaps(territoryOf(program, each)); });
    plan.sections.push_back(section);
  }
  return plan;
}

} // namespace heddle::search

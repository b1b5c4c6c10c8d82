// The rules that make a scenario one that a ParSpec can state, written without the search's help.
#pragma once

#include "model/objectives.h"

#include <gtest/gtest.h>

#include <algorithm>
#include <map>

namespace heddle::search {

class ScenarioCheck {
public:
  ScenarioCheck(const model::TaskGraph& graph, const model::Platform& platform,
                const model::Scenario& scenario)
      : graph_(graph), platform_(platform) {
    for (const model::Layout& layout : scenario.layouts) {
      EXPECT_TRUE(unvisited_.emplace(graph.regions.at(layout.region).node, &layout).second);
      checkLayout(graph.regions[layout.region], layout);
    }
    const Counts peak = peakOf(0, scenario.main);
    EXPECT_TRUE(unvisited_.empty()) << "a region lies in another, outside the inner nodes of a lone thread";
    for (std::size_t kind = 0; kind < peak.size(); ++kind)
      EXPECT_LE(peak[kind], platform.classes[kind].count);
  }

private:
  using Counts = std::vector<int>; ///< Threads of each class.

  static bool hasOwnThreads(const model::Region& region, const model::Layout& layout) {
    return region.strategy == plan::Strategy::Tasks ||
           (region.strategy == plan::Strategy::Pipeline && layout.mapping == plan::Mapping::Staged);
  }

  Counts one(model::Core core) const {
    EXPECT_LT(core.level, platform_.classes.at(core.kind).levels.size());
    Counts counts(platform_.classes.size());
    counts[core.kind] = 1;
    return counts;
  }

  static void raise(Counts& peak, const Counts& counts) {
    std::ranges::transform(peak, counts, peak.begin(), std::ranges::max);
  }

  Counts peakOf(model::NodeId node, model::Core core) {
    if (const auto entry = unvisited_.extract(node)) return peakOf(*entry.mapped());
    Counts peak = one(core);
    for (const model::NodeId child : graph_.nodes[node].children) raise(peak, peakOf(child, core));
    return peak;
  }

  Counts peakOf(const model::Layout& layout) {
    const model::Region& region = graph_.regions[layout.region];
    std::vector<Counts> threads;
    threads.reserve(layout.threads.size());
    for (const model::Core core : layout.threads) threads.push_back(one(core));
    for (std::size_t part = 0; part < region.parts.size() && hasOwnThreads(region, layout); ++part)
      if (const model::Stage& stage = layout.stages.at(layout.stageOf[part]); stage.threadCount == 1)
        for (const model::NodeId inner : region.parts[part].inner)
          raise(threads.at(stage.firstThread), peakOf(inner, layout.threads[stage.firstThread]));
    Counts sum(platform_.classes.size());
    for (const Counts& counts : threads) std::ranges::transform(sum, counts, sum.begin(), std::plus{});
    return sum;
  }

  void checkLayout(const model::Region& region, const model::Layout& layout) const {
    EXPECT_EQ(model::whyNotAdmitted(region, layout, platform_), nullptr);
    EXPECT_FALSE(layout.isForced);
    EXPECT_TRUE(layout.syncs.empty() && layout.routes.empty());
    EXPECT_LE(layout.stages.size(), plan::mostThreads);
    ASSERT_GE(layout.threads.size(), 2U);
    ASSERT_EQ(layout.stageOf.size(), region.parts.size());
    for (int stage = 0; stage < std::ssize(layout.stages); ++stage)
      EXPECT_GT(std::ranges::count(layout.stageOf, stage), 0);
    if (region.strategy == plan::Strategy::Pipeline) checkPipeline(region, layout);
    hasOwnThreads(region, layout) ? checkOwnThreads(region, layout) : checkTeam(layout);
  }

  static void checkPipeline(const model::Region& region, const model::Layout& layout) {
    EXPECT_TRUE(std::ranges::is_sorted(layout.stageOf));
    EXPECT_EQ(layout.batch & (layout.batch - 1), 0);
    for (std::size_t part = 0; part < region.parts.size(); ++part)
      EXPECT_GE(layout.stages.at(layout.stageOf[part]).isOrdered, region.parts[part].isOrdered);
    for (std::size_t stage = 1; stage < layout.stages.size() && layout.mapping == plan::Mapping::Dealt;
         ++stage)
      EXPECT_NE(layout.stages[stage].isOrdered, layout.stages[stage - 1].isOrdered);
  }

  static void checkOwnThreads(const model::Region& region, const model::Layout& layout) {
    const bool testsAlone = region.parts.front().isTestOnly && layout.stageOf[1] > 0;
    int next = 0;
    for (const model::Stage& stage : layout.stages) {
      EXPECT_EQ(stage.firstThread, next);
      EXPECT_TRUE(stage.threadCount == 1 ||
                  (!stage.isOrdered && region.strategy == plan::Strategy::Pipeline));
      for (int i = 0; i < stage.threadCount; ++i)
        EXPECT_EQ(layout.threads.at(next + i), layout.threads[next]);
      if (!testsAlone || &stage != layout.stages.data()) next += stage.threadCount;
    }
    EXPECT_EQ(next, std::ssize(layout.threads));
  }

  void checkTeam(const model::Layout& layout) const {
    const std::uint8_t level = std::ranges::max(layout.threads, {}, &model::Core::level).level;
    const std::size_t first = layout.threads.front().kind;
    std::vector<model::Core> team;
    for (std::size_t kind = first; kind < (first == 0 ? platform_.classes.size() : first + 1); ++kind) {
      const model::CoreClass& coreClass = platform_.classes[kind];
      const auto last = static_cast<std::uint8_t>(coreClass.levels.size() - 1);
      team.insert(team.end(), coreClass.count, {static_cast<std::uint8_t>(kind), std::min(level, last)});
    }
    team.resize(std::min(team.size(), layout.threads.size()));
    EXPECT_EQ(layout.threads, team);
  }

  const model::TaskGraph& graph_;
  const model::Platform& platform_;
  std::map<model::NodeId, const model::Layout*> unvisited_;
};

inline void expectLegal(const model::TaskGraph& graph, const model::Platform& platform,
                        const model::Scenario& scenario) {
  const ScenarioCheck check(graph, platform, scenario);
}

} // namespace heddle::search

#include "search/front.h"

#include "search/genetic/pareto.h"
#include "search/genetic/shortlist.h"
#include "support/error.h"

#include <chrono>

namespace heddle::search {
namespace {

/// Of the work, before the shortlist is made.
constexpr double searchShare = 0.95;

void report(const Settings& settings, double share) {
  if (settings.onProgress) settings.onProgress(share);
}

} // namespace

Front searchFront(const model::TaskGraph& graph, const model::Platform& platform, const Settings& settings) {
  ensure(!graph.nodes.empty() && !platform.classes.empty() && !settings.objectives.empty(),
         "a search needs a program, cores and an objective");
  const auto start = std::chrono::steady_clock::now();
  const genetic::Machine machine(platform, settings);
  const genetic::Findings findings =
      genetic::searchBottomUp(graph, machine, [&](double share) { report(settings, searchShare * share); });
  Front front = genetic::shortlist(findings, graph, machine);
  front.statistics.seconds = std::chrono::duration<double>(std::chrono::steady_clock::now() - start).count();
  report(settings, 1);
  return front;
}

bool dominates(const model::Cost& a, const model::Cost& b, const std::set<Objective>& objectives) {
  bool isBetter = false;
  for (const Objective objective : objectives) {
    const double ours = genetic::valueOf(a, objective), theirs = genetic::valueOf(b, objective);
    if (ours > theirs) return false;
    isBetter |= ours < theirs;
  }
  return isBetter;
}

} // namespace heddle::search

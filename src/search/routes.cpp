#include "search/routes.h"

#include "ir/walk.h"

#include <algorithm>
#include <cmath>

namespace heddle::search {
namespace {

using Iteration = model::Profile::Iteration;

constexpr double mostMadeUp = 4096;

struct Counter {
  bool isOuter = false;
  std::int64_t first = 0;
  std::int64_t step = 1;

  std::int64_t at(const Iteration& row) const {
    return first + step * std::int64_t(isOuter ? row.outer : row.number);
  }
};

Counter counterNamed(const analysis::Facts& facts, const strategy::pipeline::Stream& stream,
                     const std::string& name) {
  const auto sets = [&](const ir::Expr& expr) {
    return ir::assignedVariable(expr) && ir::assignedVariable(expr)->name == name;
  };
  Counter counter;
  if (stream.outer && stream.outer->step())
    ir::forEachExpr(*stream.outer->step(), [&](const ir::Expr& expr) { counter.isOuter |= sets(expr); });
  const ir::Stmt& loop = counter.isOuter ? *stream.outer : *stream.loop.stmt;
  if (loop.step())
    ir::forEachExpr(*loop.step(), [&](const ir::Expr& expr) {
      if (!sets(expr)) return;
      counter.step = expr.kind == ir::ExprKind::Increment ? 1 : facts.constant(expr.operand(1)).value_or(1);
      counter.step *= expr.op == ir::Op::Subtract ? -1 : 1;
    });
  if (const ir::Stmt* init = loop.init()) {
    ir::forEachExpr(*init, [&](const ir::Expr& expr) {
      if (sets(expr) && expr.kind == ir::ExprKind::Assign)
        counter.first = facts.constant(expr.operand(1)).value_or(0);
    });
    for (std::size_t i = 0; i < init->variables.size(); ++i)
      if (init->variables[i]->name == name && init->exprs[i])
        counter.first = facts.constant(*init->exprs[i]).value_or(0);
  }
  return counter;
}

/// Ranges over one counter add up, and those over different counters must all hold.
bool isWithin(const plan::Thread& thread, const std::map<std::string, Counter>& counters,
              const Iteration& row) {
  std::map<std::string_view, bool> holds;
  for (const plan::Range& range : thread.ranges) {
    const std::int64_t value = counters.at(range.iterator).at(row);
    holds[range.iterator] |=
        range.from <= value && value < range.to && (value - range.from) % range.step == 0;
  }
  return std::ranges::all_of(holds, [](const auto& entry) { return entry.second; });
}

void makeUpSamples(model::Region& region, std::vector<Iteration>& rows) {
  const auto count = std::uint64_t(std::clamp(std::round(region.iterations / region.runs), 1.0, mostMadeUp));
  for (std::uint64_t number = 0; number < count; ++number) {
    rows.push_back({.number = number});
    for (const model::Part& part : region.parts)
      region.samples.push_back(float(part.seconds / region.iterations));
  }
}

} // namespace

void addRoutes(const analysis::Facts& facts, const strategy::pipeline::Cut& cut,
               const std::vector<int>& firstThreads, Chart& chart, model::Layout& layout) {
  const Site& site = *chart.sites[layout.region];
  const std::vector<plan::Thread>& threads = site.section.threads;
  std::map<std::string, Counter> counters;
  for (const plan::Thread& thread : threads)
    for (const plan::Range& range : thread.ranges)
      counters[range.iterator] = counterNamed(facts, site.study->stream, range.iterator);
  if (counters.empty()) return;
  std::vector<Iteration>& rows = chart.rows[layout.region];
  if (rows.empty()) makeUpSamples(chart.graph.regions[layout.region], rows);
  for (const strategy::pipeline::Stage& stage : cut.stages) {
    std::vector<int>& route = layout.routes.emplace_back();
    if (stage.threads.size() < 2) continue;
    for (const Iteration& row : rows) {
      const auto owner = std::ranges::find_if(
          stage.threads, [&](std::size_t thread) { return isWithin(threads[thread], counters, row); });
      route.push_back(firstThreads[owner == stage.threads.end() ? stage.threads.back() : *owner]);
    }
  }
}

} // namespace heddle::search

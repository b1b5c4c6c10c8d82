#include "strategy/pipeline/placement.h"

#include "plan/place.h"

#include <algorithm>
#include <fmt/format.h>
#include <ranges>
#include <utility>

namespace heddle::strategy::pipeline {

using ir::Op;

Placement::Placement(const ir::Builder& build, const Study& study, const plan::Section& section,
                     const Cut& cut)
    : build_(build), section_(section), cut_(cut) {
  const auto isAuto = [](const plan::Thread& thread) { return !thread.replicas; };
  const bool isNamed =
      section.mapping == plan::Mapping::Staged && std::ranges::none_of(section.threads, isAuto);
  int next = 0;
  for (const plan::Thread& thread : section.threads) {
    if (isNamed) firstThread_.push_back(std::exchange(next, next + *thread.replicas));
    for (const plan::Range& range : thread.ranges) {
      const auto counter = std::ranges::find_if(study.order.state, [&](const auto& entry) {
        return entry.first->name == range.iterator && entry.second == 0 && entry.first->type->isInteger();
      });
      if (counter == study.order.state.end())
        plan::fail(range.written,
                   fmt::format("'{}' is not a counter of the section's loops", range.iterator));
      if (!study.order.loop->makesATrip)
        plan::fail(range.written, "a loop whose test has effects cannot be split by ranges");
      if (thread.replicas != 1) plan::fail(range.written, "a thread with a range cannot be replicated");
      iterators.insert(counter->first);
    }
  }
}

std::pair<int, int> Placement::threadsOf(const Stage& stage) const {
  if (stage.threads.empty()) return {0, 1};
  const auto [first, last] = std::ranges::minmax(stage.threads);
  return {firstOf(first), firstOf(last) + *section_.threads[last].replicas - firstOf(first)};
}

/// Ranges over one counter add up, and those over different counters must all hold.
const ir::Expr* Placement::isWithin(const plan::Thread& thread, const Read& read) const {
  ir::Builder::Exprs all;
  for (const ir::Variable* iterator : iterators) {
    ir::Builder::Exprs any;
    const ir::Expr* value = build_.cast(build_.types.wideType, read(*iterator));
    for (const plan::Range& range : thread.ranges) {
      if (range.iterator != iterator->name) continue;
      ir::Builder::Exprs tests{build_.binary(Op::Less, value, build_.integer(range.to))};
      if (iterator->type->isSigned || range.from > 0)
        tests.insert(tests.begin(), build_.binary(Op::GreaterEqual, value, build_.integer(range.from)));
      const ir::Expr* phase =
          build_.binary(Op::Remainder, build_.binary(Op::Subtract, value, build_.integer(range.from)),
                        build_.integer(range.step));
      if (range.step != 1) tests.push_back(build_.binary(Op::Equal, phase, build_.integer(0)));
      any.push_back(build_.chain(Op::And, tests));
    }
    if (!any.empty()) all.push_back(build_.chain(Op::Or, any));
  }
  return build_.chain(Op::And, all);
}

const ir::Expr* Placement::isCovered(const Read& read) const {
  ir::Builder::Exprs all;
  std::set<std::vector<std::size_t>> seen;
  for (const Stage& stage : cut_.stages) {
    ir::Builder::Exprs any;
    for (const std::size_t thread : stage.threads)
      if (const ir::Expr* within = isWithin(section_.threads[thread], read)) any.push_back(within);
    if (!any.empty() && seen.insert(stage.threads).second) all.push_back(build_.chain(Op::Or, any));
  }
  return build_.chain(Op::And, all);
}

const ir::Expr* Placement::route(const Stage& stage, const Read& read) const {
  if (stage.threads.size() < 2) return nullptr;
  const ir::Expr* choice = build_.integer(firstOf(stage.threads.back()));
  for (const std::size_t thread : stage.threads | std::views::reverse | std::views::drop(1))
    choice =
        build_.conditional(isWithin(section_.threads[thread], read), build_.integer(firstOf(thread)), choice);
  return choice;
}

} // namespace heddle::strategy::pipeline

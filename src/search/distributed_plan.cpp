#include "search/distributed_plan.h"

#include "plan/place.h"
#include "search/loop_choice.h"
#include "strategy/loop/loop.h"
#include "transform/guard.h"

#include <algorithm>
#include <fmt/format.h>

namespace heddle::search {
namespace {

using analysis::Reason;
using analysis::Refusal;
using distribute::Kind;

plan::Section sectionOf(const analysis::Facts& facts, const distribute::Region& region,
                        const Options& options) {
  plan::Section section{.block = plan::placeOf(*region.loop().function, *region.loop().stmt),
                        .strategy = region.kind == Kind::Scatter ? plan::Strategy::Irregular
                                    : region.isInTurn()          ? plan::Strategy::Affine
                                                                 : plan::Strategy::Loop,
                        .forced = options.force.has_value(),
                        .schedule = region.schedule,
                        .executor =
                            region.kind == Kind::Scatter ? plan::Executor::Owners : plan::Executor::Auto};
  if (options.plan)
    for (const plan::Section& written : options.plan->sections)
      section.forced |= written.forced && plan::find(facts.program, written.block).stmt == region.loop().stmt;
  section.fingerprint = plan::fingerprintOf(facts.program, section);
  return section;
}

Verdict verdictOn(const analysis::Facts& facts, const distribute::Distribution& found,
                  const analysis::Loop& loop, const Options& options) {
  Verdict verdict{loop.stmt->location, loop.function->name};
  const auto region = std::ranges::find(found.regions, loop.stmt,
                                        [](const distribute::Region& each) { return each.loop().stmt; });
  if (region == found.regions.end()) {
    const auto refusal = found.refusals.find(loop.stmt);
    verdict.refusals = {found.obstacle ? *found.obstacle
                        : refusal != found.refusals.end()
                            ? refusal->second
                            : Refusal{Reason::Unreachable, "'main' never leads to it"}};
    return verdict;
  }
  verdict.section = sectionOf(facts, *region, options);
  verdict.mappings = describe(*region);
  verdict.guards = transform::describeGuards(region->facts());
  if (!region->isInTurn()) verdict.reductions = strategy::loop::describeReductions(region->facts());
  return verdict;
}

} // namespace

distribute::Distribution distributionFor(const analysis::Facts& facts, const ir::Builder& build,
                                         const Options& options) {
  const LoopChoice choice(facts, options);
  distribute::Wishes wishes{.forcesAll = options.force.has_value()};
  const std::vector<plan::Section> sections =
      options.plan ? options.plan->sections : std::vector<plan::Section>();
  for (const plan::Section& section : sections) {
    if (plan::hasThreads(section.strategy))
      plan::fail(section.written,
                 fmt::format("strategy '{}' needs emit=threads, not emit=mpi", nameOf(section.strategy)));
    if (section.fingerprint && section.fingerprint != plan::fingerprintOf(facts.program, section))
      plan::fail(section.written, "the code has changed since this plan was made");
    const ir::Stmt* loop = plan::find(facts.program, section.block).stmt;
    wishes.schedules[loop] = section.schedule;
    if (section.forced) wishes.forced.insert(loop);
  }
  wishes.exclusion = [&](const ir::Stmt& loop) {
    return options.plan && !wishes.schedules.contains(&loop)
               ? Refusal{Reason::Excluded, "the plan does not name it"}
               : choice.exclusion(loop);
  };
  distribute::Distribution found = distribute::distribute(facts, build, wishes);
  for (const plan::Section& section : sections) {
    const ir::Stmt* loop = plan::find(facts.program, section.block).stmt;
    if (std::ranges::count(found.regions, loop,
                           [](const distribute::Region& each) { return each.loop().stmt; }) > 0)
      continue;
    plan::fail(section.written, "it cannot be distributed: " + (found.obstacle ? found.obstacle->message
                                                                : found.refusals.contains(loop)
                                                                    ? found.refusals.at(loop).message
                                                                    : "it is no loop that runs"));
  }
  return found;
}

Outcome planForRanks(const analysis::Facts& facts, const ir::Builder& build, const Options& options) {
  const distribute::Distribution found = distributionFor(facts, build, options);
  Outcome outcome{.patch = found.patch, .movedFloatingPoint = !found.regions.empty()};
  for (const ir::Unit* unit : facts.program.units)
    for (const ir::Function* function : unit->functions)
      if (function->body)
        for (const ir::Stmt* loop : analysis::loopsIn(*function->body))
          outcome.verdicts.push_back(verdictOn(facts, found, {function, loop}, options));
  for (const distribute::Region& region : found.regions)
    outcome.plan.sections.push_back(sectionOf(facts, region, options));
  if (found.regions.empty())
    outcome.warnings.push_back(
        {{},
         "the program will run on one rank: " +
             (found.obstacle ? found.obstacle->message : "no loop can be distributed")});
  return outcome;
}

} // namespace heddle::search

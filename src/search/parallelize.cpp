#include "search/parallelize.h"

#include "analysis/limits.h"
#include "search/affine_choice.h"
#include "search/default_plan.h"
#include "search/distributed_plan.h"
#include "search/guided_plan.h"
#include "search/selection.h"

namespace heddle::search {
namespace {

Outcome follow(const analysis::Facts& facts, const ir::Builder& build, const Options& options) {
  Realizer realizer(facts, build, options.backend);
  for (const ir::Function* function : facts.program.functions)
    if (function->body)
      realizer.dismiss(*function, *function->body, {analysis::Reason::Excluded, "the plan does not name it"});
  std::vector<plan::Section> sections = options.plan->sections;
  for (plan::Section& section : sections)
    if (section.strategy == plan::Strategy::Affine && !section.blocking.cacheKiB)
      section.blocking.cacheKiB = cacheKiBFor(options);
  realizer.addAllWritten(sections);
  Outcome outcome = realizer.finish();
  outcome.plan.coreClass = options.plan->coreClass;
  outcome.plan.level = options.plan->level;
  return outcome;
}

Outcome planForThreads(const analysis::Facts& facts, const ir::Builder& build, const Options& options) {
  Outcome outcome = options.plan ? follow(facts, build, options) : planByEstimates(facts, build, options);
  if (options.profile && !options.plan && !options.force)
    return planByProfile(facts, build, options, std::move(outcome));
  if (options.platform) return fitToPlatform(facts, build, options, std::move(outcome));
  return outcome;
}

Outcome refuseAll(const ir::Program& program, const analysis::Refusal& refusal) {
  Outcome outcome;
  for (const ir::Unit* unit : program.units)
    for (const ir::Function* function : unit->functions)
      if (function->body)
        for (const ir::Stmt* loop : analysis::loopsIn(*function->body))
          if (loop->kind != ir::StmtKind::DoWhile || loop->condition()->constant != 0)
            outcome.verdicts.push_back({loop->location, function->name, {}, {refusal}});
  return outcome;
}

} // namespace

Outcome parallelize(ir::Program& program, const Options& options) try {
  analysis::Library library;
  for (const std::filesystem::path& file : options.effectsFiles) library.readEffectsFile(file, program);
  const analysis::Facts facts(program, std::move(library));
  const ir::Builder build(program);
  Outcome outcome = (options.backend == Backend::Mpi ? planForRanks : planForThreads)(facts, build, options);
  outcome.unmatched = unmatchedRefs(program, options, outcome.verdicts);
  const ir::Expr* clock = facts.effects.findLibraryCall("clock");
  if (clock && !outcome.plan.sections.empty())
    outcome.warnings.push_back(
        {clock->location,
         "clock() adds up the time of all threads, so it will show no speedup; use clock_gettime"});
  return outcome;
} catch (const analysis::ProgramTooLarge& error) {
  if (options.plan) throw;
  return refuseAll(program, {.reason = analysis::Reason::OverBudget,
                             .message = error.what(),
                             .remedy = "give heddle only the sources that hold the hot code"});
}

} // namespace heddle::search

#include "cli/stages.h"

#include "cli/compiler.h"
#include "cli/link_hazards.h"
#include "cli/status.h"
#include "emit/emit.h"
#include "ir/fortran.h"
#include "model/platform.h"
#include "plan/place.h"

#include <algorithm>

namespace heddle::cli {
namespace {

using frontend::Parsed;

std::vector<report::Untouched> untouchedSources(const Job& job, const std::vector<Parsed>& parsed) {
  std::vector<report::Untouched> untouched;
  for (std::size_t i = 0; i < parsed.size(); ++i)
    if (parsed[i].unit == nullptr) untouched.push_back({job.sources[i].path, parsed[i].problem});
  return untouched;
}

Rewritten emitChanges(const Job& job, const std::vector<Parsed>& parsed, const ir::Patch& patch) {
  Rewritten rewritten;
  for (const auto& [unit, problem] : parsed) {
    std::optional<std::string>& text = rewritten.texts.emplace_back();
    if (job.text == Job::Text::None || unit == nullptr || !emit::changes(patch, *unit)) continue;
    const bool located =
        !ir::isFortran(unit->file) && (job.text == Job::Text::Located || mayUsePosition(unit->file->text));
    text = emit::emitUnit(*unit, patch, {.lineDirectives = located});
    rewritten.usesRuntime = patch.usesRuntime;
    rewritten.usesOpenMp = job.options.backend == search::Backend::OpenMp;
  }
  return rewritten;
}

/// The job's options, with a plan whose sections are all for functions in `program`.
search::Options optionsFor(const Job& job, const ir::Program& program) {
  search::Options options = job.options;
  if (!options.plan) return options;
  if (job.sharesPlan)
    std::erase_if(options.plan->sections,
                  [&](const plan::Section& section) { return !definesFunction(program, section.block); });
  for (const plan::Section& section : options.plan->sections) findFunction(program, section.block);
  return options;
}

Translation runStages(const Job& job) {
  Translation result;
  ir::Program& program = *result.program;
  program.isPartial = job.isPartial;
  const std::vector<Parsed> parsed = frontend::parse(program, job.sources, compilerCommand());
  result.untouched = untouchedSources(job, parsed);
  if (job.options.profile) checkProfileFits(*job.options.profile, program, job.options.profileFile);
  const search::Options options = optionsFor(job, program);
  if (!program.units.empty())
    result.outcome = job.rewrite ? job.rewrite(program) : search::parallelize(program, options);
  const bool needsLibrary =
      result.outcome.patch.usesRuntime && !result.outcome.plan.sections.empty() && !job.runsOnBoard;
  if (const std::optional<Clash> clash = clashIn(program); clash && needsLibrary) {
    result.untouched.push_back({clash->file, clash->message() + "; so are the other files"});
    result.outcome = {};
  }
  result.rewritten = emitChanges(job, parsed, result.outcome.patch);
  result.rewritten.linkAs(options);
  result.rewritten.maySpreadData = result.rewritten.usesRuntime && !program.isPartial &&
                                   std::ranges::none_of(program.statics, &ir::Variable::isUnusual);
  return result;
}

} // namespace

bool Rewritten::changesAnything() const {
  return std::ranges::any_of(texts, [](const auto& text) { return text.has_value(); });
}

void Rewritten::linkAs(const search::Options& options) {
  usesMpi = options.backend == search::Backend::Mpi;
  usesRuntime |= usesMpi;
  if (usesMpi && options.platform && options.platform->cluster)
    topology = nameOf(options.platform->cluster->topology);
}

Translation translate(const Job& job) {
  Translation result;
  runOnLargeStack([&] { result = runStages(job); }, reportCrash);
  return result;
}

bool mayUsePosition(std::string_view text) {
  return contains(text, "__LINE__") || contains(text, "__FILE__") || contains(text, "assert");
}

} // namespace heddle::cli

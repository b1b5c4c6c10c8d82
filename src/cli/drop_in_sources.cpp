// `heddle cc` on the sources of a program.
#include "cli/build.h"
#include "cli/drop_in.h"
#include "cli/findings.h"
#include "cli/remarks.h"

namespace heddle::cli {
namespace {

using Role = Argument::Role;

Findings analyse(const Request& request, const CompilerLine& line) {
  const Job job{.sources = line.sources(Role::CSource),
                .isPartial = line.isPartial(),
                .options = request.options,
                .sharesPlan = line.has(Role::Object)};
  const Translation translation = translate(job);
  if (!job.sharesPlan) checkNamedFiles(job, translation);
  Findings findings;
  findings.add(job, translation, request);
  return findings;
}

/// With an entry for each source in another language too.
Rewritten forAllSources(Rewritten rewritten, const CompilerLine& line) {
  auto next = rewritten.texts.begin();
  for (const Argument& argument : line.arguments()) {
    if (argument.role == Role::OtherSource) next = rewritten.texts.emplace(next);
    if (argument.isSource()) ++next;
  }
  return rewritten;
}

} // namespace

int linkSources(const Request& request, const CompilerLine& line, const Words& plainArguments) {
  Findings findings;
  std::optional<Build> build;
  const auto prepare = [&] {
    findings = findApart([&] { return analyse(request, line); });
    Rewritten rewritten = forAllSources(findings.rewritten, line);
    if (linksForRanks(request, line)) rewritten.linkAs(request.options);
    if (!rewritten.changesAnything() && !rewritten.usesMpi) return;
    if (const std::string why = obstacle(line); !why.empty()) throw GiveUp(why);
    build.emplace(line, line.sources(), rewritten, BuildHints{.mayRunPipelines = findings.mayRunPipelines});
  };
  const auto finish = [&] {
    if (build) replaceOutput(build->link(), line.outputFor());
    return findings.remarks + findings.rounding;
  };
  return dropIn(request, line, plainArguments, {prepare, finish});
}

} // namespace heddle::cli

#include "cli/remarks.h"

#include "cli/compiler.h"
#include "cli/fortran.h"
#include "report/verdicts.h"
#include "support/error.h"

#include <fmt/format.h>

#include <algorithm>

namespace heddle::cli {

std::string remarksOn(const Translation& translation, const Request& request,
                      const report::Diagnostics& diagnostics) {
  std::string text;
  for (const auto& [file, problem] : translation.untouched)
    text +=
        diagnostics.line({}, report::note, fmt::format("'{}' is built without changes: {}", file, problem));
  for (const auto& [location, message] : translation.outcome.warnings)
    text += diagnostics.withExcerpt(location, report::warning, message);
  if (request.report) text += report::listRegions(translation.outcome, diagnostics);
  return text;
}

std::string remarkOnRounding(const Job& job, const Translation& translation,
                             const report::Diagnostics& diagnostics) {
  if (!translation.outcome.movedFloatingPoint) return "";
  for (std::size_t i = 0; i < job.sources.size(); ++i)
    if (translation.rewritten.texts[i] && mayFuseMultiplyAdd(job.sources[i]))
      return diagnostics.line({}, report::note,
                              "the compiler may fuse multiply-adds differently in parallel code; "
                              "-ffp-contract=off keeps floating-point results bit for bit");
  return "";
}

std::string noLoopAt(const search::LineRef& ref) {
  return fmt::format("there is no loop at {}:{}", ref.file, ref.line);
}

void checkNamedFiles(const Job& job, const Translation& translation) {
  Words paths;
  for (const frontend::Source& source : job.sources) paths.push_back(userPathOf(source));
  for (const search::Verdict& verdict : translation.outcome.verdicts)
    paths.push_back(verdict.location.file->path);
  for (const auto* refs : {&job.options.only, &job.options.skip, &job.options.reassociate})
    for (const search::LineRef& ref : *refs) {
      const auto isNamed = [&](const std::string& path) {
        return path == ref.file || path.ends_with('/' + ref.file);
      };
      if (std::ranges::none_of(paths, isNamed))
        throw InputError(fmt::format("{}:{} names none of the sources", ref.file, ref.line));
    }
}

} // namespace heddle::cli

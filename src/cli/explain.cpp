// `heddle explain`: a verdict on every loop.
#include "cli/commands.h"
#include "cli/project.h"
#include "cli/status.h"
#include "report/dot.h"
#include "report/verdicts.h"

#include <algorithm>
#include <iostream>

namespace heddle::cli {
namespace {

/// Loops that were not timed go last, in their order.
void sortByShare(std::vector<search::Verdict>& verdicts, const std::vector<model::LoopCost>& costs) {
  std::map<std::pair<const ir::File*, std::uint32_t>, double> shares;
  for (const model::LoopCost& cost : costs)
    shares.try_emplace({cost.loop->location.file, cost.loop->location.offset}, cost.share);
  for (search::Verdict& verdict : verdicts)
    if (const auto found = shares.find({verdict.location.file, verdict.location.offset});
        found != shares.end())
      verdict.share = found->second;
  std::ranges::stable_sort(verdicts, std::greater{}, &search::Verdict::share);
}

} // namespace

int explain(const Request& request) {
  Project project = loadProject(request);
  project.job.options.explainAll = true;
  project.job.text = Job::Text::None;
  Translation translation = translateAndRemark(project, request);
  if (const auto& profile = request.options.profile)
    sortByShare(translation.outcome.verdicts, loopCosts(*profile, *translation.program));
  if (request.json)
    std::cout << report::toJson({translation.outcome, translation.untouched});
  else if (request.dot)
    std::cout << report::toDot(translation.outcome);
  else
    std::cout << report::explainLoops(translation.outcome, report::Diagnostics(report::wantsColour(stdout)))
              << report::countLoops(translation.outcome) << '\n';
  return status::done;
}

} // namespace heddle::cli

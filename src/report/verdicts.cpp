#include "report/verdicts.h"

#include "support/error.h"

#include <fmt/format.h>

#include <algorithm>

namespace heddle::report {
namespace {

using analysis::Reason;
using analysis::Refusal;
using search::Verdict;

constexpr Label parallel{"parallel", Tone::Good};
constexpr Label sequential{"sequential", Tone::Warning};

/// Whether nothing in the loop itself stands in the way, so that there is nothing to point at.
bool isRoutine(Reason reason) {
  return reason == Reason::TooSmall || reason == Reason::InsideParallel || reason == Reason::InnerIsBetter ||
         reason == Reason::Unreachable || reason == Reason::Excluded;
}

std::string summary(const Refusal& refusal) {
  return fmt::format("{} [{}]", refusal.message, nameOf(refusal.reason));
}

bool isTasks(const Verdict& verdict) {
  return verdict.section && verdict.section->strategy == plan::Strategy::Tasks;
}

std::string details(std::string_view label, const std::vector<std::string>& phrases,
                    const Diagnostics& diagnostics) {
  std::string text;
  for (const std::string& phrase : phrases) text += diagnostics.detail({label}, phrase);
  return text;
}

/// Its stages, tasks or mappings.
std::string stagesOf(const Verdict& verdict, const Diagnostics& diagnostics) {
  return details(isTasks(verdict) ? "task" : "stage", verdict.stages, diagnostics) +
         details("mapping", verdict.mappings, diagnostics);
}

std::string shareOf(const Verdict& verdict, const Diagnostics& diagnostics) {
  return verdict.share
             ? diagnostics.detail({"time"}, fmt::format("{:.1f}% of the profile", 100 * *verdict.share))
             : "";
}

std::string explainParallel(const Verdict& verdict, const Diagnostics& diagnostics) {
  std::string text = diagnostics.withExcerpt(verdict.location, parallel, headline(verdict));
  text += shareOf(verdict, diagnostics) + stagesOf(verdict, diagnostics);
  return text + details("private", verdict.privates, diagnostics) +
         details("reduction", verdict.reductions, diagnostics) +
         details("guard", verdict.guards, diagnostics);
}

std::string evidenceAndRemedy(const Refusal& refusal, const Diagnostics& diagnostics) {
  std::string text;
  for (const auto& [location, message] : refusal.evidence)
    text += diagnostics.withExcerpt(location, note, message);
  if (!refusal.remedy.empty()) text += diagnostics.detail({"help", Tone::Good}, refusal.remedy);
  return text;
}

std::string explainSequential(const Verdict& verdict, const Diagnostics& diagnostics) {
  ensure(!verdict.refusals.empty(), "a sequential loop without a reason");
  const Refusal& main = verdict.refusals.front();
  if (isRoutine(main.reason))
    return diagnostics.line(verdict.location, {sequential.text}, summary(main)) +
           shareOf(verdict, diagnostics);
  std::string text =
      diagnostics.withExcerpt(verdict.location, sequential, summary(main)) + shareOf(verdict, diagnostics);
  for (const Refusal& refusal : verdict.refusals) {
    if (&refusal != &main)
      text += diagnostics.line(verdict.location, {"also", Tone::Warning}, summary(refusal));
    text += evidenceAndRemedy(refusal, diagnostics);
  }
  return text;
}

} // namespace

std::string headline(const Verdict& verdict) {
  const plan::Section& section = *verdict.section;
  std::string text = fmt::format("{} in '{}'", nameOf(section.strategy), verdict.function);
  if (section.strategy == plan::Strategy::Pipeline)
    text += fmt::format(", {} mapping", nameOf(section.mapping));
  if (section.strategy == plan::Strategy::Loop)
    text += fmt::format(", {} schedule", nameOf(section.schedule));
  if (section.strategy == plan::Strategy::Irregular)
    text += fmt::format(", {} executor", nameOf(section.executor));
  return text + (section.reassociate ? ", sums reassociated" : "") + (section.forced ? ", forced" : "");
}

std::string explainLoops(const search::Outcome& outcome, const Diagnostics& diagnostics) {
  std::string text;
  for (const Verdict& verdict : outcome.verdicts)
    text +=
        (verdict.section ? explainParallel(verdict, diagnostics) : explainSequential(verdict, diagnostics)) +
        details("fallback", verdict.fallbacks, diagnostics);
  return text;
}

std::string listRegions(const search::Outcome& outcome, const Diagnostics& diagnostics) {
  std::string text;
  for (const Verdict& verdict : outcome.verdicts)
    if (verdict.section)
      text += diagnostics.line(verdict.location, parallel,
                               headline(verdict) + (verdict.guards.empty() ? "" : ", guarded")) +
              stagesOf(verdict, diagnostics) + details("fallback", verdict.fallbacks, diagnostics);
  return text;
}

std::string countLoops(const search::Outcome& outcome) {
  const auto blocks = std::ranges::count_if(outcome.verdicts, isTasks);
  const auto count =
      std::ranges::count_if(outcome.verdicts, [](const Verdict& v) { return v.section.has_value(); }) -
      blocks;
  const auto all = std::ssize(outcome.verdicts) - blocks;
  std::string text = fmt::format("{} of {} {} {} in parallel", count, all, all == 1 ? "loop" : "loops",
                                 count == 1 || all == 1 ? "runs" : "run");
  if (blocks > 0)
    text += fmt::format(", and {} {} as tasks", blocks, blocks == 1 ? "block runs" : "blocks run");
  return text;
}

} // namespace heddle::report

#include "report/verification.h"

#include "support/text.h"

#include <fmt/format.h>

#include <algorithm>

namespace heddle::report {
namespace {

using Result = Verification::Result;

/// At most a screen's width of `line`, from a little before byte `focus`.
std::string show(const std::optional<std::string>& line, std::size_t focus, bool isLine) {
  constexpr std::size_t width = 100;
  if (!line) return isLine ? "(nothing more)" : "(no such file)";
  std::string_view rest = *line;
  const bool isEnded = rest.ends_with('\n');
  if (isEnded) rest.remove_suffix(1);
  const std::size_t skipped = focus > width ? focus - width / 2 : 0;
  rest.remove_prefix(skipped);
  return fmt::format("{}{}{}", skipped > 0 ? "..." : "", toPrintable(rest.substr(0, width)),
                     rest.size() > width ? "..." : (isLine && !isEnded ? " (no line feed)" : ""));
}

std::string describe(const Difference& difference, std::string_view headline, std::string_view first,
                     std::string_view second, const Diagnostics& diagnostics) {
  const auto& [where, line, expected, actual] = difference;
  const std::size_t focus =
      expected && actual ? std::ranges::mismatch(*expected, *actual).in1 - expected->begin() : 0;
  const std::string place = line > 0 ? fmt::format("{}, line {}", where, line) : where;
  return diagnostics.line({}, error, fmt::format("{}: {}", headline, place)) +
         diagnostics.detail({first}, show(expected, focus, line > 0)) +
         diagnostics.detail({second}, show(actual, focus, line > 0));
}

std::string describeRegions(const std::vector<RegionRuns>& regions) {
  std::string text;
  for (const RegionRuns& region : regions)
    text += fmt::format("{}: {} ran {} {} in parallel and {} sequentially\n", region.site, region.strategy,
                        region.parallel, region.parallel == 1 ? "time" : "times", region.sequential);
  return text;
}

std::string describeSuccess(const Verification& verification, const Diagnostics& diagnostics) {
  std::string text;
  if (verification.status != 0)
    text +=
        diagnostics.line({}, warning, fmt::format("both programs exit with status {}", verification.status));
  if (verification.races) text += diagnostics.line({}, note, "ThreadSanitizer found no race");
  return text +
         diagnostics.line({}, {"verified", Tone::Good},
                          fmt::format("same results; sequential {:.3f} s, parallel {:.3f} s, speedup {:.2f}x",
                                      verification.sequentialSeconds, verification.parallelSeconds,
                                      verification.speedup));
}

std::string describeResult(const Verification& verification, const Diagnostics& diagnostics) {
  switch (verification.result) {
  case Result::Different:
    return describe(*verification.difference, "the results differ", "sequential", "  parallel", diagnostics);
  case Result::Unrepeatable:
    return describe(*verification.difference, "the sequential program differs from itself", "first run",
                    "later run", diagnostics) +
           diagnostics.detail({"help", Tone::Good},
                              "drop lines that vary, such as timings, with --ignore REGEX");
  case Result::Race: return *verification.races + diagnostics.line({}, error, "ThreadSanitizer found a race");
  case Result::Same: break;
  }
  return describeSuccess(verification, diagnostics);
}

} // namespace

std::string describe(const Verification& verification, const Diagnostics& diagnostics) {
  return describeRegions(verification.regions) + describeResult(verification, diagnostics);
}

} // namespace heddle::report

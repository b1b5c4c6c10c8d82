// `heddle verify`: builds both versions, runs both, and compares results and times.
#include "cli/commands.h"
#include "cli/executable.h"
#include "cli/status.h"
#include "cli/trial.h"
#include "report/verdicts.h"
#include "support/error.h"

#include <fmt/format.h>
#include <llvm/ADT/SmallVector.h>
#include <llvm/ADT/StringRef.h>
#include <llvm/Support/Regex.h>

#include <algorithm>
#include <iostream>

namespace heddle::cli {
namespace {

using report::RegionRuns;
using report::Verification;
using Result = Verification::Result;

constexpr int rounds = 3;

/// Sums the lines of HEDDLE_STATS, since the command may start the program more than once.
std::vector<RegionRuns> readStatistics(std::string_view errors) {
  const llvm::Regex pattern("heddle: (.+:[0-9]+) ([a-z]+) parallel=([0-9]+) sequential=([0-9]+)");
  std::vector<RegionRuns> regions;
  for (const std::string_view line : splitLines(errors)) {
    llvm::SmallVector<llvm::StringRef> fields;
    if (!pattern.match(line, &fields)) continue;
    auto region = std::ranges::find_if(regions, [&](const RegionRuns& known) {
      return known.site == fields[1] && known.strategy == fields[2];
    });
    if (region == regions.end()) region = regions.insert(region, {fields[1].str(), fields[2].str()});
    region->parallel += std::stoll(fields[3].str());
    region->sequential += std::stoll(fields[4].str());
  }
  return regions;
}

double median(std::vector<double> values) {
  std::ranges::sort(values);
  return values[values.size() / 2];
}

class Verifier {
public:
  Verifier(const Request& request, const Comparison& comparison)
      : comparison_(comparison), trial_(request.run, request.outputs) {}

  Verification check(const Executable& sequential, const Executable& parallel) {
    const std::optional<std::string> statistics = trial_.listenTo(parallel.path(), {"HEDDLE_STATS=1"});
    reference_ = trial_.run(sequential.path());
    if (!statistics) throw InputError("the command did not start the program\n" + reference_.errors);
    for (const auto& [name, bytes] : reference_.files)
      if (!bytes) throw InputError(fmt::format("the command did not write '{}'", name));
    found_ = {.status = reference_.status, .regions = readStatistics(*statistics)};
    compareAndTime(sequential, parallel);
    return found_;
  }

  /// What ThreadSanitizer reports.
  std::string findRaces(const Executable& sanitized) {
    // A stage that calls `exit` joins no workers, and that is no race.
    const std::string errors =
        trial_.listenTo(sanitized.path(), {"TSAN_OPTIONS=die_after_fork=0:report_thread_leaks=0"})
            .value_or("");
    if (const std::size_t at = errors.find("WARNING: ThreadSanitizer"); at != std::string::npos)
      return errors.substr(at);
    if (contains(errors, "ThreadSanitizer"))
      throw InputError("ThreadSanitizer could not run the program\n" + errors);
    return "";
  }

  void leaveSequentialOutput() const { Trial::restore(reference_.files); }

private:
  /// The order alternates, so that a machine that speeds up or slows down favours neither.
  void compareAndTime(const Executable& sequential, const Executable& parallel) {
    std::vector<double> before{reference_.seconds};
    std::vector<double> after;
    std::vector<double> ratios;
    for (int round = 0; round < rounds && (round < 2 || found_.result == Result::Same); ++round) {
      if (round > 0 && round % 2 == 0) before.push_back(time(sequential, Result::Unrepeatable));
      after.push_back(time(parallel, Result::Different));
      if (round % 2 == 1) before.push_back(time(sequential, Result::Unrepeatable));
      ratios.push_back(before.back() / after.back());
    }
    found_.sequentialSeconds = median(before);
    found_.parallelSeconds = median(after);
    found_.speedup = median(ratios);
  }

  /// One run, compared with the reference. That the sequential program varies outweighs any other finding.
  double time(const Executable& program, Result ifDifferent) {
    const RunResult result = trial_.run(program.path());
    auto difference = comparison_.firstDifference(reference_, result);
    if (difference && (found_.result == Result::Same || ifDifferent == Result::Unrepeatable)) {
      found_.result = ifDifferent;
      found_.difference = std::move(difference);
    }
    return result.seconds;
  }

  const Comparison& comparison_;
  Trial trial_;
  RunResult reference_;
  Verification found_;
};

Verification verifyTranslation(const Request& request, const Comparison& comparison, const Project& project,
                               const Rewritten& rewritten) {
  const Executable sequential(project);
  Verifier verifier(request, comparison);
  Verification found = verifier.check(sequential, buildParallel(project, rewritten));
  if (request.races) {
    found.races = verifier.findRaces({project, rewritten, {"-g", "-fsanitize=thread"}});
    if (!found.races->empty()) found.result = Result::Race;
  }
  verifier.leaveSequentialOutput();
  return found;
}

} // namespace

int verify(const Request& request) {
  const Comparison comparison(request.leeway);
  if (request.races && request.options.backend != search::Backend::Threads)
    throw UsageError("--races needs --emit=threads: ThreadSanitizer does not see how OpenMP or MPI wait");
  const Project project = loadProject(request, {"-ffp-contract=off"});
  const Translation translation = translateAndRemark(project, request);
  const Verification found = verifyTranslation(request, comparison, project, translation.rewritten);
  if (request.json)
    std::cout << report::toJson({translation.outcome, translation.untouched, nullptr, &found});
  else
    std::cout << report::countLoops(translation.outcome) << '\n'
              << report::describe(found, report::Diagnostics(report::wantsColour(stdout)));
  return found.result == Result::Same ? status::done : status::failed;
}

} // namespace heddle::cli

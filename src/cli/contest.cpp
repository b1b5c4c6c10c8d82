#include "cli/contest.h"

#include "support/error.h"

#include <fmt/format.h>

#include <algorithm>
#include <numeric>

namespace heddle::cli {
namespace {

constexpr int leastRounds = 3;
constexpr int mostRounds = 21;
/// More than the least number of rounds are run while they have taken under this.
constexpr Seconds budget(3);

std::string describe(const report::Difference& difference) {
  const auto show = [](const std::optional<std::string>& text) {
    return text ? toPrintable(text->substr(0, std::min<std::size_t>(text->find('\n'), 100))) : "(nothing)";
  };
  return fmt::format("{}{}\n  first run: {}\n  later run: {}", difference.where,
                     difference.line > 0 ? fmt::format(", line {}", difference.line) : "",
                     show(difference.expected), show(difference.actual));
}

/// Other processes only ever add time, and add more to a parallel program.
double undisturbed(std::vector<double> seconds) {
  std::ranges::sort(seconds);
  return seconds[(seconds.size() - 1) / 5];
}

constexpr const char* unrepeatable =
    "the training run differs from itself (--ignore REGEX drops lines that vary, such as timings)";

} // namespace

Contest::Contest(const Request& request, const Project& project)
    : timeout_(request.training.timeout), project_(project), comparison_(request.leeway),
      sequential_(project) {
  for (const std::string& command : request.training.commands) {
    Trial& trial = trials_.emplace_back(command, request.outputs);
    try {
      references_.push_back(trial.run(sequential_.path(), timeout_));
    } catch (const TimedOut& late) {
      throw InputError(fmt::format("the training run hangs: {} (see --timeout)", late.what()));
    }
    const RunResult& result = references_.back();
    if (result.status != 0)
      throw InputError(
          fmt::format("the training run failed with status {}\n{}", result.status, result.errors));
    for (const auto& [name, bytes] : result.files)
      if (!bytes) throw InputError(fmt::format("the training run did not write '{}'", name));
  }
  time(sequential_, unrepeatable);
}

void Contest::leaveSequentialOutput() const { Trial::restore(references_.back().files); }

double Contest::seconds() const {
  return std::accumulate(references_.begin(), references_.end(), 0.0,
                         [](double sum, const RunResult& each) { return sum + each.seconds; });
}

double Contest::time(const Executable& program, const std::string& failure) {
  double seconds = 0;
  for (std::size_t i = 0; i < trials_.size(); ++i) {
    const RunResult result = trials_[i].run(program.path(), timeout_);
    if (const auto difference = comparison_.firstDifference(references_[i], result))
      throw InputError(fmt::format("{}: {}", failure, describe(*difference)));
    seconds += result.seconds;
  }
  return seconds;
}

std::vector<double> Contest::race(const std::vector<Entrant>& entrants) {
  std::vector<std::unique_ptr<const Executable>> programs;
  programs.reserve(entrants.size());
  for (const Entrant& entrant : entrants)
    programs.emplace_back(
        new Executable(buildParallel(project_, translate(following(project_.job, entrant.plan)).rewritten)));
  std::vector<double> before;
  std::vector<std::vector<double>> after(entrants.size());
  const auto start = std::chrono::steady_clock::now();
  for (int round = 0; !entrants.empty() && round < mostRounds; ++round) {
    if (round >= leastRounds && std::chrono::steady_clock::now() - start > budget) break;
    before.push_back(time(sequential_, unrepeatable));
    // Each round starts with another one, so that a drift in the machine's speed favours none.
    for (std::size_t turn = 0; turn < entrants.size(); ++turn) {
      const std::size_t i = (turn + round) % entrants.size();
      const std::string failure =
          fmt::format("plan {} changes the results\n{}", entrants[i].name, toParSpec(entrants[i].plan));
      after[i].push_back(time(*programs[i], failure));
    }
  }
  std::vector<double> speedups;
  std::ranges::transform(after, std::back_inserter(speedups), [&](const std::vector<double>& seconds) {
    return undisturbed(before) / undisturbed(seconds);
  });
  return speedups;
}

Job following(Job job, const plan::Plan& plan) {
  job.options = {.backend = job.options.backend, .plan = plan, .effectsFiles = job.options.effectsFiles};
  return job;
}

} // namespace heddle::cli

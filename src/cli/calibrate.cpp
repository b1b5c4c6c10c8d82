#include "cli/calibration.h"
#include "cli/commands.h"
#include "cli/compiler.h"
#include "cli/energy_meter.h"
#include "cli/status.h"
#include "support/error.h"

#include <fmt/format.h>

#include <chrono>
#include <cmath>
#include <iostream>
#include <sstream>

namespace heddle::cli {
namespace {

/// More than hyperthreads and turbo explain.
constexpr double suspectCrowding = 1.8;

/// The experiments, built with the user's compiler.
class Laboratory {
public:
  explicit Laboratory(int cores) : cores_(cores) {
    for (const auto files : {runtimeFiles(), experimentFiles()})
      for (const auto& [name, text] : files) writeFile(directory_ / name, text);
    const auto compiler = [&](const Words& words) {
      return Command{.words = compilerCommand() + Words{"-std=c11", "-O2", "-pthread", "-w"} + words,
                     .directory = directory_.path()};
    };
    runCompilers({compiler({"-c", std::string(runtimeSource), "-o", "runtime.o"}),
                  compiler({"-c", "experiments.c", "-o", "experiments.o"})});
    runCompilers({compiler({"experiments.o", "runtime.o", "-o", "experiments"})});
  }

  Finding operator()(std::string_view name, double seconds) const {
    const Command command{.words = {directory_ / "experiments", std::string(name), fmt::to_string(seconds)},
                          .environment = {fmt::format("HEDDLE_THREADS={}", cores_), "HEDDLE_STATS=0"},
                          .output = directory_ / "output",
                          .errors = directory_ / "errors"};
    const EnergyMeter meter;
    const auto start = std::chrono::steady_clock::now();
    const int status = run(command);
    const std::chrono::duration<double> taken = std::chrono::steady_clock::now() - start;
    Finding finding;
    if (const auto joules = meter.joules()) finding.watts = *joules / taken.count();
    if (status != 0 || !(std::istringstream(readFile(command.output)) >> finding.median))
      fail(name, status, readFile(command.errors));
    return finding;
  }

private:
  [[noreturn]] static void fail(std::string_view name, int status, const std::string& errors) {
    const std::string cause = errors.empty() ? "does HEDDLE_CC build programs for this machine?"
                                             : toPrintable(errors.substr(0, errors.find('\n')));
    throw InputError(
        fmt::format("the experiment '{}' gave no result, with status {}: {}", name, status, cause));
  }

  int cores_;
  TempDirectory directory_;
};

std::string summaryOf(const model::Platform& platform) {
  const model::CoreClass& core = platform.classes.front();
  return fmt::format("cores      {}\n"
                     "task       {:.0f} ns\n"
                     "message    {:.0f} ns\n"
                     "byte       {:.3g} ns\n"
                     "bus        {:.3g} GB/s\n"
                     "crowding   {:.2f}x\n"
                     "power      {:.3g} W a core at work, {:.3g} W waiting (estimate)\n"
                     "{}\n",
                     core.count, platform.task.seconds * 1e9, platform.message.seconds * 1e9,
                     platform.byte.seconds * 1e9, platform.busBytesPerSecond * 1e-9, platform.crowding,
                     core.activeWatts, core.idleWatts, platform.source);
}

} // namespace

int calibrate(const Request& request) {
  if (request.outputFile.empty() || fs::is_directory(request.outputFile))
    throw UsageError("-o needs the name of a file");
  const model::Platform host = model::uncalibratedHost();
  const Laboratory laboratory(host.cores());
  const model::Platform platform = calibrated(host, std::cref(laboratory));
  writeFile(request.outputFile, model::toToml(platform));
  std::cout << (request.json ? model::toJson(platform) : summaryOf(platform));
  if (platform.crowding >= suspectCrowding)
    std::cerr
        << "heddle: note: the cores slow each other a lot; if other programs were running, calibrate again\n";
  return status::done;
}

} // namespace heddle::cli

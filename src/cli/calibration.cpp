#include "cli/calibration.h"

#include <fmt/format.h>

#include <algorithm>

namespace heddle::cli {
namespace {

constexpr double shortExperiment = 0.15;
constexpr double longExperiment = 0.5;

/// More digits would only be noise.
double rounded(double value) { return std::stod(fmt::format("{:.3g}", value)); }

/// What it takes to share work between cores.
struct Sharing {
  Finding task;
  Finding message;
  Finding byte;
};

/// Noise can make the difference of two times negative.
Sharing measureTimes(model::Platform& host, const Experimenter& run) {
  const Sharing sharing{run("task", shortExperiment), run("message", shortExperiment),
                        run("byte", shortExperiment)};
  host.task.seconds = rounded(std::max(sharing.task.median, 0.0));
  host.message.seconds = rounded(sharing.message.median);
  host.byte.seconds = rounded(std::max(sharing.byte.median, 0.0));
  host.busBytesPerSecond = rounded(run("bus", shortExperiment).median);
  host.crowding = rounded(std::max(run("crowding", longExperiment).median, 1.0));
  return sharing;
}

/// Power beyond that of the machine at rest.
class Draw {
public:
  explicit Draw(double restingWatts) : restingWatts_(restingWatts) {}

  double operator()(const Finding& finding) const { return finding.watts.value_or(0) - restingWatts_; }

private:
  double restingWatts_;
};

/// A price holds only the energy that the model does not charge for the cores themselves.
void priceSharing(model::Platform& host, const Sharing& sharing, Draw draw) {
  const model::CoreClass& core = host.classes.front();
  const auto settle = [&](model::Price& price, const Finding& finding, double chargedWatts) {
    price.joules = rounded(std::max(draw(finding) - chargedWatts, 0.0) * price.seconds);
  };
  settle(host.task, sharing.task, core.count * core.idleWatts);
  settle(host.message, sharing.message, core.activeWatts + core.idleWatts);
  settle(host.byte, sharing.byte, core.activeWatts + core.idleWatts);
}

/// False, and nothing changes, unless the counters can be read and show that work takes power.
bool measureEnergy(model::Platform& host, const std::optional<Sharing>& sharing, const Experimenter& run) {
  if (sharing && !sharing->task.watts) return false;
  const std::optional<double> restingWatts = run("rest", shortExperiment).watts;
  if (!restingWatts) return false;
  const Draw draw(*restingWatts);
  model::CoreClass& core = host.classes.front();
  const double active = draw(run("together", shortExperiment)) / core.count;
  if (active < 1e-3) return false;
  core.activeWatts = rounded(active);
  core.idleWatts = std::min(core.idleWatts, core.activeWatts);
  if (!sharing) return true;
  const double alone = draw(run("alone", shortExperiment));
  const double idle = (draw(run("waiting", shortExperiment)) - alone) / (core.count - 1);
  core.idleWatts = rounded(std::clamp(idle, 0.0, active));
  priceSharing(host, *sharing, draw);
  return true;
}

} // namespace

model::Platform calibrated(model::Platform host, const Experimenter& run) {
  std::optional<Sharing> sharing;
  if (host.cores() > 1) sharing = measureTimes(host, run);
  const bool hasEnergy = measureEnergy(host, sharing, run);
  host.source =
      fmt::format("{} {} Frequency and voltage are nominal.",
                  sharing ? "Times were measured by heddle calibrate."
                          : "Times are illustrative: with one core, heddle calibrate measured none.",
                  hasEnergy ? "Energy is an estimate from the RAPL counters."
                            : "Energy is an illustrative estimate: RAPL gave no reading.");
  return host;
}

} // namespace heddle::cli

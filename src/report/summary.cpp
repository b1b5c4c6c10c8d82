// A simulation's totals, as JSON and for the terminal.
#include "report/traces.h"

#include "report/table.h"
#include "support/text.h"

#include <fmt/format.h>
#include <fmt/ranges.h>
#include <nlohmann/json.hpp>

namespace heddle::report {
namespace {

using Json = nlohmann::ordered_json;
using model::Activity;
using model::Platform;
using model::Simulation;

/// Goes up when a field changes its meaning or goes away.
constexpr int formatVersion = 1;
constexpr double leastShown = 0.005;

constexpr std::array waits{
    std::pair(Activity::WaitsInput, "input"),  std::pair(Activity::WaitsRoom, "room"),
    std::pair(Activity::WaitsTurn, "turn"),    std::pair(Activity::WaitsSync, "loopsync"),
    std::pair(Activity::WaitsBus, "bus"),      std::pair(Activity::WaitsCore, "core"),
    std::pair(Activity::WaitsOthers, "others")};

double ratio(double part, double whole, double otherwise) { return whole > 0 ? part / whole : otherwise; }
double speedupOf(const Simulation& run) { return ratio(run.sequential.seconds, run.cost.seconds, 1); }
double energyOf(const Simulation& run) { return ratio(run.cost.joules, run.sequential.joules, 1); }

double shareOf(const Simulation& run, const Simulation::Thread& thread, Activity activity) {
  return ratio(thread.seconds[std::size_t(activity)], run.cost.seconds, 0);
}

Json encode(const Simulation& run, const Simulation::Thread& thread, const Platform& platform) {
  Json reasons = Json::object();
  for (const auto& [activity, key] : waits) reasons[key] = shareOf(run, thread, activity);
  return {{"name", toUtf8(thread.name)},
          {"class", toUtf8(platform.classes[thread.core.kind].name)},
          {"level", thread.core.level},
          {"use", shareOf(run, thread, Activity::Working)},
          {"starting", shareOf(run, thread, Activity::Starting)},
          {"transfer", shareOf(run, thread, Activity::Transfer)},
          {"idle", shareOf(run, thread, Activity::Idle)},
          {"waits", reasons}};
}

Json encode(const Simulation::Fifo& fifo) {
  return {{"name", toUtf8(fifo.name)},
          {"capacity", fifo.capacity},
          {"use", ratio(fifo.meanFill, double(fifo.capacity), 0)},
          {"mean_fill", fifo.meanFill},
          {"most_fill", fifo.mostFill},
          {"bytes", std::round(fifo.bytes)}};
}

/// What the thread does when it does not work, the longest first.
std::string otherActivities(const Simulation& run, const Simulation::Thread& thread) {
  std::vector<Activity> others;
  for (std::size_t i = 0; i < model::activityCount; ++i)
    if (Activity(i) != Activity::Working && shareOf(run, thread, Activity(i)) >= leastShown)
      others.push_back(Activity(i));
  std::ranges::stable_sort(others, std::greater(), [&](Activity one) { return shareOf(run, thread, one); });
  std::vector<std::string> texts;
  texts.reserve(others.size());
  for (const Activity one : others)
    texts.push_back(fmt::format("{} {}", nameOf(one), percent(shareOf(run, thread, one))));
  return fmt::to_string(fmt::join(texts, ", "));
}

Table threadTable(const Simulation& run, const Platform& platform) {
  Table rows{{"thread", "core", "works", "otherwise"}};
  for (const Simulation::Thread& thread : run.threads) {
    const model::CoreClass& cores = platform.classes[thread.core.kind];
    const std::string level =
        thread.core.level > 0 ? fmt::format(" at {:g} MHz", cores.levels[thread.core.level].megahertz) : "";
    rows.push_back({thread.name, cores.name + level, percent(shareOf(run, thread, Activity::Working)),
                    otherActivities(run, thread)});
  }
  return rows;
}

Table fifoTable(const Simulation& run) {
  Table rows{{"FIFO", "mean fill", "most", "capacity", "carries"}};
  for (const Simulation::Fifo& fifo : run.fifos)
    rows.push_back({fifo.name, fmt::format("{:.1f}", fifo.meanFill), std::to_string(fifo.mostFill),
                    std::to_string(fifo.capacity), bytesText(fifo.bytes)});
  return rows;
}

} // namespace

std::string toSummaryJson(const Simulation& simulation, const Platform& platform) {
  Json object = {{"version", formatVersion},
                 {"platform", toUtf8(platform.name)},
                 {"speedup", speedupOf(simulation)},
                 {"energy", energyOf(simulation)},
                 {"energy_is_estimate", true},
                 {"communication", std::round(simulation.cost.communication)},
                 {"cores", simulation.cost.cores},
                 {"bottleneck", toUtf8(simulation.bottleneck)},
                 {"seconds", simulation.cost.seconds},
                 {"sequential_seconds", simulation.sequential.seconds},
                 {"joules", simulation.cost.joules},
                 {"sequential_joules", simulation.sequential.joules},
                 {"buffer_bytes", std::round(simulation.cost.bufferBytes)},
                 {"abridged", simulation.isAbridged},
                 {"threads", Json::array()},
                 {"fifos", Json::array()}};
  for (const Simulation::Thread& thread : simulation.threads)
    object["threads"].push_back(encode(simulation, thread, platform));
  for (const Simulation::Fifo& fifo : simulation.fifos) object["fifos"].push_back(encode(fifo));
  return object.dump(2) + '\n';
}

std::string describe(const Simulation& simulation, const Platform& platform) {
  const model::Cost& cost = simulation.cost;
  const std::string figures = fmt::format(
      "Predicted on {}, using {} of {} cores:\n"
      "  speedup        {:.2f}x ({} instead of {})\n"
      "  energy         {:.2f} of the sequential program's (an estimate)\n"
      "  communication  {}\n",
      toPrintable(platform.name), cost.cores, platform.cores(), speedupOf(simulation), timeText(cost.seconds),
      timeText(simulation.sequential.seconds), energyOf(simulation), bytesText(cost.communication));
  return figures + render(threadTable(simulation, platform)) + render(fifoTable(simulation)) + '\n' +
         toPrintable(simulation.bottleneck) + '\n';
}

} // namespace heddle::report

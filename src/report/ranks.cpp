#include "report/ranks.h"

#include "report/table.h"
#include "support/text.h"

#include <cmath>
#include <fmt/format.h>
#include <nlohmann/json.hpp>

namespace heddle::report {
namespace {

using Json = nlohmann::ordered_json;
using model::RankProgram;
using model::RankRun;
using model::Traffic;

/// Goes up when a field changes its meaning or goes away.
constexpr int formatVersion = 1;

constexpr std::array spreadNames{"blocks", "cycles", "scatter", "wavefront", "relay"};
/// For JSON and for people.
constexpr std::array<std::pair<const char*, const char*>, model::purposeCount> purposeNames{
    {{"orders", "orders"},
     {"distribution", "first distribution"},
     {"exchange", "halos and other exchanges"},
     {"results", "sums and other results"},
     {"gathers", "gathers to rank 0"}}};

double ratio(double part, double whole, double otherwise) { return whole > 0 ? part / whole : otherwise; }
double speedupOf(const RankRun& run) { return ratio(run.sequentialSeconds, run.seconds, 1); }
double energyOf(const RankRun& run) { return ratio(run.joules, run.sequentialJoules, 1); }
std::string countText(double count) { return fmt::format("{:.0f}", count); }

// ---- JSON ----

Json encode(const Traffic& traffic) {
  return {{"bytes", std::round(traffic.bytes)}, {"messages", std::round(traffic.messages)}};
}

Json encode(const RankRun::Line& line) {
  Json object = {{"seconds", line.seconds}, {"sequential_seconds", line.sequentialSeconds}};
  object.update(encode(line.traffic));
  return object;
}

Json encode(const RankProgram::Region& region, const RankRun::Line& line) {
  Json object = {{"name", toUtf8(region.name)},
                 {"kind", spreadNames.at(std::size_t(region.spread))},
                 {"ranks", line.ranks},
                 {"executions", std::round(line.executions)},
                 {"distributed", std::round(line.distributed)}};
  object.update(encode(line));
  return object;
}

Json totalsOf(const RankRun& run) {
  return {{"ranks", run.ranks},
          {"speedup", speedupOf(run)},
          {"energy", energyOf(run)},
          {"communication", std::round(run.allTraffic().bytes)},
          {"messages", std::round(run.allTraffic().messages)},
          {"seconds", run.seconds},
          {"joules", run.joules}};
}

// ---- Text ----

Table regionTable(const RankProgram& program, const RankRun& run) {
  Table rows{{"region", "runs as", "ranks", "executions", "time", "instead of", "sends", "messages"}};
  const auto add = [&](std::vector<std::string> row, const RankRun::Line& line) {
    row.insert(row.end(), {timeText(line.seconds), timeText(line.sequentialSeconds),
                           bytesText(line.traffic.bytes), countText(line.traffic.messages)});
    rows.push_back(std::move(row));
  };
  for (std::size_t i = 0; i < program.regions.size(); ++i) {
    const RankRun::Line& line = run.lines[i];
    const std::string kind = spreadNames.at(std::size_t(program.regions[i].spread));
    const bool stays = run.ranks > 1 && line.executions > 0 && line.distributed == 0;
    add({program.regions[i].name, stays ? kind + ", on rank 0" : kind, std::to_string(line.ranks),
         countText(line.executions)},
        line);
  }
  add({"sequential code", "", "1", ""}, run.lines.back());
  return rows;
}

Table trafficTable(const RankRun& run) {
  Table rows{{"traffic", "sends", "messages"}};
  for (std::size_t i = 0; i < model::purposeCount; ++i)
    if (const Traffic& traffic = run.traffic[i]; traffic.messages > 0)
      rows.push_back({purposeNames[i].second, bytesText(traffic.bytes), countText(traffic.messages)});
  return rows;
}

Table scalingTable(const std::vector<RankRun>& runs) {
  Table rows{{"ranks", "predicted time", "speedup", "energy", "sends", "messages"}};
  for (const RankRun& run : runs)
    rows.push_back({std::to_string(run.ranks), timeText(run.seconds), fmt::format("{:.2f}x", speedupOf(run)),
                    fmt::format("{:.2f}", energyOf(run)), bytesText(run.allTraffic().bytes),
                    countText(run.allTraffic().messages)});
  return rows;
}

} // namespace

std::string toSummaryJson(const RankProgram& program, const std::vector<RankRun>& runs,
                          const model::Platform& platform) {
  const RankRun& run = runs.back();
  Json object = {{"version", formatVersion},
                 {"is_prediction", true},
                 {"platform", toUtf8(platform.name)},
                 {"topology", nameOf(platform.cluster->topology)}};
  object.update(totalsOf(run));
  object.update({{"sequential_seconds", run.sequentialSeconds},
                 {"sequential_joules", run.sequentialJoules},
                 {"energy_is_estimate", true},
                 {"cores", run.ranks * platform.cores()},
                 {"exceeds_runtime", run.ranks > model::mostWorkingRanks},
                 {"abridged", run.trace.isAbridged},
                 {"regions", Json::array()},
                 {"sequential_code", encode(run.lines.back())},
                 {"traffic", Json::object()},
                 {"scaling", Json::array()},
                 {"assumptions", Json::array()},
                 {"use", Json::array()}});
  for (std::size_t i = 0; i < program.regions.size(); ++i)
    object["regions"].push_back(encode(program.regions[i], run.lines[i]));
  for (std::size_t i = 0; i < model::purposeCount; ++i)
    object["traffic"][purposeNames[i].first] = encode(run.traffic[i]);
  for (const RankRun& each : runs) object["scaling"].push_back(totalsOf(each));
  for (const std::string& assumption : program.assumptions)
    object["assumptions"].push_back(toUtf8(assumption));
  for (const double working : run.working) object["use"].push_back(ratio(working, run.seconds, 0));
  return object.dump(2) + '\n';
}

std::string describe(const RankProgram& program, const std::vector<RankRun>& runs,
                     const model::Platform& platform) {
  const RankRun& run = runs.back();
  std::string text =
      fmt::format("Predicted on {} ({}), using {} of {} nodes, each with a rank and {} core{}:\n"
                  "  speedup        {:.2f}x ({} instead of {} on one core)\n"
                  "  energy         {:.2f} of the sequential program's (an estimate)\n"
                  "  communication  {} in {} messages\n",
                  toPrintable(platform.name), nameOf(platform.cluster->topology), run.ranks,
                  platform.cluster->nodes, platform.cores(), platform.cores() == 1 ? "" : "s", speedupOf(run),
                  timeText(run.seconds), timeText(run.sequentialSeconds), energyOf(run),
                  bytesText(run.allTraffic().bytes), countText(run.allTraffic().messages));
  text += render(regionTable(program, run), run.lines.size()) + render(trafficTable(run));
  if (runs.size() > 1) text += render(scalingTable(runs));
  std::string notes;
  for (const std::string& assumption : program.assumptions)
    notes += fmt::format("assumed: {}\n", toPrintable(assumption));
  if (run.ranks > model::mostWorkingRanks)
    notes += fmt::format("note: the runtime gives work to at most {} ranks; predictions for more are for a "
                         "runtime without that limit\n",
                         model::mostWorkingRanks);
  return notes.empty() ? text : text + '\n' + notes;
}

} // namespace heddle::report

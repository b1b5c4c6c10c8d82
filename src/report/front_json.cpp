#include "report/front_json.h"

#include "report/front_figures.h"

#include <cmath>

namespace heddle::report {
namespace {

using Point = Exploration::Point;

/// Goes up when a field changes its meaning or goes away.
constexpr int formatVersion = 1;

Json encodePlatform(const model::Platform& platform) {
  const auto encodeClass = [](const model::CoreClass& kind) {
    return Json{
        {"name", encode(kind.name)},
        {"count", kind.count},
        {"megahertz", arrayOf(kind.levels, [](const model::Level& level) { return level.megahertz; })}};
  };
  return {{"name", encode(platform.name)},
          {"source", encode(platform.source)},
          {"cores", platform.cores()},
          {"host", platform.isHost},
          {"classes", arrayOf(platform.classes, encodeClass)}};
}

Json encodeStatistics(const Exploration& exploration) {
  const search::Statistics& search = exploration.statistics;
  Json solutions;
  for (const Kind kind : allKinds) solutions[std::string(nameOf(kind))] = countOnFront(exploration, kind);
  return {{"seconds", search.seconds},
          {"nodes", search.nodes},
          {"populations", search.populations},
          {"individuals", search.individuals},
          {"mutations", search.mutations},
          {"crossovers", search.crossovers},
          {"solutions", solutions}};
}

Json encodeLeftover(const Exploration::Leftover& loop) {
  return placed(
      loop.location,
      {{"function", encode(loop.function)}, {"share", loop.share}, {"refusals", arrayOf(loop.refusals)}});
}

} // namespace

Json encodeSolution(const Point& point, const Exploration& exploration) {
  const model::Cost& cost = point.cost;
  return {{"name", encode(point.name)},
          {"plan", encode(point.path)},
          {"speedup", speedupOf(point, exploration)},
          {"measured_speedup", point.measuredSpeedup ? Json(*point.measuredSpeedup) : Json()},
          {"seconds", cost.seconds},
          {"energy", energyOf(point, exploration)},
          {"communication", std::llround(cost.communication)},
          {"cores", cost.cores},
          {"kinds", kindNamesOf(point)},
          {"buffer_memory", std::llround(cost.bufferBytes)},
          {"latency", cost.latency},
          {"code_size", std::llround(cost.codeSize)},
          {"bottleneck", point.simulation ? encode(point.simulation->bottleneck) : Json()}};
}

Json encodeFront(const Exploration& exploration) {
  const auto encodePoint = [&](const Point& point) { return encodeSolution(point, exploration); };
  return {{"version", formatVersion},
          {"program", encode(exploration.program)},
          {"platform", encodePlatform(exploration.platform)},
          {"picked", encode(exploration.points.at(exploration.picked).path)},
          {"fastest", encode(exploration.points.at(exploration.fastest).path)},
          {"solutions", arrayOf(frontOf(exploration), encodePoint)},
          {"statistics", encodeStatistics(exploration)},
          {"leftovers", arrayOf(exploration.leftovers, encodeLeftover)},
          {"notes", arrayOf(exploration.notes)}};
}

std::string toFrontJson(const Exploration& exploration) { return encodeFront(exploration).dump(2) + '\n'; }

} // namespace heddle::report

// report.html: the files in page/, put into one, with the exploration as JSON. page/types.js describes that.
#include "ir/fortran.h"
#include "report/empty_page.h"
#include "report/front_figures.h"
#include "report/front_json.h"
#include "report/packed_spans.h"
#include "support/files.h"
#include "support/text.h"

#include <cmath>
#include <map>

namespace heddle::report {
namespace {

using model::Simulation;
using plan::Picture;

Json encodeBox(const Picture::Box& box) {
  return {{"isShared", box.kind == Picture::Box::Kind::Shared},
          {"name", encode(box.name)},
          {"notes", arrayOf(box.notes)},
          {"in", arrayOf(box.in)},
          {"out", arrayOf(box.out)}};
}

Json encodeEdge(const Picture::Edge& edge) {
  constexpr std::array kinds{"fifo", "carried", "reduction", "access"};
  return {{"kind", kinds.at(static_cast<std::size_t>(edge.kind))},
          {"from", edge.from},
          {"to", edge.to},
          {"variables", arrayOf(edge.variables)}};
}

Json encodeLines(const Exploration::Lines& lines) {
  return Json::array({encode(lines.file->path), lines.first, lines.last, lines.box});
}

Json encodeSection(const Exploration::Section& section) {
  return placed(section.location, {{"summary", encode(section.summary)},
                                   {"boxes", arrayOf(section.picture.boxes, encodeBox)},
                                   {"edges", arrayOf(section.picture.edges, encodeEdge)},
                                   {"lines", arrayOf(section.lines, encodeLines)}});
}

Json encodeFifo(const Simulation::Fifo& fifo) {
  return {{"name", encode(fifo.name)},
          {"capacity", fifo.capacity},
          {"meanFill", fifo.meanFill},
          {"mostFill", fifo.mostFill},
          {"bytes", fifo.bytes}};
}

Json encodeSimulation(const Simulation& simulation) {
  const double tick = tickOf(simulation);
  const auto encodeThread = [&](const Simulation::Thread& thread) {
    return Json{
        {"name", encode(thread.name)},
        {"coreClass", thread.core.kind},
        {"level", thread.core.level},
        {"nanoseconds", arrayOf(thread.seconds, [](double each) { return std::llround(each * 1e9); })},
        {"spans", packSpans(thread.spans, tick)}};
  };
  return {{"tick", tick},
          {"threads", arrayOf(simulation.threads, encodeThread)},
          {"fifos", arrayOf(simulation.fifos, encodeFifo)},
          {"kernels", arrayOf(simulation.kernels)},
          {"isAbridged", simulation.isAbridged}};
}

/// The files that the page shows lines of, by path.
Json encodeSources(const Exploration& exploration) {
  Json sources = Json::object();
  const auto add = [&](const ir::File* file) {
    if (file != nullptr && !sources.contains(toUtf8(file->path)))
      sources[toUtf8(file->path)] =
          encode(ir::isFortran(file) && fs::exists(file->path) ? readFile(file->path) : file->text);
  };
  for (const auto& point : exploration.points)
    for (const auto& section : point.sections) {
      add(section.location.file);
      for (const auto& lines : section.lines) add(lines.file);
    }
  for (const auto& loop : exploration.leftovers) {
    add(loop.location.file);
    for (const auto& refusal : loop.refusals)
      for (const auto& evidence : refusal.evidence) add(evidence.location.file);
  }
  return sources;
}

/// Many points share a section, so each is listed once and the points hold indices.
class SectionList {
public:
  std::size_t indexOf(const Exploration::Section& section) {
    Json encoded = encodeSection(section);
    const auto [entry, isNew] = indices_.try_emplace(encoded.dump(), list_.size());
    if (isNew) list_.push_back(std::move(encoded));
    return entry->second;
  }
  const Json& list() const { return list_; }

private:
  Json list_ = Json::array();
  std::map<std::string, std::size_t> indices_;
};

Json encodePoint(const Exploration::Point& point, const Exploration& exploration, SectionList& sections) {
  Json object = encodeSolution(point, exploration);
  object.update(
      {{"kind", nameOf(kindOf(point))},
       {"isDominated", point.isDominated},
       {"parSpec", encode(point.parSpec)},
       {"command", encode(point.command)},
       {"sections", arrayOf(point.sections, [&](const auto& section) { return sections.indexOf(section); })},
       {"simulation", point.simulation ? encodeSimulation(*point.simulation) : Json()}});
  return object;
}

Json encodePage(const Exploration& exploration) {
  Json page = encodeFront(exploration);
  page.erase("solutions");
  SectionList sections;
  page["points"] = arrayOf(exploration.points,
                           [&](const auto& point) { return encodePoint(point, exploration, sections); });
  page["sections"] = sections.list();
  page["picked"] = exploration.picked;
  page["fastest"] = exploration.fastest;
  page["sources"] = encodeSources(exploration);
  for (std::size_t activity = 0; activity < model::activityCount; ++activity)
    page["activities"].push_back(nameOf(static_cast<model::Activity>(activity)));
  return page;
}

} // namespace

std::string toHtml(const Exploration& exploration) {
  // Without a `<`, nothing in the user's text can end the script element that holds it, or start a comment.
  const std::string data = replaceAll(encodePage(exploration).dump(), "<", "\\u003c");
  return replaceAll(emptyPage(), " src=\"exploration.json\">", '>' + data);
}

} // namespace heddle::report

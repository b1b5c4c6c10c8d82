#include "report/sections.h"

#include "ir/fortran.h"
#include "plan/place.h"

#include <algorithm>
#include <fmt/format.h>

namespace heddle::report {
namespace {

Exploration::Lines linesOf(const ir::Stmt& stmt, std::size_t box) {
  return {stmt.location.file, stmt.location.line, ir::lastLineOf(stmt), box};
}

std::string summaryOf(const plan::Section& section) {
  std::string text = fmt::format("{} in '{}'", nameOf(section.strategy), section.block.function);
  if (section.strategy == plan::Strategy::Loop)
    text += fmt::format(", {} schedule", nameOf(section.schedule));
  if (section.strategy == plan::Strategy::Pipeline)
    text += fmt::format(", {} mapping", nameOf(section.mapping));
  if (section.cores) text += fmt::format(", {} cores", *section.cores);
  if (!section.coreClass.empty()) text += fmt::format(", class {}", section.coreClass);
  if (section.level) text += fmt::format(", level {}", *section.level);
  return text;
}

Exploration::Section sectionOf(const ir::Program& program, const plan::Section& section,
                               const search::Verdict* verdict) {
  const ir::Stmt& block = *plan::find(program, section.block).stmt;
  Exploration::Section shown{verdict ? verdict->location : block.location, section.strategy,
                             summaryOf(section),
                             verdict ? verdict->picture : plan::pictureOfThreads(section)};
  if (!hasThreads(section.strategy)) {
    shown.picture.boxes = {{.name = "workers", .notes = {"replicated"}}};
    shown.lines = {linesOf(block, 0)};
    if (section.through)
      shown.lines.front().last = linesOf(*plan::find(program, *section.through).stmt, 0).last;
  }
  for (std::size_t box = 0; box < section.threads.size(); ++box)
    for (const plan::Place& place : section.threads[box].includes)
      shown.lines.push_back(linesOf(*plan::find(program, place).stmt, box));
  std::ranges::stable_sort(shown.lines, std::greater{},
                           [](const auto& lines) { return lines.last - lines.first; });
  return shown;
}

} // namespace

std::vector<Exploration::Section> sectionsOf(const ir::Program& program,
                                             const search::Prediction& prediction) {
  std::vector<Exploration::Section> sections;
  sections.reserve(prediction.plan.sections.size());
  for (std::size_t i = 0; i < prediction.plan.sections.size(); ++i)
    sections.push_back(sectionOf(program, prediction.plan.sections[i],
                                 i < prediction.regions.size() ? &prediction.regions[i] : nullptr));
  return sections;
}

} // namespace heddle::report

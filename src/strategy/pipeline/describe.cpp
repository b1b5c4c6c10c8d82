#include "strategy/pipeline/describe.h"

#include <algorithm>
#include <fmt/format.h>
#include <fmt/ranges.h>
#include <ranges>

namespace heddle::strategy::pipeline {
namespace {

using Edge = plan::Picture::Edge::Kind;

std::string linesOf(const Stream& stream, const Stage& stage) {
  std::set<std::uint32_t> lines;
  for (int number = stage.first; number <= stage.last; ++number) {
    const Step& step = stream.steps[number];
    if (step.isGlue) continue;
    lines.insert(step.names.front().second->location.line);
    // A piece of a split loop is named by each of its statements, and then by that loop.
    for (auto name = step.names.begin(); step.splitLoop && name->second != step.splitLoop; ++name)
      lines.insert(name->second->location.line);
  }
  if (lines.empty()) return "the loop's test";
  return fmt::format("{} {}", lines.size() == 1 ? "line" : "lines", fmt::join(lines, ", "));
}

std::string phraseFor(const Study& study, const Cut& cut, int stage) {
  std::set<std::string> reasons;
  for (const Tie& tie : study.order.ties)
    if (cut.stageOf(tie.first) == stage && &tie != &study.order.ties.front()) reasons.insert(tie.name);
  const std::string lines = linesOf(study.stream, cut.stages[stage]);
  if (!cut.stages[stage].isOrdered) return lines + ", replicated";
  return reasons.empty() ? lines + ", in order"
                         : fmt::format("{}, in order for {}", lines, fmt::join(reasons, ", "));
}

std::vector<std::string> describeReductions(const Order& order, const Cut& cut) {
  std::vector<std::string> phrases;
  phrases.reserve(cut.spread.size());
  for (const Reduction& reduction : cut.spread)
    phrases.push_back(fmt::format("{} ({})", reduction.variable->name, nameOf(reduction.fold)));
  for (const analysis::Copy& copy : order.loop->copies)
    if (copy.reduction != ir::Op::None)
      phrases.push_back(fmt::format("{} ({} in memory)", copy.name, nameOf(foldOf(copy.reduction))));
  return phrases;
}

class Painter {
public:
  Painter(const plan::Section& section, const Cut& cut)
      : picture(plan::pictureOfThreads(section)), cut_(cut) {}

  plan::Picture picture;

  /// A test that stands alone is drawn with the first thread.
  std::vector<std::size_t> boxesOf(int stage) const {
    return cut_.stages[stage].threads.empty() ? std::vector<std::size_t>{0} : cut_.stages[stage].threads;
  }

  void connect(Edge kind, int from, int to, const std::string& name) {
    for (const std::size_t source : boxesOf(from))
      for (const std::size_t target : boxesOf(to))
        if (kind != Edge::Fifo || source != target) picture.connect(kind, source, target, name);
  }

  /// The parts meet in the last stage that has one.
  void drawReduction(const std::set<int>& steps, const std::string& name) {
    const std::size_t last = boxesOf(cut_.stageOf(*steps.rbegin())).back();
    for (const int step : steps)
      for (const std::size_t box : boxesOf(cut_.stageOf(step)))
        picture.connect(Edge::Reduction, box, last, name);
  }

  void drawCopy(const analysis::Copy& copy) {
    std::set<int> steps;
    for (const analysis::Access* access : copy.accesses) steps.insert(access->part);
    if (copy.reduction != ir::Op::None) return drawReduction(steps, copy.name);
    connect(Edge::Fifo, cut_.stageOf(copy.snapshotAfter.value_or(*steps.begin())),
            cut_.stageOf(*steps.rbegin()), copy.name);
  }

  void list(std::vector<std::string> plan::Picture::Box::* names, int stage, const std::string& name) {
    for (const std::size_t box : boxesOf(stage))
      if (std::ranges::count(picture.boxes[box].*names, name) == 0)
        (picture.boxes[box].*names).push_back(name);
  }

  void drawShared(const std::string& name, const analysis::Trace& trace) {
    const std::size_t circle = picture.boxes.size();
    picture.boxes.push_back({plan::Picture::Box::Kind::Shared, name});
    for (const analysis::Access& access : trace.accesses)
      for (const std::size_t box :
           access.name == name ? boxesOf(cut_.stageOf(access.part)) : std::vector<std::size_t>())
        picture.connect(Edge::Access, access.isWrite ? box : circle, access.isWrite ? circle : box, name);
  }

private:
  const Cut& cut_;
};

} // namespace

Lowered describe(const Study& study, const plan::Section& section, const Cut& cut, const Segments& segments) {
  Lowered lowered{.reductions = describeReductions(study.order, cut)};
  for (int stage = 0; stage < std::ssize(cut.stages); ++stage)
    lowered.stages.push_back(phraseFor(study, cut, stage));

  Painter painter(section, cut);
  for (const auto& [from, to, name] : segments.flows) painter.connect(Edge::Fifo, from, to, name);
  for (const analysis::Copy& copy : study.order.loop->copies) painter.drawCopy(copy);
  for (const Reduction& reduction : study.order.reductions)
    painter.drawReduction(reduction.steps, reduction.variable->name);
  for (const auto& [stage, name] : segments.inputs) painter.list(&plan::Picture::Box::in, stage, name);
  std::set<std::string> sums;
  for (const auto& [variable, step] : study.order.state) {
    painter.list(&plan::Picture::Box::out, cut.stageOf(step), variable->name);
    if (step > 0 && analysis::asAccumulation(study.stream.loop, *variable)) sums.insert(variable->name);
  }
  for (const Tie& tie : study.order.ties | std::views::drop(1))
    painter.connect(sums.contains(tie.name) ? Edge::Reduction : Edge::Carried, cut.stageOf(tie.last),
                    cut.stageOf(tie.first), tie.name);
  for (const plan::Assertion& shared : section.shared)
    painter.drawShared(shared.variable, study.order.loop->trace);
  lowered.picture = std::move(painter.picture);
  return lowered;
}

} // namespace heddle::strategy::pipeline

// A node's children that run more often than it does take turns, as the statements of a loop's body do. Each
// region has an allowance of spans. Once it is spent, the repetitions around that region become a gap.
#include "model/sim_timeline.h"

#include <cmath>

namespace heddle::model::sim {
namespace {

constexpr std::size_t stepsPerSpan = 8;

double wholeRuns(double runs) { return std::max(std::round(runs), 1.0); }

/// Where the next piece of the program is drawn.
struct Pen {
  double time = 0;
  int caller = 0;
  int firstHelper = 1;
  Core core;
  /// In a part, every run is made as long as the mean one times this, so that they fill the part's span.
  std::optional<double> stretch;

  int thread(int local) const { return local == 0 ? caller : firstHelper + local - 1; }
  void skip(double seconds) { time += seconds * stretch.value_or(1); }
};

/// From the times of a trace to the program's.
struct Clock {
  double start = 0;
  double scale = 1;
  double middle = 0; ///< Where the omitted time goes.
  double omitted = 0;

  double at(double time, bool isLate) const { return start + scale * (time + (isLate ? omitted : 0)); }
};

class Timeline {
public:
  Timeline(const Program& program, const std::map<NodeId, Signals>& signals, std::size_t mostSpans,
           Simulation& simulation)
      : program_(program), nodes_(program.graph().nodes), signals_(signals), simulation_(simulation),
        allowance_(mostSpans * 7 / 8 / std::max<std::size_t>(program.sections().size(), 1)),
        sequentialAllowance_(mostSpans / 8) {}

  /// Draws `share` of all that the node does. Returns false if it leaves a gap.
  bool draw(NodeId id, double share, Pen& pen) {
    if (const auto found = program_.sections().find(id); found != program_.sections().end())
      return drawRegion(id, found->second, share, pen);
    const std::span<const NodeId> children = nodes_[id].children;
    if (id != 0 && !program_.hasRegions(id)) return drawSequential(id, nodes_[id].seconds * share, pen);
    return repeat(share * nodes_[id].runs, secondsOf(id, pen) * share, pen, [&](double fraction) {
      const bool isWhole = drawSequential(id, program_.ownSeconds(id) * share * fraction, pen);
      return drawChildren(id, children, share * fraction, pen) && isWhole;
    });
  }

private:
  /// How much of a node has been drawn.
  struct Progress {
    double owedRuns = 0;
    std::size_t runs = 0;
    std::size_t spans = 0;
    std::size_t visits = 0; ///< To spans of its traces, many of which may merge into one.
  };

  bool hasRoom(const Progress& progress) const {
    return progress.spans < allowance_ && progress.visits < stepsPerSpan * allowance_;
  }

  double runsOf(NodeId id) const {
    const auto found = program_.sections().find(id);
    return found == program_.sections().end() ? nodes_[id].runs : found->second.replay.setup.region.runs;
  }

  double secondsOf(NodeId id, const Pen& pen) const {
    if (id == 0 || program_.hasRegions(id)) return program_.usageOf(id).seconds;
    return nodes_[id].seconds / program_.platform().speed(pen.core);
  }

  /// Calls `drawRound` with a round's fraction of the whole, until one leaves a gap, and then skips the rest.
  template <class Draw> bool repeat(double times, double seconds, Pen& pen, Draw drawRound) {
    const double rounds = wholeRuns(times);
    Pen end = pen;
    end.skip(seconds);
    for (std::int64_t round = 1; double(round) <= rounds; ++round) {
      if (drawRound(1 / rounds) &&
          (++rounds_ <= stepsPerSpan * (sequentialAllowance_ + allowance_) || rounds == 1))
        continue;
      simulation_.isAbridged |= double(round) < rounds;
      if (double(round) < rounds) pen.time = std::max(pen.time, end.time);
      return false;
    }
    return true;
  }

  bool drawChildren(NodeId parent, std::span<const NodeId> children, double share, Pen& pen) {
    const auto isRepeated = [&](NodeId id) { return nodes_[id].runs > nodes_[parent].runs; };
    bool isWhole = true;
    while (!children.empty()) {
      const auto count =
          std::max<std::size_t>(std::ranges::find_if_not(children, isRepeated) - children.begin(), 1);
      isWhole &=
          count == 1 ? drawOwed(children.front(), share, pen) : drawInTurn(children.first(count), share, pen);
      children = children.subspan(count);
    }
    return isWhole;
  }

  /// There are as many rounds as the median child has runs.
  bool drawInTurn(std::span<const NodeId> children, double share, Pen& pen) {
    std::vector<double> runs;
    double seconds = 0;
    for (const NodeId child : children) {
      runs.push_back(nodes_[child].runs * share);
      seconds += secondsOf(child, pen) * share;
    }
    std::ranges::sort(runs);
    return repeat(runs[(runs.size() - 1) / 2], seconds, pen, [&](double fraction) {
      bool isWhole = true;
      for (const NodeId child : children) isWhole &= drawOwed(child, share * fraction, pen);
      return isWhole;
    });
  }

  /// Draws the whole runs that have come due. In a part, a fraction of one must do.
  bool drawOwed(NodeId id, double share, Pen& pen) {
    const double total = wholeRuns(runsOf(id));
    if (pen.stretch) return draw(id, share, pen);
    double& owed = progress_[id].owedRuns;
    owed += share * total;
    const double due = std::floor(owed + 1e-6);
    owed -= due;
    return due <= 0 || draw(id, due / total, pen);
  }

  bool drawSequential(NodeId id, double profiledSeconds, Pen& pen) {
    const double start = pen.time;
    pen.skip(profiledSeconds / program_.platform().speed(pen.core));
    if (profiledSeconds <= 0) return true;
    sequentialSpans_ += addSpan(pen.caller, {start, pen.time, Activity::Working, kernel(nodes_[id].name)});
    return sequentialSpans_ < sequentialAllowance_;
  }

  bool drawRegion(NodeId id, const Section& section, double share, Pen& pen) {
    const Replay& replay = section.replay;
    if (replay.verdict != Verdict::Parallel &&
        std::ranges::all_of(section.nested, &std::vector<NodeId>::empty))
      return drawSequential(id, nodes_[id].seconds * share, pen);
    const double seconds = replay.tally.seconds * share;
    Progress& progress = progress_[id];
    const double runs = runsOf(id);
    return repeat(wholeRuns(runs) * share, seconds, pen, [&](double fraction) {
      const bool hasTrace = pen.stretch || progress.runs < replay.traces.size();
      if (!hasTrace || !hasRoom(progress)) return leaveGap(seconds * fraction, pen);
      const Trace& trace = replay.traces[progress.runs++ % replay.traces.size()];
      const double length = trace.seconds + replay.omittedSeconds;
      const double scale =
          pen.stretch && length > 0 ? *pen.stretch * seconds * fraction / length : runs / wholeRuns(runs);
      const Clock clock{pen.time, scale, trace.seconds / 2, replay.omittedSeconds};
      const bool isWhole = drawTrace(section, trace, clock, pen, progress);
      pen.time += length * scale;
      simulation_.isAbridged |= !isWhole;
      return isWhole;
    });
  }

  bool leaveGap(double seconds, Pen& pen) {
    pen.skip(seconds);
    simulation_.isAbridged = true;
    return false;
  }

  bool drawTrace(const Section& section, const Trace& trace, const Clock& clock, const Pen& pen,
                 Progress& progress) {
    double drawnUntil = 0;
    auto span = trace.spans.begin();
    for (; span != trace.spans.end() && hasRoom(progress); ++span, ++progress.visits) {
      const bool isLate = span->start >= clock.middle;
      const Simulation::Span placed{clock.at(span->start, isLate), clock.at(span->end, isLate),
                                    span->activity};
      progress.spans += span->activity == Activity::Working ? drawWork(section, *span, placed, pen)
                                                            : addSpan(pen.thread(span->thread), placed);
      drawnUntil = std::max(drawnUntil, span->end);
    }
    drawChanges(section, trace, clock, drawnUntil);
    return span == trace.spans.end() && clock.omitted <= 0;
  }

  void drawChanges(const Section& section, const Trace& trace, const Clock& clock, double until) {
    const Signals& signals = signals_.at(section.replay.setup.region.node);
    const auto placed = [&](const Trace::Change& change) {
      return Simulation::Change{clock.at(change.time, change.time >= clock.middle), change.value};
    };
    for (const Trace::Change& change : trace.fills)
      if (change.time <= until)
        simulation_.fifos[signals.firstFifo + change.index].fill.push_back(placed(change));
    for (const Trace::Change& change : trace.skews)
      if (const auto skew = signals.skews[change.index]; skew && change.time <= until)
        simulation_.skews[*skew].values.push_back(placed(change));
  }

  /// Gives each part of the stage its share of the span. Returns the spans that it adds for them.
  std::size_t drawWork(const Section& section, const Trace::Span& span, Simulation::Span placed,
                       const Pen& pen) {
    const Replay& replay = section.replay;
    const std::span<const std::size_t> parts = replay.setup.stages[span.stage].parts;
    const double total = replay.workload.seconds(parts, span.range);
    const double start = placed.start;
    const double end = placed.end;
    double done = 0;
    std::size_t count = 0;
    for (const std::size_t& part : parts) {
      done += replay.workload.seconds({&part, 1}, span.range);
      placed.end = &part == &parts.back()
                       ? end
                       : std::min(start + (end - start) * (total > 0 ? done / total : 0), end);
      placed.kernel = kernel(replay.setup.region.parts[part].name);
      count += section.nested[part].empty() ? addSpan(pen.thread(span.thread), placed)
                                            : drawNested(section, span, part, placed, pen);
      placed.start = placed.end;
    }
    return count;
  }

  /// The part's own code comes first, and then the nodes in it. If they leave a gap, the rest shows as the
  /// part itself, and this run of the region is the last that is drawn.
  std::size_t drawNested(const Section& section, const Trace::Span& span, std::size_t part,
                         Simulation::Span placed, const Pen& outer) {
    const Setup& setup = section.replay.setup;
    Pen pen{placed.start, outer.thread(span.thread), outer.thread(section.firstHelpers[span.thread]),
            setup.layout.threads[span.thread]};
    double own = setup.region.parts[part].seconds;
    double inner = 0;
    for (const NodeId id : section.nested[part]) {
      own -= nodes_[id].seconds;
      inner += secondsOf(id, pen);
    }
    own = std::max(own, 0.0) / program_.platform().speed(pen.core);
    if (placed.end <= placed.start || own + inner <= 0) return 0;
    const double share = double(span.range.count) / setup.region.iterations;
    pen.stretch = (placed.end - placed.start) / ((own + inner) * share);
    pen.skip(own * share);
    addSpan(pen.caller, {placed.start, pen.time, Activity::Working, placed.kernel});
    const auto isDrawn = [&](NodeId id) { return draw(id, share, pen); };
    if (std::ranges::all_of(section.nested[part], isDrawn)) return 1;
    addSpan(pen.caller, placed);
    progress_[setup.region.node].runs = section.replay.traces.size();
    simulation_.isAbridged = true;
    return 1;
  }

  /// Returns 1, unless the span is empty or only prolongs the one before.
  std::size_t addSpan(int thread, Simulation::Span span) {
    std::vector<Simulation::Span>& spans = simulation_.threads[thread].spans;
    const double rounding = span.end * 1e-13;
    const bool follows = !spans.empty() && span.start <= spans.back().end + rounding;
    if (follows) span.start = spans.back().end;
    if (span.end <= span.start + rounding) return 0;
    if (follows && spans.back().activity == span.activity && spans.back().kernel == span.kernel) {
      spans.back().end = span.end;
      return 0;
    }
    spans.push_back(span);
    return 1;
  }

  int kernel(const std::string& name) {
    const auto [entry, isNew] = kernels_.try_emplace(name, int(kernels_.size()));
    if (isNew) simulation_.kernels.push_back(name);
    return entry->second;
  }

  const Program& program_;
  const std::vector<Node>& nodes_;
  const std::map<NodeId, Signals>& signals_;
  Simulation& simulation_;
  std::size_t allowance_; ///< For each region.
  std::size_t sequentialAllowance_;
  std::size_t sequentialSpans_ = 0;
  std::size_t rounds_ = 0; ///< Some draw nothing, so spans alone do not bound them.
  std::map<NodeId, Progress> progress_;
  std::map<std::string_view, int> kernels_;
};

} // namespace

void drawTimeline(const Program& program, const std::map<NodeId, Signals>& signals, Core main,
                  std::size_t mostSpans, Simulation& simulation) {
  Pen pen{.core = main};
  Timeline(program, signals, mostSpans, simulation).draw(0, 1, pen);
  // A nested pipeline may have run on several threads at once.
  for (Simulation::Fifo& fifo : simulation.fifos)
    std::ranges::stable_sort(fifo.fill, {}, &Simulation::Change::time);
  for (Simulation::Skew& skew : simulation.skews)
    std::ranges::stable_sort(skew.values, {}, &Simulation::Change::time);
}

} // namespace heddle::model::sim

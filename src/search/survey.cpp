#include "search/survey.h"

#include "ir/walk.h"
#include "plan/place.h"
#include "search/irregular_choice.h"
#include "search/realize.h"
#include "strategy/loop/loop.h"
#include "strategy/tasks/tasks.h"

#include <algorithm>

namespace heddle::search {
namespace {

using plan::Strategy;
namespace pipeline = strategy::pipeline;

/// A run that is shorter than this on the profiling machine repays threads on no platform.
constexpr double leastRun = 1e-6;
/// An iteration of a pipeline must reach one of these, by estimate or in seconds.
constexpr double leastOperations = 150;
constexpr double leastIteration = 50e-9;
/// Fewer executions do not repay an inspection.
constexpr unsigned leastInspectedRuns = 8;

class Surveyor {
public:
  Surveyor(const analysis::Facts& facts, const ir::Builder& build, const model::Measured& measured,
           Options options)
      : facts_(facts), build_(build), measured_(measured), options_(std::move(options)),
        loops_(facts, options_) {
    // The profile says what is too small.
    options_.force = Strategy::Loop;
  }

  std::deque<Site> sites;

  void addLoop(const analysis::Loop& loop) {
    const Candidate& candidate = loops_.study(loop, 0, true);
    if (!candidate.refusals.empty()) return;
    const plan::Section section{.block = plan::placeOf(*loop.function, *loop.stmt),
                                .schedule = strategy::loop::proposeSchedule(candidate.estimate),
                                .reassociate = candidate.facts->regroupsFloats};
    if (builds([&](Realizer& trial) { trial.addLoop(*candidate.facts, candidate.estimate, section); }))
      sites.push_back(loopSite(*candidate.facts, section, measured_));
  }

  void addIrregular(const analysis::Loop& loop) {
    if (!mayBeIrregular(loops_.study(loop, 0, true))) return;
    builds([&](Realizer& trial) {
      plan::Section section{.block = plan::placeOf(*loop.function, *loop.stmt),
                            .strategy = Strategy::Irregular};
      const auto study = strategy::irregular::study(facts_, build_, loop, section);
      section.executor = study->executor;
      trial.addIrregular(*study, section);
      sites.push_back(loopSite(*study->loop, section, measured_));
    });
  }

  void addPipeline(const analysis::Loop& loop) {
    if (loops_.exclusion(*loop.stmt)) return;
    const plan::Section section{.block = plan::placeOf(*loop.function, *loop.stmt),
                                .strategy = Strategy::Pipeline};
    for (const bool rewrites : {true, false}) try {
        const auto study =
            std::make_shared<pipeline::Study>(pipeline::study(facts_, build_, loop, section, rewrites));
        Site site = pipelineSite(build_, study, section, {}, measured_);
        if (site.parts.size() < 2 || isTooFine(site)) return;
        // The finest cut passes on the most, so it is the hardest to build. Lowering drops copies from the
        // study, but the site has its shape by now.
        plan::Section finest = section;
        nameThreads(study->stream, site.parts, false, finest);
        if (finest.threads.size() > mostStages)
          finest.threads = proposeThreads(study->stream, study->order, true).threads;
        if (finest.threads.empty()) return;
        Realizer(facts_, build_, Backend::Threads).addPipeline(*study, finest);
        return sites.push_back(std::move(site));
      } catch (const transform::Declined& declined) {
        if (declined.refusal.reason != analysis::Reason::CannotMove) return;
      } catch (const plan::PlanError&) {
        return;
      }
  }

  void addTasks(const ir::Function& function) {
    const auto weigh = [&](const ir::Stmt& stmt) {
      const double seconds = measured_.seconds(stmt);
      return seconds < leastShare * measured_.total() ? 0 : seconds;
    };
    ir::forEachStmt(*function.body, [&](const ir::Stmt& block) {
      for (const plan::Section& section : strategy::tasks::propose(facts_, build_, function, block, weigh)) {
        if (!builds([&](Realizer& trial) { trial.addTasks(section); })) continue;
        Site site = tasksSite(facts_, build_, section, measured_);
        if (std::ranges::none_of(site.statements, [&](const ir::Stmt* stmt) { return isExcluded(*stmt); }))
          sites.push_back(std::move(site));
      }
    });
  }

private:
  static constexpr std::size_t mostStages = 24;

  /// In such stages, calls and lost vectorization cost more than the model can tell.
  bool isTooFine(const Site& site) const {
    double operations = 0, iterations = 0;
    for (const model::Shape::Piece& piece : site.shape.pieces) operations += piece.estimate;
    for (std::size_t context = 0; context < measured_.size(); ++context)
      if (measured_.code(context).stmt == site.shape.loop)
        iterations += double(measured_[context].iterations);
    return operations < leastOperations &&
           (iterations == 0 || measured_.seconds(*site.shape.loop) < leastIteration * iterations);
  }

  bool builds(const std::function<void(Realizer&)>& add) const {
    try {
      Realizer trial(facts_, build_, options_.backend);
      add(trial);
      return true;
    } catch (const transform::Declined&) {
      return false;
    }
  }

  bool isExcluded(const ir::Stmt& stmt) const {
    return !options_.only.empty() || std::ranges::any_of(analysis::loopsIn(stmt), [&](const ir::Stmt* loop) {
      return loops_.exclusion(*loop).has_value();
    });
  }

  const analysis::Facts& facts_;
  const ir::Builder& build_;
  const model::Measured& measured_;
  Options options_;
  LoopChoice loops_;
};

bool isWorthALook(const model::Measured& measured, std::size_t context) {
  const model::Profile::Node& node = measured[context];
  return measured.code(context).node && node.seconds >= leastShare * measured.total() &&
         node.seconds >= leastRun * double(node.runs);
}

} // namespace

std::deque<Site> survey(const analysis::Facts& facts, const ir::Builder& build,
                        const model::Measured& measured, const Options& options,
                        const std::set<plan::Strategy>& strategies) {
  if (hasOwnThreads(facts.program)) return {};
  const auto applies = [&](Strategy strategy) {
    return strategies.contains(strategy) &&
           (options.backend == Backend::Threads || strategy == Strategy::Loop);
  };
  Surveyor surveyor(facts, build, measured, options);
  std::set<const ir::Function*> functions;
  std::set<const ir::Stmt*> loops;
  for (std::size_t context = 0; context < measured.size(); ++context) {
    if (!isWorthALook(measured, context)) continue;
    const model::Measured::Code& code = measured.code(context);
    if (applies(Strategy::Tasks) && functions.insert(code.function).second) surveyor.addTasks(*code.function);
    if (measured[context].iterations <= measured[context].runs || !loops.insert(code.stmt).second) continue;
    if (applies(Strategy::Loop)) surveyor.addLoop({code.function, code.stmt});
    if (applies(Strategy::Irregular) && measured[context].runs >= leastInspectedRuns)
      surveyor.addIrregular({code.function, code.stmt});
    if (applies(Strategy::Pipeline)) surveyor.addPipeline({code.function, code.stmt});
  }
  return std::move(surveyor.sites);
}

} // namespace heddle::search

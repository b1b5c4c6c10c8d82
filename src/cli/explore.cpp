// `heddle explore`: profiles, searches, checks the finalists, and writes the front.
#include "cli/commands.h"
#include "cli/contest.h"
#include "cli/finalists.h"
#include "cli/package.h"
#include "cli/profiler.h"
#include "cli/progress.h"
#include "cli/status.h"
#include "cli/tuning.h"
#include "report/sections.h"

#include <fmt/format.h>

#include <algorithm>
#include <iostream>

namespace heddle::cli {
namespace {

constexpr std::size_t spansOnPage = 1500;
/// Timings of a shorter run are mostly those of starting a process.
constexpr double shortRun = 0.02;
/// The share of the time from which an affine region is tuned.
constexpr double tunedShare = 0.1;

/// After the file with `main`, or after its folder if the file is called that.
std::string programName(const ir::Program& program, fs::path source) {
  for (const ir::Unit* unit : program.units)
    if (std::ranges::count(unit->functions, "main", &ir::Function::name) > 0) source = unit->file->path;
  return source.stem() == "main" ? normalPath(source).parent_path().filename() : source.stem();
}

class Expedition {
public:
  explicit Expedition(const Request& request)
      : request_(request), project_(loadProject(request, {"-ffp-contract=off"})), options_(request.options) {
    protectOriginals(project_, request.outputDirectory);
    checkOutputDirectory(request.outputDirectory);
    project_.job.options.profile.reset();
    project_.job.options.platform.reset();
    found.platform = search::platformOf(options_);
  }

  report::Exploration found;
  std::string shortfall;

  void run() {
    const Progress progress;
    usual_ = translateAndRemark(project_, request_);
    progress.show("training", 0.05);
    if (!request_.training.commands.empty()) contest_.emplace(request_, project_);
    progress.show("profiling", 0.15);
    if (!options_.profile)
      options_.profile = std::make_shared<model::Profile>(
          profileProject(project_, request_.training.commands, Timeout(request_.training.timeout)));
    search([&](double share) { progress.show(share < 1 ? "searching" : "simulating", 0.3 + 0.2 * share); });
    describe();
    choose();
    progress.show("timing the finalists", 0.6);
    if (contest_ && found.platform.isHost) {
      measure();
      progress.show("tuning the blocks", 0.8);
      tuneFastest();
    }
    if (contest_) contest_->leaveSequentialOutput();
    number();
  }

  FileSet files() const {
    FileSet files{{"front.json", toFrontJson(found)},
                  {"report.html", toHtml(found)},
                  {"profile", toBytes(*options_.profile)},
                  {"fastest.parspec", found.points[found.fastest].parSpec}};
    for (const report::Exploration::Point& point : found.points)
      if (!point.path.empty()) files[point.path] = point.parSpec;
    if (!shortfall.empty()) return files;
    const Translation picked = translate(following(project_.job, explored_.predictions[found.picked].plan));
    for (auto& [name, bytes] : packageOf(project_, picked)) files["picked" / name] = std::move(bytes);
    return files;
  }

private:
  void search(std::function<void(double)> onProgress) {
    search::Settings settings = request_.settings;
    settings.mapping = options_.mapping;
    settings.mostCores = request_.wish.mostCores;
    settings.mostLatency = request_.wish.mostLatency;
    settings.onProgress = std::move(onProgress);
    const auto work = [&](search::Explorer& explorer) {
      explored_ = explorer.explore(settings, usual_.outcome, spansOnPage);
    };
    runOnLargeStack(
        [&] {
          checkProfileFits(*options_.profile, *usual_.program, options_.profileFile);
          search::withExplorer(*usual_.program, options_, work);
        },
        reportCrash);
    throwIfInterrupted();
  }

  void describe() {
    found.program = programName(*usual_.program, project_.job.sources.front().path);
    for (const ir::Unit* unit : usual_.program->units) found.sources.push_back(unit->file);
    found.sequential = explored_.predictions.front().cost;
    found.statistics = explored_.statistics;
    for (const search::Prediction& each : explored_.predictions)
      found.points.push_back({.name = fmt::format("p{:02}", found.points.size()),
                              .parSpec = toParSpec(each.plan),
                              .cost = each.cost,
                              .isDominated = each.isDominated,
                              .sections = report::sectionsOf(*usual_.program, each),
                              .simulation = each.simulation});
    for (const auto& [loop, share, refusals] : explored_.leftovers)
      found.leftovers.push_back({loop.stmt->location, loop.function->name, share, refusals});
    if (!explored_.affineShares.empty()) found.notes.emplace_back(report::affineCaveat);
  }

  /// Whether the user wants the fastest point, and this one is within their limits.
  bool isWished(std::size_t index) const {
    return request_.wish.goal == search::Goal::Fastest &&
           search::pick(std::span(&found.points[index].cost, 1), found.sequential, request_.wish)
               .shortfall.empty();
  }

  void choose() {
    std::vector<std::size_t> front;
    std::vector<model::Cost> costs;
    for (std::size_t index = 0; index < found.points.size(); ++index) {
      if (found.points[index].isDominated) continue;
      front.push_back(index);
      costs.push_back(found.points[index].cost);
    }
    found.fastest = front[search::pick(costs, found.sequential, {}).index];
    const search::Picked picked = search::pick(costs, found.sequential, request_.wish);
    found.picked = front[picked.index];
    if (explored_.predictions[found.fastest].losesAffine) {
      const auto rank = [&](std::size_t index) {
        return std::pair(explored_.predictions[index].losesAffine, found.points[index].cost.seconds);
      };
      const std::size_t keeper = std::ranges::min(front, {}, rank);
      if (found.picked == found.fastest && isWished(keeper)) found.picked = keeper;
      found.fastest = keeper;
    }
    shortfall = picked.shortfall;
  }

  void measure() {
    const std::vector<std::size_t> finalists = finalistsOf(explored_, found.picked);
    std::vector<Contest::Entrant> entrants;
    entrants.reserve(finalists.size());
    for (const std::size_t index : finalists)
      entrants.push_back({found.points[index].name, explored_.predictions[index].plan});
    std::map<std::size_t, double> speedups;
    for (const double speedup : contest_->race(entrants))
      speedups.emplace(finalists[speedups.size()], speedup);
    for (const auto& [index, speedup] : speedups) found.points[index].measuredSpeedup = speedup;
    found.points.front().measuredSpeedup = 1;

    found.fastest = winnerOf(explored_, speedups);
    found.points[found.fastest].isDominated = false;
    if (isWished(found.fastest)) {
      found.picked = found.fastest;
      shortfall.clear();
    }
    if (found.fastest == 0 && !finalists.empty())
      found.notes.emplace_back("No plan was measurably faster than the sequential program.");
    if (contest_->seconds() < shortRun && !finalists.empty())
      found.notes.push_back(
          fmt::format("The training run takes only {:.0f} ms; a longer one would time the plans better.",
                      1000 * contest_->seconds()));
  }

  void tuneFastest() {
    plan::Plan& plan = explored_.predictions[found.fastest].plan;
    const auto shareOf = [&](std::size_t index) {
      const plan::Section& section = plan.sections[index];
      return section.strategy == plan::Strategy::Affine ? explored_.affineShares[toText(section.block)] : 0;
    };
    std::vector<std::size_t> hot;
    for (std::size_t index = 0; index < plan.sections.size(); ++index)
      if (shareOf(index) >= tunedShare && contest_->seconds() >= shortRun) hot.push_back(index);
    std::ranges::stable_sort(hot, std::greater{}, shareOf);
    const std::optional<Tuned> tuned = tune(*contest_, project_.job, plan, hot);
    if (!tuned) return;
    report::Exploration::Point& point = found.points[found.fastest];
    plan = tuned->plan;
    point.parSpec = toParSpec(plan);
    point.measuredSpeedup = tuned->speedup;
    found.notes.push_back(fmt::format("The block sizes of {} were tuned by measurement.", point.name));
  }

  /// Gives the points on the front their files.
  void number() {
    for (report::Exploration::Point& point : found.points) {
      if (!point.isDominated) point.path = fmt::format("plans/{}.parspec", point.name);
      point.command = commandFor(point.isDominated ? fs::path(point.name + ".parspec")
                                                   : request_.outputDirectory / point.path);
    }
    if (!shortfall.empty()) found.notes.push_back(shortfall);
  }

  std::string commandFor(const fs::path& plan) const {
    Words ours{"--plan", plan};
    for (const fs::path& file : options_.effectsFiles) ours += Words{"--effects", file};
    if (options_.backend == search::Backend::OpenMp) ours += Words{"--emit", "openmp"};
    if (!request_.buildDirectory.empty()) ours += Words{"-p", request_.buildDirectory};
    const std::string folder = found.program + '-' + plan.stem().string();
    return shellJoin(Words{"heddle", "parallelize"} + request_.sources + ours + Words{"-o", folder, "--"} +
                     request_.compilerArguments + Words{"-ffp-contract=off"}) +
           " && " + shellJoin({"make", "-C", folder});
  }

  const Request& request_;
  Project project_;
  search::Options options_;
  Translation usual_; ///< With the default plan.
  std::optional<Contest> contest_;
  search::Explored explored_;
};

} // namespace

int explore(const Request& request) {
  Expedition expedition(request);
  expedition.run();
  writeOutputDirectory(request.outputDirectory, expedition.files());
  if (request.json)
    std::cout << toFrontJson(expedition.found);
  else
    std::cout << toTable(expedition.found)
              << fmt::format("\nThe report is {}\n", (request.outputDirectory / "report.html").string());
  if (!expedition.shortfall.empty()) throw InputError(expedition.shortfall);
  return status::done;
}

} // namespace heddle::cli

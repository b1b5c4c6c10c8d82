#include "search/genetic/shortlist.h"

#include "model/objectives.h"
#include "search/genetic/simplify.h"

#include <algorithm>
#include <cmath>
#include <numeric>

namespace heddle::search::genetic {
namespace {

using Solutions = std::vector<Solution>;

constexpr std::size_t mostLosers = 60;
/// A loser that is this many times slower than every solution would only stretch a plot.
constexpr double hopeless = 2;

bool contains(const Indices& indices, std::size_t index) {
  return std::ranges::find(indices, index) != indices.end();
}

Solutions only(const Solutions& solutions, const Indices& indices) {
  Solutions chosen;
  for (const std::size_t index : indices) chosen.push_back(solutions[index]);
  return chosen;
}

void sortSlowestFirst(std::span<Solution> solutions) {
  std::ranges::stable_sort(solutions, std::greater{}, [](const Solution& s) { return s.cost.seconds; });
}

class Editor {
public:
  Editor(const model::TaskGraph& graph, const Machine& machine)
      : graph_(graph), machine_(machine), settings_(machine.settings), axes_(settings_.objectives) {}

  Front edit(const Findings& findings) const {
    const Solutions all = solutionsIn(findings.menus);
    Solutions finalists = finalistsOf(all);
    const Ruler ruler(axes_, pointsOf(undominated(finalists)));
    for (Solution& finalist : finalists) simplify(finalist, graph_, machine_, ruler);
    Front front{.solutions = thinned(merged(undominated(finalists), ruler)),
                .statistics = findings.statistics};
    front.dominated = losers(front.solutions, finalists, others(all, findings.samples));
    sortSlowestFirst(std::span(front.solutions).subspan(1));
    sortSlowestFirst(front.dominated);
    return front;
  }

private:
  /// Here and in the lists that are made from it, the plain sequential program is the first.
  Solutions solutionsIn(const std::vector<Menu>& menus) const {
    Solutions solutions;
    for (std::size_t core = 0; core < (settings_.choosesCores ? menus.size() : 1); ++core)
      for (const Option& option : menus[core]) solutions.push_back(solutionOf(option, machine_.cores[core]));
    return solutions;
  }

  Solution solutionOf(const Option& option, model::Core main) const {
    model::Scenario scenario{main};
    for (const auto& layout : option.layouts) scenario.layouts.push_back(*layout);
    std::ranges::sort(scenario.layouts, {}, &model::Layout::region);
    const model::Cost cost = model::predict(graph_, scenario, machine_.platform);
    return {std::move(scenario), cost};
  }

  /// More than are wanted, since some will turn out to be the same.
  Solutions finalistsOf(const Solutions& all) const {
    const Indices kept = withFastest({0}, all, [](Kind kind) { return kind; });
    const std::size_t most = 2 * std::clamp(settings_.mostSolutions, 2 * kindCount, SIZE_MAX / 2);
    return only(all, thin(pointsOf(all), axes_, {most, settings_.resolution / 4}, kept));
  }

  Solutions undominated(const Solutions& solutions) const {
    Solutions kept{solutions.front()};
    std::ranges::copy_if(solutions.begin() + 1, solutions.end(), std::back_inserter(kept),
                         [&](const Solution& solution) { return !isDominated(solution, solutions); });
    return kept;
  }

  /// Of solutions that can hardly be told apart, the simplest stays.
  Solutions merged(Solutions solutions, const Ruler& ruler) const {
    std::ranges::stable_sort(solutions, {}, [](const Solution& s) { return complexityOf(s.scenario); });
    Solutions kept;
    std::vector<Point> points;
    for (Solution& solution : solutions) {
      const Point point = ruler(axes_.pointOf({solution.cost}));
      const auto isNear = [&](const Point& other) {
        return ruler.distance(point, other) <= settings_.resolution;
      };
      if (std::ranges::any_of(points, isNear)) continue;
      points.push_back(point);
      kept.push_back(std::move(solution));
    }
    return kept;
  }

  Solutions thinned(const Solutions& solutions) const {
    const std::vector<Point> points = pointsOf(solutions);
    const std::size_t most = std::max<std::size_t>(settings_.mostSolutions, 1);
    const Indices extremes = thin(points, axes_, {1 + axes_.size(), HUGE_VAL}, {0});
    Indices kept =
        withFastest(extremes, solutions, [](Kind kind) { return isPipeline(kind) ? Kind::Pipelines : kind; });
    kept.resize(std::min(kept.size(), most));
    return only(solutions, thin(points, axes_, {most, settings_.resolution}, kept));
  }

  /// What else is worth a grey point: the menus' rest, and single regions in an otherwise sequential program.
  Solutions others(Solutions all, const Menu& samples) const {
    for (const Option& sample : samples) all.push_back(solutionOf(sample, {}));
    return all;
  }

  /// The fastest of each kind and mapping unless a winner is that, and then dominated ones that lie apart.
  Solutions losers(const Solutions& winners, const Solutions& finalists, Solutions others) const {
    const double slowest =
        std::ranges::max(winners, {}, [](const Solution& s) { return s.cost.seconds; }).cost.seconds;
    std::erase_if(others, [&](const Solution& solution) {
      return solution.cost.seconds > hopeless * slowest || solution.scenario.layouts.empty() ||
             !isDominated(solution, winners);
    });
    Solutions all = winners;
    all.insert(all.end(), finalists.begin(), finalists.end());
    all.insert(all.end(), others.begin(), others.end());
    Indices fastest = withFastest({}, all, [](Kind kind) { return kind; });
    std::erase_if(fastest, [&](std::size_t index) { return index < winners.size(); });
    Solutions pool = only(all, fastest);
    std::iota(fastest.begin(), fastest.end(), 0);
    pool.insert(pool.end(), others.begin(), others.end());
    return only(pool, scatter(pointsOf(pool), axes_, {mostLosers, settings_.resolution}, fastest));
  }

  /// Adds the fastest solution of each group of parallel kinds. The first wins a tie.
  Indices withFastest(Indices kept, const Solutions& solutions, Kind (*groupOf)(Kind)) const {
    std::array<std::optional<std::size_t>, kindCount> fastest;
    for (std::size_t i = 0; i < solutions.size(); ++i) {
      const Kind kind = kindOf(solutions[i].scenario);
      std::optional<std::size_t>& best = fastest[static_cast<std::size_t>(groupOf(kind))];
      if (kind != Kind::Sequential && (!best || solutions[i].cost.seconds < solutions[*best].cost.seconds))
        best = i;
    }
    for (const std::optional<std::size_t> best : fastest)
      if (best && !contains(kept, *best)) kept.push_back(*best);
    return kept;
  }

  Kind kindOf(const model::Scenario& scenario) const {
    Kind kind = Kind::Sequential;
    for (const model::Layout& layout : scenario.layouts)
      kind = join(kind, genetic::kindOf(graph_.regions[layout.region], layout));
    return kind;
  }

  bool isDominated(const Solution& solution, const Solutions& rivals) const {
    return std::ranges::any_of(rivals, [&](const Solution& rival) {
      return dominates(rival.cost, solution.cost, settings_.objectives);
    });
  }

  std::vector<Point> pointsOf(const Solutions& solutions) const {
    std::vector<Point> points;
    for (const Solution& solution : solutions) points.push_back(axes_.pointOf({solution.cost}));
    return points;
  }

  const model::TaskGraph& graph_;
  const Machine& machine_;
  const Settings& settings_;
  const Axes axes_;
};

} // namespace

Front shortlist(const Findings& findings, const model::TaskGraph& graph, const Machine& machine) {
  return Editor(graph, machine).edit(findings);
}

} // namespace heddle::search::genetic

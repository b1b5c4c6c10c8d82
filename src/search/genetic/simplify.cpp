#include "search/genetic/simplify.h"

#include "model/objectives.h"

#include <utility>

namespace heddle::search::genetic {
namespace {

class Simplifier {
public:
  Simplifier(Solution& solution, const model::TaskGraph& graph, const Machine& machine, const Ruler& ruler)
      : solution_(solution), graph_(graph), machine_(machine), ruler_(ruler), start_(pointOf(solution.cost)) {
  }

  void run() {
    std::vector<model::Layout>& layouts = solution_.scenario.layouts;
    dropRegions();
    bool hasChanged = reset(solution_.scenario.main);
    for (model::Layout& layout : layouts) {
      hasChanged |= reset(layout.batch, &layout);
      hasChanged |= reset(layout.depth, &layout);
      hasChanged |= reset(layout.schedule, &layout);
    }
    if (hasChanged) dropRegions();
  }

private:
  void dropRegions() {
    for (bool hasDropped = true; std::exchange(hasDropped, false);)
      for (std::size_t i = solution_.scenario.layouts.size(); i-- > 0;) hasDropped |= drop(i);
  }

  bool drop(std::size_t index) {
    std::vector<model::Layout>& layouts = solution_.scenario.layouts;
    model::Layout layout = std::move(layouts[index]);
    const auto place = layouts.erase(layouts.begin() + index);
    if (accept()) return true;
    layouts.insert(place, std::move(layout));
    return false;
  }

  /// Tries the default for a value of the scenario, or of one of its layouts.
  template <class Value> bool reset(Value& value, const model::Layout* layout = nullptr) {
    if (value == Value{}) return false;
    const Value before = std::exchange(value, Value{});
    const bool isAdmitted =
        !layout || !model::whyNotAdmitted(graph_.regions[layout->region], *layout, machine_.platform);
    if (isAdmitted && accept()) return true;
    value = before;
    return false;
  }

  /// Takes the scenario as it now is, if it is good enough.
  bool accept() {
    const Settings& settings = machine_.settings;
    const model::Cost cost = model::predict(graph_, solution_.scenario, machine_.platform);
    if (settings.mostLatency && cost.latency > std::max(*settings.mostLatency, 1.0)) return false;
    if (ruler_.lag(pointOf(cost), start_) > settings.resolution / 2) return false;
    solution_.cost = cost;
    return true;
  }

  Point pointOf(const model::Cost& cost) const { return ruler_(axes_.pointOf({cost})); }

  Solution& solution_;
  const model::TaskGraph& graph_;
  const Machine& machine_;
  const Ruler& ruler_;
  const Axes axes_{machine_.settings.objectives};
  const Point start_;
};

} // namespace

void simplify(Solution& solution, const model::TaskGraph& graph, const Machine& machine, const Ruler& ruler) {
  Simplifier(solution, graph, machine, ruler).run();
}

std::array<std::size_t, 3> complexityOf(const model::Scenario& scenario) {
  std::size_t choices = scenario.main != model::Core{}, threads = 0;
  for (const model::Layout& layout : scenario.layouts) {
    choices += (layout.batch != 0) + (layout.depth != 0) + (layout.schedule != plan::Schedule::Block);
    threads += layout.threads.size();
  }
  return {scenario.layouts.size(), choices, threads};
}

} // namespace heddle::search::genetic

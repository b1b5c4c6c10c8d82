#include "cli/tuning.h"

#include "cli/finalists.h"
#include "plan/blocking.h"
#include "plan/place.h"

#include <algorithm>
#include <fmt/format.h>

namespace heddle::cli {
namespace {

constexpr int mostTries = 16;
constexpr std::size_t mostInRace = 8; ///< Beside the best plan so far.

/// Doubles or halves one size of one section.
struct Move {
  std::size_t section = 0;
  const plan::BlockingField* field = nullptr;
  bool doubles = false;

  std::optional<plan::Plan> appliedTo(plan::Plan plan) const {
    std::optional<int>& size = plan.sections[section].blocking.*field->value;
    size = doubles ? *size * 2 : *size / 2;
    return size >= field->least && size <= field->most ? std::optional(std::move(plan)) : std::nullopt;
  }
};

std::deque<Move> movesFor(const plan::Plan& plan, const std::vector<std::size_t>& hot) {
  std::deque<Move> moves;
  for (const std::size_t section : hot)
    for (const plan::BlockingField& field : plan::blockingFields)
      if (plan.sections[section].blocking.*field.value && field.value != &plan::Blocking::simplicity)
        moves.insert(moves.end(), {{section, &field, false}, {section, &field, true}});
  return moves;
}

class Tuner {
public:
  Tuner(Contest& contest, const Job& job, const plan::Plan& plan, const std::vector<std::size_t>& hot)
      : contest_(contest), job_(job), plan_(plan), moves_(movesFor(plan, hot)) {}

  std::optional<Tuned> run() {
    if (moves_.empty() || !isNew(plan_)) return std::nullopt;
    while (!moves_.empty() && tries_ < mostTries) race();
    return speedup_ ? std::optional(Tuned{plan_, *speedup_}) : std::nullopt;
  }

private:
  /// Whether it can be built, and gives other code than the plans before it did.
  bool isNew(const plan::Plan& plan) {
    try {
      return texts_.insert(translate(following(job_, plan)).rewritten.texts).second;
    } catch (const plan::PlanError&) {
      return false;
    }
  }

  /// Makes the best of the next few moves. All that gained are tried again from there, that one first.
  void race() {
    std::vector<Contest::Entrant> entrants{{"'fastest'", plan_}};
    std::vector<Move> entered;
    for (; !moves_.empty() && entered.size() < mostInRace && tries_ < mostTries;
         moves_.pop_front(), ++tries_) {
      const std::optional<plan::Plan> moved = moves_.front().appliedTo(plan_);
      if (!moved || !isNew(*moved)) continue;
      entrants.push_back({fmt::format("'fastest' with other {}", moves_.front().field->keyword), *moved});
      entered.push_back(moves_.front());
    }
    if (entered.empty()) return;
    const std::vector<double> speedups = contest_.race(entrants);
    std::multimap<double, std::size_t> gainers;
    for (std::size_t i = 1; i < speedups.size(); ++i)
      if (speedups[i] > noise * speedups.front()) gainers.emplace(speedups[i], i);
    for (const auto& [speedup, i] : gainers) {
      moves_.push_front(entered[i - 1]);
      plan_ = entrants[i].plan;
      speedup_ = speedup;
    }
  }

  Contest& contest_;
  const Job& job_;
  plan::Plan plan_;
  std::optional<double> speedup_;
  std::deque<Move> moves_;
  std::set<std::vector<std::optional<std::string>>> texts_;
  int tries_ = 0;
};

} // namespace

std::optional<Tuned> tune(Contest& contest, const Job& job, const plan::Plan& plan,
                          const std::vector<std::size_t>& hot) {
  return Tuner(contest, job, plan, hot).run();
}

} // namespace heddle::cli

#include "cli/finalists.h"

#include <algorithm>
#include <fmt/format.h>

namespace heddle::cli {
namespace {

constexpr std::size_t mostSearched = 3;
/// Plans that are predicted to take this many times as long as the best are not timed.
constexpr double hopeless = 1.25;

std::set<std::string> kindOf(const plan::Plan& plan) {
  std::set<std::string> kind;
  for (const plan::Section& section : plan.sections)
    kind.insert(
        fmt::format("{} {} {}", toText(section.block), nameOf(section.strategy), plan::isStaged(section)));
  return kind;
}

} // namespace

std::vector<std::size_t> finalistsOf(const search::Explored& explored, std::size_t picked) {
  const std::vector<search::Prediction>& all = explored.predictions;
  const auto seconds = [&](std::size_t index) { return all[index].cost.seconds; };
  std::vector<std::size_t> order;
  for (std::size_t index = 0; index < all.size(); ++index)
    if (all[index].simulation && !all[index].losesAffine) order.push_back(index);
  std::ranges::stable_sort(order, {}, seconds);

  std::set<std::size_t> finalists{picked};
  std::set<std::set<std::string>> kinds;
  for (const std::size_t index : order)
    if (index != explored.byEstimates && kinds.size() < mostSearched &&
        seconds(index) <= hopeless * seconds(order.front()) && kinds.insert(kindOf(all[index].plan)).second)
      finalists.insert(index);
  if (explored.byEstimates) finalists.insert(*explored.byEstimates);
  std::erase_if(finalists, [&](std::size_t index) { return all[index].plan.sections.empty(); });
  return {finalists.begin(), finalists.end()};
}

std::size_t winnerOf(const search::Explored& explored, const std::map<std::size_t, double>& speedups) {
  std::size_t winner = 0;
  double best = noise;
  for (const auto& [index, speedup] : speedups) {
    const double score = index == explored.byEstimates && speedup > noise ? speedup * noise : speedup;
    if (score <= best || explored.predictions[index].losesAffine) continue;
    winner = index;
    best = score;
  }
  return winner;
}

} // namespace heddle::cli

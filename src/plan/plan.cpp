#include "plan/plan.h"

#include <array>
#include <set>

namespace heddle::plan {
namespace {

/// The first to have a name keeps it. The others get `stem` and their position, or their name and a number.
template <class Named> void giveNames(std::vector<Named>& items, const std::string& stem) {
  std::set<std::string> taken;
  std::vector<std::size_t> lacking;
  for (std::size_t i = 0; i < items.size(); ++i)
    if (items[i].name.empty() || !taken.insert(items[i].name).second) lacking.push_back(i);
  for (const std::size_t i : lacking) {
    std::string& name = items[i].name;
    const std::string base = name.empty() ? stem + std::to_string(i + 1) : name;
    name = base;
    for (int copy = 2; !taken.insert(name).second; ++copy) name = base + '_' + std::to_string(copy);
  }
}

} // namespace

std::string_view nameOf(Strategy strategy) {
  return std::array{"loop", "pipeline", "tasks", "affine", "irregular"}.at(
      static_cast<std::size_t>(strategy));
}

std::string_view nameOf(Schedule schedule) {
  return std::array{"block", "cyclic", "dynamic"}.at(static_cast<std::size_t>(schedule));
}

std::string_view nameOf(Executor executor) {
  return std::array{"auto", "levels", "owners", "gather"}.at(static_cast<std::size_t>(executor));
}

std::string_view nameOf(Mapping mapping) {
  return std::array{"dealt", "staged"}.at(static_cast<std::size_t>(mapping));
}

std::string_view nameOf(Place::Kind kind) {
  return std::array{"label", "loop", "statement", "call"}.at(static_cast<std::size_t>(kind));
}

Section withThreadNames(Section section) {
  giveNames(section.threads, section.strategy == Strategy::Tasks ? "task" : "stage");
  return section;
}

Plan withNames(Plan plan) {
  giveNames(plan.sections, "section");
  for (Section& section : plan.sections) section = withThreadNames(std::move(section));
  return plan;
}

} // namespace heddle::plan

#include "search/seating.h"

#include "plan/place.h"
#include "support/text.h"

#include <algorithm>
#include <fmt/format.h>
#include <fmt/ranges.h>

namespace heddle::search {

Seating::Seating(const model::Platform& platform, const plan::Plan& plan, const plan::Section& section)
    : platform_(platform), used_(platform.classes.size()) {
  section_.coreClass = section.coreClass.empty() ? plan.coreClass : section.coreClass;
  section_.level = section.level ? section.level : plan.level;
  section_.written = section.written;
}

std::size_t Seating::classOf(const plan::Thread& thread, int replica) const {
  if (thread.core) {
    int number = *thread.core + replica;
    for (std::size_t kind = 0; kind < platform_.classes.size(); ++kind) {
      number -= platform_.classes[kind].count;
      if (number < 0) return kind;
    }
    plan::fail(thread.written, fmt::format("there is no core {} on '{}', which has {}",
                                           *thread.core + replica, platform_.name, platform_.cores()));
  }
  const std::string& name = thread.coreClass.empty() ? section_.coreClass : thread.coreClass;
  const auto found = std::ranges::find(platform_.classes, name, &model::CoreClass::name);
  if (name.empty() || found != platform_.classes.end())
    return name.empty() ? 0 : found - platform_.classes.begin();
  Words names;
  for (const model::CoreClass& each : platform_.classes) names.push_back(each.name);
  plan::fail(thread.written, fmt::format("'{}' has no class of cores '{}', only: {}", platform_.name,
                                         toPrintable(name), fmt::join(names, ", ")));
}

model::Core Seating::next(const plan::Thread& thread, int replica) {
  const auto isFree = [&](std::size_t kind) { return used_[kind] < platform_.classes[kind].count; };
  const auto lastLevel = [&](std::size_t kind) { return int(platform_.classes[kind].levels.size()) - 1; };
  const int level = thread.level.value_or(section_.level.value_or(0));
  std::size_t kind = classOf(thread, replica);
  if (std::ranges::none_of(platform_.classes,
                           [&](const auto& each) { return level < std::ssize(each.levels); }))
    plan::fail(thread.written, fmt::format("'{}' has no level {}", platform_.name, level));
  for (std::size_t other = 0; !thread.core && !isFree(kind) && other < used_.size(); ++other)
    if (isFree(other)) kind = other;
  ++used_[kind];
  return {std::uint8_t(kind), std::uint8_t(std::min(level, lastLevel(kind)))};
}

} // namespace heddle::search

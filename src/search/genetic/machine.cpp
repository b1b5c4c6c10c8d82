#include "search/genetic/machine.h"

#include "model/objectives.h"
#include "model/pace.h"

#include <algorithm>

namespace heddle::search::genetic {
Machine::Machine(const model::Platform& platform, const Settings& settings)
    : platform(platform), settings(settings), classes(static_cast<int>(platform.classes.size())) {
  for (int kind = 0; kind < classes; ++kind) {
    const model::CoreClass& coreClass = platform.classes[kind];
    counts[kind] = static_cast<std::int16_t>(std::min(coreClass.count, model::mostTeam));
    levels[kind] = static_cast<std::int16_t>(settings.choosesCores ? coreClass.levels.size() : 1);
    firstOfClass_[kind] = static_cast<std::int16_t>(cores.size());
    mostCores += counts[kind];
    for (int level = 0; level < levels[kind]; ++level)
      cores.push_back({static_cast<std::uint8_t>(kind), static_cast<std::uint8_t>(level)});
  }
  mostCores = std::min({mostCores, model::mostTeam, settings.mostCores.value_or(mostCores)});
}

Outcome Machine::sequential(double seconds, model::Core core) const {
  Outcome outcome{model::sequentialCost(seconds, core, platform)};
  outcome.usage[core.kind] = 1;
  return outcome;
}

model::Core Allotment::readCore(Reader& reader, Locus kind, Locus level) {
  std::array<std::uint8_t, model::mostClasses> open{};
  int count = 0;
  for (int k = 0; k < machine_.classes; ++k)
    if (free_[k] > 0) open[count++] = k;
  const std::uint8_t chosen = open[reader.read(kind, machine_.settings.choosesCores ? count : 1)];
  --free_[chosen];
  return {chosen, static_cast<std::uint8_t>(reader.read(level, machine_.levels[chosen]))};
}

int Allotment::readReplicas(Reader& reader, Locus locus, model::Core core, int most) {
  const int extra = reader.read(locus, std::min(most, 1 + std::min<int>(spare_, free_[core.kind])));
  free_[core.kind] -= extra;
  spare_ -= extra;
  return 1 + extra;
}

const Option& Allotment::readOption(Reader& reader, Locus locus, const Menu& menu, Share& share) {
  int count = 0;
  for (const Option& option : menu) {
    if (option.outcome.cost.cores > share.cores + spare_) break;
    count += fits(option.outcome, share);
  }
  int skipped = reader.read(locus, count);
  const Option* option = menu.data();
  while (!fits(option->outcome, share) || skipped-- > 0) ++option;
  widen(share, option->outcome);
  return *option;
}

Usage Allotment::taken() const {
  Usage usage{};
  for (int k = 0; k < machine_.classes; ++k) usage[k] = machine_.counts[k] - free_[k];
  return usage;
}

bool Allotment::fits(const Outcome& outcome, const Share& share) const {
  for (int k = 0; k < machine_.classes; ++k)
    if (outcome.usage[k] > share.usage[k] + free_[k]) return false;
  return true;
}

void Allotment::widen(Share& share, const Outcome& outcome) {
  for (int k = 0; k < machine_.classes; ++k) {
    const int extra = std::max(outcome.usage[k] - share.usage[k], 0);
    share.usage[k] += extra;
    free_[k] -= extra;
  }
  spare_ -= std::max(outcome.cost.cores - share.cores, 0);
  share.cores = std::max(share.cores, outcome.cost.cores);
}

} // namespace heddle::search::genetic

#include "search/genetic/space.h"

#include <algorithm>
#include <bit>
#include <cmath>

namespace heddle::search::genetic {
namespace {

constexpr double largestBatch = 4096;

/// The iterations of a mean run, from 2 up to `most`.
unsigned tripsUpTo(const model::Region& region, double most) {
  return static_cast<unsigned>(std::max(2.0, std::min(most, std::ceil(region.iterations / region.runs))));
}

} // namespace

Space::Space(const Site& site)
    : machine_(site.machine), region_(site.region), nests_(site.nests),
      mostUsefulThreads_(static_cast<int>(tripsUpTo(region_, machine_.mostCores))),
      batches_(static_cast<int>(std::bit_width(tripsUpTo(region_, 2 * largestBatch)))) {
  layout_.region = site.id;
  layout_.stageOf.resize(region_.parts.size());
  for (std::size_t part = 0; part < nests_.size(); ++part)
    if (!nests_[part].menus.empty()) nestedParts_.push_back(part);
}

void Space::decode(Reader& reader) {
  layout_.threads.clear();
  layout_.stages.clear();
  inner_.clear();
  picks_.clear();
  helpers_ = 0;
  read(reader);
}

std::optional<Outcome> Space::evaluate() const {
  if (layout_.threads.size() < 2 || model::whyNotAdmitted(region_, layout_, machine_.platform)) return {};
  Outcome outcome{model::predict(region_, layout_, machine_.platform, inner_), usage_,
                  kindOf(region_, layout_)};
  if (outcome.cost.cores != std::ssize(layout_.threads) + helpers_) return {};
  if (machine_.settings.mostLatency && outcome.cost.latency > *machine_.settings.mostLatency) return {};
  for (const Option* pick : picks_) outcome.kind = join(outcome.kind, pick->outcome.kind);
  return outcome;
}

Option Space::option(const Outcome& outcome) const {
  Option option{outcome, {std::make_shared<const model::Layout>(layout_)}};
  for (const Option* pick : picks_)
    option.layouts.insert(option.layouts.end(), pick->layouts.begin(), pick->layouts.end());
  return option;
}

Locus Space::addFamily(std::size_t genes) {
  const Locus first = end_;
  end_ = end_ + genes;
  ++end_.family;
  return first;
}

int Space::readBatch(Reader& reader, Locus locus) const { return 1 << reader.read(locus, batches_) >> 1; }

void Space::readNests(Reader& reader, Locus first, Allotment& allotment) {
  if (nestedParts_.empty()) return;
  shares_.assign(layout_.stages.size(), {});
  for (const std::size_t part : nestedParts_) {
    const model::Stage& stage = layout_.stages[layout_.stageOf[part]];
    if (stage.threadCount > 1) continue;
    const model::Core core = layout_.threads[stage.firstThread];
    Allotment::Share& share = shares_[layout_.stageOf[part]];
    if (share.cores == 1) share.usage[core.kind] = 1;
    const Option& pick =
        allotment.readOption(reader, first + part, nests_[part].menus[machine_.indexOf(core)], share);
    if (pick.layouts.empty()) continue;
    inner_.push_back({part, nests_[part].seconds, pick.outcome.cost});
    picks_.push_back(&pick);
  }
  for (const Allotment::Share& share : shares_) helpers_ += share.cores - 1;
}

bool Space::mayMove(const std::function<bool(std::size_t)>& isChosen) const {
  model::Layout layout{.region = layout_.region,
                       .threads = {{}, {}},
                       .stages = {{.firstThread = 0}, {.firstThread = 1}},
                       .mapping = plan::Mapping::Staged};
  for (std::size_t part = 0; part < region_.parts.size(); ++part) layout.stageOf.push_back(isChosen(part));
  return model::whyNotAdmitted(region_, layout, machine_.platform) == nullptr;
}

std::vector<int> threadLadder(int most) {
  std::vector<int> ladder;
  for (int threads = 2; threads < most; threads += 1 + threads / 4) ladder.push_back(threads);
  ladder.push_back(most);
  return ladder;
}

} // namespace heddle::search::genetic

// Loops and dealt pipelines, in which a team of threads all run the same code.
#include "search/genetic/space.h"

#include <algorithm>

namespace heddle::search::genetic {
namespace {

class TeamSpace : public Space {
public:
  explicit TeamSpace(const Site& site) : Space(site) {
    for (int kind = 1; kind < machine_.classes && machine_.settings.choosesCores; ++kind)
      if (machine_.counts[kind] > 1) firstClasses_.push_back(kind);
  }

  std::vector<Genes> seeds() const override {
    std::vector<Genes> seeds;
    for (const int threads : threadLadder(mostUsefulThreads())) {
      seeds.push_back(blank().genes);
      seeds.back()[size_.index] = threads - 2;
    }
    return seeds;
  }

protected:
  /// A team either fills the classes in order, or keeps to one of the later classes.
  void readTeam(Reader& reader) {
    const int first = firstClasses_[reader.read(class_, static_cast<int>(firstClasses_.size()))];
    const int most =
        std::min<int>(mostUsefulThreads(), first == 0 ? machine_.mostCores : machine_.counts[first]);
    int left = 2 + reader.read(size_, most - 1), levels = 1;
    usage_ = {};
    for (int kind = first; left > 0; left -= usage_[kind++]) {
      usage_[kind] = static_cast<std::int16_t>(std::min<int>(left, machine_.counts[kind]));
      levels = std::max<int>(levels, machine_.levels[kind]);
    }
    const int level = reader.read(level_, levels);
    for (int kind = first; kind < machine_.classes; ++kind) {
      const model::Core core{static_cast<std::uint8_t>(kind),
                             static_cast<std::uint8_t>(std::min(level, machine_.levels[kind] - 1))};
      layout_.threads.insert(layout_.threads.end(), usage_[kind], core);
    }
  }

private:
  std::vector<int> firstClasses_{0};
  Locus class_ = addFamily(), size_ = addFamily(), level_ = addFamily();
};

class LoopSpace : public TeamSpace {
public:
  using TeamSpace::TeamSpace;

private:
  void read(Reader& reader) override {
    constexpr std::array schedules{plan::Schedule::Block, plan::Schedule::Dynamic, plan::Schedule::Cyclic};
    readTeam(reader);
    layout_.schedule = schedules[reader.read(schedule_, schedules.size())];
    layout_.stages.push_back({.threadCount = static_cast<int>(layout_.threads.size())});
  }

  Locus schedule_ = addFamily();
};

/// Each run of free parts is a stage, or is done in order with its neighbours, which saves a turn.
class DealtSpace : public TeamSpace {
public:
  using TeamSpace::TeamSpace;

  std::vector<Genes> seeds() const override {
    std::vector<Genes> seeds = TeamSpace::seeds();
    seeds.push_back(seeds.front());
    seeds.back()[batch_.index] = 1; // The least latency.
    return seeds;
  }

private:
  void read(Reader& reader) override {
    readTeam(reader);
    layout_.batch = readBatch(reader, batch_);
    bool isOrdered = true;
    for (std::size_t part = 0; part < region_.parts.size(); ++part) {
      if (region_.parts[part].isOrdered)
        isOrdered = true;
      else if (part == 0 || region_.parts[part - 1].isOrdered)
        isOrdered = layout_.stages.size() + 2 > plan::mostThreads || reader.read(absorbed_ + part, 2);
      if (part == 0 || layout_.stages.back().isOrdered != isOrdered) layout_.stages.push_back({isOrdered});
      layout_.stageOf[part] = static_cast<int>(layout_.stages.size()) - 1;
    }
  }

  Locus batch_ = addFamily(), absorbed_ = addFamily(region_.parts.size());
};

} // namespace

std::unique_ptr<Space> loopSpace(const Site& site) { return std::make_unique<LoopSpace>(site); }
std::unique_ptr<Space> dealtSpace(const Site& site) { return std::make_unique<DealtSpace>(site); }

} // namespace heddle::search::genetic

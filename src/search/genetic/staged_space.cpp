// Staged pipelines. The chromosome says before which parts a new stage starts, and then gives each stage its
// core, its replicas and what runs inside it:
//
//   parts      read  fft  scale  write
//   cuts             1    0      1       three stages: read | fft scale | write
//   replicas   0     2    .      0       the second has 1 + 2 threads
//
// A stage's genes are those of its heaviest part, so they stay with it when a cut moves, comes or goes.
#include "search/genetic/space.h"

#include <algorithm>
#include <cmath>

namespace heddle::search::genetic {
namespace {

/// The default is 2.
constexpr std::array depths{0, 1, 4, 8, 16};

/// Consecutive parts that have their own threads.
struct Group {
  std::size_t first = 0;
  std::size_t end = 0;
  std::size_t heaviest = 0;
  bool isOrdered = false;
  double seconds = 0;
};

class StagedSpace : public Space {
public:
  explicit StagedSpace(const Site& site) : Space(site) {
    layout_.mapping = plan::Mapping::Staged;
    for (std::size_t cut = 0; cut < parts_.size(); ++cut)
      mayCut_.push_back(mayMove([&](std::size_t part) { return part >= cut; }));
  }

  std::vector<Genes> seeds() const override {
    double seconds = 0;
    for (const model::Part& part : parts_) seconds += part.seconds;
    std::vector<Genes> seeds;
    // NOLINTNEXTLINE(bugprone-float-loop-counter): the steps are a geometric series
    for (double speedup = 1.02; speedup < machine_.mostCores && seconds > 0; speedup *= 1.06)
      if (auto genes = balancedFor(seconds / speedup); genes && (seeds.empty() || *genes != seeds.back()))
        seeds.push_back(std::move(*genes));
    if (seeds.empty()) return seeds;
    seeds.push_back(seeds.front());
    seeds.back()[batch_.index] = seeds.back()[depth_.index] = 1; // The least latency.
    return seeds;
  }

  void mutate(Chromosome& chromosome, Random& random) const override {
    if (!random.chance(0.3) || !moveCut(chromosome.genes, random)) mutateGenes(chromosome, random);
  }

private:
  void read(Reader& reader) override {
    readCuts(reader);
    Allotment allotment(machine_, static_cast<int>(groups_.size()));
    // A test alone gets no thread. It is a stage of its own only so that the next one can have replicas.
    if (firstPart_ > 0 && !groups_.front().isOrdered) layout_.stages.push_back({.isOrdered = true});
    for (const Group& group : groups_) readStage(reader, group, allotment);
    readNests(reader, nest_, allotment);
    usage_ = allotment.taken();
    layout_.batch = readBatch(reader, batch_);
    layout_.depth = depths[reader.read(depth_, depths.size())];
  }

  void readCuts(Reader& reader) {
    groups_.assign(1, groupAt(firstPart_));
    for (std::size_t part = firstPart_ + 1; part < parts_.size(); ++part) {
      const bool isOpen = mayCut_[part] && groups_.size() < mostGroups_;
      if (reader.read(cut_ + part, isOpen ? 2 : 1))
        groups_.push_back(groupAt(part));
      else
        extend(groups_.back());
    }
  }

  void readStage(Reader& reader, const Group& group, Allotment& allotment) {
    const model::Core core = allotment.readCore(reader, class_ + group.heaviest, level_ + group.heaviest);
    const int threads = group.isOrdered ? 1
                                        : allotment.readReplicas(reader, replicas_ + group.heaviest, core,
                                                                 mostUsefulThreads());
    for (std::size_t part = group.first; part < group.end; ++part)
      layout_.stageOf[part] = static_cast<int>(layout_.stages.size());
    layout_.stages.push_back({group.isOrdered, static_cast<int>(layout_.threads.size()), threads});
    if (threads == 1)
      layout_.threads.push_back(core);
    else
      layout_.threads.insert(layout_.threads.end(), threads, core);
  }

  Group groupAt(std::size_t part) const {
    return {part, part + 1, part, parts_[part].isOrdered, parts_[part].seconds};
  }

  void extend(Group& group) const {
    const model::Part& part = parts_[group.end];
    if (part.seconds > parts_[group.heaviest].seconds) group.heaviest = group.end;
    group.isOrdered |= part.isOrdered;
    group.seconds += part.seconds;
    ++group.end;
  }

  /// Moves parts from one stage to the next, or joins two stages. False if there is only one.
  bool moveCut(Genes& genes, Random& random) const {
    Gene* const cuts = &genes[cut_.index];
    const std::size_t count = std::count(cuts, cuts + parts_.size(), 1);
    if (count == 0) return false;
    std::size_t from = 0;
    for (std::size_t skipped = random.below(count); cuts[from] != 1 || skipped-- > 0;) ++from;
    cuts[from] = 0;
    const std::size_t step = random.chance(0.7) ? 1 : 2 + random.below(3);
    const std::size_t to = random.chance(0.5) ? from + step : from - step;
    if (to > firstPart_ && to < parts_.size() && random.chance(0.8)) cuts[to] = 1;
    return true;
  }

  /// The stages that need the fewest threads if none may work for more than `seconds`, on equal cores.
  std::optional<Genes> balancedFor(double seconds) const {
    struct Tail {
      Group group;
      double replicas = 0;
      double threads = 0; ///< With those of all later groups.
    };
    std::vector<Tail> tails(parts_.size() + 1);
    for (std::size_t first = parts_.size(); first-- > firstPart_;) {
      tails[first].threads = HUGE_VAL;
      if (first > firstPart_ && !mayCut_[first]) continue;
      for (Group group = groupAt(first); !group.isOrdered || group.seconds <= seconds; extend(group)) {
        const double replicas = std::max(1.0, std::ceil(group.seconds / seconds));
        const double threads = replicas + tails[group.end].threads;
        if (threads <= tails[first].threads) tails[first] = {group, replicas, threads};
        if (group.end == parts_.size()) break;
      }
    }
    if (tails[firstPart_].threads > machine_.mostCores) return {};
    Genes genes = blank().genes;
    for (std::size_t first = firstPart_; first < parts_.size(); first = tails[first].group.end) {
      genes[(cut_ + first).index] = first > firstPart_;
      genes[(replicas_ + tails[first].group.heaviest).index] = static_cast<Gene>(tails[first].replicas - 1);
    }
    return genes;
  }

  const std::vector<model::Part>& parts_ = region_.parts;
  const std::size_t firstPart_ = parts_.size() > 1 && parts_.front().isTestOnly ? 1 : 0;
  const std::size_t mostGroups_ = std::min<std::size_t>(machine_.mostCores, plan::mostThreads - firstPart_);
  Locus cut_ = addFamily(parts_.size()), replicas_ = addFamily(parts_.size()),
        nest_ = addFamily(parts_.size());
  Locus class_ = addFamily(parts_.size()), level_ = addFamily(parts_.size());
  Locus batch_ = addFamily(), depth_ = addFamily();
  std::vector<char> mayCut_; ///< Before each part.
  std::vector<Group> groups_;
};

} // namespace

std::unique_ptr<Space> stagedSpace(const Site& site) { return std::make_unique<StagedSpace>(site); }

} // namespace heddle::search::genetic

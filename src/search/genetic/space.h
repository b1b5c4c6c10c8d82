// All the layouts of one region, in one mapping, that a ParSpec can state, and the chromosomes that name
// them.
#pragma once

#include "model/objectives.h"
#include "search/genetic/machine.h"

namespace heddle::search::genetic {

/// How a part's `inner` nodes could run.
struct Nest {
  double seconds = 0;
  /// For each of the machine's cores, as that of the part's thread. The sequential option is the first, and
  /// the others go from few cores to many. Empty if there is nothing to choose.
  std::vector<Menu> menus;
};

struct Site {
  const Machine& machine;
  model::RegionId id;
  const model::Region& region;
  const std::vector<Nest>& nests; ///< For each part.
};

/// It holds the layout that was last decoded, so only one thread may use it.
class Space {
public:
  explicit Space(const Site& site);
  virtual ~Space() = default;

  Chromosome blank() const { return {Genes(end_.index)}; }
  /// Chromosomes that a simple rule finds good, to start from.
  virtual std::vector<Genes> seeds() const = 0;
  virtual void mutate(Chromosome& chromosome, Random& random) const { mutateGenes(chromosome, random); }

  void decode(Reader& reader);
  /// Absent if the layout has a single thread, is not admitted, has too much latency, or names threads that
  /// the runtime would not start.
  std::optional<Outcome> evaluate() const;
  /// The layout, and those inside it.
  Option option(const Outcome& outcome) const;

protected:
  /// Fills in `layout_` and `usage_`.
  virtual void read(Reader& reader) = 0;

  /// Adds genes to the end of the chromosome, and gives the first.
  Locus addFamily(std::size_t genes = 1);
  /// 0, or a power of two that one run's iterations can fill.
  int readBatch(Reader& reader, Locus locus) const;
  /// Picks what runs inside the parts of each stage or task that has one thread. There is a gene for each
  /// part.
  void readNests(Reader& reader, Locus first, Allotment& allotment);
  /// Whether the platform lets the chosen parts leave the caller for a thread of their own.
  bool mayMove(const std::function<bool(std::size_t)>& isChosen) const;
  /// No more threads than this find an iteration to do.
  int mostUsefulThreads() const { return mostUsefulThreads_; }

  const Machine& machine_;
  const model::Region& region_;
  model::Layout layout_;
  Usage usage_{};

private:
  const std::vector<Nest>& nests_;
  std::vector<std::size_t> nestedParts_;
  std::vector<Allotment::Share> shares_;
  std::vector<model::Inner> inner_;
  std::vector<const Option*> picks_;
  int helpers_ = 0; ///< The cores that the picks add.
  Locus end_;
  int mostUsefulThreads_;
  int batches_;
};

std::unique_ptr<Space> loopSpace(const Site& site);
std::unique_ptr<Space> dealtSpace(const Site& site);
std::unique_ptr<Space> stagedSpace(const Site& site);
std::unique_ptr<Space> tasksSpace(const Site& site);

/// From 2 to `most`: every small number, and then wider steps.
std::vector<int> threadLadder(int most);

} // namespace heddle::search::genetic

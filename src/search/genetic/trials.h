// Evaluating the individuals of one space, each of them once, and keeping the score.
#pragma once

#include "search/genetic/archive.h"
#include "search/genetic/space.h"

namespace heddle::search::genetic {

/// What came of searching a space.
struct Harvest {
  Menu front;   ///< With the fastest of each kind.
  Menu samples; ///< A few of those that were tried, good or bad.
  Statistics statistics;
};

class Trials {
public:
  /// `budget` is the number of evaluations.
  Trials(Space& space, const Axes& axes, Grain grain, std::size_t budget);

  enum class Verdict : std::uint8_t { Legal, Illegal, Repeated };

  /// Repairs and evaluates it, unless it has been tried.
  Verdict tryOut(Individual& individual);
  /// Likewise, with genes that are made up.
  Verdict tryAny(Individual& individual, Random& random);
  /// Offers every legal chromosome to the archive, whatever the budget.
  void tryAll();

  /// The budget is spent, or nearly all that is tried has been tried before.
  bool areOver() const { return spent_ >= budget_ || repeats_ >= mostRepeats * budget_; }
  std::size_t budget() const { return budget_; }
  Harvest harvest();

  Space& space;
  const Axes& axes;
  Archive archive;
  Statistics statistics;

private:
  static constexpr std::size_t mostRepeats = 3;

  Verdict judge(Individual& individual, Reader& reader);
  bool evaluate(Individual& individual);
  bool isNew(std::uint64_t hash);

  std::size_t budget_;
  std::size_t spent_ = 0;
  std::size_t repeats_ = 0;
  std::vector<std::uint32_t> seen_; ///< The hashes' upper halves, placed by the lower. 0 is a free slot.
  Menu samples_;
};

} // namespace heddle::search::genetic

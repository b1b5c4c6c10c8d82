// The platform as far as the settings let the search use it, and handing its cores out to a region's threads.
#pragma once

#include "search/front.h"
#include "search/genetic/chromosome.h"
#include "search/genetic/option.h"

namespace heddle::search::genetic {

struct Machine {
  Machine(const model::Platform& platform, const Settings& settings);

  std::size_t indexOf(model::Core core) const { return firstOfClass_[core.kind] + core.level; }
  Outcome sequential(double seconds, model::Core core) const;

  const model::Platform& platform;
  const Settings& settings;
  int classes = 0;
  Usage counts{};
  Usage levels{};
  int mostCores = 0;              ///< In use at a time.
  std::vector<model::Core> cores; ///< Each class at each of its levels.

private:
  Usage firstOfClass_{};
};

/// The cores that are still free while one chromosome is read. Each choice is among those that fit.
class Allotment {
public:
  /// What one thread has taken, with the regions inside it.
  struct Share {
    Usage usage{};
    int cores = 1;
  };

  /// It sets a core aside for each of so many stages or tasks.
  Allotment(const Machine& machine, int owners)
      : machine_(machine), free_(machine.counts), spare_(machine.mostCores - owners) {}

  /// The core that was set aside for the next stage or task.
  model::Core readCore(Reader& reader, Locus kind, Locus level);
  /// Up to `most` threads like the one that has `core`, counting that one.
  int readReplicas(Reader& reader, Locus locus, model::Core core, int most);
  /// An option for code of the thread that has `share`. The menu goes from few cores to many.
  const Option& readOption(Reader& reader, Locus locus, const Menu& menu, Share& share);

  Usage taken() const;

private:
  bool fits(const Outcome& outcome, const Share& share) const;
  void widen(Share& share, const Outcome& outcome);

  const Machine& machine_;
  Usage free_;
  int spare_;
};

} // namespace heddle::search::genetic

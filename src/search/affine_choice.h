// Which statements to offer to the affine strategy, and whether to take what it makes of them.
#pragma once

#include "search/loop_choice.h"
#include "strategy/affine/affine.h"

namespace heddle::search {

/// Consecutive statements of one block. The first and the last are loops.
using Run = std::vector<const ir::Stmt*>;

struct AffineCandidate {
  enum class Advice : std::uint8_t {
    Take,
    Split, ///< Its loops may do better one by one.
    Leave,
  };
  Advice advice = Advice::Leave;
  plan::Section section;
  std::unique_ptr<strategy::affine::Study> study; ///< Set if the advice is to take it.
  std::optional<analysis::Refusal> refusal;       ///< Set if the strategy declined it.
};

/// Studies each run once.
class AffineChoice {
public:
  AffineChoice(const analysis::Facts& facts, const ir::Builder& build, const Options& options,
               LoopChoice& loops)
      : facts_(facts), build_(build), options_(options), loops_(loops) {}

  /// The longest run at the start of `statements`, of which the first is a loop.
  Run runFrom(const ir::Function& function, const std::vector<const ir::Stmt*>& statements) const;
  /// `depth` is how many loops are running whenever the run is.
  const AffineCandidate& study(const ir::Function& function, const Run& run, int depth);

private:
  bool isExcluded(const ir::Stmt& loop) const;
  bool callsLoops(const ir::Stmt& stmt) const;
  bool isPlainStep(const ir::Stmt& stmt) const;
  bool mayPay(const ir::Function& function, const Run& run) const;
  bool hasOtherThreads(const ir::Function& function, const Run& run, int depth);
  AffineCandidate judge(const ir::Function& function, const Run& run, int depth);

  const analysis::Facts& facts_;
  const ir::Builder& build_;
  const Options& options_;
  LoopChoice& loops_;
  std::map<Run, AffineCandidate> candidates_;
};

/// Whether most of its work runs on threads.
bool isMostlyParallel(const strategy::affine::Study& study);

/// The cache that tiles should fit: that of the platform which the options name, or else this machine's.
std::optional<int> cacheKiBFor(const Options& options);

} // namespace heddle::search

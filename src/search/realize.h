// Carries out the sections of a plan, one at a time. Searched and hand-written sections both come through
// here.
#pragma once

#include "model/estimate.h"
#include "search/nesting.h"
#include "search/parallelize.h"
#include "strategy/affine/affine.h"
#include "strategy/irregular/irregular.h"
#include "strategy/loop/join.h"
#include "strategy/pipeline/pipeline.h"

namespace heddle::search {

/// Each `add` either adds a region and its verdict, or throws transform::Declined and changes nothing. A
/// region must be added before one that has it in its text.
class Realizer {
public:
  Realizer(const analysis::Facts& facts, const ir::Builder& build, Backend backend)
      : facts_(facts), build_(build), backend_(backend) {}

  void addLoop(const analysis::LoopFacts& loop, const model::Estimate& estimate,
               const plan::Section& section);
  void addPipeline(strategy::pipeline::Study& study, const plan::Section& section);
  /// If the study's code is over budget, it tries simpler schedules, and notes each as a fall back.
  void addAffine(const strategy::affine::Study& study, plan::Section section);
  void addIrregular(const strategy::irregular::Study& study, plan::Section section);
  /// Returns the statements that the tasks hold.
  std::vector<const ir::Stmt*> addTasks(const plan::Section& section);
  /// Any section, by the names in it. Fails at the plan's line if it cannot be done.
  void addWritten(const plan::Section& section);
  /// Likewise, for sections in any order.
  void addAllWritten(const std::vector<plan::Section>& sections);

  /// Every loop under `within` stays sequential for this reason, unless it has a region.
  void dismiss(const ir::Function& function, const ir::Stmt& within, const analysis::Refusal& refusal);
  void refuse(const analysis::Loop& loop, std::vector<analysis::Refusal> refusals);
  /// Whatever becomes of the loop, its verdict says this.
  void noteFallback(const ir::Stmt& loop, std::string text) { fallbacks_[&loop].push_back(std::move(text)); }

  bool isTaken(const ir::Stmt& stmt) const { return taken_.contains(&stmt); }
  /// Whether it may run on some region's private copies.
  bool isUnderCopies(const ir::Function& function) const { return underCopies_.contains(&function); }
  std::set<const ir::Stmt*> parallelLoops() const;
  Outcome finish();

private:
  struct Region {
    Territory territory;
    bool hasCopies = false;
    bool nestsUnderCopies = true;
    bool regroupsFloats = false;
    bool mayExit = false;
    bool isByHand = false;
    bool staysPut = false; ///< Its text cannot move with another region's.
  };

  template <class Lower> auto attempt(const Lower& lower);
  void checkOverlaps(const Territory& territory) const;
  void checkInner(const Region& inner, const Territory& territory, const analysis::LoopFacts& loop,
                  bool moves) const;
  Region regionOf(const Territory& territory, const analysis::LoopFacts& loop) const;
  Verdict& adopt(Region added, plan::Section section);
  void lowerAffine(const strategy::affine::Study& study, const Territory& territory, plan::Section section);
  void joinLoops();
  void warnOfInlineRegions();
  void addWrittenLoop(const analysis::Loop& loop, const plan::Section& section);
  void addWrittenPipeline(const analysis::Loop& loop, const plan::Section& section);

  const analysis::Facts& facts_;
  const ir::Builder& build_;
  const Backend backend_;
  transform::Edits edits_;
  std::map<const ir::Stmt*, Verdict> verdicts_;
  std::map<const ir::Stmt*, std::vector<std::string>> fallbacks_;
  std::vector<Region> regions_;
  std::vector<strategy::loop::Sweep> sweeps_; ///< The parallel loops that may be joined.
  std::set<const ir::Stmt*> taken_;           ///< Statements inside a region.
  std::set<const ir::Function*> underCopies_;
  Outcome outcome_;
};

analysis::Refusal insideRegion(const ir::Stmt& region);

} // namespace heddle::search

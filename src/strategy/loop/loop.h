// The loop strategy: the iterations of one counted loop are shared among the threads.
#pragma once

#include "model/estimate.h"
#include "plan/plan.h"
#include "transform/edits.h"

namespace heddle::strategy::loop {

struct Launch;

/// A loop without refusals, and how the plan wants it run.
struct Region {
  const analysis::Facts& facts;
  const analysis::LoopFacts& loop;
  const model::Estimate& estimate;
  const plan::Section& section;
};

plan::Schedule proposeSchedule(const model::Estimate& estimate);

/// Each adds the region's code to `edits`, or throws transform::Declined.
Launch lowerToThreads(const Region& region, const ir::Builder& build, transform::Edits& edits);
void lowerToOpenMp(const Region& region, const ir::Builder& build, transform::Edits& edits);

/// Phrases for what each thread has its own of.
std::vector<std::string> describePrivates(const analysis::LoopFacts& loop);
std::vector<std::string> describeReductions(const analysis::LoopFacts& loop);

} // namespace heddle::strategy::loop

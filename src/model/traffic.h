// The bytes that an iteration moves: its accesses, as the analysis saw them, times the trip counts that a
// profile measured. Each pointer counts by itself, and an access whose length is not known counts as a line.
#pragma once

#include "analysis/loop_facts.h"
#include "model/measured.h"
#include "model/task_graph.h"

namespace heddle::model {

/// Adds the memory traffic of `loop` to the region's parts, flows, token and private bytes. `partOf` turns
/// the number that an access has in the trace into one of the region's parts.
void addTraffic(Region& region, const analysis::LoopFacts& loop, const Measured& measured,
                const std::function<std::size_t(int)>& partOf);

} // namespace heddle::model

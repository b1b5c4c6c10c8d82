// Every way in which the hot code of a profiled program can run in parallel.
#pragma once

#include "search/chart.h"
#include "search/parallelize.h"

#include <deque>

namespace heddle::search {

/// Each site has been built once on trial. Of `options`, `only`, `skip` and `reassociate` count.
std::deque<Site> survey(const analysis::Facts& facts, const ir::Builder& build,
                        const model::Measured& measured, const Options& options,
                        const std::set<plan::Strategy>& strategies);

} // namespace heddle::search

// From the leaves of the task graph to its root, a menu for each node.
//
// A node's sequential code runs on whatever core its surroundings have, so it has a menu for each class and
// level. A region chooses the cores of all its threads, so it is searched only once.
#pragma once

#include "search/genetic/machine.h"

namespace heddle::search::genetic {

struct Findings {
  std::vector<Menu> menus; ///< Of the whole program, for each of the machine's cores as the main one.
  Menu samples;            ///< Ways to run single regions, good and bad. Their outcomes are the regions'.
  Statistics statistics;
};

Findings searchBottomUp(const model::TaskGraph& graph, const Machine& machine,
                        const std::function<void(double)>& onProgress);

} // namespace heddle::search::genetic

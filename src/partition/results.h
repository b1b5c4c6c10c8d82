// A partition as text.
#pragma once

#include "partition/divide.h"
#include "support/text.h"

namespace heddle::partition {

/// `cut=N imbalance=X`, without a line feed.
std::string summaryOf(const Partition& partition);

/// A line for each vertex, as gpmetis writes.
std::string listOf(const Partition& partition);

/// `files` are those that were written to `directory`.
std::string toJson(const Graph& graph, const Partition& partition, const std::string& directory,
                   const Words& files);

} // namespace heddle::partition

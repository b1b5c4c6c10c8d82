// Which predicted plans are worth timing, and which of them wins.
#pragma once

#include "search/explore.h"

#include <map>

namespace heddle::cli {

/// Ratios of times that are this close count as equal.
inline constexpr double noise = 1.03;

/// Indices into the predictions: the default plan, `picked`, and the fastest few that differ in kind.
std::vector<std::size_t> finalistsOf(const search::Explored& explored, std::size_t picked);

/// The plan with the best measured speedup, or the sequential one if none gains. Within the noise, the
/// default plan goes first: it does not depend on the training input.
std::size_t winnerOf(const search::Explored& explored, const std::map<std::size_t, double>& speedups);

} // namespace heddle::cli

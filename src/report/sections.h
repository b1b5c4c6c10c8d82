// A plan's sections as the page shows them.
#pragma once

#include "report/exploration.h"
#include "search/explore.h"

namespace heddle::report {

/// Goes with every prediction for a plan with affine sections.
inline constexpr std::string_view affineCaveat =
    "Predictions for affine regions count their threads, and not their gains from caches and vectors.";

std::vector<Exploration::Section> sectionsOf(const ir::Program& program,
                                             const search::Prediction& prediction);

} // namespace heddle::report

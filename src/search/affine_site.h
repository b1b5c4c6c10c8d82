// Affine regions in a profiled program.
//
// The model sees such a region as a parallel loop over its measured time, and knows nothing of its gains from
// caches and vectors. So it may decide on the region's cores, but not that other code would be faster.
#pragma once

#include "search/chart.h"

namespace heddle::search {

/// Of a section that a Realizer has accepted.
Site affineSite(const analysis::Facts& facts, const ir::Builder& build, const plan::Section& section,
                const model::Measured& measured);

/// The part of the region that runs on threads, with a run for each fork. `timed` is the whole.
model::Region onThreads(const Site& site, model::Region timed);

/// What the section's statements took in all.
double secondsOf(const ir::Program& program, const plan::Section& section, const model::Measured& measured);

/// The plan's affine sections, but for those whose runs the profile shows to be too short to gain.
std::vector<plan::Section> affineSectionsOf(const ir::Program& program, const plan::Plan& plan,
                                            const model::Measured& measured);

/// Whether the plan has an affine section for the same loops.
bool hasAffine(const plan::Plan& plan, const plan::Section& section);

/// The plan with those of the affine `sections` that it lacks, in place of any that they overlap.
plan::Plan withAffine(const ir::Program& program, plan::Plan plan,
                      const std::vector<plan::Section>& sections);

} // namespace heddle::search

// The pipeline strategy: a loop's body is cut into stages, so that iterations overlap although they depend on
// each other. Stages that carry state take their iterations in order, and the others are replicated.
#pragma once

#include "plan/picture.h"
#include "strategy/pipeline/stages.h"
#include "transform/edits.h"

namespace heddle::strategy::pipeline {

/// A loop, studied as a stream.
struct Study {
  Stream stream;
  Order order;
};

struct Lowered {
  std::vector<std::string> stages;     ///< A phrase for each.
  std::vector<std::string> reductions; ///< Likewise, for those of which each thread keeps a part.
  plan::Picture picture;
};

/// Of `section`, only the kernels and assertions count. Throws transform::Declined: see `orderOf`.
Study study(const analysis::Facts& facts, const ir::Builder& build, const analysis::Loop& loop,
            const plan::Section& section, bool rewrites, bool needsCut = false);

/// Adds the pipeline's code to `edits`. Throws transform::Declined, or fails at the plan's line.
Lowered lower(const analysis::Facts& facts, const ir::Builder& build, Study& study,
              const plan::Section& section, transform::Edits& edits);

} // namespace heddle::strategy::pipeline

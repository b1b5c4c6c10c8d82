// A stream, described to the model, and the way back from the model's stages to a plan's threads.
#pragma once

#include "model/shape.h"
#include "strategy/pipeline/pipeline.h"

namespace heddle::strategy::pipeline {

/// The runs of steps between which a cut is legal and may matter. Those of `cut` are among the cuts.
std::vector<Stage> partsOf(const Study& study, const Cut& cut = {});

model::Shape shapeOf(const ir::Builder& build, Study& study, const std::vector<Stage>& parts,
                     const model::Measured& measured);

/// Gives the section a thread for each of `stages`, but for a first one that holds no statement. With
/// `keepsWhole`, calls and inner loops that no cut goes through become its kernels.
void nameThreads(const Stream& stream, const std::vector<Stage>& stages, bool keepsWhole,
                 plan::Section& section);

} // namespace heddle::strategy::pipeline

// Proves a schedule right, whatever chose it.
#pragma once

#include "strategy/affine/dependences.h"
#include "strategy/affine/step.h"

namespace heddle::strategy::affine {

/// Whether the tree runs each of the nest's instances once, and in an order that keeps the dependences.
bool isSound(const Nest& nest, const Dependences& dependences, const Step& root);

/// Whether a Kernel step's instances are its box, and can keep their results in registers.
bool isSoundKernel(const Nest& nest, const Dependences& dependences, const Step& step);

} // namespace heddle::strategy::affine

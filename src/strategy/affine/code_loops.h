// A Loops step as C, by way of isl's loop generator.
#pragma once

#include "strategy/affine/instance.h"

namespace heddle::strategy::affine {

const ir::Stmt* loopsCode(Code& code, Instances& instances, const Step& step);

} // namespace heddle::strategy::affine

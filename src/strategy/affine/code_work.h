// Estimates of work, for the runtime to judge whether threads pay.
#pragma once

#include "strategy/affine/code.h"

namespace heddle::strategy::affine {

/// A double: each statement's operations, times the volume of the box around its instances.
const ir::Expr* workOf(Code& code, const isl::union_set& instances, const isl::set& context);

/// Whether all tiles of a step have about the same work.
bool isEven(const Step& step);

} // namespace heddle::strategy::affine

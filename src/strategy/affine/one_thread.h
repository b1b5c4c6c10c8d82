// Schedules what one thread does: for its caches, its vector units and its pipelines.
#pragma once

#include "strategy/affine/subnest.h"

namespace heddle::strategy::affine {

Step scheduleForOneThread(const Subnest& subnest);

/// Whether `later` reads a temporary that `earlier` writes. With `arraysOnly`, expanded scalars do not count.
bool feeds(const Subnest& earlier, const Subnest& later, bool arraysOnly);

} // namespace heddle::strategy::affine

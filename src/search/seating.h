// Which of a platform's cores a plan's threads get.
#pragma once

#include "model/platform.h"
#include "plan/plan.h"

namespace heddle::search {

/// Hands out the cores for one section. A thread gets a core of its class while there is one, then of the
/// other classes in order, and at last shares one. Each function fails at the plan's line if the platform
/// lacks the class, level or core.
class Seating {
public:
  Seating(const model::Platform& platform, const plan::Plan& plan, const plan::Section& section = {});

  /// For a thread with no lines of its own; with no section, that is the program's main thread.
  model::Core next() { return next({.written = section_.written}); }
  model::Core next(const plan::Thread& thread, int replica = 0);

private:
  std::size_t classOf(const plan::Thread& thread, int replica) const;

  const model::Platform& platform_;
  plan::Thread section_; ///< The class and level that threads inherit.
  std::vector<int> used_;
};

} // namespace heddle::search

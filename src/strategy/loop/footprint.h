// Where each iteration of a parallel loop touches memory, in a form that the runtime can compare between
// loops.
#pragma once

#include "analysis/loop_facts.h"

namespace heddle::strategy::loop {

struct Footprint {
  /// Iteration k stays in `extent`, counted from `base + k * stride`. The polynomials may be evaluated once
  /// `loadable` holds.
  struct Bounds {
    analysis::AtomId base = analysis::AtomId::None;
    analysis::Poly stride;
    analysis::Extent extent;
    analysis::Cond loadable;
  };
  std::string name;
  analysis::ObjectSet objects;
  bool isWritten = false;
  std::optional<Bounds> bounds; ///< Else it may be anywhere in the objects.

  bool mayConflict(const Footprint& other) const {
    return (isWritten || other.isWritten) && objects.mayOverlap(other.objects);
  }
};

/// The footprints of all accesses that may conflict with a read of `read` or a write of `written`. It adds to
/// the loop's symbols.
std::vector<Footprint> footprintsOf(analysis::LoopFacts& loop, const analysis::ObjectSet& read,
                                    const analysis::ObjectSet& written);

} // namespace heddle::strategy::loop

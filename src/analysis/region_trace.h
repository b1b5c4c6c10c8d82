// A run of statements, walked as a loop of one trip, with what held on the way into each of them.
#pragma once

#include "analysis/trace.h"

namespace heddle::analysis {

/// One walk through a statement of the region's own text. Statements that are never reached have none.
struct Visit {
  /// An integer, or a pointer as bytes from its base.
  struct Held {
    Poly number;
    AtomId base = AtomId::None;
  };
  const ir::Stmt* stmt = nullptr;
  Cond path;                                  ///< Exactly when control gets to it.
  std::map<const ir::Variable*, Held> values; ///< Of the integers and pointers that the region assigns.
  std::size_t firstAccess = 0;
  std::size_t endAccess = 0;
  Work work;
  std::vector<Visit> inside;

  // Of a loop.
  AtomId counter = AtomId::None;
  std::optional<Poly> trips;
  /// If it rotates pointers, they are back in place after this many iterations. Its body has a visit for
  /// each.
  int phases = 1;
};

struct RegionTrace {
  /// One `[value]` of an lvalue, and the bytes between its elements.
  struct Index {
    Poly value;
    Poly stride;
  };
  /// The trace is right only if `holds` does wherever `path` does.
  struct Obligation {
    Cond path;
    Cond holds;
  };
  /// Given to the walk: local arrays to be traced as if they were declared before the region.
  VariableSet hoisted;

  Visit body;
  std::vector<std::vector<Index>> indices; ///< For each access, outermost first.
  std::vector<Obligation> obligations;
};

/// `loop` is a For with no header, whose body is a block that ends in a loop of the function.
Trace traceRegion(const Facts& facts, const Loop& loop, Symbols& symbols, RegionTrace& region);

inline bool isRegion(const Trace& trace, const Symbols& symbols) {
  return symbols[trace.counter].range.high == 0;
}

struct LiveThrough {
  VariableSet before;
  std::map<const ir::Stmt*, VariableSet> after; ///< Each statement, at any depth.
};

/// What is live in statements that no jump leaves, if `atEnd` is live after them.
LiveThrough liveThrough(const std::vector<const ir::Stmt*>& statements, const VariableSet& atEnd);

} // namespace heddle::analysis

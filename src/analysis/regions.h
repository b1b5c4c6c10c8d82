// The bytes that accesses touch, as isl sets, and the questions that dependence analysis asks of them.
//
// isl is affine, and `a[i*n + j]` is not. So an offset is split by its symbolic strides into subscripts,
// here (i, j). Two accesses then surely differ if some subscript differs and no inner subscripts are a whole
// stride apart. Where that is not provable it becomes part of the answer: a condition on the loop's inputs.
#pragma once

#include "analysis/trace.h"

#include <memory>
#include <span>

namespace heddle::analysis {

using Accesses = std::vector<const Access*>;

/// Bytes [begin, end) from a base, in terms of the loop's inputs, provided that `valid` holds.
struct Extent {
  Poly begin;
  Poly end;
  Cond valid;
  bool isTight = false; ///< Where `valid` holds, the loop surely touches the first byte and the last.
};

/// Every function throws TooComplex when isl runs past the budget.
class Regions {
public:
  Regions(Symbols& symbols, const Trace& trace);
  ~Regions();

  /// A condition on the inputs under which no write in one iteration meets an access in another, taking all
  /// their bases to be equal. It is false if they meet whenever the loops have a few trips.
  Cond whenIndependent(const Accesses& writes, const Accesses& others);
  /// How many iterations after `first` the access `second` touches the same bytes, if that is one number.
  std::optional<std::int64_t> distance(const Access& first, const Access& second);
  /// The fewest iterations after one of `earlier` at which one of `later` may touch the same bytes, whatever
  /// the inputs; absent if it never does.
  std::optional<std::int64_t> nearest(const Accesses& earlier, const Accesses& later);
  /// Whether `second` may touch, in a later iteration, what `first` did.
  bool mayFollow(const Access& first, const Access& second);

  /// The reads that may see what an earlier iteration wrote, rather than what their own did or nobody did.
  /// Sets `needsOriginal` if some read may see what the memory held before the loop.
  /// With `inAnyOrder`, a read that a later iteration overwrites counts too.
  Accesses carriedReads(const Accesses& all, bool& needsOriginal, bool inAnyOrder = false);
  /// Whether the last iteration surely writes every byte that any iteration may write.
  bool lastOverwritesAll(const Accesses& writes);

  /// Absent if a subscript is unbounded.
  std::optional<Extent> extent(const Accesses& accesses, bool tight = false);
  /// The bytes of their table that hold the rows of these accesses.
  std::optional<Extent> tableExtent(const Accesses& accesses);

private:
  class Impl;
  std::unique_ptr<Impl> impl_;
};

} // namespace heddle::analysis

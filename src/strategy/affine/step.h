// A schedule for a nest, as a tree of steps.
//
// A step that cuts its instances into tiles makes the start of a tile an isl parameter of everything inside.
// So isl never divides by a tile size, and each piece of code stays small:
//
//     Parallel   i0 = 0, 64, …                       S[i, j, k] : 0 <= i, j, k < n
//       Serial   j0 = 0, 16, …                       S[i, j, k] : i0 <= i < i0 + 64 and …
//         Loops                                      S[i, j, k] : j0 <= j < j0 + 16 and i0 <= i < i0 + 64 and
//         …
#pragma once

#include "strategy/affine/nest.h"

namespace heddle::strategy::affine {

/// An isl object that is set later. Until then it is null, which isl's own classes refuse to copy.
template <class T> struct Later : T {
  Later() = default;
  Later(const T& value) : T(value) {}
  Later(const Later& other) : T() { *this = other; }
  Later& operator=(const Later& other) {
    if (this == &other) return *this;
    if (this->ptr) isl::manage(this->release());
    this->ptr = other.copy();
    return *this;
  }
};

/// Tiles along one affine function. They start at `from`, `from + size`, … up to `to`.
struct Cut {
  isl::union_map position; ///< From instances to one integer.
  isl::id first; ///< The parameter for a tile's start. Its name is fit for C, and unique in the tree.
  std::int64_t size = 1;
  /// Functions of the parameters outside, defined wherever the step has instances. Neither uses the parameter
  /// of another cut of the same step.
  isl::pw_aff from;
  isl::pw_aff to;
};

/// A box of one statement's instances, whose results stay in registers while a loop adds to them.
///
/// Reference `result` is all that the statement writes. It is exact and sure, differs for each row and
/// column, and does not change with the depth. No other reference touches those elements in the box.
struct Kernel {
  std::size_t statement = 0;
  std::size_t result = 0;
  // Dimensions of the statement. It has one value in each of the others.
  int row = 0;
  int column = 0;
  int depth = 0;
  int rows = 0;
  int columns = 0;
  Later<isl::multi_pw_aff> corner; ///< The first instance, defined just where there is a box.
  Later<isl::pw_aff> lastDepth;
  /// Exact, sure reads that do not change with the row. They may come from a copy, made when a box first
  /// needs that depth and kept while the nearest Serial step around runs. All its boxes have the same
  /// columns.
  std::vector<std::size_t> packed;
};

/// Marks in the order of a Loops step, each just above an innermost band of one member.
inline constexpr const char* independentMark = "independent"; ///< The loop carries no dependence.
inline constexpr const char* unrolledMark = "unrolled"; ///< It makes a few trips, and should be unrolled.

struct Step {
  enum class Kind : std::uint8_t {
    Sequence, ///< Each child in turn. They share out its instances.
    Serial,   ///< Its child for each tile of one cut, in order.
    Parallel, ///< Likewise in any order, on all threads. Nothing inside it uses threads.
    /// Likewise for two cuts. A tile runs after those that are no later in either, and threads take rows: all
    /// tiles with one value of the first cut.
    Wave,
    Loops,  ///< Its instances in `order`.
    Kernel, ///< Its instances, which are the box of `kernel`.
  };
  Kind kind = Kind::Sequence;
  isl::union_set instances; ///< May be empty for some values of the parameters.
  isl::set context;         ///< Holds for the parameters whenever control gets to it.
  std::vector<Cut> cuts;
  std::vector<Step> children;
  Later<isl::schedule> order;
  std::optional<Kernel> kernel;

  // For estimates and for explain.
  std::string note;   ///< What it does, as a phrase. Empty for a step that is not worth a line.
  double work = 0;    ///< Operations in one run of it, typically.
  double tiles = 1;   ///< How many tiles its cuts make, typically.
  bool gains = false; ///< It is better than its instances in their original order, or in a parallel loop.
};

} // namespace heddle::strategy::affine

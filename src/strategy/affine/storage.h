// Finds room for a nest's temporaries, and for the panels of its kernels.
//
// A temporary has an element for each iteration that it was expanded over, but few are live at once:
//
//     Parallel i0, by 64                    each sum[i, j] is touched for only one i0,
//       Serial j0, by 256                   and for only one j0,
//         Sequence  clear, add up, store    but by several children: this step is its home.
//
// So it needs only the box around what one run of its home touches, 64 x 256 for each thread. If the home is
// a Serial step that goes a row at a time, rows that are never live together share their room too.
#pragma once

#include "ir/builder.h"
#include "strategy/affine/step.h"

namespace heddle::strategy::affine {

/// One dimension of a Room. Subscript x lies at `x - low`, or at x modulo `count` if it `wraps`.
struct Axis {
  std::optional<isl::pw_aff> low;  ///< Of the parameters at the home. Absent if it is 0 or does not matter.
  std::optional<isl::pw_aff> size; ///< Of the inputs. Absent if it is `count`.
  std::int64_t count = 1;
  bool wraps = false;

  bool isSingle() const { return !size && count == 1; }
};

struct Room {
  enum class Place : std::uint8_t {
    Local,  ///< A variable, declared at the home.
    Own,    ///< In each thread's block.
    Shared, ///< In the nest's block.
  };
  std::string name;
  const ir::Type* element = nullptr;
  const Step* home = nullptr;
  Place place = Place::Shared;
  std::vector<Axis> axes;

  /// How many elements it has, if that is a constant.
  std::optional<std::int64_t> count() const;
};

/// By array, for the temporaries that some instance touches. Throws transform::Declined or isl::exception.
std::map<std::size_t, Room> roomsFor(const Nest& nest, const Step& root);

/// The axis for a set of single integers, as it varies with the parameters.
Axis axisAround(const Nest& nest, const isl::set& values);

/// `set` with only that dimension.
isl::set onlyDimension(const isl::set& set, int dimension);

/// Whether it or a step inside it is Parallel or a Wave.
bool usesThreads(const Step& step);

/// A phrase for each temporary, such as "sum (64 x 256 for each thread)". Throws transform::Declined.
std::vector<std::string> describeStorage(const Nest& nest, const Step& root);

} // namespace heddle::strategy::affine

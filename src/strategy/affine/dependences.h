// Which instances of a nest must keep their order.
#pragma once

#include "strategy/affine/nest.h"

namespace heddle::strategy::affine {

class Dependences {
public:
  explicit Dependences(const Nest& nest);

  /// From each instance to the later ones that touch an element that it does, if either writes it.
  isl::union_map all;
  /// Without the pairs that only fold integers into one element in the same way. One thread may swap those.
  isl::union_map ordered;

  /// The pairs in which `read` of the statement comes before a write of its element, and those where it
  /// follows.
  isl::union_map overwrites(std::size_t statement, const Reference& read) const;
  isl::union_map sources(std::size_t statement, const Reference& read) const;

private:
  isl::map inOrder(std::size_t first, const Reference& early, std::size_t second,
                   const Reference& late) const;

  const Nest& nest_;
  std::vector<isl::map> times_; ///< From each statement's instances to vectors that sort as they ran.
};

isl::union_set instancesOf(const Nest& nest);

} // namespace heddle::strategy::affine

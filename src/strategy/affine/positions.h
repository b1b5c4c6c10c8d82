// The positions that are at hand without a search: the loops of the text, and the bands found further out.
#pragma once

#include "strategy/affine/subnest.h"

namespace heddle::strategy::affine {

/// The coordinate of the loop at that depth, if it encloses all the statements.
std::optional<isl::union_map> commonLoop(const Subnest& subnest, int depth);
/// The common loops, outermost first, and then the subnest's forward positions. Each covers all its
/// statements.
std::vector<isl::union_map> knownPositions(const Subnest& subnest);

/// A known position that no dependence goes back along and that is `dimension` itself in `statement`.
std::optional<isl::union_map> forwardAlong(const Subnest& subnest, const isl::set& statement, int dimension);
/// The known position that best shares the subnest among threads without any communication.
/// An outer one is better, if it has `enough` values.
std::optional<isl::union_map> spacePartition(const Subnest& subnest, std::int64_t enough = 8);

/// Whether the position changes with that dimension of the statement.
bool follows(const isl::union_map& position, const isl::set& statement, int dimension);

} // namespace heddle::strategy::affine

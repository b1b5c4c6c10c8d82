// How large a subnest typically is. These figures guide choices and prove nothing.
#pragma once

#include "strategy/affine/subnest.h"

namespace heddle::strategy::affine {

/// What an extent that depends on the program's input is taken to be. Arrays of more dimensions have shorter
/// ones.
std::int64_t typicalExtent(const Subnest& subnest);

/// How many values a position takes.
std::int64_t extentOf(const Subnest& subnest, const isl::union_map& position);
/// How many values each dimension takes while those before it keep theirs.
std::vector<std::int64_t> extentsOf(const Subnest& subnest, const isl::set& set);
/// In operations.
double workOf(const Subnest& subnest, const isl::set& statement);
double workOf(const Subnest& subnest);
/// The instances of the statement with the most work.
isl::set heaviest(const Subnest& subnest);
/// The bytes that it touches.
double footprintOf(const Subnest& subnest);

} // namespace heddle::strategy::affine

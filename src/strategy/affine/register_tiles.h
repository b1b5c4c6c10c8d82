// Register tiles, for statements that update a table of results again and again, as a matrix product does.
#pragma once

#include "strategy/affine/subnest.h"

namespace heddle::strategy::affine {

/// A statement whose result changes with a row and a column, but not with a depth.
struct Product {
  isl::set statement;
  Kernel kernel; ///< Without its box.
  Later<isl::union_map>
      rows; ///< Forward positions of the whole subnest, which are the row and column in `statement`.
  Later<isl::union_map> columns;
  std::int64_t elementBytes = 0;
};

/// The statement as a product, without positions.
std::optional<Product> asProduct(const Subnest& subnest, const isl::set& statement);
/// The subnest's heaviest statement, if it is a product whose rows and columns can be cut.
std::optional<Product> productIn(const Subnest& subnest);

/// How many rows and columns a cache tile has.
std::int64_t rowsPerBlock(const Subnest& subnest, const Product& product);
std::int64_t columnsPerBlock(const Subnest& subnest, const Product& product);

/// Schedules the subnest for one thread, in cache tiles and register tiles.
Step tileProduct(const Subnest& subnest, const Product& product);

} // namespace heddle::strategy::affine

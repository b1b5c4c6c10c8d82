// The arrays of a scatter as rows that a key selects, which is how the owners executor sees them:
//
//     res[u[e]][k] += q[v[e]].flux;       arrays `res` and `q`;  keys `u[e]` and `v[e]`;  places `[k]`,
//     `.flux`
//
// A row is cut into equal pieces, of which every access covers whole ones. The inspector notes which pieces
// are touched, so that a working copy reads and writes no byte that the loop would not have.
#pragma once

#include "strategy/irregular/irregular.h"

namespace heddle::strategy::irregular {

struct KeyedArray {
  const ir::Expr* pointer = nullptr; ///< To row 0. The loop does not change it.
  std::string name;
  bool isUpdated = false;
  std::int64_t rowBytes = 0;
  std::int64_t pieceBytes = 0;
  std::optional<int> firstBit; ///< Of its pieces in a key's mask. Without one, it is used in place.
};

struct KeyedAccess {
  std::size_t array = 0;
  const ir::Expr* row = nullptr; ///< `pointer[key]`.
  std::size_t keyNumber = 0;     ///< Equal for keys that are written alike.
  std::int64_t offset = 0;       ///< In the row, in bytes. To it are added:
  std::vector<std::pair<const ir::Expr*, std::int64_t>> subscripts; ///< each of these, times its stride.

  const ir::Expr& key() const { return row->operand(1); }
};

struct Keys {
  std::vector<KeyedArray> arrays;
  std::map<const ir::Expr*, KeyedAccess> accesses; ///< By lvalue.
  std::size_t keyCount = 0;
};

/// Every updated lvalue of a scatter, and the reads through index arrays. Throws transform::Declined.
Keys keysOf(const analysis::Facts& facts, const Study& study);

/// In a slice: the variable that collects what consecutive accesses do with a key.
std::string collectorName(std::size_t keyNumber);
/// In a slice: reports the access to `lvalue`.
const ir::Stmt* reportKey(const ir::Builder& build, const Keys& keys, const ir::Expr& lvalue);

/// Leaves in place what `slice` does not foresee for certain, since a copy of that might fault.
void keepForeseen(Keys& keys, const Slice& slice);

} // namespace heddle::strategy::irregular

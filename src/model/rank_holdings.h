// Which ranks hold each byte of an array. At first rank 0 holds them all.
#pragma once

#include "model/rank_run.h"

#include <bitset>
#include <map>

namespace heddle::model {

struct ByteRange {
  double begin = 0;
  double end = 0;
};
inline constexpr ByteRange allBytes{-1e300, 1e300};

/// What one rank must receive in one step.
struct Receipts {
  std::vector<double> bytesFrom; ///< By rank.
  std::vector<int> peers;        ///< Those from which there are any.
  double originals = 0;          ///< How many of rank 0's are as sequential code left them.
  double effort = 0;             ///< The pieces that were looked at, in all steps.
};

class Holdings {
public:
  Holdings() { reset(); }

  /// Sequential code has written the array.
  void reset();
  /// Adds what `rank` lacks to `receipts`. It holds that from then on.
  void need(int rank, ByteRange bytes, Receipts& receipts);
  void write(int rank, ByteRange bytes);
  /// Leaves the bytes to their last writers.
  void dropCopies(ByteRange bytes);
  /// Whether rank 0 may lack some.
  bool isAway() const { return isAway_; }

private:
  struct Piece {
    int source = 0;
    bool isOriginal = false;
    std::bitset<mostRanks> holders;
  };
  using Pieces = std::map<double, Piece>; ///< By their first bytes. Each ends where the next begins.

  Pieces::iterator cutAt(double byte);

  Pieces pieces_;
  bool isAway_ = false;
};

} // namespace heddle::model

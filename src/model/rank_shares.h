// Gives a distributed loop's iterations to ranks, as the runtime's heddle_routes.c does.
//
// The profile has no mesh. So a scatter's keys are taken to be numbered part by part, and the parts to be the
// squares of a grid: each has a row of ghosts from each of its four neighbours.
#pragma once

#include "model/rank_holdings.h"

namespace heddle::model {

struct Stretch {
  double first = 0;
  double count = 0;
};

/// What one rank runs in one step.
struct Share {
  int rank = 0;
  std::vector<Stretch> iterations;
  // Of a scatter.
  Stretch keys;
  std::vector<Stretch> ghosts;
  double repeated = 0; ///< Further iterations, which a neighbour runs too.

  /// Without the repeated ones.
  double count() const;
};

/// Each leaves out the ranks that get nothing.
std::vector<Share> sharesByBlocks(const SpreadLoop& loop, int ranks);
std::vector<Share> sharesByCycles(const SpreadLoop& loop, int ranks);
std::vector<Share> sharesByKeys(const SpreadLoop& loop, int ranks);

/// Cuts off the end of a wavefront's block that reads the next one, and returns that.
Share cutTail(const SpreadLoop& loop, Share& block);

/// Whether two ranks that run side by side might write the same bytes.
bool clashes(const SpreadLoop& loop);

/// In the profile's seconds.
double secondsOf(const SpreadLoop& loop, const Share& share);
std::vector<ByteRange> bytesOf(const SpreadLoop& loop, const Footprint& footprint, const Share& share);

} // namespace heddle::model

#include "model/rank_shares.h"

#include <algorithm>
#include <cmath>
#include <numeric>

namespace heddle::model {
namespace {

// As in the runtime.
constexpr double pageBytes = 4096;
constexpr double smallGap = 64;
/// Longer loops are dealt in larger cycles, and the gaps between their rows count as part of them.
constexpr double mostPieces = 4096;
/// In a mesh of triangles a node has three edges, and a border cuts two for each node along it.
constexpr double cutShare = 2.0 / 3;

Stretch blockOf(double total, int parts, int part) {
  const double size = std::floor(total / parts), rest = total - size * parts;
  return {size * part + std::min(double(part), rest), size + (part < rest ? 1 : 0)};
}

std::vector<int> neighboursOf(int part, int parts) {
  const int width = gridWidth(parts);
  std::vector<int> found{part - width, part + width};
  if (part % width > 0) found.push_back(part - 1);
  if (part % width < width - 1) found.push_back(part + 1);
  std::erase_if(found, [&](int other) { return other < 0 || other >= parts; });
  return found;
}

/// The share of the loop's time that its first `iterations` take.
double costBefore(const SpreadLoop& loop, double iterations) {
  const std::vector<double>& weights = loop.weights;
  const double total = std::accumulate(weights.begin(), weights.end(), 0.0);
  if (total <= 0) return iterations / loop.trips;
  const double place = iterations / loop.trips * double(weights.size());
  const std::size_t whole = std::min(std::size_t(place), weights.size() - 1);
  return (std::accumulate(weights.begin(), weights.begin() + std::ptrdiff_t(whole), 0.0) +
          weights[whole] * (place - double(whole))) /
         total;
}

ByteRange hullOf(const Footprint& footprint, Stretch rows) {
  const double a = rows.first * footprint.stride, b = (rows.first + rows.count - 1) * footprint.stride;
  return {footprint.begin + std::min(a, b), footprint.end + std::max(a, b)};
}

} // namespace

double Share::count() const {
  double sum = 0;
  for (const Stretch& stretch : iterations) sum += stretch.count;
  return sum;
}

std::vector<Share> sharesByBlocks(const SpreadLoop& loop, int ranks) {
  std::vector<Share> shares;
  for (int rank = 0; rank < ranks && rank < loop.trips; ++rank)
    shares.push_back({rank, {blockOf(loop.trips, ranks, rank)}});
  return shares;
}

std::vector<Share> sharesByCycles(const SpreadLoop& loop, int ranks) {
  const auto guide = std::ranges::max_element(loop.footprints, {}, [](const Footprint& footprint) {
    return footprint.stride == 0 ? 0 : footprint.isWritten ? 2 : 1;
  });
  if (guide == loop.footprints.end() || guide->stride == 0) return sharesByBlocks(loop, ranks);
  const double row = std::abs(guide->stride), firstRow = std::floor(std::max(guide->begin, 0.0) / row);
  const double together = std::ceil(std::max(pageBytes / row, loop.trips / mostPieces));
  std::vector<Share> shares(ranks);
  int rank = int(std::fmod(std::floor(firstRow / together), ranks));
  Stretch next{0, together - std::fmod(firstRow, together)};
  for (; next.first < loop.trips; next = {next.first + next.count, together}, rank = (rank + 1) % ranks) {
    shares[rank].rank = rank;
    shares[rank].iterations.push_back({next.first, std::min(next.count, loop.trips - next.first)});
  }
  std::erase_if(shares, [](const Share& share) { return share.iterations.empty(); });
  return shares;
}

std::vector<Share> sharesByKeys(const SpreadLoop& loop, int ranks) {
  const double keys = std::max(loop.keys, 1.0);
  std::vector<Share> shares = sharesByBlocks(loop, int(std::min(double(ranks), keys)));
  const int parts = int(shares.size());
  for (Share& share : shares) {
    share.keys = blockOf(keys, parts, share.rank);
    if (!loop.joinsKeys) continue;
    for (const int neighbour : neighboursOf(share.rank, parts)) {
      const Stretch theirs = blockOf(keys, parts, neighbour);
      share.ghosts.push_back({theirs.first, std::ceil(std::sqrt(theirs.count))});
      // Each side has half of the cut edges among its own already.
      share.repeated += share.ghosts.back().count * loop.trips / keys * cutShare / 2;
    }
  }
  return shares;
}

Share cutTail(const SpreadLoop& loop, Share& block) {
  double reach = 0;
  for (const Footprint& footprint : loop.footprints)
    if (footprint.stride != 0)
      reach = std::max(reach, std::floor((footprint.end - footprint.begin) / std::abs(footprint.stride)) + 1);
  Stretch& head = block.iterations.front();
  const double count = std::min(reach, std::floor(head.count / 2));
  head.count -= count;
  return {block.rank, {{head.first + head.count, count}}};
}

bool clashes(const SpreadLoop& loop) {
  return std::ranges::any_of(loop.footprints, [](const Footprint& footprint) {
    return footprint.isWritten && footprint.end - footprint.begin > std::abs(footprint.stride);
  });
}

double secondsOf(const SpreadLoop& loop, const Share& share) {
  double part = share.repeated / loop.trips;
  for (const auto& [first, count] : share.iterations)
    part += costBefore(loop, first + count) - costBefore(loop, first);
  return part * loop.seconds;
}

std::vector<ByteRange> bytesOf(const SpreadLoop& loop, const Footprint& footprint, const Share& share) {
  if (footprint.stride == 0) return {{footprint.begin, footprint.end}};
  std::vector<ByteRange> ranges;
  if (footprint.isKeyed) {
    ranges.push_back(hullOf(footprint, share.keys));
    if (!footprint.isWritten)
      for (const Stretch& ghosts : share.ghosts) ranges.push_back(hullOf(footprint, ghosts));
    return ranges;
  }
  const bool hasGaps =
      std::abs(footprint.stride) - (footprint.end - footprint.begin) > smallGap && loop.trips <= mostPieces;
  for (const Stretch& rows : share.iterations) {
    if (!hasGaps) ranges.push_back(hullOf(footprint, rows));
    for (int i = 0; hasGaps && i < rows.count; ++i) ranges.push_back(hullOf(footprint, {rows.first + i, 1}));
  }
  return ranges;
}

} // namespace heddle::model

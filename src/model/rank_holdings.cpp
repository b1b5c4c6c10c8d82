#include "model/rank_holdings.h"

#include <limits>

namespace heddle::model {

void Holdings::reset() {
  pieces_ = {{std::numeric_limits<double>::lowest(), {.isOriginal = true, .holders = 1}}};
  isAway_ = false;
}

Holdings::Pieces::iterator Holdings::cutAt(double byte) {
  const auto next = pieces_.upper_bound(byte), around = std::prev(next);
  return around->first == byte ? around : pieces_.emplace_hint(next, byte, around->second);
}

void Holdings::need(int rank, ByteRange bytes, Receipts& receipts) {
  if (bytes.begin >= bytes.end) return;
  for (auto next = cutAt(bytes.begin), end = cutAt(bytes.end); next != end; ++receipts.effort) {
    auto& [begin, piece] = *next++;
    if (piece.holders[rank]) continue;
    piece.holders[rank] = true;
    double& sum = receipts.bytesFrom[piece.source];
    if (sum == 0) receipts.peers.push_back(piece.source);
    sum += next->first - begin;
    if (piece.isOriginal) receipts.originals += next->first - begin;
  }
  if (rank == 0 && bytes.begin == allBytes.begin) isAway_ = false;
}

void Holdings::write(int rank, ByteRange bytes) {
  if (bytes.begin >= bytes.end) return;
  const auto first = cutAt(bytes.begin), end = cutAt(bytes.end);
  pieces_.erase(std::next(first), end);
  first->second = {.source = rank};
  first->second.holders[rank] = true;
  isAway_ |= rank != 0;
}

void Holdings::dropCopies(ByteRange bytes) {
  if (bytes.begin >= bytes.end) return;
  for (auto next = cutAt(bytes.begin), end = cutAt(bytes.end); next != end; ++next) {
    Piece& piece = next->second;
    piece.holders.reset().set(piece.source);
    isAway_ |= piece.source != 0;
  }
}

} // namespace heddle::model

// Random numbers that are the same with every compiler and library, unlike the standard's distributions.
#pragma once

#include <cstddef>
#include <cstdint>

namespace heddle::search::genetic {

/// SplitMix64's finalizer: each bit of the result depends on all of `bits`.
inline std::uint64_t scramble(std::uint64_t bits) {
  bits = (bits ^ bits >> 30) * 0xbf58476d1ce4e5b9;
  bits = (bits ^ bits >> 27) * 0x94d049bb133111eb;
  return bits ^ bits >> 31;
}

class Random {
public:
  explicit Random(std::uint64_t seed, std::uint64_t stream = 0) : state_(scramble(scramble(seed) + stream)) {}

  /// From 0 up to `count`, which must be below 2^32.
  std::size_t below(std::size_t count) { return (next() >> 32) * count >> 32; }
  /// From 0 up to 1.
  double fraction() { return static_cast<double>(static_cast<std::int64_t>(next() >> 11)) * 0x1p-53; }
  bool chance(double probability) { return fraction() < probability; }

private:
  std::uint64_t next() { return scramble(state_ += 0x9e3779b97f4a7c15); }

  std::uint64_t state_;
};

} // namespace heddle::search::genetic

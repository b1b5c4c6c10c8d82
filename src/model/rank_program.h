// A distributed program in the model's terms: what rank 0 runs, and the loops that it hands to all ranks.
//
// Counts and sizes are whole numbers in doubles, since estimates may be of any size. Times are the profile's.
#pragma once

#include <cstdint>
#include <string>
#include <vector>

namespace heddle::model {

/// Iteration i stays within bytes [begin + i * stride, end + i * stride) of an array.
struct Footprint {
  /// Several for a pointer that is swapped: each repetition of the code around it takes the next.
  std::vector<std::size_t> arrays;
  double begin = 0;
  double end = 0;
  double stride = 0;
  bool isWritten = false;
  bool isFilled = false; ///< Every byte is overwritten, so none is received first.
  bool isKeyed = false;  ///< The stride counts a scatter's keys.
  bool wanders = false;  ///< Each execution reads other bytes, so earlier copies do not help.
};

enum class Spread : std::uint8_t { Blocks, Cycles, Scatter, Wavefront, Relay };

/// One execution of a distributed loop, as reached along one chain of calls.
struct SpreadLoop {
  std::size_t region = 0;
  Spread spread = Spread::Blocks;
  double trips = 0;
  double seconds = 0;
  std::vector<double> weights; ///< What equal stretches of its iterations cost, in any unit. Empty if even.
  std::vector<Footprint> footprints;
  double termsEach = 0;     ///< What an iteration adds to ordered floating-point sums.
  bool hasResults = false;  ///< It leaves other values for rank 0.
  double keys = 0;          ///< Of a scatter.
  bool joinsKeys = false;   ///< An iteration of the scatter has several keys, as an edge has.
  bool hasScratch = false;  ///< Its iterations share scratch memory, so a rank has no threads for it.
  double operations = 1e18; ///< The static estimate, by which the runtime judges whether it repays messages.
  bool isForced = false;
};

/// It runs its sequential code, then its loop, then its steps, and all that `times` times.
struct RankStep {
  static constexpr std::size_t noLoop = SIZE_MAX;

  double times = 1; ///< On average, so it may be a fraction.
  double seconds = 0;
  std::vector<std::size_t> reads; ///< The arrays that the sequential code uses.
  std::vector<std::size_t> writes;
  std::size_t loop = noLoop;
  std::vector<RankStep> steps;
};

struct RankProgram {
  struct Array {
    bool isOnStack = false; ///< It returns to rank 0 after each loop.
  };
  struct Region {
    std::string name;
    Spread spread = Spread::Blocks;
  };

  std::vector<Array> arrays;
  std::vector<Region> regions;
  std::vector<SpreadLoop> loops;
  RankStep main;
  std::vector<std::string> assumptions; ///< Sentences on what the profile left open.
};

} // namespace heddle::model

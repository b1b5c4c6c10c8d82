#include "model/pace.h"

#include "model/objectives.h"

#include <algorithm>
#include <cmath>

namespace heddle::model {
namespace {

using Count = std::int64_t;

constexpr double secondsPerThread = 10e-6;
constexpr double secondsPerPiece = 3e-6;
constexpr Count mostPieces = 8192;

constexpr double dealtBatchSeconds = 50e-6;
constexpr double stagedBatchSeconds = 100e-6;
constexpr double dealtBatchBytes = 256 << 10;
constexpr double stagedBatchBytes = 64 << 10;
constexpr Count mostAutomaticBatch = 4096;
constexpr Count mostNamedBatch = 1 << 16;
constexpr Count batchesPerThread = 4;
constexpr int defaultDepth = 2;

constexpr double routedRingBytes = 4 << 20;
constexpr Count routedRingSlots = 1 << 17;
constexpr Count mostSlots = 1 << 20;
constexpr double cacheLine = 64;

/// Rounds down. It is safe for any value, infinity included.
Count within(double value, Count least, Count most) {
  return value >= double(most) ? most : std::max(Count(value), least);
}

int threadsOf(const Layout& layout) { return int(std::min<std::size_t>(layout.threads.size(), mostTeam)); }

/// A token, on cache lines of its own unless it is small, and a flag.
double slotBytesOf(const Region& region) {
  const double size = region.tokenBytes;
  return (size >= cacheLine ? std::ceil(size / cacheLine) * cacheLine : size) + 1;
}

int mostBatchOf(const PipelineShape& shape, const Layout& layout) {
  Count most = std::min<Count>(layout.batch, mostNamedBatch);
  if (!shape.isBatchFixed) {
    const double bytes = shape.isStaged ? stagedBatchBytes : dealtBatchBytes;
    most = std::min(within(bytes / shape.slotBytes, 1, mostAutomaticBatch),
                    shape.trips / (shape.team * batchesPerThread));
  }
  for (const Sync& sync : layout.syncs)
    if (sync.after >= sync.stage) most = std::min(most, sync.distance / shape.team);
  return int(std::max<Count>(most, 1));
}

Count ringOf(const PipelineShape& shape, const Layout& layout) {
  Count slots = shape.mostBatch * (depthOf(layout) * (std::ssize(layout.stages) - 1) + shape.team);
  if (layout.depth <= 0 && !std::ranges::all_of(layout.routes, &std::vector<int>::empty))
    slots = std::max(slots, within(routedRingBytes / shape.slotBytes, 1, routedRingSlots));
  return std::clamp<Count>(std::min(slots, shape.trips + 1), shape.mostBatch, mostSlots);
}

} // namespace

Count tripsOf(const Region& region) {
  return region.runs > 0 ? within(region.iterations / region.runs + 0.5, 1, Count{1} << 52) : 1;
}

int loopTeamOf(const Region& region, const Layout& layout, double seconds) {
  const Count most = std::min<Count>(threadsOf(layout), tripsOf(region));
  return int(layout.isForced ? most : std::min(within(seconds / secondsPerThread, 2, mostTeam), most));
}

Count piecesOf(const Region& region, const Layout& layout, double seconds, int team) {
  const double affordable = seconds / secondsPerPiece / team;
  const Count each =
      layout.schedule == plan::Schedule::Block ? within(affordable, 2, 32) : within(affordable, 8, 256);
  return std::min(tripsOf(region), std::min(each, mostPieces / team) * team);
}

PipelineShape::PipelineShape(const Region& region, const Layout& layout)
    : trips(tripsOf(region)), isStaged(layout.mapping == plan::Mapping::Staged),
      isBatchFixed(layout.batch > 0),
      team(isStaged ? threadsOf(layout) : int(std::min<Count>(threadsOf(layout), std::max<Count>(trips, 2)))),
      slotBytes(slotBytesOf(region)), mostBatch(mostBatchOf(*this, layout)),
      slots(isStaged ? ringOf(*this, layout) : Count{mostBatch} * team) {}

int PipelineShape::batch(double iterationSeconds) const {
  if (isBatchFixed) return mostBatch;
  return int(within((isStaged ? stagedBatchSeconds : dealtBatchSeconds) / iterationSeconds, 1, mostBatch));
}

int batchOf(const Region& region, const Layout& layout, const Platform& platform) {
  const PipelineShape shape(region, layout);
  double seconds = 0, speeds = 0;
  for (const Part& part : region.parts) seconds += part.seconds;
  for (int thread = 0; thread < shape.team; ++thread) speeds += platform.speed(layout.threads[thread]);
  const double each = region.iterations > 0 ? seconds / region.iterations : 0;
  return shape.batch((each + double(layout.stages.size()) * callSeconds) * shape.team / speeds);
}

int depthOf(const Layout& layout) { return layout.depth > 0 ? layout.depth : defaultDepth; }

} // namespace heddle::model

// In order of preference:
//
// 1. A space partition, whose parts never communicate. Components that share one are fused.
// 2. Barriers between the strongly connected components.
// 3. A loop that is free but for one slice, or whose dependences are all long.
// 4. A wavefront over a fully permutable band.
// 5. A sequential loop, with the same search inside it.
#include "strategy/affine/scheduler.h"

#include "strategy/affine/distance_tiles.h"
#include "strategy/affine/hyperplanes.h"
#include "strategy/affine/one_thread.h"
#include "strategy/affine/positions.h"
#include "strategy/affine/register_tiles.h"
#include "strategy/affine/sets.h"
#include "strategy/affine/sizes.h"
#include "strategy/affine/splitting.h"
#include "strategy/affine/strides.h"
#include "strategy/affine/wavefront.h"

#include <algorithm>
#include <fmt/format.h>

namespace heddle::strategy::affine {
namespace {

using Kind = Step::Kind;

/// Operations that repay waking the threads.
constexpr double leastParallelWork = 30'000;
/// Iterations in a tile of a loop that also runs innermost, in vectors.
constexpr std::int64_t vectorRun = 256;
constexpr std::int64_t forcedRun = 8;

Step schedule(const Subnest& subnest) { return schedule(subnest, partition(subnest)); }

bool usesThreads(const Step& step) {
  return step.kind == Kind::Parallel || step.kind == Kind::Wave ||
         std::ranges::any_of(step.children, usesThreads);
}

/// The subnest, knowing the members of its outermost band.
Subnest withBand(Subnest subnest, const std::vector<isl::union_map>& band) {
  subnest.forward.insert(subnest.forward.end(), band.begin(), band.end());
  return subnest;
}

/// How many values of a space partition one thread should take together, for the sake of `component`.
std::int64_t grainFor(const Subnest& component, const isl::union_map& space) {
  const isl::set heavy = heaviest(component);
  if (const std::optional<Product> product = productIn(component))
    return follows(space, heavy, product->kernel.row)      ? rowsPerBlock(component, *product)
           : follows(space, heavy, product->kernel.column) ? columnsPerBlock(component, *product)
                                                           : 1;
  const std::vector<int> free = freeDimensions(component, heavy);
  const int innermost = free.empty() ? -1 : bestInnermost(component, heavy, free);
  const Statement& statement = component.statement(heavy);
  if (innermost < 0 || !follows(space, heavy, innermost) || !statement.isStraight) return 1;
  if (hasLongStride(statement, innermost)) return component.aims().interleave;
  if (component.aims().isForced) return forcedRun;
  std::int64_t run = vectorRun;
  while (run > forcedRun && extentOf(component, space) < 3 * run) run /= 2;
  return run;
}

Step shareOut(const Subnest& subnest, const isl::union_map& space) {
  std::int64_t size = 1;
  for (const Subnest& component : subnest.components())
    if (workOf(component) >= workOf(subnest) / 8) size = std::max(size, grainFor(component, space));
  const std::string tiles = size == 1 ? "" : fmt::format(", in tiles of {}", size);
  return cutStep(subnest, Kind::Parallel, {subnest.cut(space, size)},
                 fmt::format("threads share {} without communication{}", describe(subnest, space), tiles),
                 scheduleForOneThread);
}

std::optional<Step> aroundPivot(const Subnest& subnest) {
  const isl::set heavy = heaviest(subnest);
  const std::vector<int> free = freeDimensions(subnest, heavy);
  const std::vector<Subnest> parts =
      free.empty() ? std::vector<Subnest>() : splitAtPivot(subnest, free.front());
  if (parts.empty()) return std::nullopt;
  Step step = sequence(subnest, {schedule(parts[0]), schedule(parts[1]), schedule(parts[2])},
                       fmt::format("{} is split around the value that the others use",
                                   describe(subnest, positionOf(heavy, free.front()))));
  step.gains = true;
  return step;
}

std::optional<Step> byDistance(const Subnest& subnest, const isl::union_map& position) {
  std::vector<Step> steps;
  for (const DistanceZone& zone : zonesAlong(subnest, position)) {
    Step step = zone.distance == 1
                    ? scheduleForOneThread(zone.subnest)
                    : cutStep(zone.subnest, Kind::Serial, {zone.subnest.cut(position, zone.distance)},
                              describe(zone, position), [](const Subnest& tile) { return schedule(tile); });
    step.gains = usesThreads(step);
    steps.push_back(step.gains ? std::move(step) : scheduleForOneThread(zone.subnest));
  }
  if (std::ranges::none_of(steps, usesThreads)) return std::nullopt;
  return sequence(subnest, std::move(steps));
}

/// The outermost of the user's loops that still has several iterations.
std::optional<isl::union_map> outermostLoop(const Subnest& subnest) {
  for (int depth = 0; const std::optional<isl::union_map> loop = commonLoop(subnest, depth); ++depth)
    if (!valuesOf(*loop, subnest.instances).is_singleton()) return loop;
  return std::nullopt;
}

Step schedulePart(const Subnest& given) {
  if (workOf(given) < leastParallelWork && !given.aims().isForced) return scheduleForOneThread(given);
  if (const std::optional<isl::union_map> space = spacePartition(given)) return shareOut(given, *space);
  const std::optional<isl::union_map> outermost = outermostLoop(given);
  if (!outermost) return scheduleForOneThread(given);
  if (std::optional<Step> step = aroundPivot(given)) return *step;
  if (std::optional<Step> step = byDistance(given, *outermost)) return *step;

  const bool isDeep = freeDimensions(given, heaviest(given)).size() > 1;
  const std::vector<isl::union_map> band =
      isDeep && given.aims().simplicity < 2 ? outermostBand(given) : std::vector<isl::union_map>();
  const Subnest subnest = withBand(given, band);
  if (const std::optional<isl::union_map> space = spacePartition(subnest)) {
    Step step = shareOut(subnest, *space);
    step.gains = true;
    return step;
  }
  if (std::optional<Step> step = band.size() > 1 ? scheduleWavefront(subnest, band) : std::nullopt)
    return *step;
  if (!isDeep) return scheduleForOneThread(subnest);
  Step step = cutStep(given, Kind::Serial, {given.cut(*outermost, 1)},
                      fmt::format("{} in order", describe(given, *outermost)),
                      [](const Subnest& iteration) { return schedule(iteration); });
  return usesThreads(step) ? step : scheduleForOneThread(subnest);
}

/// Whether fusing them saves memory traffic, given that they can share a space partition.
bool mayFuse(const Subnest& earlier, const Subnest& later, const isl::union_map& pairs) {
  return leads(pairs, earlier.instances, later.instances) &&
         (feeds(earlier, later, false) || !productIn(earlier) || !productIn(later));
}

struct Group {
  Subnest subnest;
  /// Its best space partition and its outermost one.
  std::array<std::optional<isl::union_map>, 2> spaces;
};

/// The groups as one, if their best space partitions agree. To shrink a temporary, the outermost will do.
std::optional<Group> fuse(const Subnest& whole, std::span<const Group> groups) {
  isl::union_set instances = groups.front().subnest.instances;
  for (const Group& group : groups) instances = instances.unite(group.subnest.instances);
  Group fused{whole.only(instances)};
  for (std::size_t kind = 0; kind < fused.spaces.size(); ++kind) {
    if (!std::ranges::all_of(groups, [&](const Group& group) { return group.spaces[kind].has_value(); }))
      continue;
    isl::union_map space = *groups.front().spaces[kind];
    for (const Group& group : groups) space = space.unite(*group.spaces[kind]);
    if (!neverChanges(fused.subnest.dependences, space)) continue;
    fused.spaces[kind] = space;
    fused.subnest.forward.push_back(space);
  }
  const bool shrinks =
      !groups.front().spaces[0] || feeds(groups.front().subnest, groups.back().subnest, true);
  const bool pays = fused.spaces[0] || (fused.spaces[1] && shrinks);
  return pays ? std::optional(fused) : std::nullopt;
}

} // namespace

std::vector<Subnest> partition(const Subnest& subnest) {
  std::vector<Group> groups;
  for (const Subnest& component : subnest.components()) {
    groups.push_back({component, {spacePartition(component), spacePartition(component, 2)}});
    // A group that did not join the one before it may do so together with the next.
    for (std::size_t first = groups.size() - 1; first-- > 0;) {
      if (!mayFuse(groups[first].subnest, groups.back().subnest, subnest.dependences)) continue;
      std::optional<Group> fused = fuse(subnest, std::span(groups).subspan(first));
      if (!fused) break;
      groups.erase(groups.begin() + std::ptrdiff_t(first), groups.end());
      groups.push_back(std::move(*fused));
    }
  }
  std::vector<Subnest> parts;
  parts.reserve(groups.size());
  for (Group& group : groups) parts.push_back(std::move(group.subnest));
  return parts;
}

Step schedule(const Subnest& subnest, const std::vector<Subnest>& parts) {
  std::vector<Step> steps;
  steps.reserve(parts.size());
  for (const Subnest& part : parts) steps.push_back(schedulePart(part));
  const bool hasBarriers = steps.size() > 1 && std::ranges::any_of(steps, usesThreads);
  return sequence(subnest, std::move(steps),
                  hasBarriers ? fmt::format("{} parts, with barriers between them", parts.size()) : "");
}

} // namespace heddle::strategy::affine

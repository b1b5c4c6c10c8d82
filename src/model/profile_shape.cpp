#include "model/profile_shape.h"

#include <algorithm>

namespace heddle::model {
namespace {

constexpr std::size_t mostDepth = 1024; // The probes keep 256 frames.
constexpr double mostSeconds = 1e18;
constexpr std::uint64_t mostCount = std::uint64_t{1} << 62;

bool hasSaneFigures(const Profile::Node& node) {
  return node.seconds >= 0 && node.seconds <= mostSeconds && node.runs <= mostCount &&
         node.iterations <= mostCount;
}

bool hasOwnSamples(const Profile& profile, std::size_t loop) {
  const Profile::Samples& samples = profile.nodes[loop].samples;
  if (samples.columns.empty()) return samples.rows.empty();
  const auto isUnder = [&](std::size_t node) {
    while (node > loop) node = profile.nodes[node].parent;
    return node == loop;
  };
  return samples.columns.front() == loop && std::ranges::all_of(samples.columns, isUnder);
}

} // namespace

bool isWellShaped(const Profile& profile) {
  std::vector<std::size_t> depths(profile.nodes.size(), 0);
  for (std::size_t i = 1; i < depths.size(); ++i) depths[i] = depths[profile.nodes[i].parent] + 1;
  if (std::ranges::max(depths) > mostDepth) return false;
  for (std::size_t i = 0; i < profile.nodes.size(); ++i)
    if (!hasSaneFigures(profile.nodes[i]) || !hasOwnSamples(profile, i)) return false;
  return true;
}

} // namespace heddle::model

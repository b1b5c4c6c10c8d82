// A machine that plans are judged for. docs/platforms.md describes its TOML form.
#pragma once

#include "model/cluster.h"

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

namespace heddle::model {

/// A voltage and frequency at which a class of cores can run.
struct Level {
  double megahertz = 0;
  double volts = 0;
};

/// Speed and power are those at the first level.
struct CoreClass {
  std::string name;
  int count = 1;
  double speed = 1; ///< As a multiple of the machine that made the profile.
  double activeWatts = 0;
  double idleWatts = 0;      ///< While it waits within a region. A core that no region is using is off.
  std::vector<Level> levels; ///< At least one, the fastest first.
};

/// Where a thread runs: indices into the platform's classes and into that class's levels.
struct Core {
  std::uint8_t kind = 0;
  std::uint8_t level = 0;

  auto operator<=>(const Core&) const = default;
};

struct Price {
  double seconds = 0;
  double joules = 0;
};

struct Platform {
  std::string name;
  std::string source;             ///< Where its figures come from.
  std::vector<CoreClass> classes; ///< The sequential program runs on the first, at its first level.
  Price task;                     ///< To give a thread its work in a region, and to join it again.
  Price message;                  ///< To hand a batch or a turn to another core.
  Price byte;                     ///< For each byte that is handed over.
  double busBytesPerSecond = 0;   ///< Which all transfers share.
  double crowding = 1;            ///< How many times longer work takes when all cores work than on one alone.
  std::optional<int> cacheKiB;    ///< Each core's own cache, which the tiles of affine regions should fit.
  bool isCoherent = true;
  bool isHost = false;            ///< It describes the machine that heddle runs on, so plans can be timed.
  std::optional<Cluster> cluster; ///< If set, all of the above describes one of its nodes.

  int cores() const;
  double speed(Core core) const;
  double activeWatts(Core core) const;
  double idleWatts(Core core) const;
  /// How many times longer work takes while that many cores work: from 1 for one to `crowding` for all.
  double slowdown(double busyCores) const;
};

inline constexpr int platformVersion = 1;
inline constexpr std::size_t mostClasses = 16;
inline constexpr std::size_t mostLevels = 64; ///< In one class.

/// `origin` names the text in errors. Throws InputError.
Platform readPlatform(std::string_view toml, const std::string& origin);
std::string toToml(const Platform& platform);
/// With the keys of the TOML form.
std::string toJson(const Platform& platform);

/// This machine's cores, with typical costs in place of measured ones.
Platform uncalibratedHost();
/// The size of its second-level cache, if the C library knows it.
std::optional<int> hostCacheKiB();

} // namespace heddle::model

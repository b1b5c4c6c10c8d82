// The machine that heddle runs on, before anything is measured. Cores are counted as in the runtime.
#include "model/platform.h"

#include "plan/blocking.h"

#include <algorithm>
#include <cstdlib>
#include <fstream>
#include <sched.h>
#include <thread>
#include <unistd.h>

namespace heddle::model {
namespace {

constexpr long mostThreads = 256;

/// The CPUs that the container's quota pays for, or 0 without one.
long cpuQuota() {
  long quota = 0, period = 0;
  std::ifstream("/sys/fs/cgroup/cpu.max") >> quota >> period;
  if (quota <= 0) std::ifstream("/sys/fs/cgroup/cpu/cpu.cfs_quota_us") >> quota;
  if (period <= 0) std::ifstream("/sys/fs/cgroup/cpu/cpu.cfs_period_us") >> period;
  return quota > 0 && period > 0 ? (quota - 1) / period + 1 : 0;
}

long usableCpus() {
  cpu_set_t mask;
  const long cpus = sched_getaffinity(0, sizeof mask, &mask) == 0 ? CPU_COUNT(&mask)
                                                                  : long(std::thread::hardware_concurrency());
  const long quota = cpuQuota();
  return quota > 0 ? std::min(quota, cpus) : cpus;
}

long threadLimit() {
  const char* text = std::getenv("HEDDLE_THREADS");
  if (!text) return usableCpus();
  char* rest = nullptr;
  const long count = std::strtol(text, &rest, 10);
  return count >= 1 && *rest == '\0' ? count : usableCpus();
}

} // namespace

std::optional<int> hostCacheKiB() {
#ifdef _SC_LEVEL2_CACHE_SIZE
  if (const long size = sysconf(_SC_LEVEL2_CACHE_SIZE) / 1024; size > 0 && size <= plan::mostCacheKiB)
    return int(size);
#endif
  return std::nullopt;
}

Platform uncalibratedHost() {
  const int cores = int(std::clamp(threadLimit(), 1L, mostThreads));
  return {
      .name = "host",
      .source = "This machine's cores, with illustrative times and energy. `heddle calibrate` measures them.",
      .classes = {{.name = "core", .count = cores, .activeWatts = 8, .idleWatts = 3, .levels = {{3000, 1}}}},
      .task = {300e-9, 2.4e-6},
      .message = {300e-9, 20e-9},
      .byte = {0.2e-9, 0.1e-9},
      .busBytesPerSecond = std::max(20e9, 2.5e9 * cores),
      .cacheKiB = hostCacheKiB(),
      .isHost = true,
  };
}

} // namespace heddle::model

// The energy that the processors have used, from Linux's RAPL counters.
#pragma once

#include "support/files.h"

#include <optional>
#include <vector>

namespace heddle::cli {

/// It counts from its construction, over all packages.
class EnergyMeter {
public:
  explicit EnergyMeter(const fs::path& powercap = "/sys/class/powercap");

  /// Nothing if there are no packages or one cannot be read, as is usual for users other than root.
  /// A counter may have wrapped round once.
  std::optional<double> joules() const;

private:
  struct Package {
    fs::path folder;
    std::optional<double> start; ///< In microjoules.
  };
  std::vector<Package> packages_;
};

} // namespace heddle::cli

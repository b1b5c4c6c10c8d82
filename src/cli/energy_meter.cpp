#include "cli/energy_meter.h"

#include <fstream>

namespace heddle::cli {
namespace {

template <class Value> std::optional<Value> firstIn(const fs::path& path) {
  Value value{};
  return std::ifstream(path) >> value ? std::optional(value) : std::nullopt;
}

/// Other zones are parts of a package, the whole board, or a second view of the same counter.
bool isPackage(const fs::path& zone) {
  return zone.filename().string().starts_with("intel-rapl:") &&
         firstIn<std::string>(zone / "name").value_or("").starts_with("package");
}

} // namespace

EnergyMeter::EnergyMeter(const fs::path& powercap) {
  std::error_code absent;
  for (const fs::path& zone : fs::directory_iterator(powercap, absent))
    if (isPackage(zone)) packages_.push_back({zone, firstIn<double>(zone / "energy_uj")});
}

std::optional<double> EnergyMeter::joules() const {
  if (packages_.empty()) return std::nullopt;
  double microjoules = 0;
  for (const auto& [folder, start] : packages_) {
    const auto end = firstIn<double>(folder / "energy_uj");
    if (!start || !end) return std::nullopt;
    const auto wrapped = *end < *start ? firstIn<double>(folder / "max_energy_range_uj") : 0.0;
    if (!wrapped) return std::nullopt;
    microjoules += *end + *wrapped - *start;
  }
  return microjoules * 1e-6;
}

} // namespace heddle::cli

#include "cli/calibration.h"
#include "cli/energy_meter.h"

#include <gmock/gmock.h>

#include <map>

namespace heddle::cli {
namespace {

using testing::DoubleEq;
using testing::HasSubstr;
using testing::Optional;

class Powercap : public testing::Test {
protected:
  void add(const std::string& zone, const std::string& name, long microjoules) {
    writeFile(folder / zone / "name", name + "\n");
    writeFile(folder / zone / "max_energy_range_uj", "262143328850\n");
    set(zone, microjoules);
  }
  void set(const std::string& zone, long microjoules) {
    writeFile(folder / zone / "energy_uj", std::to_string(microjoules) + "\n");
  }

  TempDirectory folder;
};

TEST_F(Powercap, AddsUpThePackagesAlone) {
  const std::map<std::string, std::string> zones = {{"intel-rapl:0", "package-0"},
                                                    {"intel-rapl:1", "package-1"},
                                                    {"intel-rapl:0:0", "core"},
                                                    {"intel-rapl:2", "psys"},
                                                    {"intel-rapl-mmio:0", "package-0"}};
  for (const auto& [zone, name] : zones) add(zone, name, 1'000'000);
  const EnergyMeter meter(folder.path());
  for (const auto& [zone, name] : zones) set(zone, 2'500'000);
  EXPECT_THAT(meter.joules(), Optional(DoubleEq(3)));
}

TEST_F(Powercap, FollowsACounterThatWrapsRound) {
  add("intel-rapl:0", "package-0", 262142328850);
  const EnergyMeter meter(folder.path());
  set("intel-rapl:0", 1'000'000);
  EXPECT_THAT(meter.joules(), Optional(DoubleEq(2)));
}

TEST_F(Powercap, GivesNothingUnlessAllPackagesCanBeRead) {
  EXPECT_EQ(EnergyMeter(folder / "absent").joules(), std::nullopt);
  EXPECT_EQ(EnergyMeter(folder.path()).joules(), std::nullopt);
  add("intel-rapl:0", "package-0", 5);
  writeFile(folder / "intel-rapl:1" / "name", "package-1\n");
  EXPECT_EQ(EnergyMeter(folder.path()).joules(), std::nullopt);
}

/// Four cores that draw 5 W at work and 2 W waiting, above 10 W at rest.
std::map<std::string_view, Finding> findings() {
  return {{"task", {1.23456e-7, 20}}, {"message", {2e-7, 18}}, {"byte", {1e-10, 20}},
          {"bus", {3e10, 30}},        {"crowding", {1.2, 25}}, {"rest", {0, 10}},
          {"alone", {0, 15}},         {"together", {0, 30}},   {"waiting", {0, 21}}};
}

model::Platform calibratedBy(const std::map<std::string_view, Finding>& found, int cores = 4) {
  model::Platform host = model::uncalibratedHost();
  host.classes.front().count = cores;
  const model::Platform result =
      calibrated(host, [&](std::string_view name, double) { return found.at(name); });
  return model::readPlatform(model::toToml(result), "calibrated");
}

TEST(Calibration, TurnsFindingsIntoFigures) {
  const model::Platform platform = calibratedBy(findings());
  EXPECT_EQ(platform.task.seconds, 1.23e-7);
  EXPECT_EQ(platform.message.seconds, 2e-7);
  EXPECT_EQ(platform.byte.seconds, 1e-10);
  EXPECT_EQ(platform.busBytesPerSecond, 3e10);
  EXPECT_EQ(platform.crowding, 1.2);
  EXPECT_EQ(platform.activeWatts({}), 5);
  EXPECT_EQ(platform.idleWatts({}), 2);
  EXPECT_EQ(platform.task.joules, 2.46e-7);
  EXPECT_EQ(platform.message.joules, 2e-7);
  EXPECT_EQ(platform.byte.joules, 3e-10);
  EXPECT_THAT(platform.source, HasSubstr("Energy is an estimate from the RAPL counters"));
}

TEST(Calibration, KeepsIllustrativeEnergyIfTheCountersAreHiddenOrStill) {
  for (const std::optional<double> watts : {std::optional<double>(), std::optional(0.0)}) {
    auto found = findings();
    for (auto& [name, finding] : found) finding.watts = watts;
    const model::Platform platform = calibratedBy(found);
    EXPECT_EQ(platform.message.seconds, 2e-7);
    EXPECT_EQ(platform.activeWatts({}), model::uncalibratedHost().activeWatts({}));
    EXPECT_THAT(platform.source, HasSubstr("Energy is an illustrative estimate"));
  }
}

TEST(Calibration, WritesAValidPlatformDespiteNoise) {
  auto found = findings();
  found["task"] = found["byte"] = {-1e-12, 9};
  found["crowding"].median = 0.97;
  found["waiting"].watts = 14;
  const model::Platform platform = calibratedBy(found);
  EXPECT_EQ(platform.task.seconds, 0);
  EXPECT_EQ(platform.byte.seconds, 0);
  EXPECT_EQ(platform.crowding, 1);
  EXPECT_EQ(platform.idleWatts({}), 0);
}

TEST(Calibration, MeasuresOnlyPowerOnOneCore) {
  const model::Platform platform = calibratedBy({{"rest", {0, 10}}, {"together", {0, 16}}}, 1);
  EXPECT_EQ(platform.activeWatts({}), 6);
  EXPECT_THAT(platform.source, HasSubstr("Times are illustrative"));
}

} // namespace
} // namespace heddle::cli

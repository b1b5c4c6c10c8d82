#include "model/objectives.h"
#include "support/error.h"
#include "support/files.h"
#include "support/text.h"

#include <gmock/gmock.h>

#include <cstdlib>

namespace heddle::model {
namespace {

using testing::HasSubstr;
using testing::StartsWith;

const std::string valid = R"(version = 1
name = "board"
source = "made up"
bus_bytes_per_second = 1e9
task = { seconds = 1e-6, joules = 2e-6 }
message = { seconds = 3e-7, joules = 0 }
[byte]
seconds = 1e-9
joules = 1e-10
[[class]]
name = "big"
count = 2
speed = 0.5
active_watts = 2
idle_watts = 0.4
levels = [{ megahertz = 2000, volts = 1.2 },
          { megahertz = 1000, volts = 0.6 }]
[[class]]
name = "little"
count = 3
speed = 0.1
active_watts = 0.1
idle_watts = 0
levels = [{ megahertz = 500, volts = 1 }]
)";

std::string errorOf(const std::string& text) {
  try {
    readPlatform(text, "p.toml");
  } catch (const InputError& error) {
    return error.what();
  }
  return "accepted";
}

std::string errorWith(std::string_view from, std::string_view to) {
  return errorOf(replaceAll(valid, from, to));
}

Platform shipped(const std::string& name) {
  return readPlatform(readFile(HEDDLE_SOURCE_DIR "/platforms/" + name + ".toml"), name);
}

TEST(Platform, ScalesWithTheLevel) {
  const Platform platform = readPlatform(valid, "p.toml");
  EXPECT_EQ(platform.cores(), 5);
  EXPECT_TRUE(platform.isCoherent);
  EXPECT_FALSE(platform.isHost);
  EXPECT_DOUBLE_EQ(platform.speed({0, 1}), 0.25);
  EXPECT_DOUBLE_EQ(platform.activeWatts({0, 1}), 2 * 0.5 * 0.25);
  EXPECT_DOUBLE_EQ(platform.idleWatts({0, 1}), 0.4 * 0.25);
  EXPECT_DOUBLE_EQ(platform.speed({1, 0}), 0.1);
}

TEST(Platform, SlowsDownAsMoreCoresWork) {
  EXPECT_EQ(readPlatform(valid, "p.toml").slowdown(5), 1);
  const Platform crowded = readPlatform("crowding = 1.4\n" + valid, "p.toml");
  EXPECT_DOUBLE_EQ(crowded.slowdown(0.5), 1);
  EXPECT_DOUBLE_EQ(crowded.slowdown(3), 1.2);
  EXPECT_DOUBLE_EQ(crowded.slowdown(9), 1.4);
}

TEST(Platform, MayHaveACacheSize) {
  EXPECT_EQ(readPlatform(valid, "p.toml").cacheKiB, std::nullopt);
  EXPECT_EQ(readPlatform(toToml(readPlatform("cache_kib = 96\n" + valid, "p.toml")), "again").cacheKiB, 96);
}

TEST(Platform, ReadsWhatItWrites) {
  Platform platform = readPlatform("coherent = false\nhost = true\ncrowding = 1.25\n" + valid, "p.toml");
  platform.source = "a \"quote\", a \\ and\na caf\xc3\xa9";
  const Platform again = readPlatform(toToml(platform), "again");
  EXPECT_EQ(again.source, platform.source);
  EXPECT_FALSE(again.isCoherent);
  EXPECT_TRUE(again.isHost);
  EXPECT_EQ(again.crowding, 1.25);
  EXPECT_EQ(again.message.seconds, 3e-7);
  EXPECT_EQ(again.classes[0].levels[1].volts, 0.6);
  EXPECT_EQ(toToml(again), toToml(platform));
}

TEST(Platform, AcceptsAByteOrderMarkAndCarriageReturns) {
  const std::string windows = "\xef\xbb\xbf" + replaceAll(valid, "\n", "\r\n");
  EXPECT_EQ(toToml(readPlatform(windows, "p.toml")), toToml(readPlatform(valid, "p.toml")));
  EXPECT_THAT(errorOf(replaceAll(windows, "count = 3", "count = 0")), StartsWith("p.toml:20:"));
}

TEST(Platform, NamesEachMistakeAndItsPlace) {
  const std::vector<std::array<std::string_view, 3>> cases = {
      {"idle_watts = 0.4", "idle_wats = 0.4",
       "15:1: unknown key 'idle_wats' in [[class]]; did you mean 'idle_watts'?"},
      {"[byte]", "[bytes]", "7:2: unknown key 'bytes' in the platform; did you mean 'byte'?"},
      {"version", "verison", "1:1: unknown key 'verison' in the platform; did you mean 'version'?"},
      {"joules = 0 ", "colour = 0 ", "6:29: unknown key 'colour' in [message]; available: seconds, joules"},
      {"speed = 0.1\n", "", "18:1: [[class]] needs the key 'speed'"},
      {"version = 1\n", "", "1:1: the platform needs the key 'version'"},
      {"seconds = 1e-9", "seconds = -1e-9", "8:11: 'seconds' in [byte] cannot be negative"},
      {"seconds = 1e-9", "seconds = nan", "8:11: 'seconds' in [byte] must be a finite number"},
      {"seconds = 1e-9", "seconds = inf", "8:11: 'seconds' in [byte] must be a finite number"},
      {"seconds = 1e-9", "seconds = 1e300", "8:11: 'seconds' in [byte] is too large"},
      {"seconds = 1e-9", "seconds = \"1 ns\"", "8:11: 'seconds' in [byte] must be a number"},
      {"speed = 0.5", "speed = 0", "13:9: 'speed' in [[class]] must be above 0"},
      {"count = 2", "count = 2.5", "12:9: 'count' in [[class]] must be a whole number"},
      {"count = 2", "count = 99999999999", "12:9: 'count' in [[class]] cannot be above 4096"},
      {"\"board\"", "7", "2:8: 'name' in the platform must be a string"},
      {"[byte]", "coherent = 1\n[byte]", "7:12: 'coherent' in the platform must be true or false"},
      {"[byte]", "cache_kib = 0\n[byte]", "7:13: 'cache_kib' in the platform must be at least 1"},
      {"[byte]", "cache_kib = 9999999999\n[byte]", "7:13: 'cache_kib' in the platform cannot be above"},
      {"[byte]", "crowding = 0.9\n[byte]", "7:12: 'crowding' in the platform must be at least 1"},
      {"{ seconds = 1e-6, joules = 2e-6 }", "1e-6", "5:8: 'task' in the platform must be a table"},
      {"\"little\"", "\"big\"", "19:8: 'name' in [[class]] is 'big', which an earlier class has"},
      {"megahertz = 1000", "megahertz = 2000", "17:25: 'megahertz' in a level must be below"},
      {"volts = 0.6", "volts = 1.3", "17:39: 'volts' in a level cannot be above"},
      {"[{ megahertz = 500, volts = 1 }]", "[]", "24:10: 'levels' in [[class]] must list one or more tables"},
      {"version = 1", "version = 2\nfuture = 1",
       "1:11: 'version' in the platform is 2, and this heddle reads"},
      {"count = 3", "count 3", "20:7: not a platform in TOML"},
  };
  for (const auto& [from, to, expected] : cases)
    EXPECT_THAT(errorWith(from, to), StartsWith("p.toml:" + std::string(expected)));
}

TEST(Platform, RefusesEveryTruncationWithAPlace) {
  for (std::size_t size = 0; size < valid.find("0.6 }]"); ++size)
    EXPECT_THAT(errorOf(valid.substr(0, size)), StartsWith("p.toml:")) << size;
}

const std::string network = R"([cluster]
nodes = 16
topology = "ring"
latency_seconds = 2e-6
bytes_per_second = 1e9
joules_per_byte = 3e-9
)";

TEST(Platform, ReadsAndWritesACluster) {
  EXPECT_FALSE(readPlatform(valid, "p.toml").cluster);
  const std::string text = toToml(readPlatform(valid + network + "overhead_seconds = 4e-7\n", "p.toml"));
  EXPECT_THAT(*readPlatform(text, "p.toml").cluster,
              testing::FieldsAre(16, Topology::Ring, 2e-6, 4e-7, 1e9, 3e-9));
  EXPECT_EQ(shipped("cluster").cluster->nodes, 1024);
}

TEST(Platform, SaysWhatIsWrongWithACluster) {
  const auto error = [](std::string_view from, std::string_view to) {
    return errorOf(valid + replaceAll(network, from, to));
  };
  EXPECT_EQ(
      error("ring", "torus"),
      "p.toml:27:12: 'topology' in [cluster] cannot be 'torus'; available: switch, ring, mesh, hypercube");
  EXPECT_THAT(error("16", "0"), HasSubstr("'nodes' in [cluster] must be at least 1"));
  EXPECT_THAT(error("16", "5000000000"), HasSubstr("'nodes' in [cluster] cannot be above"));
  EXPECT_THAT(error("1e9", "0"), HasSubstr("'bytes_per_second' in [cluster] must be above 0"));
  EXPECT_THAT(error("nodes", "node"), HasSubstr("did you mean 'nodes'?"));
  EXPECT_THAT(error("latency_seconds = 2e-6", ""), HasSubstr("[cluster] needs the key 'latency_seconds'"));
}

TEST(Platform, ShipsThreeThatSayWhereTheirFiguresComeFrom) {
  for (const auto& [name, cores] : {std::pair{"arm4", 4}, {"biglittle", 8}, {"many64", 64}}) {
    const Platform platform = shipped(name);
    EXPECT_EQ(platform.name, name);
    EXPECT_EQ(platform.cores(), cores);
    EXPECT_EQ(platform.isCoherent, cores != 64);
    EXPECT_THAT(platform.source, HasSubstr("Illustrative"));
  }
}

TEST(Platform, SavesEnergyOnLittleCoresAndAtLowLevels) {
  const Platform platform = shipped("biglittle");
  const auto joules = [&](Core core) { return sequentialCost(1, core, platform).joules; };
  EXPECT_LT(joules({1, 0}), 0.4 * joules({0, 0}));
  for (const std::uint8_t kind : {0, 1}) {
    EXPECT_LT(joules({kind, 1}), 0.8 * joules({kind, 0}));
    EXPECT_LT(joules({kind, 2}), 0.8 * joules({kind, 1}));
  }
}

TEST(Platform, CountsTheHostsCoresAsTheRuntimeDoes) {
  const auto coresWith = [](const char* threads) {
    setenv("HEDDLE_THREADS", threads, 1);
    return uncalibratedHost().cores();
  };
  EXPECT_EQ(coresWith("5"), 5);
  EXPECT_EQ(coresWith("1000"), 256);
  const int usable = coresWith("");
  EXPECT_GE(usable, 1);
  for (const char* ignored : {"0", "-3", "77x"}) EXPECT_EQ(coresWith(ignored), usable);
  EXPECT_TRUE(readPlatform(toToml(uncalibratedHost()), "host").isHost);
}

} // namespace
} // namespace heddle::model

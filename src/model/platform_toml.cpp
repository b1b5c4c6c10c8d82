// A platform's TOML form. Every mistake is reported with its file, line and column.
#include "model/platform.h"

#include "plan/blocking.h"
#include "support/error.h"
#include "support/spelling.h"
#include "support/text.h"

#include <fmt/format.h>
#include <fmt/ranges.h>
#include <toml++/toml.h>

#include <algorithm>
#include <cmath>
#include <sstream>

namespace heddle::model {
namespace {

constexpr std::int64_t mostCores = 4096; // in one class
constexpr std::int64_t mostNodes = 1 << 20;

// Far beyond any machine, and near enough that the model's products stay finite.
constexpr double largestFigure = 1e18;
constexpr double smallestFigure = 1e-9;

[[noreturn]] void fail(const toml::source_region& at, std::string_view message) {
  throw InputError(
      toPrintable(fmt::format("{}:{}:{}: {}", at.path ? *at.path : "", std::max(at.begin.line, 1U),
                              std::max(at.begin.column, 1U), message)));
}

/// A table whose values are checked as they are taken.
class Table {
public:
  /// `title` names it in errors.
  Table(const toml::table& table, std::string title) : table_(table), title_(std::move(title)) {}

  const Table& allowOnly(std::initializer_list<std::string_view> keys) const {
    for (const auto& [key, value] : table_) {
      if (std::ranges::find(keys, key.str()) != keys.end()) continue;
      const std::string_view near = nearestWord(key.str(), keys);
      fail(key.source(), fmt::format("unknown key '{}' in {}; {}", key.str(), title_,
                                     near.empty() ? fmt::format("available: {}", fmt::join(keys, ", "))
                                                  : fmt::format("did you mean '{}'?", near)));
    }
    return *this;
  }

  bool has(std::string_view key) const { return table_.contains(key); }

  void require(bool holds, std::string_view key, std::string_view what) const {
    if (!holds) fail(at(key).source(), fmt::format("'{}' in {} {}", key, title_, what));
  }

  std::string text(std::string_view key) const {
    require(at(key).is_string(), key, "must be a string");
    return at(key).value_or("");
  }

  bool flag(std::string_view key, bool otherwise) const {
    if (!has(key)) return otherwise;
    require(at(key).is_boolean(), key, "must be true or false");
    return at(key).value_or(otherwise);
  }

  std::int64_t count(std::string_view key) const {
    require(at(key).is_integer(), key, "must be a whole number");
    const std::int64_t value = at(key).as_integer()->get();
    require(value >= 1, key, "must be at least 1");
    return value;
  }

  double cost(std::string_view key) const {
    const toml::node& node = at(key);
    require(node.is_number(), key, "must be a number");
    const double value =
        node.is_integer() ? double(node.as_integer()->get()) : node.as_floating_point()->get();
    require(std::isfinite(value), key, "must be a finite number");
    require(value >= 0, key, "cannot be negative");
    require(value <= largestFigure, key, "is too large");
    return value;
  }

  double positive(std::string_view key) const {
    const double value = cost(key);
    require(value > 0, key, "must be above 0");
    require(value >= smallestFigure, key, "is too small");
    return value;
  }

  Table table(std::string_view key) const {
    require(at(key).is_table(), key, fmt::format("must be a table, as in [{}]", key));
    return {*at(key).as_table(), fmt::format("[{}]", key)};
  }

  std::vector<Table> tables(std::string_view key, const std::string& title, std::size_t most,
                            std::string_view example) const {
    require(at(key).is_array_of_tables(), key,
            fmt::format("must list one or more tables, as in {}", example));
    const toml::array& array = *at(key).as_array();
    require(array.size() <= most, key, fmt::format("cannot have more than {} entries", most));
    std::vector<Table> result;
    for (const toml::node& entry : array) result.emplace_back(*entry.as_table(), title);
    return result;
  }

private:
  const toml::node& at(std::string_view key) const {
    const toml::node* node = table_.get(key);
    if (!node) fail(table_.source(), fmt::format("{} needs the key '{}'", title_, key));
    return *node;
  }

  const toml::table& table_;
  std::string title_;
};

Price readPrice(const Table& table) {
  table.allowOnly({"seconds", "joules"});
  return {table.cost("seconds"), table.cost("joules")};
}

std::vector<Level> readLevels(const Table& kind) {
  std::vector<Level> levels;
  for (const Table& table :
       kind.tables("levels", "a level", mostLevels, "[{ megahertz = 1000, volts = 1.1 }]")) {
    table.allowOnly({"megahertz", "volts"});
    const Level level{table.positive("megahertz"), table.positive("volts")};
    if (!levels.empty()) {
      table.require(level.megahertz < levels.back().megahertz, "megahertz",
                    "must be below that of the level before: the fastest comes first");
      table.require(level.volts <= levels.back().volts, "volts", "cannot be above that of a faster level");
    }
    levels.push_back(level);
  }
  return levels;
}

CoreClass readClass(const Table& table) {
  table.allowOnly({"name", "count", "speed", "active_watts", "idle_watts", "levels"});
  table.require(!table.text("name").empty(), "name", "cannot be empty");
  table.require(table.count("count") <= mostCores, "count", fmt::format("cannot be above {}", mostCores));
  return {.name = table.text("name"),
          .count = int(table.count("count")),
          .speed = table.positive("speed"),
          .activeWatts = table.positive("active_watts"),
          .idleWatts = table.cost("idle_watts"),
          .levels = readLevels(table)};
}

std::vector<CoreClass> readClasses(const Table& top) {
  std::vector<CoreClass> classes;
  for (const Table& table : top.tables("class", "[[class]]", mostClasses, "[[class]]")) {
    CoreClass kind = readClass(table);
    table.require(std::ranges::find(classes, kind.name, &CoreClass::name) == classes.end(), "name",
                  fmt::format("is '{}', which an earlier class has", kind.name));
    classes.push_back(std::move(kind));
  }
  return classes;
}

Topology readTopology(const Table& table) {
  if (!table.has("topology")) return Topology::Switch;
  const std::string name = table.text("topology");
  const auto* found = std::ranges::find(topologyNames, name);
  table.require(found != topologyNames.end(), "topology",
                fmt::format("cannot be '{}'; available: {}", name, fmt::join(topologyNames, ", ")));
  return Topology(found - topologyNames.begin());
}

Cluster readCluster(const Table& table) {
  table.allowOnly(
      {"nodes", "topology", "latency_seconds", "overhead_seconds", "bytes_per_second", "joules_per_byte"});
  table.require(table.count("nodes") <= mostNodes, "nodes", fmt::format("cannot be above {}", mostNodes));
  return {.nodes = int(table.count("nodes")),
          .topology = readTopology(table),
          .latency = table.cost("latency_seconds"),
          .overhead = table.has("overhead_seconds") ? table.cost("overhead_seconds") : 0,
          .bytesPerSecond = table.positive("bytes_per_second"),
          .joulesPerByte = table.cost("joules_per_byte")};
}

/// It comes before all other checks, since a newer file may have keys that we do not know.
void checkVersion(const Table& top) {
  if (!top.has("version")) return;
  const std::int64_t version = top.count("version");
  top.require(
      version <= platformVersion, "version",
      fmt::format("is {}, and this heddle reads up to {}: use a newer heddle", version, platformVersion));
}

toml::table parse(std::string_view text, const std::string& origin) {
  try {
    return toml::parse(text, std::string_view(origin));
  } catch (const toml::parse_error& error) {
    fail(error.source(), fmt::format("not a platform in TOML: {}", error.description()));
  }
}

std::string quoted(const std::string& text) {
  std::ostringstream out;
  out << toml::toml_formatter(toml::value<std::string>(toUtf8(text)),
                              toml::format_flags::allow_unicode_strings);
  return out.str();
}

std::string toToml(std::string_view key, Price price) {
  return fmt::format("\n[{}]\nseconds = {}\njoules = {}\n", key, price.seconds, price.joules);
}

std::string toToml(const Cluster& cluster) {
  return fmt::format(
      "\n[cluster]\nnodes = {}\ntopology = \"{}\"\nlatency_seconds = {}\noverhead_seconds = {}\n"
      "bytes_per_second = {}\njoules_per_byte = {}\n",
      cluster.nodes, nameOf(cluster.topology), cluster.latency, cluster.overhead, cluster.bytesPerSecond,
      cluster.joulesPerByte);
}

std::string toToml(const CoreClass& kind) {
  std::string text = fmt::format("\n[[class]]\nname = {}\ncount = {}\nspeed = {}\nactive_watts = {}\n"
                                 "idle_watts = {}\nlevels = [\n",
                                 quoted(kind.name), kind.count, kind.speed, kind.activeWatts, kind.idleWatts);
  for (const Level& level : kind.levels)
    text += fmt::format("  {{ megahertz = {}, volts = {} }},\n", level.megahertz, level.volts);
  return text + "]\n";
}

} // namespace

Platform readPlatform(std::string_view toml, const std::string& origin) {
  const toml::table document = parse(toml, origin);
  const Table top(document, "the platform");
  checkVersion(top);
  top.allowOnly({"version", "name", "source", "host", "coherent", "bus_bytes_per_second", "crowding",
                 "cache_kib", "task", "message", "byte", "class", "cluster"});
  top.count("version");
  Platform platform{.name = top.text("name"),
                    .source = top.text("source"),
                    .classes = readClasses(top),
                    .task = readPrice(top.table("task")),
                    .message = readPrice(top.table("message")),
                    .byte = readPrice(top.table("byte")),
                    .busBytesPerSecond = top.positive("bus_bytes_per_second"),
                    .crowding = top.has("crowding") ? top.cost("crowding") : 1,
                    .isCoherent = top.flag("coherent", true),
                    .isHost = top.flag("host", false)};
  top.require(platform.crowding >= 1, "crowding", "must be at least 1");
  if (top.has("cache_kib")) {
    top.require(top.count("cache_kib") <= plan::mostCacheKiB, "cache_kib",
                fmt::format("cannot be above {}", plan::mostCacheKiB));
    platform.cacheKiB = int(top.count("cache_kib"));
  }
  if (top.has("cluster")) platform.cluster = readCluster(top.table("cluster"));
  return platform;
}

std::string toToml(const Platform& platform) {
  std::string text =
      fmt::format("version = {}\nname = {}\nsource = {}\nhost = {}\ncoherent = {}\n"
                  "bus_bytes_per_second = {}\ncrowding = {}\n",
                  platformVersion, quoted(platform.name), quoted(platform.source), platform.isHost,
                  platform.isCoherent, platform.busBytesPerSecond, platform.crowding);
  if (platform.cacheKiB) text += fmt::format("cache_kib = {}\n", *platform.cacheKiB);
  if (platform.cluster) text += toToml(*platform.cluster);
  text += toToml("task", platform.task) + toToml("message", platform.message) + toToml("byte", platform.byte);
  for (const CoreClass& kind : platform.classes) text += toToml(kind);
  return text;
}

std::string toJson(const Platform& platform) {
  const toml::table document = parse(toToml(platform), platform.name);
  std::ostringstream out;
  out << toml::json_formatter(document) << '\n';
  return out.str();
}

} // namespace heddle::model

#include "simulation_fixture.h"

#include "report/traces.h"
#include "support/process.h"

#include <gmock/gmock.h>
#include <nlohmann/json.hpp>
#include <sstream>

namespace heddle::report {
namespace {

using namespace model::fixture;
using nlohmann::json;
using testing::HasSubstr;
using testing::Not;

/// For each signal's path, how many nanoseconds it has each value.
using Durations = std::map<std::string, std::map<std::string, std::int64_t>>;

/// The reader is four times as fast as the coder.
Case unbalanced(double trips = 100) {
  Case program = staged({ordered("read", ms), ordered("code", 4 * ms)}, trips);
  program.layout().threadNames = {"reader", "coder"};
  program.region().flows = {{0, 1, 2000}};
  return program;
}

/// Takes the dump through GTKWave's own format and back.
std::string throughGtkwave(const std::string& vcd) {
  const TempDirectory directory;
  writeFile(directory / "in.vcd", vcd);
  EXPECT_EQ(run({.words = {"vcd2fst", "in.vcd", "trace.fst"}, .directory = directory.path()}), 0);
  EXPECT_EQ(run({.words = {"fst2vcd", "trace.fst"},
                 .directory = directory.path(),
                 .output = directory / "out.vcd"}),
            0);
  return readFile(directory / "out.vcd");
}

/// The path of each signal's code.
std::map<std::string, std::string> readDefinitions(std::istream& in) {
  std::map<std::string, std::string> paths;
  std::string scope, type, width, code, name;
  for (std::string word; in >> word && word != "$enddefinitions";) {
    if (word == "$scope" && in >> type >> name) scope += name + '.';
    if (word == "$upscope") scope.erase(scope.rfind('.', scope.size() - 2) + 1);
    if (word == "$var" && in >> type >> width >> code >> name) paths[code] = scope + name;
  }
  return paths;
}

Durations durationsIn(const std::string& vcd) {
  std::istringstream in(vcd);
  const auto paths = readDefinitions(in);
  Durations durations;
  std::map<std::string, std::string> values;
  std::int64_t now = 0;
  for (std::string word, code; in >> word;) {
    if (word[0] == '#') {
      const std::int64_t before = std::exchange(now, std::stoll(word.substr(1)));
      for (const auto& [path, value] : values) durations[path][value] += now - before;
    } else if (word[0] == 's' && in >> code) {
      values[paths.at(code)] = word.substr(1);
    } else if (word[0] == 'b' && in >> code) {
      values[paths.at(code)] = std::to_string(std::int64_t(std::stoull(word.substr(1), nullptr, 2)));
    } else if (word[0] != '$') {
      values[paths.at(word.substr(1))] = word.substr(0, 1);
    }
  }
  return durations;
}

MATCHER_P(IsMilliseconds, expected, "") { return std::abs(double(arg) / 1e6 - expected) < 0.01; }

TEST(Vcd, GtkwaveSeesTheStallOfAnUnbalancedPlan) {
  Durations seen = durationsIn(throughGtkwave(toVcd(unbalanced().run(10000))));
  EXPECT_THAT(seen["threads.reader.working"]["1"], IsMilliseconds(100));
  EXPECT_THAT(seen["threads.reader.activity"]["waits_for_room"], IsMilliseconds(286));
  EXPECT_THAT(seen["threads.coder.activity"]["waits_for_input"], IsMilliseconds(1));
  EXPECT_THAT(seen["threads.coder.kernel"]["code"], IsMilliseconds(400));
  EXPECT_GT(seen["fifos.read_to_code"]["3"], 280e6);
}

TEST(Vcd, ShowsTheSkewOfALoopsync) {
  Case program = unbalanced();
  program.layout().syncs = {{0, 1, 2}};
  Durations seen = durationsIn(throughGtkwave(toVcd(program.run(10000))));
  EXPECT_GT(seen["loopsyncs.read_ahead_of_code"]["2"], 290e6);
  EXPECT_EQ(seen["loopsyncs.read_ahead_of_code"]["3"], 0);
  EXPECT_GT(seen["threads.reader.activity"]["waits_for_a_loopsync"], 290e6);
}

TEST(Vcd, TellsAGapFromIdling) {
  Case program = unbalanced(1e6);
  program.addNode("finish", 1);
  Durations seen = durationsIn(throughGtkwave(toVcd(program.run(1000))));
  EXPECT_GT(seen["threads.coder.activity"]["not_shown"], 3990e9);
  EXPECT_NEAR(seen["threads.coder.activity"]["idle"], 1e9, 1e7);
  EXPECT_THAT(seen["threads.reader.kernel"]["finish"], IsMilliseconds(1000));
}

TEST(Vcd, MakesNamesSafeAndDistinct) {
  Case program = unbalanced();
  program.layout().threadNames = {"$end a[0]", "end\na.0"};
  program.region().parts[1].name = "caf\xe9 #1";
  const std::string vcd = toVcd(program.run(10000));
  EXPECT_THAT(vcd, HasSubstr("scafé_1 "));
  Durations seen = durationsIn(throughGtkwave(vcd));
  EXPECT_THAT(seen["threads.end_a_0.working"]["1"], IsMilliseconds(100));
  EXPECT_THAT(seen["threads.end_a_0_2.working"]["1"], IsMilliseconds(400));
}

TEST(Perfetto, HasSlicesThatDoNotOverlapAndCounters) {
  Case program = unbalanced();
  program.region().parts[1].name = "\"caf\xe9\"";
  const json trace = json::parse(toPerfetto(program.run(10000)));
  std::map<std::string, double> microseconds;
  std::map<int, double> ends;
  int fullest = 0;
  for (const json& event : trace["traceEvents"]) {
    if (event["ph"] == "C") fullest = std::max(fullest, event["args"]["fill"].get<int>());
    if (event["ph"] != "X") continue;
    EXPECT_GE(event["ts"].get<double>(), ends[event["tid"]] - 1e-6);
    ends[event["tid"]] = event["ts"].get<double>() + event["dur"].get<double>();
    microseconds[event["name"]] += event["dur"].get<double>();
  }
  EXPECT_NEAR(microseconds["\"café\""], 400000, 1);
  EXPECT_NEAR(microseconds["waits for room"], 286000, 1);
  EXPECT_EQ(fullest, 3);
}

TEST(Summary, GivesFiguresRelativeToTheSequentialProgram) {
  const Case program = unbalanced();
  const json summary = json::parse(toSummaryJson(program.run(), program.platform));
  EXPECT_EQ(summary["version"], 1);
  EXPECT_NEAR(summary["speedup"], 500.0 / 401, 1e-4);
  EXPECT_NEAR(summary["energy"], (500 + 302 * 0.25) / 500, 1e-4);
  EXPECT_EQ(summary["energy_is_estimate"], true);
  EXPECT_EQ(summary["communication"], 200000);
  EXPECT_EQ(summary["cores"], 2);
  EXPECT_THAT(summary["bottleneck"].get<std::string>(), HasSubstr("'code'"));
  EXPECT_NEAR(summary["threads"][0]["use"], 100.0 / 401, 1e-4);
  EXPECT_NEAR(summary["threads"][0]["waits"]["room"], 286.0 / 401, 1e-4);
  EXPECT_EQ(summary["fifos"][0]["capacity"], 4);
  EXPECT_EQ(summary["fifos"][0]["most_fill"], 3);
}

TEST(Summary, HasNumbersForAProgramThatTakesNoTime) {
  const Case program;
  const json summary = json::parse(toSummaryJson(program.run(), program.platform));
  EXPECT_EQ(summary["speedup"], 1);
  EXPECT_EQ(summary["energy"], 1);
  EXPECT_EQ(summary["threads"][0]["use"], 0);
}

TEST(Description, LabelsItsFiguresAndKeepsTextAsText) {
  Case program = unbalanced();
  program.layout().threadNames[1] = "caf\xe9\x1b[2J";
  const std::string text = describe(program.run(), program.platform);
  EXPECT_THAT(text, HasSubstr("Predicted on ideal, using 2 of 8 cores"));
  EXPECT_THAT(text, HasSubstr("1.25x (401 ms instead of 500 ms)"));
  EXPECT_THAT(text, HasSubstr("(an estimate)"));
  EXPECT_THAT(text, HasSubstr("  reader    big   25%    waits for room 71%, waits for the others 4%\n"));
  EXPECT_THAT(text, HasSubstr("thread 'café?[2J'"));
  EXPECT_THAT(text, Not(HasSubstr("\x1b")));
}

} // namespace
} // namespace heddle::report

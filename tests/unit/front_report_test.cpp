#include "front_fixture.h"
#include "report/packed_spans.h"

#include <gmock/gmock.h>
#include <nlohmann/json.hpp>

namespace heddle::report {
namespace {

using nlohmann::json;
using testing::HasSubstr;
using testing::Not;

TEST(FrontTable, ListsTheFrontTheSearchAndWhatIsLeft) {
  EXPECT_EQ(toTable(sampleExploration()), R"(filter on quad

              predicted  measured  estimated      predicted
  plan          speedup   speedup     energy  communication  cores  kinds
  sequential      1.00x         -       100%            0 B      1  none
  two             1.25x         -       125%           64 B      2  tasks
  staged          2.50x     2.25x       200%         1.5 MB      3  pipeline    <- picked
  both            4.00x         -       300%         2.0 MB      4  loop+tasks  <- fastest

Search: 0.25 s, 36 nodes, 1,520 populations, 151,049 individuals, 28,154 mutations, 1 crossover
Solutions: 4 (1 sequential, 1 pipeline, 1 tasks, 1 mixed)

Hot loops that stay sequential:
  filter.c:12 in 'main', 12% of the time: each iteration needs 'gain' [dependence]

note: café was not timed.
)");
}

TEST(FrontTable, LeavesOutWhatThereIsNothingOf) {
  const std::string table = toTable(sequentialExploration());
  EXPECT_THAT(table, HasSubstr("none   <- picked, fastest\n"));
  EXPECT_THAT(table, Not(HasSubstr("measured")));
  EXPECT_THAT(table, testing::EndsWith("Solutions: 1 (1 sequential)\n"));
}

TEST(FrontJson, HasTheSolutionsThatAreNotDominated) {
  const json front = json::parse(toFrontJson(sampleExploration()));
  EXPECT_EQ(front["version"], 1);
  ASSERT_EQ(front["solutions"].size(), 4);
  EXPECT_EQ(front["solutions"][2], json::parse(R"({
    "name": "staged", "plan": "plans/staged.parspec", "speedup": 2.5, "measured_speedup": 2.25, "seconds": 4,
    "energy": 2, "communication": 1500000, "cores": 3, "kinds": ["pipeline"], "buffer_memory": 4096,
    "latency": 8, "code_size": 700, "bottleneck": "'write' limits it."})"));
  EXPECT_EQ(front["solutions"][0]["kinds"], json::array());
  EXPECT_EQ(front["solutions"][0]["measured_speedup"], nullptr);
  EXPECT_EQ(front["solutions"][3]["kinds"], json::array({"loop", "tasks"}));
}

TEST(FrontJson, HasAMeasuredWinnerThatComesAfterDominatedPoints) {
  Exploration exploration = sampleExploration();
  exploration.points.push_back(pointOf("winner", {5, 9}, {plan::Strategy::Loop}));
  const json solutions = json::parse(toFrontJson(exploration))["solutions"];
  ASSERT_EQ(solutions.size(), 5);
  EXPECT_EQ(solutions[4]["name"], "winner");
}

TEST(FrontJson, TellsAffineRegionsFromLoops) {
  Exploration exploration = sampleExploration();
  exploration.points.push_back(pointOf("tiled", {5, 9}, {plan::Strategy::Affine, plan::Strategy::Loop}));
  EXPECT_EQ(json::parse(toFrontJson(exploration))["solutions"][4]["kinds"], json::array({"loop", "affine"}));
}

TEST(FrontJson, DescribesTheExploration) {
  const json front = json::parse(toFrontJson(sampleExploration()));
  EXPECT_EQ(front["picked"], "plans/staged.parspec");
  EXPECT_EQ(front["fastest"], "plans/both.parspec");
  EXPECT_EQ(front["platform"]["cores"], 4);
  EXPECT_EQ(front["statistics"]["individuals"], 151'049);
  EXPECT_EQ(
      front["statistics"]["solutions"],
      json::parse(R"({"sequential": 1, "loop": 0, "pipeline": 1, "tasks": 1, "affine": 0, "mixed": 1})"));
  EXPECT_EQ(front["leftovers"][0]["line"], 12);
  EXPECT_EQ(front["leftovers"][0]["refusals"][0]["reason"], "dependence");
  EXPECT_EQ(front["notes"], json::array({"café was not timed."}));
}

TEST(FrontJson, GivesNumbersForAProgramThatTookNoTime) {
  Exploration exploration = sequentialExploration();
  exploration.sequential = exploration.points[0].cost = {};
  const json solution = json::parse(toFrontJson(exploration))["solutions"][0];
  EXPECT_EQ(solution["speedup"], 1);
  EXPECT_EQ(solution["energy"], 1);
}

TEST(FrontPage, HoldsAllThatItNeedsAndNoMarkupOfTheUser) {
  const std::string page = toHtml(sampleExploration());
  for (const char* text : {" src=\"", "rel=\"stylesheet\"", "<!--", "<h1 id", "<i>read", "\xe9"})
    EXPECT_EQ(page.find(text), std::string::npos) << text;
  for (const char* text : {"café \\u003c!--", "Redistribution and use in source and binary forms"})
    EXPECT_NE(page.find(text), std::string::npos) << text;
}

TEST(PackedSpans, MarksGapsAndDropsWhatRoundsToNothing) {
  using enum model::Activity;
  // The bytes 0 2, 13 0xC8 1, 5 1: a gap of 2 ticks, 200 in kernel 0, and 1 of waiting.
  EXPECT_EQ(packSpans({{1, 101, Working, 0}, {101, 101.1, Transfer}, {101.1, 101.5, WaitsInput}}, 0.5),
            "AAINyAEFAQ==");
}

} // namespace
} // namespace heddle::report

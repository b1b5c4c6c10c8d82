#include "cli/comparison.h"
#include "cli/compiler_line.h"
#include "report/dot.h"
#include "report/verdicts.h"

#include <gtest/gtest.h>

namespace heddle::cli {
namespace {

using Goal = CompilerLine::Goal;
using Role = Argument::Role;

CompilerLine lineOf(std::string_view text) { return CompilerLine(splitWords(text)); }

TEST(CompilerLine, TellsValuesFromFiles) {
  const CompilerLine line = lineOf("-include a.c -MF b.c -o c.c -Xlinker d.c e.c -x c f -x none g.o h.cpp");
  EXPECT_EQ(line.wordsOf(Role::CSource), splitWords("e.c f"));
  EXPECT_EQ(line.wordsOf(Role::Object), Words{"g.o"});
  EXPECT_EQ(line.wordsOf(Role::OtherSource), Words{"h.cpp"});
  EXPECT_EQ(line.wordsOf(Role::Flag), splitWords("-include a.c"));
}

TEST(CompilerLine, StopsAtTheEarliestGoal) {
  EXPECT_EQ(lineOf("-MD a.c").goal(), Goal::Link);
  EXPECT_EQ(lineOf("-S -c a.c").goal(), Goal::Assembly);
  EXPECT_EQ(lineOf("-c -MM a.c").goal(), Goal::NoCode);
  EXPECT_EQ(lineOf("-Xlinker -E a.c").goal(), Goal::Link);
}

TEST(CompilerLine, NamesOutputs) {
  EXPECT_EQ(lineOf("a.c").outputFor(), "a.out");
  EXPECT_EQ(lineOf("-c src/a.b.c").outputFor("src/a.b.c"), "a.b.o");
  EXPECT_EQ(lineOf("-o first -osecond a.c").outputFor(), "second");
}

TEST(CompilerLine, SeesTheWholeProgramWithSystemLibrariesOnly) {
  for (const char* flags :
       {"", "-lm -l pthread -pthread -static", "-Wl,-O1,--as-needed,-z,now", "-Xlinker -z -Xlinker now"})
    EXPECT_FALSE(CompilerLine(Words{"a.c"} + splitWords(flags)).isPartial()) << flags;
  for (const char* flags : {"-c", "-S", "-shared", "-r", "-rdynamic", "b.o", "libb.a", "b.s", "-lz", "-Wl,-E",
                            "-Wl,-z,now,--wrap=malloc", "-Xlinker --defsym=a=b", "-Wl,b.o", "-e start"})
    EXPECT_TRUE(CompilerLine(Words{"a.c"} + splitWords(flags)).isPartial()) << flags;
}

TEST(CompilerLine, GivesTheRuntimeOnlyTheTargetsFlags) {
  EXPECT_EQ(
      lineOf("-m32 -DX -std=c89 -ffast-math -flto -fPIC -mllvm -polly -fsanitize=thread -Wall").targetFlags(),
      splitWords("-m32 -fPIC -fsanitize=thread"));
}

bool agree(const Leeway& leeway, const std::string& expected, const std::string& actual) {
  return !Comparison(leeway).firstDifference({.output = expected}, {.output = actual});
}

TEST(Comparison, CountsEveryByteByDefault) {
  EXPECT_TRUE(agree({}, "a\n", "a\n"));
  EXPECT_FALSE(agree({}, "a\n", "a"));
  EXPECT_FALSE(agree({}, "a\n", "a\n\n"));
  EXPECT_FALSE(agree({}, "1.0", "1.00"));
}

TEST(Comparison, ToleratesRealNumbersOnly) {
  const Leeway leeway{.tolerance = 1e-6};
  EXPECT_TRUE(agree(leeway, "x= -1e-9, 2000000.5\n", "x=  1e-9, 2000001\n"));
  EXPECT_FALSE(agree(leeway, "0.5", "0.50001"));
  EXPECT_FALSE(agree(leeway, "1234567890", "1234567891"));
  EXPECT_FALSE(agree(leeway, "1.0", "inf"));
  EXPECT_FALSE(agree(leeway, "1.0 a", "1.0"));
}

TEST(Comparison, NumbersLinesAsTheyWereBeforeIgnoring) {
  const auto difference = Comparison({.ignore = {"^time .*s$"}})
                              .firstDifference({.output = "time 1s\na\nb\n"}, {.output = "a\nc\n"});
  ASSERT_TRUE(difference);
  EXPECT_EQ(difference->line, 3U);
  EXPECT_EQ(difference->actual, "c\n");
}

search::Verdict verdictWith(plan::Strategy strategy) {
  static const ir::File file{"f.c", "for (;;) {}"};
  return {.location = {&file, 0, 1, 1},
          .function = "f",
          .section = plan::Section{.strategy = strategy},
          .stages = {"reads"}};
}

TEST(Report, TellsPipelinesAndTasksFromLoops) {
  const search::Outcome outcome{
      .verdicts = {verdictWith(plan::Strategy::Pipeline), verdictWith(plan::Strategy::Tasks)}};
  EXPECT_EQ(report::listRegions(outcome, report::Diagnostics(false)),
            "f.c:1:1: parallel: pipeline in 'f', dealt mapping\n"
            "      = stage: reads\n"
            "f.c:1:1: parallel: tasks in 'f'\n"
            "      = task: reads\n");
  EXPECT_EQ(report::countLoops(outcome), "1 of 1 loop runs in parallel, and 1 block runs as tasks");
}

TEST(Report, DrawsThreadsSharedVariablesAndEdges) {
  using Picture = plan::Picture;
  search::Verdict verdict = verdictWith(plan::Strategy::Pipeline);
  verdict.picture.boxes = {{.name = "a", .notes = {"2 replicas"}, .in = {"n", "p"}},
                           {.name = "b", .out = {"sum"}},
                           {Picture::Box::Kind::Shared, "frame"}};
  for (const char* variable : {"x", "y", "x"})
    verdict.picture.connect(Picture::Edge::Kind::Fifo, 0, 1, variable);
  verdict.picture.connect(Picture::Edge::Kind::Carried, 1, 1, "sum");
  const std::string dot = report::toDot({.verdicts = {verdict}});
  for (const char* line :
       {R"(n1_0 [shape=box, label="a\n2 replicas\nIN: n, p"])", R"(n1_1 [shape=box, label="b\nOUT: sum"])",
        R"(n1_2 [shape=circle, label="frame"])", R"(n1_0 -> n1_1 [color=blue, fontcolor=blue, label="x, y"])",
        R"(n1_1 -> n1_1 [color=red, fontcolor=red, label="sum"])"})
    EXPECT_TRUE(contains(dot, line)) << line << " is not in\n" << dot;
}

} // namespace
} // namespace heddle::cli

// Profiles of programs that move the clock themselves, so that every time is known.
#include "cli/profiler.h"

#include <gmock/gmock.h>

#include <algorithm>

namespace heddle {
namespace {

using model::Profile;
using testing::ElementsAre;
using testing::HasSubstr;
using testing::ThrowsMessage;

constexpr std::string_view prelude = R"(
#include <setjmp.h>
#include <stdlib.h>
extern unsigned long long ticks, lost_ticks;
void spend(int n) { for (int i = 0; i < (n >= 0); i++) ticks += n; }
)";

Profile profileOf(std::string_view text, const Words& commands = {"{}"}) {
  const TempDirectory directory;
  writeFile(directory / "test.c", std::string(prelude).append(text));
  const cli::Project project{.job = {.sources = {{directory / "test.c", {"-O1"}}}},
                             .line = cli::CompilerLine({})};
  return cli::Profiler(project, HEDDLE_SOURCE_DIR "/tests/cli/Inputs/counted_clock.c").train(commands, {});
}

/// By the positions among the children, from the root.
const Profile::Node& at(const Profile& profile, std::initializer_list<std::size_t> path) {
  const Profile::Node* node = &profile.nodes.front();
  for (const std::size_t step : path) node = &profile.nodes.at(node->children.at(step));
  return *node;
}

std::vector<float> columnOf(const Profile& profile, const Profile::Node& loop, const Profile::Node& node) {
  const Profile::Samples& samples = loop.samples;
  const std::size_t column =
      std::ranges::find(samples.columns, std::size_t(&node - profile.nodes.data())) - samples.columns.begin();
  std::vector<float> cells;
  for (std::size_t row = 0; column < samples.columns.size() && row < samples.rows.size(); ++row)
    cells.push_back(samples.seconds.at(row * samples.columns.size() + column));
  return cells;
}

auto about(double value, double share = 1e-6) { return testing::DoubleNear(value, value * share); }

/// Two runs of a small stream, the second with one iteration more.
const Profile& stream() {
  static const Profile profile = profileOf(R"(
    int more(int left) { spend(1); return left > 0; }
    int main(int argc, char** argv) {
      for (int i = 0; more(2 + argc - i); i++) {
        spend(10 * i);
        if (i == 1) continue;
        ticks += 5;
        spend(100);
      }
    })",
                                           {"{}", "{} x"});
  return profile;
}

TEST(Profile, TimesCallsWithoutTheProbesAndAddsRunsUp) {
  const Profile& profile = stream();
  EXPECT_EQ(profile.trainingRuns, 2U);
  EXPECT_EQ(at(profile, {0}).runs, 2U);
  EXPECT_EQ(at(profile, {0}).iterations, 7U);
  EXPECT_THAT(at(profile, {0}).seconds, about(9 + 90 + 5 * 105));
  EXPECT_EQ(at(profile, {0, 0}).place.kind, plan::Place::Kind::Call);
  EXPECT_EQ(at(profile, {0, 0}).runs, 9U);
  EXPECT_THAT(at(profile, {0, 1}).seconds, about(90));
  EXPECT_THAT(at(profile, {0, 2}).seconds, about(500));
}

TEST(Profile, SamplesEachIterationWithItsTest) {
  const Profile& profile = stream();
  const Profile::Node& loop = at(profile, {0});
  EXPECT_THAT(columnOf(profile, loop, loop), ElementsAre(106, 11, 126, 106, 11, 126, 136));
  EXPECT_THAT(columnOf(profile, loop, at(profile, {0, 0})), testing::Each(1));
  EXPECT_THAT(columnOf(profile, loop, at(profile, {0, 2})), ElementsAre(100, 0, 100, 100, 0, 100, 100));
  EXPECT_EQ(loop.samples.rows.back().run, 1U);
  EXPECT_EQ(loop.samples.rows.back().number, 3U);
}

TEST(Profile, ReadsWhatItWritesAndRefusesAllElse) {
  const std::string bytes = toBytes(stream());
  EXPECT_EQ(toBytes(model::readProfile(bytes, "p")), bytes);
  for (std::size_t i = 0; i < bytes.size(); ++i) {
    EXPECT_THAT([&] { model::readProfile(bytes.substr(0, i), "p"); },
                ThrowsMessage<InputError>(HasSubstr("truncated")));
    std::string changed = bytes;
    changed[i] ^= 0x41;
    EXPECT_THROW(model::readProfile(changed, "p"), InputError);
  }
}

TEST(Profile, TimesShortIterationsInWindowsAndKeepsTheTotals) {
  const Profile profile = profileOf(R"(
    int main(void) {
      for (int row = 0; row < 2000; row++)
        for (int i = 0; i < 1000; i++) {
          spend(10);
          if (i % 4 == 0) spend(120);
        }
    })");
  const Profile::Node& loop = at(profile, {0, 0});
  EXPECT_EQ(loop.iterations, 2'000'000U);
  EXPECT_THAT(loop.seconds, about(80e6));
  EXPECT_THAT(at(profile, {0, 0, 0}).seconds, about(20e6, 0.01));
  EXPECT_THAT(double(at(profile, {0, 0, 1, 0}).runs), about(500e3, 0.01));
  EXPECT_EQ(profile.trips.back().runs, 2'500'000U);

  const std::vector<Profile::Iteration>& rows = loop.samples.rows;
  const auto position = [&](std::size_t row) { return rows[row].outer * 1000 + rows[row].number; };
  ASSERT_THAT(rows.size(), testing::AllOf(testing::Ge(1000U), testing::Le(2048U)));
  for (std::size_t row = 1; row < rows.size(); ++row)
    EXPECT_LE(position(row) - position(row - 1), row % 64 == 0 ? 150'000U : 1U);
  EXPECT_GT(position(rows.size() - 1), 1'850'000U);
}

TEST(Profile, FoldsRecursionBelowTheFirstCall) {
  const Profile profile = profileOf(R"(
    void walk(int depth) { spend(10000); if (depth == 0) return; walk(depth - 1); walk(depth / 2); }
    int main(void) { walk(3); })");
  EXPECT_THAT(at(profile, {0}).seconds, about(110000));
  EXPECT_THAT(at(profile, {0, 0}).seconds, about(10000));
  EXPECT_THAT(at(profile, {0, 1}).seconds, about(70000));
  EXPECT_EQ(at(profile, {0, 1}).runs, 1U);
}

TEST(Profile, KeepsTheTreeSmallInDeepRecursion) {
  const Profile profile = profileOf(R"(
    int down(int depth) { spend(10000); return depth ? 1 + down(depth - 1) : 0; }
    int main(void) { return down(5000) != 5000; })");
  EXPECT_THAT(profile.nodes[0].seconds, about(5001 * 10000));
  EXPECT_LT(profile.nodes.size(), 12U);
}

TEST(Profile, TimesAShortCallOutsideLoopsNowAndThen) {
  const Profile profile = profileOf(R"(
    int main(void) { int n = 100000; again: spend(7); ticks += 3; if (--n) goto again; })");
  EXPECT_EQ(at(profile, {0}).runs, 100000U);
  EXPECT_THAT(at(profile, {0}).seconds, about(700000));
  EXPECT_THAT(profile.nodes[0].seconds, about(1000000));
}

TEST(Profile, SurvivesLongJumpsAndExit) {
  const Profile profile = profileOf(R"(
    jmp_buf back;
    void fail(int n) { for (;;) { spend(10); if (n == 2) exit(0); longjmp(back, 1); } }
    void attempt(int n) { if (!setjmp(back)) fail(n); }
    int main(void) { for (int n = 0;; n++) { attempt(n); spend(100); } })");
  EXPECT_EQ(at(profile, {0}).iterations, 3U);
  EXPECT_THAT(at(profile, {0, 0}).seconds, about(30));
  EXPECT_EQ(at(profile, {0, 0, 0}).runs, 3U);
  EXPECT_THAT(at(profile, {0, 1}).seconds, about(200));
}

TEST(Profile, LeavesOutTimeOffTheProcessor) {
  const Profile profile = profileOf("int main(void) { lost_ticks = 90000; spend(100000); spend(20); }");
  EXPECT_THAT(profile.nodes[0].seconds, about(10020));
}

} // namespace
} // namespace heddle

#include "parse_text.h"
#include "plan/picture.h"
#include "plan/place.h"
#include "support/files.h"
#include "support/text.h"

#include <gmock/gmock.h>

#include <random>

namespace heddle::plan {
namespace {

using testing::ElementsAre;
using testing::HasSubstr;
using testing::StartsWith;

std::string reprinted(const std::string& text) { return toParSpec(readParSpec({"p", text})); }

/// "LINE:COLUMN: message", or "accepted".
std::string outcomeOf(const std::function<void()>& work) {
  try {
    work();
    return "accepted";
  } catch (const PlanError& error) {
    const ir::Location& at = error.location();
    return std::to_string(at.line) + ':' + std::to_string(at.column) + ": " + error.what();
  }
}

std::string errorIn(const std::string& text) {
  return outcomeOf([&] { reprinted(text); });
}

std::string video() { return readFile(HEDDLE_SOURCE_DIR "/examples/video/video.parspec"); }

TEST(ParSpec, ThreadsAloneMakeAForcedStagedPipeline) {
  const ir::File file{"p", video()};
  const Section section = readParSpec(file).sections.at(0);
  EXPECT_EQ(section.name, "ParFrameProc");
  EXPECT_EQ(section.strategy, Strategy::Pipeline);
  EXPECT_EQ(section.mapping, Mapping::Staged);
  EXPECT_TRUE(section.forced);
  EXPECT_EQ(toText(section.block), "label frameProc::parallel_section");
  ASSERT_EQ(section.threads.size(), 3U);
  EXPECT_EQ(toText(section.threads[1].ranges.at(0)), "v from 9 to 18");
  EXPECT_EQ(section.threads[2].includes.at(3).written.line, 13U);
  EXPECT_THAT(pictureOfThreads(section).boxes.at(0).notes, ElementsAre("v from 0 to 9"));
}

TEST(ParSpec, LayoutMeansNothing) {
  const std::string expected = reprinted(video());
  EXPECT_EQ(reprinted("\xEF\xBB\xBF" + replaceAll(video(), "\n", "\r\n")), expected);
  EXPECT_EQ(reprinted(replaceAll(video(), "\n", "\r")), expected);
  EXPECT_EQ(reprinted(replaceAll(replaceAll(video(), "  ", ""), " ", "\t")), expected);
  EXPECT_EQ(reprinted("version 1\n" + replaceAll(video(), "\n", "# it's \"x\n\n // y\n")), expected);
  EXPECT_EQ(reprinted(replaceAll(video(), " ", "\xC2\xA0")), expected);
  EXPECT_EQ(reprinted("version 1"), "version 1\n");
}

TEST(ParSpec, EveryLineIsReadAndPrinted) {
  const std::string text = R"(version 1
class little
level 2

parsection a:
  parsecblock loop f::3 in "dir/a #1\x22.c"
  strategy loop
  schedule cyclic
  cores 3
  reassociate
  forced

parsection b:
  parsecblock label g::top in "g.c"
  fingerprint 00c0ffee
  strategy pipeline
  mapping dealt
  batch 8
  fifo depth 4
  loopsync x y from -1 to 2
  class "big one"
  level 0
  private p
  shared s
  kernel call g::2
  thread x:
    replicas auto
    looprange iterator v from -4 to 9 step 2
    core 0
    class little
    level 1
    include statement g::7
    include loop h::1 in "h.c"
  thread y:
    replicas 3
    include call g::1

parsection c:
  parsecblock loop h::1 in "h.c"
  strategy affine
  through loop h::4
  cache 256
  timesteps 16
  rows 4
  columns 12
  interleave 8
  simplicity 0
  cores 2
)";
  EXPECT_EQ(reprinted(text), text);
  const ir::File file{"p", text};
  const Plan plan = readParSpec(file);
  EXPECT_EQ(plan.sections.at(0).block.file, "dir/a #1\".c");
  EXPECT_EQ(plan.sections.at(1).threads.at(0).includes.at(0).file, "g.c");
  EXPECT_EQ(plan.sections.at(2).through->file, "h.c");
  EXPECT_EQ(plan.sections.at(2).blocking, (Blocking{256, 16, 4, 12, 8, 0}));
}

TEST(ParSpec, ErrorsNameTheirLineAndCause) {
  const std::string head = "parsection s:\nparsecblock loop f::1\n";
  const std::string thread = head + "thread a:\ninclude call f::1\n";
  const std::vector<std::pair<std::string, std::string>> cases{
      {"version 2\nnew syntax", "1:1: this ParSpec has version 2"},
      {head + "version 1", "3:1: 'version' belongs before"},
      {"# nothing", "0:0: 'p' holds no plan"},
      {"strategy loop", "1:1: expected 'parsection NAME:', not 'strategy'"},
      {"parsection s", "1:13: expected ':' before the end of the line"},
      {"parsection s:", "1:1: this section has no 'parsecblock'"},
      {"parsection s:\r\nparsecblock call f::1", "2:13: expected 'label', 'loop' or 'statement'"},
      {"parsection s:\nparsecblock loop f:1", "2:19: expected '::'"},
      {"parsection s:\nparsecblock loop f::0", "2:21: expected a position"},
      {"parsection s:\nparsecblock loop f::1 in \"a.c", "2:26: this quote is not closed"},
      {"parsection s:\nparsecblock loop f::1 in \"a\\b.c\"", "2:28: a backslash"},
      {std::string("\xFF\xFEp\0a\0", 6), "1:1: this line holds a zero byte"},
      {head + head, "3:1: section s is already on line 1"},
      {head + "parsection t:\nparsecblock loop f::1", "4:18: a section for loop f::1 is already on line 2"},
      {head + "forced\nforced no", "4:1: 'forced' is already on line 3"},
      {head + "forced please", "3:8: expected the end of the line"},
      {head + "threads 4", "3:1: expected a keyword"},
      {head + "fingerprint 123456789", "3:13: expected up to 8 hexadecimal digits"},
      {head + "batch 4", "3:1: 'batch' does not suit this section's strategy, which is 'loop'"},
      {head + "through loop f::2", "3:1: 'through' does not suit this section's strategy, which is 'loop'"},
      {head + "strategy affine\nschedule block", "4:1: 'schedule' does not suit"},
      {head + "strategy affine\nrows 0", "4:6: expected 'auto' or a number"},
      {head + "strategy affine\nsimplicity 3", "4:12: expected 'auto' or a number"},
      {head + "strategy affine\ncache auto\ncache 64", "5:1: 'cache' is already on line 4"},
      {head + "include call f::1", "3:1: 'include' belongs under a 'thread NAME:' line"},
      {head + "strategy tasks", "1:1: a section with strategy 'tasks' needs a 'thread'"},
      {head + "shared x\nprivate x", "4:9: 'x' cannot be both private and shared"},
      {head + "thread a:", "3:1: thread 'a' has no 'include'"},
      {thread + "thread a:", "5:1: thread a is already on line 3"},
      {thread + "include call f::1", "5:14: 'call f::1' is named twice"},
      {thread + "schedule block", "5:1: 'schedule' does not suit"},
      {thread + "strategy loop", "3:1: 'thread' does not suit"},
      {thread + "replicas 2\nstrategy tasks", "5:1: 'replicas' does not suit"},
      {thread + "replicas 0", "5:10: expected 'auto' or a count"},
      {thread + "batch 1.5", "5:7: expected 'auto' or a count"},
      {thread + "fifo depth 99999999999999999999", "5:12: expected 'auto' or a count"},
      {thread + "cores 2", "5:1: 'cores' needs 'mapping dealt'"},
      {head + "cores 0", "3:7: expected a count"},
      {"level 1\nlevel 2", "2:1: 'level' is already on line 1"},
      {thread + "class a\nclass b", "6:1: 'class' is already on line 5"},
      {head + "level -1", "3:7: expected a level"},
      {thread + "core -1", "5:6: expected a core"},
      {thread + "looprange iterator v from 9 to 9", "5:1: this range is empty"},
      {thread + "looprange iterator v from 0 to 9 step 0", "5:39: expected a step"},
      {thread + "loopsync a b from 0 to 1", "5:1: this section has no thread 'b'"},
      {thread + "loopsync a a from 0 to 1", "5:1: a loopsync needs two different threads"},
      {thread + "loopsync a b from 2 to 1", "5:1: the least skew, 2, is more"},
      {replaceAll(video(), "from 9", "from 8"), "7:5: the ranges of 'me_left' and 'me_right' overlap"},
      {std::string((4 << 20) + 1, '\n'), "0:0: 'p' is too large"},
  };
  for (const auto& [text, error] : cases) EXPECT_THAT(errorIn(text), StartsWith(error));
}

TEST(ParSpec, ASectionHasAtMost32Threads) {
  std::string text = "parsection:\nparsecblock loop f::1\n";
  for (int i = 0; i < 32; ++i) text += "thread:\ninclude call f::1\n";
  EXPECT_THAT(reprinted(text), HasSubstr("thread stage32:"));
  EXPECT_EQ(errorIn(text + "thread:"), "67:1: a section can have at most 32 threads");
}

class Generator {
public:
  explicit Generator(unsigned seed) : random_(seed) {}

  int below(int limit) { return static_cast<int>(random_() % limit); }

  Range range(const std::string& iterator) {
    const int from = below(30) - 15;
    return {iterator, from, from + 1 + below(30), 1 + below(6)};
  }

  Plan plan() {
    Plan plan;
    for (int i = below(4); i > 0; --i) plan.sections.push_back(section());
    return plan;
  }

private:
  /// Any bytes, and never the same twice.
  std::string name() {
    std::string text = std::to_string(++serial_) + '_';
    for (int i = below(4); i > 0; --i)
      text += below(2) ? "\"\\#/: \n"[below(8)] : static_cast<char>(below(256));
    return text;
  }
  std::optional<int> count() { return below(2) ? std::optional(1 + below(3)) : std::nullopt; }

  Place place(int kinds) {
    return {Place::Kind(below(kinds)),
            below(2)   ? ""
            : below(2) ? "a.c"
                       : name(),
            below(2) ? "f" : name(), name(), ++serial_};
  }

  Thread thread() {
    Thread thread{
        .name = std::array{"", "twin", "stage2", "task1"}.at(below(4)), .replicas = count(), .core = count()};
    for (int i = below(3); i >= 0; --i) thread.includes.push_back(place(4));
    for (int i = below(3); i > 0; --i) thread.ranges.push_back(range(name()));
    return thread;
  }

  Section section() {
    Section section{.name = below(2)   ? name()
                            : below(2) ? ""
                                       : "section1",
                    .block = place(3),
                    .strategy = Strategy(below(5)),
                    .forced = below(2) == 1,
                    .schedule = Schedule(below(3)),
                    .reassociate = below(2) == 1,
                    .mapping = Mapping(below(2)),
                    .batch = count(),
                    .depth = count()};
    if (below(2)) section.fingerprint = random_();
    for (int i = below(4); i >= 0; --i) section.threads.push_back(thread());
    for (int i = below(3); i > 0; --i) (below(2) ? section.privates : section.shared).push_back({name()});
    if (below(2)) section.kernels.push_back(place(4));
    if (section.threads.size() > 1 && below(2))
      section.syncs.push_back(
          {section.threads[0].name = name(), section.threads[1].name = name(), -below(3), below(3)});
    return section;
  }

  std::mt19937 random_;
  int serial_ = 0;
};

TEST(ParSpec, PrintingAndReadingReachAFixedPoint) {
  for (unsigned seed = 0; seed < 2000; ++seed) {
    const std::string text = toParSpec(Generator(seed).plan());
    ASSERT_EQ(reprinted(text), text) << "seed " << seed;
  }
}

TEST(ParSpec, DamagedTextIsRefusedOrReachesAFixedPoint) {
  for (unsigned seed = 0; seed < 2000; ++seed) {
    Generator generator(seed);
    std::string text = toParSpec(generator.plan());
    text.replace(generator.below(static_cast<int>(text.size())), generator.below(9), generator.below(2),
                 static_cast<char>(generator.below(256)));
    if (errorIn(text) != "accepted") continue;
    const std::string once = reprinted(text);
    ASSERT_EQ(reprinted(once), once) << "seed " << seed;
  }
}

TEST(ParSpec, RangesOverlapExactlyWhenTheyShareAValue) {
  const auto holds = [](const Range& range, std::int64_t value) {
    return value >= range.from && value < range.to && (value - range.from) % range.step == 0;
  };
  for (unsigned seed = 0; seed < 2000; ++seed) {
    Generator generator(seed);
    const Range a = generator.range("v"), b = generator.range("v");
    std::string text = "parsection:\nparsecblock loop f::1\n";
    for (const Range& range : {a, b})
      text += "thread:\ninclude call f::1\nlooprange iterator " + toText(range) + '\n';
    std::int64_t value = a.from;
    while (value < a.to && !(holds(a, value) && holds(b, value))) ++value;
    ASSERT_THAT(errorIn(text), testing::EndsWith(value < a.to ? "v = " + std::to_string(value) : "accepted"))
        << text;
  }
}

Place placeFrom(const std::string& text) {
  const ir::File file{"p", "parsection:\nparsecblock loop any::1\nkernel " + text};
  Place place = readParSpec(file).sections.at(0).kernels.at(0);
  place.written = {};
  return place;
}

TEST(Place, FindsWhatItNames) {
  const test::ParsedText code(
      "int g(int); void f(int n) { a: b: for (int i = g(0); i < n; i++) if (i) g(g(i)); }");
  const ir::Function& f = code.function("f");
  EXPECT_EQ(find(code.program, placeFrom("label f::a")).stmt, &code.loop("f"));
  for (const ir::Stmt* stmt : code.statements("f"))
    EXPECT_EQ(find(code.program, placeOf(f, *stmt)).stmt, stmt);
  const Found inner = find(code.program, placeFrom("call f::3"));
  EXPECT_EQ(placeOf(f, *inner.call).position, 3);
  EXPECT_EQ(inner.stmt, code.statements("f").back());

  const auto errorFor = [&](const std::string& text) {
    return outcomeOf([&] { find(code.program, placeFrom(text)); });
  };
  EXPECT_THAT(errorFor("label f::c"), HasSubstr("'f' has no label 'c'; it has a, b"));
  EXPECT_THAT(errorFor("loop f::2"), HasSubstr("there is no loop 2 in 'f', which has 1 loop"));
  EXPECT_THAT(errorFor("call f::4"), HasSubstr("which has 3 calls"));
  EXPECT_THAT(errorFor("loop g::1"), HasSubstr("defines a function 'g'"));
}

TEST(Place, TheLongestCommonSuffixChoosesTheFile) {
  const std::string text = "static void f(void) { for (;;) {} } void (*const USER)(void) = f;";
  const test::ParsedText code(std::vector<test::TextFile>{{"a/x.c", replaceAll(text, "USER", "a")},
                                                          {"b/x.c", replaceAll(text, "USER", "b")}});
  const auto unitFor = [&](const std::string& file) {
    return find(code.program, placeFrom("loop f::1" + file)).function->unit;
  };
  EXPECT_EQ(unitFor(" in \"./a/x.c\""), &code.unit(0));
  EXPECT_EQ(unitFor(" in \"/elsewhere/b/x.c\""), &code.unit(1));
  EXPECT_THAT(outcomeOf([&] { unitFor(""); }), HasSubstr("both 'a/x.c' and 'b/x.c' define"));
  EXPECT_THAT(outcomeOf([&] { unitFor(" in \"x.c\""); }), HasSubstr("both"));
  EXPECT_THAT(outcomeOf([&] { unitFor(" in \"a/ax.c\""); }), HasSubstr("is none of the sources"));
  EXPECT_FALSE(definesFunction(code.program, placeFrom("loop f::1 in \"y.c\"")));
}

TEST(Fingerprint, FollowsShapeAndNamesOnly) {
  const auto of = [](const std::string& body) {
    return fingerprintOf(test::ParsedText("void f(int n, float* a, float* b) {" + body + "}").function("f"));
  };
  const std::uint32_t original = of("for (int i = 0; i < 9; i++) a[i] *= 2;");
  EXPECT_EQ(of("\n/* x */ for (int i=1; (i) < (4L << 10); i++)\n  a[i] *= -0.5;"), original);
  EXPECT_NE(of("for (int i = 0; i < 9; i++) b[i] *= 2;"), original);
  EXPECT_NE(of("for (int i = 0; i < 9; i++) a[i] += 2;"), original);
  EXPECT_NE(of("for (int i = 0; i < n; i++) a[i] *= 2;"), original);
  EXPECT_NE(of("for (int i = 0; i < 9; i++) { a[i] *= 2; }"), original);
}

TEST(Fingerprint, OfASectionCoversTheFunctionsThatItNames) {
  const test::ParsedText before("int g(int x) { return x; } void f(void) { for (;;) g(1); }");
  const test::ParsedText after("int g(int x) { return -x; } void f(void) { for (;;) g(1); }");
  Section section{.block = placeFrom("loop f::1")};
  EXPECT_EQ(fingerprintOf(before.program, section), fingerprintOf(after.program, section));
  section.threads.push_back({.includes = {placeFrom("statement g::2")}});
  EXPECT_NE(fingerprintOf(before.program, section), fingerprintOf(after.program, section));
}

} // namespace
} // namespace heddle::plan

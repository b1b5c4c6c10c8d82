#include "facts_fixture.h"

namespace heddle::test {
namespace {

using analysis::Effects;
using enum analysis::Hazard::Kind;
using testing::Contains;
using testing::ElementsAre;
using testing::IsEmpty;
using testing::IsSupersetOf;

/// A closed program, and the effects of its statement labelled `here`.
struct Case : Analysed {
  Case(const std::string& declarations, const std::string& body) : Analysed(withMain(declarations, body)) {}

  const Effects& here() const { return effects->of(labelled("here")); }
  Names reads() const { return namesOf(here().reads); }
  Names writes() const { return namesOf(here().writes); }
  bool isReadOutside(std::string_view name) const {
    return effects->isReadOutside(pointsTo->object(variable(name)), labelled("here"));
  }
  std::vector<analysis::Hazard::Kind> hazards() const {
    std::vector<analysis::Hazard::Kind> kinds;
    for (const analysis::Hazard& hazard : here().hazards) kinds.push_back(hazard.kind);
    return kinds;
  }
};

TEST(Effects, ListsObjectsButNotPlainLocals) {
  const Case c("static const int k = 1; int g, h, u;",
               "int n = 0, m, *p = &m; here: { int v[2] = {0}; g = k + n++; h += *p + v[0] + sizeof u; }");
  EXPECT_EQ(c.reads(), (Names{"k", "h", "m", "v"}));
  EXPECT_EQ(c.writes(), (Names{"g", "h", "v"}));
  EXPECT_THAT(c.hazards(), IsEmpty());
}

TEST(Effects, EvaluatesVariableLengths) {
  EXPECT_EQ(Case("int n;", "here: argc = sizeof(int[n++]);").writes(), Names{"n"});
  EXPECT_EQ(Case("int n; void f(int (*p)[n]) {}", "here: f(0);").reads(), Names{"n"});
  EXPECT_THAT(Case("int n;", "here: argc = sizeof(n++);").writes(), IsEmpty());
}

TEST(Effects, ACallInTheLengthOfAParameterHasItsCaller) {
  const Case c("__attribute__((pure)) int width(int n) { return n; } void f(int a[][width(3)]) {}",
               "here: f(0);");
  ASSERT_EQ(c.effects->callers(c.function("width")).size(), 1U);
  EXPECT_EQ(c.effects->callers(c.function("width")).front().caller, &c.function("f"));
}

TEST(Effects, SummariesDropLocalsAndKeepStatics) {
  const Case c(
      "void fill(int *p) { static int calls; *p = calls++; } int f(void) { int t; fill(&t); return t; }",
      "here: f();");
  EXPECT_EQ(c.writes(), Names{"calls"});
  ASSERT_EQ(c.here().namedStatics.size(), 1U);
  EXPECT_EQ((*c.here().namedStatics.begin())->variable, &c.variable("calls"));
  EXPECT_EQ(c.namesOf(c.effects->of(c.function("fill")).writes), (Names{"calls", "t"}));
  EXPECT_EQ(c.effects->reachedFrom(c.labelled("here")), (std::set{&c.function("f"), &c.function("fill")}));
  EXPECT_EQ(c.effects->callers(c.function("fill")).at(0).caller, &c.function("f"));
  EXPECT_FALSE(c.effects->isRecursive(c.function("f")));
}

TEST(Effects, RecursionKeepsTheLocalsOfOuterCalls) {
  const std::string walk = "void walk(int *up, int n) { int mine = 0; if (up) ++*up; if (n) ";
  const Case inside(walk + "here: walk(&mine, n - 1); }", "walk(0, 3);");
  EXPECT_TRUE(inside.effects->isRecursive(inside.function("walk")));
  EXPECT_EQ(inside.writes(), Names{"mine"});
  EXPECT_THAT(Case(walk + "walk(&mine, n - 1); }", "here: walk(0, 3);").writes(), IsEmpty());
  EXPECT_THAT(Case("void f(int n) { int own[2]; own[0] = n; if (n) here: f(n - 1); }", "f(3);").writes(),
              IsEmpty());
}

TEST(Effects, UnknownCallsRunCallbacks) {
  const Case c("int count, apart; int order(const void *x, const void *y) { return count++; }",
               "apart = 1; here: qsort(argv, 1, 8, order);");
  EXPECT_THAT(c.writes(), IsSupersetOf({"?", "count", "output", "random"}));
  EXPECT_FALSE(c.writes().contains("apart"));
  EXPECT_THAT(c.hazards(), ElementsAre(UnknownCall));
  EXPECT_EQ(c.here().hazards.at(0).culprit, "qsort");
}

TEST(Effects, FindsHazards) {
  EXPECT_THAT(Case("struct { volatile int v; } s, t;", "here: s = t;").hazards(), ElementsAre(Volatile));
  EXPECT_THAT(Case("struct { volatile int v; int n; } s;", "here: s.n = 1;").hazards(), IsEmpty());
  EXPECT_THAT(Case("_Atomic int n;", "here: n++;").hazards(), Contains(Volatile));
  EXPECT_THAT(Case("void die(void) { exit(1); }", "here: die();").hazards(), ElementsAre(Exit));
  EXPECT_THAT(Case("", R"(here: __asm__("nop");)").hazards(), ElementsAre(Opaque));
  const Case cleanup("int g; void done(int *p) { g++; }", "here: { int n __attribute__((cleanup(done))); }");
  EXPECT_THAT(cleanup.writes(), Contains("g"));
}

TEST(Effects, TracksErrnoOnlyWhereItIsRead) {
  const std::string root = "here: sqrt(argc);";
  const std::string say =
      "#include <stdarg.h>\n"
      "void say(const char *f, ...) { va_list l; va_start(l, f); vprintf(f, l); va_end(l); }";
  for (const char* rest : {"", "errno = 0;", R"(printf("%d%%m", 1);)", R"(say("%d m", 1);)"}) {
    const Case c(say, root + rest + R"(say("");)");
    EXPECT_THAT(c.writes(), IsEmpty()) << rest;
    EXPECT_EQ(c.reads(), Names{"environment"}) << rest;
  }
  for (const char* rest :
       {"return errno;", R"(perror("");)", R"(printf("%m");)", R"(say("%m");)", "say(argv[1]);"})
    EXPECT_EQ(Case(say, root + rest + R"(say("");)").writes(), Names{"errno"}) << rest;
  EXPECT_THAT(Case("", "here: errno = 0;").writes(), IsEmpty());
  EXPECT_TRUE(Analysed("double f(double x) { return sqrt(x); }").effects->readsErrno());
}

TEST(Effects, OrdersInputWithOutputOnlyIfFilesAreWritten) {
  EXPECT_EQ(Case("", R"(FILE *f = fopen("a", "rb"); here: getc(f);)").writes(), Names{"input"});
  EXPECT_EQ(Case("", R"(FILE *f = fopen("a", "r+"); here: getc(f);)").writes(), (Names{"input", "output"}));
  const Case memory("char text[9];", R"(FILE *f = fmemopen(text, 9, "w"); here: fputc(1, f);)");
  EXPECT_TRUE(memory.here().writes.mayOverlap(memory.targets("text").objects));
}

TEST(Effects, UsesLibraryArguments) {
  const Case c("char x[9], y[9], z[9]; int n;",
               R"(here: { strcpy(x, y); sscanf(z, "%d", &n); strtol(y, NULL, 10); })");
  EXPECT_EQ(c.writes(), (Names{"x", "n"}));
  EXPECT_EQ(c.reads(), (Names{"y", "z", "constant", "environment"}));
  EXPECT_EQ(c.effects->findLibraryCall("strcpy"), &c.call("strcpy(x, y)"));
  EXPECT_EQ(c.effects->findLibraryCall("fork"), nullptr);
}

TEST(Effects, KnowsWhatIsReadElsewhere) {
  const std::string scratch = "int t; int use(void) { t = 1; return t; } int wrap(void) { return use(); }";
  EXPECT_FALSE(Case(scratch, "here: wrap(); t = 2;").isReadOutside("t"));
  for (const char* rest :
       {"use();", "wrap();", "return t;", "fwrite(&t, 4, 1, stdout);", "atexit((void *)use);"})
    EXPECT_TRUE(Case(scratch, std::string("here: wrap();") + rest).isReadOutside("t")) << rest;
  EXPECT_TRUE(Case("", "int n; here: n = 1; return n;").isReadOutside("n"));
}

} // namespace
} // namespace heddle::test

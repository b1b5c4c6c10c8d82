#include "facts_fixture.h"
#include "support/process.h"

namespace heddle::test {
namespace {

/// A `main` that has `int a[4], b[4], *r` and ends by reading `r`.
struct Case : Analysed {
  explicit Case(const std::string& body, const std::string& declarations = {})
      : Analysed(withMain("static int a[4], b[4], *r;\ntypedef struct { int n; int *p, *q; } Pair;\n" +
                              declarations,
                          body + "\n(void)(r), (void)(a), (void)(b), (void)a, (void)b;")) {}

  Names result() const { return leadsTo("(r)"); }
  bool mayReach(const std::string& array) const { return mayAlias("(r)", "(" + array + ")"); }
};

void expectOnlyA(const std::string& body, const std::string& declarations = {}) {
  const Case c(body, declarations);
  EXPECT_EQ(c.result(), Names{"a"}) << body;
  EXPECT_FALSE(c.escapes("a")) << body;
}

/// `r` also gets `b`, so that an empty set, which reads as Unknown, cannot pass for the right answer.
void expectMayBeA(const std::string& body, const std::string& declarations = {}) {
  EXPECT_TRUE(Case("r = b;" + body, declarations).mayReach("a")) << body;
}

TEST(PointsTo, FollowsCopiesLoadsAndStores) {
  expectOnlyA("int *p = a, *q = b, **pp = &p; r = *pp + 1;");
  expectOnlyA("int **pp = &r; *pp = ({ int *t = a; t; });");
  expectOnlyA("r = argc ? (b, a) : 0;");
  EXPECT_EQ(Case("r = argc ? a : b;").result(), (Names{"a", "b"}));
  EXPECT_EQ(Case("").result(), Names{"?"});
}

TEST(PointsTo, TellsFieldsApart) {
  expectOnlyA("Pair s; s.p = a; s.q = b; s.n = 1; r = s.p;");
  expectOnlyA(
      "Pair *s = malloc(9 * sizeof *s); memset(s, 0, sizeof *s); s[2].p = a; s->q = b; r = s[argc].p;");
  expectOnlyA("Pair s = {.q = b, .p = a}, t; t = s; r = t.p;");
  expectOnlyA("struct { Pair in[2]; int *x[2]; } s = {{{0}, {1, a, b}}, {b, b}}; r = s.in[1].p;");
  expectOnlyA("r = same((Pair){0, a, b}).p;", "static Pair same(Pair s) { return s; }");
  expectOnlyA("r = table[1].q;", "static Pair table[] = {{0, b, 0}, {1, b, a}};");
  expectOnlyA("struct { union { int i; float f; } u; int *p, *q; } s = {{1}, a, b}; s.u.f = 1; r = s.p;");
}

TEST(PointsTo, MergesFieldsThatAreReachedAnotherWay) {
  expectMayBeA("Pair s; s.q = a; r = (&s.p)[1];");
  expectMayBeA("Pair s; s.q = a; r = *(int **)((char *)&s + 16);");
  expectMayBeA("Pair s; s.q = a; r = ((Pair *)((char *)&s.p - 8))->q;");
  expectMayBeA("Pair s = {0, a}; r = ((struct Other *)&s)->x;", "struct Other { int m; int *x; };");
  expectMayBeA("union { int *p; char *c; } u; u.c = (char *)a; r = u.p;");
  expectMayBeA("void *m = malloc(24); ((Pair *)m)->p = a; r = ((int **)m)[1];");
}

TEST(PointsTo, MergingFieldsDoesNotLetTheObjectEscape) {
  const Case c("Pair s = {0, a, b}; r = (int *)&s; ((char *)r)[1] = 0;");
  EXPECT_EQ(c.result(), Names{"s"});
  EXPECT_FALSE(c.escapes("s"));
}

TEST(PointsTo, FollowsPointersThroughBytes) {
  expectOnlyA("Pair s = {0, a, b}, t; memcpy(&t, &s, sizeof s); r = t.p;");
  expectOnlyA("struct { char x[8], y[8]; int *p; } s = {.p = a}; memcpy(s.x, s.y, argc); r = s.p;");
  expectMayBeA("int *p = a; char bytes[8]; memcpy(bytes, &p, 8); memcpy(&r, bytes, 8);");
  expectMayBeA("int *p = a; uintptr_t n; memcpy(&n, &p, 8); r = (int *)n;");
  expectMayBeA("int *p = a; for (int i = 0; i < 8; i++) ((char *)&r)[i] = ((char *)&p)[i];");
  expectMayBeA("int *p = a; for (int i = 0; i < 8; i++) memset((char *)&r + i, ((char *)&p)[i], 1);");
  expectMayBeA("Pair s = {0, a}, t; memcpy(&t.n, &s.n, sizeof s); r = t.p;");
  expectMayBeA("Pair s = {0, a}, t; move(&t, &s); r = t.p;",
               "void move(void *d, void *s) { memmove(d, s, 24); }");
  expectMayBeA("union { int *p; long n; } u = {a}, v; v.n = u.n; r = v.p;");
  expectMayBeA(
      "Pair s = {0, a}, t; fwrite(&s, sizeof s, 1, stdout); fread(&t, sizeof t, 1, stdin); r = t.p;");
  expectMayBeA(R"(char text[32]; sprintf(text, "%p", a); sscanf(text, "%p", &r);)");
}

TEST(PointsTo, FollowsLibraryResults) {
  expectOnlyA("int **v = malloc(8); *v = a; int **w = realloc(v, 16); r = *w;");
  expectOnlyA("r = memchr(a, 0, 4);");
  expectOnlyA("char *end; strtol((char *)a, &end, 10); r = (int *)end;");
  expectOnlyA("r = __builtin_assume_aligned(a, 4);");
  expectMayBeA(R"(strtok((char *)a, " "); r = (int *)strtok(0, " ");)");
  expectMayBeA("r = pick(a);", "int *pick(int *) __attribute__((const));");
}

TEST(PointsTo, IntegersLetPointersEscapeUnlessOnlyInspected) {
  expectOnlyA("r = a; if ((uintptr_t)r % 16 || ((uintptr_t)r & 15) || (long)r == 4 || !(long)r) r = 0;");
  expectMayBeA("r = (int *)((uintptr_t)a & ~15ul);");
  expectMayBeA("long n = (char *)a - (char *)0; r = (int *)((char *)0 + n);");
  EXPECT_FALSE(Case("r = (int *)(long)argc;").mayReach("a"));
}

TEST(PointsTo, EscapeSpreadsThroughMemory) {
  const Case c("Pair s = {0, a}; setvbuf(stdout, (char *)&s, 0, 1); r = s.q;");
  EXPECT_TRUE(c.escapes("s"));
  EXPECT_TRUE(c.mayReach("a"));
  EXPECT_FALSE(c.mayReach("b"));
  EXPECT_TRUE(Case("argv[0] = (char *)a;").escapes("a"));
}

TEST(PointsTo, SurvivesLooseCalls) {
  expectMayBeA("r = first(1, a);",
               "#include <stdarg.h>\nstatic int *first(int n, ...) {"
               "va_list l; va_start(l, n); int *p = va_arg(l, int *); va_end(l); return p; }");
  expectMayBeA("r = ((int *(*)(int *))asPointer)(a);", "static int *asPointer(long n) { return (int *)n; }");
  expectMayBeA("r = (int *)((long (*)(int *))same)(a);", "static int *same(int *p) { return p; }");
  expectMayBeA("r = old(a, 1);", "static int *old(); static int *old(p) int *p; { return p; }");
  expectMayBeA(R"(__asm__("" : "=r"(r) : "0"(a));)");
  expectMayBeA("int *p = a; r = p ?: b;");
}

TEST(PointsTo, OnlyAClosedProgramKeepsItsExports) {
  const std::string library = "int shown; static int kept; int get(int *p) { return *p + shown + kept; }";
  const Analysed closed(withMain(library, "get(&kept);"));
  EXPECT_EQ(closed.leadsTo("p"), Names{"kept"});
  EXPECT_FALSE(closed.escapes("shown"));
  EXPECT_FALSE(closed.pointsTo->hasUnknownCallers(closed.function("get")));

  for (const std::string& text : {library, withMain(library + "void elsewhere(void);", "elsewhere();")}) {
    const Analysed open(text);
    EXPECT_EQ(open.leadsTo("p"), Names{"?"});
    EXPECT_TRUE(open.escapes("shown"));
    EXPECT_FALSE(open.escapes("kept"));
  }
}

TEST(PointsTo, FindsCalleesAndCallbacks) {
  const Case c(
      "struct { void (*x)(int *), (*y)(int *); } ops = {set, other}; ops.x(a); qsort(b, 4, 4, order);",
      "static void set(int *p) { r = p; } static void other(int *p) { r = b; r = 0; }"
      "static int order(const void *x, const void *y) { return x < y; }");
  EXPECT_THAT(c.pointsTo->callees(c.call("ops.x(a)")), testing::ElementsAre(&c.function("set")));
  EXPECT_EQ(c.leadsTo("p"), Names{"a"});
  EXPECT_FALSE(c.pointsTo->hasUnknownCallers(c.function("set")));
  EXPECT_TRUE(c.pointsTo->hasUnknownCallers(c.function("order")));
  EXPECT_TRUE(c.mayAlias("x", "(b)"));
  EXPECT_EQ(Case("void *(*get)(size_t) = malloc; r = get(4);").result(), Names{"heap"});
}

TEST(PointsTo, MarksPointersThatStepBack) {
  for (const char* body : {"r = a + argc;", "r = &a[1]; r++;"})
    EXPECT_FALSE(Case(body).targets("(r)").mayBeShifted);
  for (const char* body : {"r = a - 1;", "r = a; r--;", "r = a; r -= argc;", "r = &a[-1];", "r = a + -argc;",
                           "Pair s = {0, a - 1}, t = s; r = t.p + 1;", "r = (int *)argv[0];"})
    EXPECT_TRUE(Case(body).targets("(r)").mayBeShifted) << body;
}

TEST(PointsTo, TellsWrappedAllocationsApart) {
  const std::string wrappers =
      "static void *raw(size_t n) { void *m; posix_memalign(&m, 64, n); return m; }"
      "static void *get(int n) { void *v = raw(n * 4); return v; }"
      "static void *cached(void) { static void *one; return one = one ? one : raw(4); }";
  EXPECT_FALSE(Case("r = get(1); int *s = get(2); (s);", wrappers).mayAlias("(r)", "(s)"));
  EXPECT_TRUE(Case("r = cached(); int *s = cached(); (s);", wrappers).mayAlias("(r)", "(s)"));
  expectMayBeA("r = last(a, 9);", "static int *last(int *p, int n) { return n ? last(p, n - 1) : p; }");
}

TEST(PointsTo, HugeSetsBecomeUnknown) {
  std::string declarations;
  std::string body = "r = a;";
  for (int index = 0; index < 1100; ++index) {
    declarations += "static int v" + std::to_string(index) + ";";
    body += "r = &v" + std::to_string(index) + ";";
  }
  const Case c(body, declarations);
  EXPECT_EQ(c.result(), Names{"?"});
  EXPECT_TRUE(c.escapes("a") && c.escapes("v0") && c.escapes("v1099"));
  EXPECT_FALSE(c.escapes("b"));
}

TEST(PointsTo, KnowsWhoseAddressIsTaken) {
  const Case c("Pair s, t; int n = 0; t.n = n; r = &s.n;");
  EXPECT_TRUE(c.pointsTo->isAddressTaken(c.variable("s")));
  EXPECT_FALSE(c.pointsTo->isAddressTaken(c.variable("t")));
  EXPECT_FALSE(c.pointsTo->isAddressTaken(c.variable("n")));
}

TEST(PointsTo, SeparatesTheBuffersOfAVideoEncoder) {
  std::vector<TextFile> files;
  for (const std::string name : {"video.h", "main.c", "motion.c", "texture.c", "entropy.c"})
    files.push_back({name, readFile(HEDDLE_SOURCE_DIR "/examples/video/" + name)});
  const Analysed video(files);
  const std::array pointers{"enc.bits.data", "enc.cur->plane[0]", "enc.rec->plane[0]", "enc.cur", "enc.rec"};
  for (const std::string_view a : pointers)
    for (const std::string_view b : pointers) EXPECT_EQ(video.mayAlias(a, b), a == b) << a << ", " << b;
  EXPECT_TRUE(video.mayAlias("enc.ref", "enc.rec"));
}

} // namespace
} // namespace heddle::test

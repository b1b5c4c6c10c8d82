#include "facts_fixture.h"

namespace heddle::test {
namespace {

using analysis::Hidden;
using analysis::LibraryFunction;
using testing::ElementsAre;
using testing::HasSubstr;
using testing::IsEmpty;

const LibraryFunction* find(const Analysed& c, std::string_view text) {
  const ir::Expr& call = c.call(text);
  return c.library.find(*ir::directCallee(call), call);
}

/// The description of one call, which may use `char *s`, `int n` and `double x`.
std::optional<LibraryFunction> described(const std::string& call, const std::string& declarations = {}) {
  const Analysed c(declarations + "\nvoid f(char *s, int n, double x) { " + call + "; }");
  const LibraryFunction* found = find(c, call);
  return found ? std::optional(*found) : std::nullopt;
}

TEST(Library, KnowsMathsInEverySpelling) {
  for (const char* call : {"sqrt(x)", "sinf(x)", "__builtin_powl(x, x)"})
    EXPECT_THAT(described(call).value().writesHidden, ElementsAre(Hidden::Errno)) << call;
  EXPECT_THAT(described("fabs(x)").value().writesHidden, IsEmpty());
  EXPECT_THAT(described("lgamma(x)").value().writesHidden, testing::Contains(Hidden::Other));
  EXPECT_TRUE(described("frexp(x, &n)").value().uses.at(0).oneElement);
}

TEST(Library, OnlyAWholeWriteIsSure) {
  EXPECT_TRUE(described("memcpy(s, &x, n)").value().uses.at(0).writesAll);
  const analysis::ArgumentUse read = described("fread(s, 4, n, stdin)").value().uses.at(0);
  EXPECT_FALSE(read.writesAll);
  EXPECT_EQ(read.sizeArgument, 1);
  EXPECT_EQ(read.countArgument, 2);
}

TEST(Library, PrintfWritesOnlyIfItsFormatMay) {
  for (const char* call : {R"(printf("%-5.2f %s %lun\n", x, s, 1ul))", R"(printf("100%%n"))"})
    EXPECT_FALSE(described(call).value().writesRest) << call;
  for (const char* call :
       {R"(printf("%ln", s))", R"(printf("%" "n", &n))", R"(printf("\045n", &n))", "printf(s, &n)"})
    EXPECT_TRUE(described(call).value().writesRest) << call;
}

TEST(Library, LeavesTheRestUnknown) {
  EXPECT_FALSE(described("setvbuf(stdout, s, 0, n)"));
  EXPECT_FALSE(described("vfork()", "#include <unistd.h>"));
  EXPECT_FALSE(described("pthread_self()", "#include <pthread.h>"));
  EXPECT_FALSE(described("clock(n)", "int clock(int);"));
}

TEST(Library, BuiltinsNeedTheirPrefix) {
  EXPECT_TRUE(described("__builtin_parity(n)"));
  EXPECT_TRUE(described("__builtin_saddl_overflow(n, n, (long *)s)").value().uses.at(0).writes);
  EXPECT_FALSE(described("parity(n)")); // Declared implicitly, and defined in some other file.
}

TEST(Library, TrustsAttributes) {
  EXPECT_FALSE(described("g(s)", "int g(char *) __attribute__((const));").value().readsUnknown);
  EXPECT_TRUE(described("g(s)", "int g(char *) __attribute__((pure));").value().readsUnknown);
}

#ifdef __SSE2__
TEST(Library, KnowsIntrinsicsWithoutState) {
  const std::string header = "#include <emmintrin.h>\n__m128 v;";
  EXPECT_THAT(described("_mm_add_ps(v, v)", header).value().uses, IsEmpty());
  EXPECT_TRUE(described("_mm_storeu_ps((float *)s, v)", header).value().uses.at(0).writes);
  EXPECT_FALSE(described("_mm_loadu_ps((float *)s)", header).value().uses.at(0).writes);
  EXPECT_FALSE(described("_mm_sfence()", header));
  EXPECT_FALSE(described("_mm_setcsr(n)", header));
}
#endif

std::string user() {
  return withMain("int table[4]; char in[4], out[4]; int mix(int); char *fir(char *, int, char *);",
                  "here: { mix(table[0]); char *r = fir(in, 4, out); (r); }");
}

TEST(EffectsFile, DescribesFunctions) {
  const Analysed c(user(), "\xEF\xBB\xBF# comment\r\n\r\nmix:\tpure # why\r\nunused: reads nothing, arg9\n"
                           "fir : reads arg1[arg2], table; writes arg3, output");
  EXPECT_EQ(find(c, "fir(in, 4, out)")->uses.at(0).sizeArgument, 1);
  const analysis::Effects& effects = c.effects->of(c.labelled("here"));
  EXPECT_EQ(c.namesOf(effects.reads), (Names{"in", "table", "environment"}));
  EXPECT_EQ(c.namesOf(effects.writes), (Names{"out", "output"}));
  EXPECT_THAT(effects.hazards, IsEmpty());
  EXPECT_EQ(c.leadsTo("(r)"), (Names{"in", "out", "?"}));
}

TEST(EffectsFile, NamesTheLineAndTheCause) {
  const std::vector<std::pair<std::string, std::string>> cases{
      {"fir: modifies arg1", "unknown word 'modifies'"},
      {"fir: reads arg4", "'fir' has no argument 'arg4'"},
      {"fir: reads arg0", "'fir' has no argument 'arg0'"},
      {"fir: reads arg99999999999", "'fir' has no argument"},
      {"fir: reads arg2", "'arg2' of 'fir' is not a pointer"},
      {"fir: reads arg1[arg3]", "'arg3' of 'fir' is not an integer"},
      {"fir: reads arg1[arg2", "expected ']' at the end of the line"},
      {"fir: reads tabel", "unknown global 'tabel'"},
      {"fir: pure; writes arg1", "expected the end of the line, not ';'"},
      {"fir pure", "expected ':', not 'pure'"},
      {"mix: pure", "duplicate declaration of 'mix'"},
  };
  for (const auto& each : cases)
    EXPECT_THAT([&] { return Analysed(user(), "mix: pure\n" + each.first).program.isPartial; },
                testing::ThrowsMessage<InputError>(HasSubstr("user.effects:2: " + each.second)));
}

TEST(EffectsFile, MustBeReadable) {
  const ir::Program program;
  const TemporaryDirectory directory;
  EXPECT_THROW(analysis::Library().readEffectsFile(directory.path / "missing", program), InputError);
  EXPECT_THROW(analysis::Library().readEffectsFile(directory.path, program), InputError);
}

} // namespace
} // namespace heddle::test

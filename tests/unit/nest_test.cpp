// The model that extractNest makes of each kind of code, beside near misses.
#include "parse_text.h"
#include "strategy/affine/nest_text.h"
#include "transform/edits.h"

#include <gmock/gmock.h>

namespace heddle::test {
namespace {

using strategy::affine::Expansion;
using testing::AllOf;
using testing::HasSubstr;
using testing::Not;

/// The model of the statements from the first loop of `f` to its last, or why there is none.
std::string modelOf(const std::string& text, Expansion expansion = Expansion::Full) {
  ParsedText code("typedef __SIZE_TYPE__ size_t; double log(double), sqrt(double);\n" + text);
  const analysis::Facts facts(code.program, {});
  std::vector<const ir::Stmt*> statements = code.function("f").body->stmts;
  while (!statements.back()->isLoop()) statements.pop_back();
  while (!statements.front()->isLoop()) statements.erase(statements.begin());
  try {
    return toText(*strategy::affine::extractNest(facts, ir::Builder(code.program),
                                                 {&code.function("f"), statements}, expansion));
  } catch (const transform::Declined& declined) {
    return "declined: " + declined.refusal.message;
  }
}

/// Likewise for the body of a function of some sizes and arrays.
std::string modelOfBody(const std::string& body, Expansion expansion = Expansion::Full) {
  return modelOf("void f(int n, int m, double a[n][n], double b[n][n], double* x, double* y, int* v) {" +
                     body + "}",
                 expansion);
}

std::string modelOfSquare(const std::string& body, Expansion expansion = Expansion::Full) {
  return modelOfBody("for (int i = 0; i < n; i++) for (int j = 0; j < n; j++) {" + body + "}", expansion);
}

template <class... Parts> auto has(const Parts&... parts) { return AllOf(HasSubstr(parts)...); }
auto lacks(const std::string& part) { return Not(HasSubstr(part)); }

TEST(Nest, CoordinatesAreTheCounters) {
  EXPECT_THAT(modelOfBody("for (int i = n - 1; i >= 0; i--) for (int j = i + 1; j < n; j++) a[i][j] = 0;"),
              has("i = -1*i", "writes a[-i, j]"));
  EXPECT_THAT(modelOfBody("for (int i = 1; i < n; i += 3) x[i] = 0;"), has("writes x[1 + 3i]"));
  EXPECT_THAT(modelOfBody("int i = 0; while (i < n) { x[i] = 0; i++; }"),
              has("S0[i] : 0 <= i < n", "writes x[i]"));
  EXPECT_THAT(modelOfBody("for (int i = 0; x[i] > 0; i++) x[i] = 0;"), has("declined"));
}

TEST(Nest, AffineConditionsGoIntoDomains) {
  EXPECT_THAT(modelOfSquare("if (j < i) a[i][j] = 0; else b[i][j] = 0;"),
              has("S1[i, j]", "  writes a[i, j]"));
  EXPECT_THAT(modelOfSquare("if (x[j] < 0) a[i][j] = 0; else b[i][j] = 0;"),
              AllOf(lacks("S1"), has("maybe writes a[i, j]")));
  EXPECT_THAT(modelOfSquare("if (x[j] < 0) a[i][j] = 0; else a[i][j] = 1;"), has("  writes a[i, j]"));
  EXPECT_THAT(modelOfSquare("if (i * j < m) a[i][j] = 0;"), has("maybe writes a[i, j]"));
}

TEST(Nest, IrregularAndTinyLoopsStayInTheirStatement) {
  EXPECT_THAT(modelOfSquare("if (x[j] < 0) break; a[i][j] = 0;"), has("S0[i] :", "(inexact)", "(heavy)"));
  EXPECT_THAT(modelOfSquare("if (x[j] < 0) continue; a[i][j] = 0;"), has("S0[i, j] :"));
  EXPECT_THAT(modelOfSquare("for (int k = 0; k < 3; k++) a[i][j] += x[k];"),
              has("S0[i, j] :", "  updates a[i, j]"));
  EXPECT_THAT(modelOfSquare("for (int k = 0; k < 9; k++) a[i][j] += x[k];"), has("S0[i, j, k] :"));
  EXPECT_THAT(modelOfBody("for (int i = 0; i < 4; i++) for (int j = 0; j < 4; j++) a[i][j] = 0;"),
              has("S0[i, j] :"));
}

TEST(Nest, ScalarsTieStatementsTogether) {
  EXPECT_THAT(modelOfSquare("double t = x[i]; int at = i * n + j; y[at] = t * t;"),
              AllOf(lacks("S1"), lacks("temporary"), has("  writes y[i, j]\n")));
  EXPECT_THAT(modelOfSquare("a[i][j] = x[i]; b[i][j] = x[i];"), has("S1[i, j]"));
}

TEST(Nest, OffsetsAreSplitIntoSubscripts) {
  EXPECT_THAT(modelOfSquare("x[i * m + j] += 1;"), has("updates x[i, j]", "-1*n + m >= 0"));
  EXPECT_THAT(modelOfSquare("x[m + i * n + j] += 1;"), AllOf(has("updates x[i, j]"), lacks("guard")));
  EXPECT_THAT(modelOfSquare("x[i * n + 2 * j] += 1;"), has("(inexact)"));
  EXPECT_THAT(modelOfSquare("x[i * 100 + j] += 1;"), has("updates x[i, j]", "100 + -1*n >= 0"));
  EXPECT_THAT(modelOfSquare("x[i * 4 + j] += 1;"), has("updates x[4i + j]"));
  EXPECT_THAT(modelOfSquare("a[i][v[j]] += 1;"), has("updates a[i, o1] : 0 <= o1 < n (inexact)"));
}

TEST(Nest, RowsAndMembersAreArrays) {
  EXPECT_THAT(modelOf("void f(int n, double** h) { for (int j = 0; j < n; j++) h[0][j] = 0;"
                      "  for (int i = 1; i < n; i++) for (int j = 0; j < n; j++) h[i][j] = h[i - 1][j]; }"),
              has("writes h[0, j]", "reads h[-1 + i, j]", "rows h"));
  EXPECT_THAT(
      modelOf("struct s { int n; double a[64][64], b[64][64]; }; void f(struct s* p) {"
              "  for (int i = 0; i < p->n; i++) for (int j = 0; j < p->n; j++) p->a[i][j] = p->b[j][i]; }"),
      has("writes p->a[i, j]", "reads p->b[j, i]"));
  EXPECT_THAT(modelOf("void f(int n, double** h, int* v) { for (int i = 0; i < n; i++) h[v[i]][i] = 0; }"),
              has("declined"));
}

TEST(Nest, UnsignedCountersAreGuardedNotToWrap) {
  EXPECT_THAT(modelOf("void f(size_t n, double* a) { for (size_t i = 1; i < n - 1; i++)"
                      "  for (size_t j = i + 1; j < n; j++) a[i * n + j] = 0; }"),
              has("  writes a[i, j]", "-1 + n >= 0"));
  EXPECT_THAT(modelOf("void f(unsigned n, double* a) { for (unsigned i = 0; i < n; i++)"
                      "  for (unsigned j = 0; j <= i; j++) a[i * n + j] = 0; }"),
              has("S0[i, j]", "  writes a[i, j]"));
  EXPECT_THAT(modelOfBody("for (int i = 0; i < n; i++) x[(unsigned char)(i - 1)] = 0;"), has("(inexact)"));
}

TEST(Nest, EachWebOfAScalarIsExpanded) {
  const std::string sums =
      "double s; for (int i = 0; i < n; i++) { s = 0; for (int j = 0; j < n; j++) s += a[i][j]; x[i] = s; }";
  EXPECT_THAT(modelOfBody(sums), AllOf(has("updates temporary s[i]"), lacks("(copy)")));
  EXPECT_THAT(modelOfBody(sums, Expansion::None), has("updates temporary s[]\n"));
  EXPECT_THAT(modelOfBody(sums + "*y = s;"), has("(copy)", "writes temporary s[] (out)"));
  EXPECT_THAT(modelOfBody("double s = 0; for (int i = 0; i < n; i++) { for (int j = 0; j < n; j++) s += "
                          "a[i][j]; x[i] = s; }"),
              has("updates temporary s[] (in)\n"));
}

TEST(Nest, ScratchArraysAreExpandedIfEachIterationFillsThem) {
  const auto reversing = [](const std::string& declaration, const std::string& first) {
    return modelOfBody("for (int i = 0; i < n; i++) {" + declaration + "for (int j = " + first +
                       "; j < n; j++) x[j] = a[i][j]; for (int j = 0; j < n; j++) a[i][j] = x[n - 1 - j]; }");
  };
  EXPECT_THAT(reversing("", "0"), has("writes temporary x[i, j]", "(copy)", "  writes x[j]"));
  EXPECT_THAT(reversing("", "1"), lacks("temporary"));
  EXPECT_THAT(reversing("double x[n];", "0"), AllOf(has("writes temporary x[i, j]"), lacks("(copy)")));
  EXPECT_THAT(reversing("double x[n];", "1"), AllOf(has("S0[i] :"), lacks("S1")));
}

TEST(Nest, DeadArraysBecomeTemporaries) {
  const std::string loops =
      "static double t[99], r[99]; static void f(void) {"
      "  for (int i = 0; i < 99; i++) t[i] = i; for (int i = 0; i < 99; i++) r[i] = t[i]; }";
  EXPECT_THAT(modelOf(loops + "int main(void) { f(); return r[3]; }"), has("writes temporary t[i]"));
  EXPECT_THAT(modelOf(loops + "int main(void) { f(); return t[3]; }"), lacks("temporary"));
}

TEST(Nest, SwappedBuffersGiveAStatementForEachPhase) {
  const auto swapping = [](const std::string& when) {
    return modelOfBody("for (int t = 0; t < m; t++) { for (int i = 1; i < n; i++) y[i] = x[i - 1];" + when +
                       "{ double* z = x; x = y; y = z; } } *x = 0;");
  };
  EXPECT_THAT(swapping(""), has("2t < m", "writes y[i]", "x = y + 0", "writes x[i]", "apart", "replay"));
  EXPECT_THAT(swapping("if (v[t])"), has("declined"));
}

TEST(Nest, OnlyCountersThatAreReadLaterAreReplayed) {
  EXPECT_THAT(modelOfBody("int i; for (i = 0; i < n; i++) x[i] = 0;"), lacks("replay"));
  EXPECT_THAT(modelOfBody("int i; for (i = 0; i < n; i++) x[i] = 0; *v = i;"), has("replay"));
  EXPECT_THAT(modelOfBody("int k = 0; for (int i = 0; i < n; i++) { k = v[i]; x[i] = 0; } *v = k;"),
              AllOf(lacks("replay"), has("(out)")));
}

TEST(Nest, FoldsAreThoseThatNoOrderChanges) {
  const auto folding = [](const std::string& statement) {
    return modelOf(
        "void f(int n, int* restrict s, unsigned* restrict u, short* restrict h, int* restrict e) {"
        "  for (int i = 0; i < n; i++) for (int j = 0; j < n; j++)" +
        statement + "}");
  };
  EXPECT_THAT(folding("u[i] += e[j];"), has("(fold)"));
  EXPECT_THAT(folding("s[i] ^= e[j];"), has("(fold)"));
  EXPECT_THAT(folding("s[i] = s[i] < e[j] ? s[i] : e[j];"), has("(minimum)"));
  EXPECT_THAT(folding("if (s[i] < e[j]) s[i] = e[j];"), has("(maximum)"));
  for (const char* miss :
       {"s[i] += e[j];", "u[i] += u[i] * e[j];", "u[i] = e[j] - u[i];", "if (h[i] < e[j]) h[i] = e[j];",
        "s[i] = s[i] < e[j] ? s[i] : e[j] + 1;", "if (u[i] < 9) u[i]++;"})
    EXPECT_THAT(folding(miss), has("at 0 0 0\n")) << miss;
}

TEST(Nest, ErrnoMustNotDependOnTheOrder) {
  EXPECT_THAT(modelOfSquare("a[i][j] = sqrt(b[i][j]);"), AllOf(has("S0"), lacks("(heavy)")));
  EXPECT_THAT(modelOfSquare("a[i][j] = log(b[i][j]);"), has("declined", "errno"));
}

} // namespace
} // namespace heddle::test

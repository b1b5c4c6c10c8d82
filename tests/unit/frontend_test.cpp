#include "parse_text.h"
#include "support/error.h"
#include "support/process.h"

#include <gmock/gmock.h>
#include <gtest/gtest.h>

namespace heddle {
namespace {

using ir::ExprKind;
using test::ParsedText;
using testing::ElementsAre;
using testing::HasSubstr;
using testing::IsEmpty;
using Files = std::vector<test::TextFile>;

std::string textOf(const ir::Node& node) {
  return node.spelling ? std::string(node.spelling.text()) : "(none)";
}

std::vector<const ir::Expr*> find(const ParsedText& code, const std::string& function, ExprKind kind) {
  std::vector<const ir::Expr*> found;
  ir::forEachExpr(*code.function(function).body, [&](const ir::Expr& expr) {
    if (expr.kind == kind) found.push_back(&expr);
  });
  return found;
}

const ir::Stmt& statement(const ParsedText& code, std::size_t index) {
  return *code.function("f").body->stmts.at(index);
}

std::int64_t valueOf(const ParsedText& code, const std::string& name) {
  return code.variable(name).initializer->constant.value();
}

std::string problemOf(const std::string& text, const std::vector<std::string>& flags = {}) {
  const ParsedText code(Files{{"test.c", text}}, flags, "gcc");
  EXPECT_EQ(code.program.isPartial, code.results.front().unit == nullptr);
  return code.results.front().problem;
}

TEST(Types, KeepTheirNamesAndQualifiers) {
  const ParsedText code(
      "#include <stddef.h>\n const size_t a[3][4]; enum { X } e; volatile struct s { int i; } *p;");
  const ir::Type& array = *code.variable("a").type;
  EXPECT_EQ(array.count, 3);
  EXPECT_EQ(array.size, 12 * sizeof(std::size_t));
  EXPECT_TRUE(array.isConst);
  EXPECT_EQ(array.innermost().name, "size_t");
  EXPECT_EQ(array.innermost().builtinName, code.program.builtins.sizeType->builtinName);
  EXPECT_EQ(code.variable("e").type->name, "unsigned int");
  EXPECT_EQ(code.variable("p").type->element->name, "struct s");
  EXPECT_TRUE(code.variable("p").type->element->isVolatile);
}

TEST(Types, BitFieldsCoverTheirRun) {
  const ParsedText code("struct { int head; unsigned a : 3, : 2, b : 9, : 0, c : 1; } s;");
  const std::vector<ir::Field>& fields = code.variable("s").type->record->fields;
  ASSERT_EQ(fields.size(), 4);
  EXPECT_EQ(std::pair(fields[1].offset, fields[1].size), std::pair(4L, 2L));
  EXPECT_EQ(std::pair(fields[2].offset, fields[2].size), std::pair(4L, 2L));
  EXPECT_EQ(std::pair(fields[3].offset, fields[3].size), std::pair(8L, 1L));
}

TEST(Types, FollowTheFlags) {
  const std::string text = "enum e { X }; struct s { char c; int i; };"
                           "int e = sizeof(enum e), s = sizeof(struct s), c = (char)255, f = sizeof 1.0;";
  const ParsedText code(text,
                        {"-fshort-enums", "-fpack-struct", "-funsigned-char", "-fsingle-precision-constant",
                         "-fwrapv", "-Ofast", "-fno-tree-pre", "-march=native"});
  EXPECT_THAT((std::vector{valueOf(code, "e"), valueOf(code, "s"), valueOf(code, "c"), valueOf(code, "f")}),
              ElementsAre(1, 5, 255, 4));
  EXPECT_TRUE(code.unit().wrapsSigned);
  EXPECT_TRUE(code.unit().fastMath);
  EXPECT_FALSE(ParsedText(text, {"-Ofast", "-O2"}).unit().fastMath);
  EXPECT_FALSE(ParsedText(text, {"-ffast-math", "-fno-associative-math"}).unit().fastMath);
}

TEST(Vectors, FollowTheCompiler) {
  const auto vectorsWith = [](const std::vector<std::string>& flags) {
    const ParsedText code("int x;", flags);
    return std::pair(code.unit().vectorBytes, code.unit().vectorRegisters);
  };
#if defined(__x86_64__)
  EXPECT_EQ(vectorsWith({"-march=x86-64"}), std::pair(16, 16));
  EXPECT_EQ(vectorsWith({"-march=haswell"}), std::pair(32, 16));
  EXPECT_EQ(vectorsWith({"-mavx512f"}), std::pair(64, 32));
#elif defined(__aarch64__)
  EXPECT_EQ(vectorsWith({}), std::pair(16, 32));
#else
  EXPECT_EQ(vectorsWith({}), std::pair(16, 16));
#endif
}

TEST(Types, WithoutALibraryFollowTheCompiler) {
  const ParsedText code("#include <stdint.h>\n int a = sizeof(int_fast16_t), b = __INT_FAST16_WIDTH__ / 8;",
                        {"-ffreestanding"});
  EXPECT_EQ(valueOf(code, "a"), valueOf(code, "b"));
}

TEST(Types, VariableLengthsAreEvaluatedWhereWritten) {
  const ParsedText code(R"(
    #define DECLARE(length, type) type late[length]
    void f(int n, double m[n][n]) { typedef int row[n + 1]; row a, b[n + 2]; DECLARE(n + 3, int); })");
  const auto lengths = [&](std::size_t index) { return ir::lengthsWrittenIn(statement(code, index)); };
  EXPECT_EQ(textOf(*statement(code, 0).exprs.at(0)), "n + 1");
  ASSERT_EQ(lengths(1).size(), 1);
  EXPECT_EQ(textOf(*lengths(1).front()), "n + 2");
  EXPECT_EQ(lengths(2).size(), 1);
  EXPECT_EQ(code.variable("f", "a").type->length, code.variable("f", "b").type->element->length);
  EXPECT_EQ(ir::loadedVariable(*code.variable("f", "m").type->element->length), &code.variable("f", "n"));
}

TEST(Trees, AcceptOldStyleC) {
  const ParsedText code(R"(
    twice(c, x) float x; char c; { return c * x; }
    f() { int *p = 1; if (!p) return; return twice(1, 2.0f, later()); })");
  EXPECT_EQ(code.function("twice").parameters.at(0)->type->name, "char");
  EXPECT_EQ(code.function("twice").parameters.at(1)->type->name, "float");
  EXPECT_EQ(find(code, "f", ExprKind::Call).front()->operands.size(), 4);
  EXPECT_TRUE(code.function("later").isSystem);
}

TEST(Trees, FoldOnlyConstantExpressions) {
  const ParsedText code(
      "enum { K = 3 }; const int c = 1; int f(void) { return (K * sizeof(char) - 4) + c; }");
  const std::vector<const ir::Expr*> sums = find(code, "f", ExprKind::Binary);
  EXPECT_EQ(sums.at(0)->constant, std::nullopt);
  EXPECT_EQ(sums.at(1)->constant, -1);
}

TEST(Trees, GiveInitializersTheirOffsets) {
  const ParsedText code("struct { int a, b[2]; unsigned c : 1; } s[2] = {{1}, {.c = 1, .b = {[1] = 2}}};");
  EXPECT_THAT(code.variable("s").initializer->offsets, ElementsAre(0, -1, 24));
}

TEST(Trees, ShowWhatIsNotModelled) {
  const ParsedText code(R"(
    typedef int vector __attribute__((vector_size(16)));
    static void release(int *p) {}
    void f(vector v, int n) { v[0] = v[1]; __asm__("" : "+r"(n)); int held __attribute__((cleanup(release))); })");
  const std::vector<const ir::Expr*> opaque = find(code, "f", ExprKind::Opaque);
  ASSERT_EQ(opaque.size(), 4);
  EXPECT_TRUE(opaque[0]->isLvalue && opaque[0]->isPure && !opaque[0]->onlyReads);
  EXPECT_TRUE(opaque[1]->onlyReads);
  EXPECT_FALSE(opaque[2]->isPure || opaque[3]->isPure);
  EXPECT_EQ(opaque[2]->operand(0).variable, &code.variable("f", "n"));
  EXPECT_TRUE(code.function("release").hasUnseenCallers);
}

TEST(Trees, DropABodyThatHidesAJump) {
  const ParsedText code(R"(
    static int count; static void helper(void) {}
    int f(int x) { count++; helper(); return ({ if (x) return 1; 2; }); }
    int g(int x) { return ({ __label__ out; while (x) break; if (x) goto out; out: 2; }); })");
  EXPECT_EQ(code.function("f").body, nullptr);
  EXPECT_NE(code.function("g").body, nullptr);
  EXPECT_TRUE(code.program.isPartial && code.variable("count").isUnusual &&
              code.function("helper").hasUnseenCallers);
}

TEST(Trees, KeepLibraryCallsPlain) {
  const ParsedText code("#include <ctype.h>\n#include <stdio.h>\n#include <string.h>\n"
                        "void f(char *s) { memset(s, tolower(*s), isalpha(*s)); putchar(1); }",
                        {"-O2", "-D_FORTIFY_SOURCE=2"});
  for (const char* name : {"memset", "tolower", "isalpha", "putchar"})
    EXPECT_TRUE(code.function(name).isSystem && !code.function(name).body) << name;
  EXPECT_FALSE(code.program.isPartial);
}

TEST(Spellings, HoldExactlyTheNodesTokens) {
  const ParsedText code(R"(
    #define EACH(i) for (int i = 0; i < 9; i++)
    #define TWO(x) x = 1; n++
    #define WHOLE(x) x = 2;
    #define TWICE(x) ((x) + (x))
    void f(int *a, int n) {
      EACH(i) a[i] = (n);
      while (n) TWO(a[0]);
      do WHOLE(n) while (0);
      n = TWICE(TWICE(n - 1));
    })");
  EXPECT_EQ(textOf(code.loop("f", 0)), "EACH(i) a[i] = (n);");
  EXPECT_EQ(textOf(*code.loop("f", 0).condition()), "(none)");
  EXPECT_EQ(textOf(code.loop("f", 0).body().exprs[0]->operand(1)), "(n)");
  EXPECT_EQ(textOf(code.loop("f", 1)), "(none)");
  EXPECT_EQ(textOf(code.loop("f", 2).body()), "WHOLE(n)");
  EXPECT_EQ(textOf(*code.loop("f", 2).body().exprs[0]), "(none)");
  const ir::Expr& outer = statement(code, 4).exprs[0]->operand(1);
  EXPECT_EQ(outer.spelling.argumentDepth, 0);
  EXPECT_EQ(textOf(outer.operand(0)), "TWICE(n - 1)");
  EXPECT_EQ(textOf(outer.operand(0).operand(1)), "n - 1");
  EXPECT_EQ(outer.operand(0).operand(1).spelling.argumentDepth, 2);
}

TEST(Spellings, AreNeededForSystemMacros) {
  const ParsedText code(
      "#include <errno.h>\n#include <limits.h>\nvoid f(void) { errno = INT_MIN;\n errno = __LINE__; }");
  EXPECT_TRUE(statement(code, 0).exprs[0]->operand(0).needsSpelling);
  EXPECT_FALSE(statement(code, 0).exprs[0]->needsSpelling);
  EXPECT_FALSE(statement(code, 0).exprs[0]->operand(1).needsSpelling);
  const ir::Expr& line = statement(code, 1).exprs[0]->operand(1);
  EXPECT_EQ(line.text, "4");
  EXPECT_FALSE(line.spelling);
}

TEST(Spellings, CountBytesInAnyEncoding) {
  const ParsedText code("\xEF\xBB\xBF/* \xE9 */\r\nvoid f(void) {\r\n  for (;;) ;\r\n}\r\n");
  EXPECT_EQ(code.function("f").spelling.begin, 3);
  EXPECT_EQ(textOf(code.loop("f")), "for (;;) ;");
  EXPECT_EQ(std::pair(code.loop("f").location.line, code.loop("f").location.column), std::pair(3U, 3U));
}

TEST(Mentions, ListLocalNamesThatTheTreeDoesNotShow) {
  const ParsedText code(R"(
    typedef int outer;
    void f(int n) {
      typedef long inner;
      enum { K = 2 };
      __typeof__(n) a[K];
      { outer n = (inner)1; static int s, *p = &s; }
      (void)(struct unseen { int n; } *)0;
      struct unseen u;
    })");
  const ir::Stmt& block = statement(code, 3);
  EXPECT_THAT(statement(code, 2).mentions.variables, ElementsAre(&code.variable("f", "n")));
  EXPECT_THAT(statement(code, 2).mentions.declarations, ElementsAre(&statement(code, 1)));
  EXPECT_THAT(block.stmts[0]->mentions.variables, IsEmpty());
  EXPECT_THAT(block.stmts[0]->mentions.declarations, IsEmpty());
  EXPECT_THAT(block.stmts[1]->mentions.variables, ElementsAre(&code.variable("s")));
  const ir::Expr& cast = ir::withoutImplicitCasts(*block.stmts[0]->exprs[0]);
  EXPECT_THAT(cast.mentions.declarations, ElementsAre(&statement(code, 0)));
  EXPECT_EQ(cast.type->declaration, &statement(code, 0));
  EXPECT_THAT(statement(code, 5).mentions.declarations, ElementsAre(nullptr));
  EXPECT_EQ(code.variable("f", "u").type->name, "");
}

TEST(Definitions, StartAboveTheirCommentAndAttributes) {
  const ParsedText code("#define API\nint x; // about x\n// One.\n/* Two. */\nAPI __extension__ "
                        "__attribute__((cold)) void f(void) {}\n"
                        "#pragma weak other\nvoid g(void) {}\n");
  EXPECT_EQ(code.function("f").spelling.text(),
            "// One.\n/* Two. */\nAPI __extension__ __attribute__((cold)) void f(void) {}");
  EXPECT_EQ(code.function("f").whyFixed, "");
  EXPECT_EQ(code.function("g").spelling.text(), "void g(void) {}");
}

TEST(Definitions, ListTheirDirectives) {
  const ParsedText code("void f(int n) {\n#if 0\n#define A\n#else\n#define B 1\n#endif\n#pragma omp barrier\n"
                        "_Pragma(\"GCC unroll 2\") while (n) n = __COUNTER__;\n}");
  using enum ir::Directive::Kind;
  std::vector<ir::Directive::Kind> kinds;
  for (const ir::Directive& directive : code.function("f").directives) kinds.push_back(directive.kind);
  ASSERT_THAT(kinds, ElementsAre(If, Else, Define, Endif, Inert, LoopPragma, Other));
  EXPECT_EQ(code.function("f").directives[2].spelling.text(), "#define B 1");
  EXPECT_EQ(code.function("f").directives[5].spelling.text(), "_Pragma(\"GCC unroll 2\")");
  EXPECT_EQ(textOf(code.loop("f")), "while (n) n = __COUNTER__;");
  EXPECT_TRUE(code.unit().hasOpenMpPragmas && !code.unit().usesOpenMp);
}

TEST(Definitions, SayWhyTheyAreFixed) {
  const std::pair<const char*, const char*> cases[] = {
      {"#define MAKE(n) void n(void) {}\nMAKE(f)", "macro"},
      {"inline void f(void) {}", "inline"},
      {"void f(void) __attribute__((optimize(\"O1\"))); void f(void) {}", "attribute"},
      {"__attribute__((section(\".text.x\"))) void f(void) {}", "attribute"},
      {"#include <setjmp.h>\njmp_buf b; void f(void) { setjmp(b); }", "setjmp"},
      {"#if 1\nvoid f(void)\n#else\nint f(void)\n#endif\n{}", "branches"},
      {"struct s { int i; } *f(void) { return 0; }", "defines a type"},
      {"#line 7 \"grammar.y\"\n#if 1\nvoid f(void) {}\n#endif", "line numbers"},
      {"#ifndef AGAIN\n#define AGAIN\n#include \"test.c\"\nvoid f(void) {}\n#endif", "includes itself"},
      {"int heddle_x; void f(void) {}", "heddle_"}};
  for (const auto& [text, reason] : cases)
    EXPECT_THAT(ParsedText(text).function("f").whyFixed, HasSubstr(reason)) << text;
}

TEST(Linking, MakesOneOfEachExternalName) {
  const ParsedText code(Files{
      {"shared.h",
       "struct node { struct node *next; int v; }; extern int table[]; int common; int get(struct node *);"
       "inline int one(void) { return 1; }"},
      {"a.c", "#include \"shared.h\"\nstatic int own; int f(struct node *p) { return p->v + table[own] + "
              "get(p) + one(); }"},
      {"b.c", "#include \"shared.h\"\nstatic int own; int table[4] = {1}; extern int one(void);"
              "int get(struct node *p) { return p->v + own; }"}});
  ASSERT_EQ(code.program.units.size(), 2);
  EXPECT_FALSE(code.program.isPartial);
  EXPECT_EQ(code.program.statics.size(), 4);
  EXPECT_EQ(code.program.functions.size(), 3);
  EXPECT_EQ(code.variable("table").type->count, 4);
  EXPECT_EQ(code.variable("table").unit, &code.unit(1));
  EXPECT_EQ(find(code, "f", ExprKind::Member).front()->field,
            find(code, "get", ExprKind::Member).front()->field);
  EXPECT_TRUE(code.function("get").isDeclaredEarlier);
  EXPECT_NE(code.function("one").body, nullptr);
}

TEST(Linking, TakesBackAUnitThatConflicts) {
  for (const char* conflict :
       {"int main(void) { return 1; }", "double x; double h(void) { return x; }", "int x = 2;"}) {
    const ParsedText code(Files{{"a.c", "int x = 1; void g(void); int main(void) { g(); }"},
                                {"b.c", std::string("void g(void) {} int extra;") + conflict}});
    EXPECT_THAT(code.results[1].problem, testing::StartsWith("b.c:1:")) << conflict;
    EXPECT_TRUE(code.program.isPartial);
    EXPECT_EQ(code.function("g").body, nullptr);
    EXPECT_EQ(code.program.statics.size(), 1);
    EXPECT_EQ(valueOf(code, "x"), 1);
  }
}

TEST(Linking, TrustsNoBodyThatMayBeReplaced) {
  const ParsedText code(
      Files{{"a.c", "__attribute__((weak)) void alone(void) {} __attribute__((weak)) void replaced(void) {}"
                    "static void target(void) {} void other(void) __attribute__((alias(\"target\")));"},
            {"b.c", "void replaced(void) {}"}});
  EXPECT_EQ(code.function("alone").body, nullptr);
  EXPECT_EQ(code.function("replaced").unit, &code.unit(1));
  EXPECT_TRUE(code.function("target").hasUnseenCallers);
}

TEST(Linking, KeepsFilesOfOneNameApart) {
  const test::TemporaryDirectory directory;
  directory.write({"a/x.c", "int a;"});
  directory.write({"b/x.c", "int b;"});
  ir::Program program;
  frontend::parse(program, {{"x.c", {}, directory.path / "a"}, {"x.c", {}, directory.path / "b"}}, {"cc"});
  EXPECT_EQ(program.units.at(0)->file->path, "x.c");
  EXPECT_EQ(program.units.at(1)->file->text, "int b;");
}

TEST(Preprocessing, TakesTheBranchesOfTheUsersCompiler) {
  const Files files = {{"first.h", "#if __GNUC__ >= 5\n#define FIRST 1\n#endif\n"}, {"test.c", R"(
    #include <stdlib.h>
    #ifndef __has_feature
    #define __has_feature(x) 0
    #endif
    #if FIRST && !defined __clang__ && !__has_feature(c_alignas) && defined __OPTIMIZE__ && defined _OPENMP
    int isGcc = 1;
    #endif
    #include <math.h>
    #include <stdatomic.h>
    #if __has_builtin(__builtin_expect) && __has_attribute(cold) && __has_include(<stdio.h>)
    int version = __GNUC__;
    #endif
  )"}};
  const ParsedText code(files, {"-O2", "-fopenmp", "-include", "first.h"}, "gcc");
  ASSERT_EQ(code.results.front().problem, "");
  EXPECT_EQ(valueOf(code, "isGcc"), 1);
  EXPECT_GE(valueOf(code, "version"), 5);
  EXPECT_TRUE(code.unit().usesOpenMp);
}

TEST(Preprocessing, FailsWhereTheCompilersStillDiffer) {
  const std::string test = "#if __has_builtin(__builtin_shuffle)\n";
  EXPECT_THAT(problemOf("int a;\n" + test + "int b;\n#endif\n"),
              HasSubstr("test.c:2:1: the C compiler and Clang"));
  EXPECT_THAT(problemOf(test + "#define N 1\n#else\n#define N 2\n#endif\n"), HasSubstr("different branches"));
  EXPECT_THAT(problemOf(test + "#pragma pack(1)\n#endif\n"), HasSubstr("different branches"));
  EXPECT_THAT(problemOf("#define ID(x) x\nint a = ID(1\n" + test + "+ 1\n#endif\n);"),
              HasSubstr("macro argument"));
  EXPECT_THAT(problemOf("int a = __has_builtin(__builtin_shuffle);"), HasSubstr("which compiler"));
  EXPECT_EQ(problemOf(test + "/* nothing */\n#endif\nint a;"), "");
}

TEST(Failures, AreReportedAndLeaveTheBuiltins) {
  EXPECT_THAT(problemOf("int f(void) { return x; }"),
              HasSubstr("test.c:1:22: use of undeclared identifier 'x'"));
  EXPECT_THAT(problemOf("void f(void) { void nested(void) {} }"), HasSubstr("test.c:1:"));
  EXPECT_THAT(problemOf("int a;", {"-fplan9-extensions"}), HasSubstr("not supported"));
  EXPECT_THAT(problemOf("int a;", {"-fno-such-flag"}), HasSubstr("the C compiler failed"));
  const ParsedText code(Files{{"test.c", "int a;"}}, {}, "no-such-compiler");
  EXPECT_EQ(code.results.front().unit, nullptr);
  EXPECT_EQ(code.program.builtins.intType->size, 4);
}

TEST(Failures, IncludeCodeThatNestsTooDeep) {
  std::string sum = "int f(int x) { return x";
  for (int i = 0; i < 30000; ++i) sum += "+x";
  runOnLargeStack([&] { EXPECT_THAT(problemOf(sum + "; }"), HasSubstr("nested")); }, SIG_DFL);
}

TEST(CompileDatabase, GivesEachCFileOnce) {
  const test::TemporaryDirectory build;
  EXPECT_THROW(frontend::readCompileDatabase(build.path), InputError);
  build.write({"compile_commands.json", R"([
    {"directory": "/p", "file": "/p/a.c", "command": "ccache cc -DX='a b' -I inc -MD -MF a.d -o a.o -c a.c"},
    {"directory": "/p", "file": "a.c", "arguments": ["cc", "-fPIC", "-c", "a.c"]},
    {"directory": "/p", "file": "b.cpp", "arguments": ["c++", "-c", "b.cpp"]}])"});
  const std::vector<frontend::Source> sources = frontend::readCompileDatabase(build.path);
  ASSERT_EQ(sources.size(), 1);
  EXPECT_EQ(sources[0].path, "/p/a.c");
  EXPECT_EQ(sources[0].directory, "/p");
  EXPECT_THAT(sources[0].flags, ElementsAre("-DX=a b", "-I", "inc"));
}

} // namespace
} // namespace heddle

#include "emit_fixture.h"

namespace heddle::test {
namespace {

using ir::Expr;
using ir::Op;
using ir::Stmt;
using testing::HasSubstr;
using testing::Not;
using testing::StartsWith;

/// Replaces each use of the variable `x` by `*p`.
ir::Rewriter throughPointer(Patched& file) {
  return {.onExpr = [&file](const Expr& expr) {
    if (expr.kind != ir::ExprKind::Variable || expr.variable->name != "x") return &expr;
    return file.make.deref(file.make.ref(file.make.variable("p", file.make.pointerTo(expr.type))));
  }};
}

/// What becomes of `statements` then.
std::string spliced(const std::string& statements, const std::string& prelude = "") {
  const std::string head = prelude + "\nint y, a[9];\nint f(int x) {";
  Patched file(head + statements + "}");
  if (ir::firstUnprintable(file.change(file.function(), throughPointer(file)))) return "unprintable";
  const std::string text = file.text();
  EXPECT_THAT(text, StartsWith(head));
  return text.substr(head.size(), text.size() - head.size() - 1);
}

const Stmt* withoutInit(Patched& file, const Stmt& loop) {
  return ir::withChildren(file.program, loop, loop.exprs, {&loop.body(), nullptr});
}

/// Puts `body` in a new function above `in`, and returns a call of it.
const Stmt* outline(Patched& file, const std::string& name, const Stmt* body, std::string_view in = "f") {
  const ir::Function& function = file.make.function(name, file.make.types.voidType, {});
  file.patch.functions[&file.function(in)].before.push_back(
      file.make.define(function, file.make.block({body})));
  return file.make.evaluate(file.make.call(function, {}));
}

/// The text of a statement at the end of a file.
std::string appended(Patched& file, const Stmt* stmt) {
  EXPECT_EQ(ir::firstUnprintable(*stmt), nullptr);
  file.patch.appended[file.unit] = {stmt};
  return file.text().substr(file.unit->file->text.size() + 1);
}

TEST(Emit, AnEmptyPatchIsTheIdentity) {
  const std::string source = "\xEF\xBB\xBFint f(void) { return 0; } /* caf\xE9 */\r\n// end";
  Patched file(source);
  file.patch.usesRuntime = true;
  file.patch.functions[&file.function()].body = file.function().body;
  EXPECT_FALSE(emit::changes(file.patch, *file.unit));
  EXPECT_EQ(file.text(true), source);
}

TEST(Splice, KeepsTheTextAroundAChange) {
  EXPECT_EQ(spliced(" y  =x /* x */+ a[ x ]; "), " y  =*p /* x */+ a[ *p ]; ");
}

TEST(Splice, AddsParenthesesOnlyWhereNeeded) {
  EXPECT_EQ(spliced("x++; ++x; y = -x * x[a]; return(x);"), "(*p)++; ++*p; y = -*p * (*p)[a]; return(*p);");
}

TEST(Splice, KeepsTokensApart) { EXPECT_EQ(spliced("y = y/x;"), "y = y/ *p;"); }

TEST(Splice, ReachesThroughArrowsAndAnonymousMembers) {
  EXPECT_EQ(spliced("{ struct s* x = 0; x->u = x[0].u; }", "struct s { union { int u; }; };"),
            "{ struct s* x = 0; (*p)->u = (*p)[0].u; }");
}

TEST(Splice, EditsMacroArguments) {
  const std::string macros = "#include <math.h>\n#define MAX(l, r) ((l) > (r) ? (l) : (r))\n"
                             "#define SWAP(l, r) do { int t = l; l = r; r = t; } while (0)";
  EXPECT_EQ(spliced("y = MAX(MAX(x, 1), a[x]);", macros), "y = MAX(MAX((*p), 1), a[(*p)]);");
  EXPECT_EQ(spliced("y = isnan(1.0 * a[x]);", macros), "y = isnan(1.0 * a[(*p)]);");
  EXPECT_EQ(spliced("SWAP(x, y);", macros), "SWAP((*p), y);");
}

TEST(Splice, ExpandsAMacroThatDoesMoreWithItsArgument) {
  EXPECT_EQ(spliced("y = M(x);", "#define M(v) (v + sizeof #v)"), "y = *p + sizeof(\"x\");");
  EXPECT_EQ(spliced("y = M(x);", "int x2;\n#define M(v) v + v##2"), "y = *p + x2;");
  EXPECT_EQ(spliced("y = M(x);", "struct { int x; } s;\n#define M(v) v + s.v"), "y = *p + s.x;");
  EXPECT_EQ(spliced("y = 2 * M;", "#define M (x - -x)"), "y = 2 * (*p - -*p);");
}

TEST(Splice, ExpandsAMacroWhoseArgumentChangesInOnePlace) {
  Patched file("#define TWICE(v) (v + v)\nint f(int x) { return TWICE(x); }");
  int seen = 0;
  file.change(file.function(), {.onExpr = [&](const Expr& expr) {
                return expr.kind == ir::ExprKind::Variable && ++seen == 1 ? file.make.integer(7) : &expr;
              }});
  EXPECT_THAT(file.text(), HasSubstr("return 7 + x;"));
}

TEST(Printable, RefusesWhatOnlyItsTextCanSay) {
  EXPECT_EQ(spliced("assert(x);", "#include <assert.h>"), "unprintable");
  EXPECT_EQ(spliced("M;", "#define M { int b[] = {x}; }"), "unprintable");
  EXPECT_EQ(spliced("M;", "#define M { struct { int m; } s; s.m = x; }"), "unprintable");
  EXPECT_EQ(spliced("g(1);", "int g(int);\n#define g(v) g(v + x)"), "unprintable");
  EXPECT_EQ(spliced("typedef int row[y]; y++; M;", "#define M (void)(row*)&x"), "unprintable");
}

TEST(Printable, RefusesToLoseADirective) {
  Patched file("void f(int n) { while (n--) {\n#define A 1\n} }");
  EXPECT_EQ(ir::firstUnprintable(file.replace(file.loop(), file.make.block({&file.loop()}))), nullptr);
  EXPECT_EQ(ir::firstUnprintable(file.replace(file.loop(), file.make.empty())), &file.loop());
}

TEST(Printable, SaysWhyTextCannotMove) {
  const auto why = [](const std::string& body) {
    const Patched file("void f(int n) {\n" + body + "\n}");
    return ir::whyTextCannotMove(file.function(), file.loop());
  };
  EXPECT_EQ(why("#pragma scop\n#define A\nwhile (n) {\n#ifdef A\nn--;\n#endif\n}\nn = __COUNTER__;"), "");
  EXPECT_EQ(why("#if 1\nwhile (n) {\n#endif\nn--; }"), "holds only a part of an `#if`");
  EXPECT_EQ(why("while (n\n#if 1\n> 0\n#endif\n) n--;"), "has `#if 1` in its header");
  EXPECT_EQ(why("n = __COUNTER__; while (n) n--;"), "comes after `__COUNTER__`");
  EXPECT_THAT(why("#pragma GCC unroll 4\nwhile (n) n--;"),
              StartsWith("must stay next to `#pragma GCC unroll"));
  EXPECT_EQ(why("while (n) {\n#pragma GCC unroll 4\nwhile (n) n--; }"), "");
}

TEST(Tree, WritesDeclarators) {
  Patched file(
      "void f(int n, const char* const (*a)[3], int (*(*b)(void))(int, ...), double (*restrict c)[n + 1],\n"
      "       volatile unsigned d[2][3]) {}\n");
  const ir::Function& copy =
      file.make.function("g", file.function().parameters[1]->type, file.function().parameters);
  EXPECT_EQ(
      appended(file, file.make.define(copy, nullptr)),
      "static const char *const (*g(int n, const char *const (*a)[3], int (*(*b)(void))(int, ...),\n"
      "                             double (*__restrict c)[n + 1], volatile unsigned int (*d)[3]))[3];\n");
}

TEST(Tree, WritesStorage) {
  Patched file("int x;\n");
  ir::Variable& variable = file.make.variable("v", file.make.types.intType, ir::Storage::ThreadLocal);
  variable.alignment = 64;
  const Stmt* declare = file.make.declare(variable);
  EXPECT_EQ(appended(file, declare), "static __thread int v __attribute__((aligned(64)));\n");
  variable.isExported = true;
  EXPECT_THAT(appended(file, declare), StartsWith("extern __thread int v"));
  variable.unit = file.unit;
  EXPECT_THAT(appended(file, declare), StartsWith("__thread int v"));
}

TEST(Tree, AddsTheParenthesesThatCompilersSuggest) {
  Patched file("int x;\n");
  const ir::Builder& make = file.make;
  const Expr* a = make.named("a");
  const auto nested = [&](Op outer, Op inner) {
    return appended(file, make.evaluate(make.binary(outer, make.binary(inner, a, a), a)));
  };
  EXPECT_EQ(nested(Op::Or, Op::And), "(a && a) || a;\n");
  EXPECT_EQ(nested(Op::ShiftLeft, Op::Add), "(a + a) << a;\n");
  EXPECT_EQ(nested(Op::BitOr, Op::BitAnd), "(a & a) | a;\n");
  EXPECT_EQ(nested(Op::Equal, Op::Less), "(a < a) == a;\n");
  EXPECT_EQ(nested(Op::Add, Op::Multiply), "a * a + a;\n");
  EXPECT_EQ(appended(file, make.evaluate(make.unary(Op::Negate, make.integer(-1)))), "- -1;\n");
  EXPECT_THAT(appended(file, make.ifThen(make.assign(a, a), make.empty())), StartsWith("if ((a = a)) {"));
}

TEST(Tree, WrapsLongConditions) {
  Patched file("int x;\n");
  const std::string name(40, 'a');
  const Expr* term = file.make.named(name);
  EXPECT_EQ(
      appended(file, file.make.ifThen(file.make.chain(Op::And, {term, term, term}), file.make.block({}))),
      "if (" + name + " &&\n    " + name + " &&\n    " + name + ") {\n}\n");
}

TEST(Tree, KeepsACommentText) {
  Patched file("int x;\n");
  EXPECT_EQ(appended(file, file.make.block({}, "a*/b/*c?\?/\nd")), "/* a* /b/ *c? ?/ d */\n{\n}\n");
}

TEST(Statement, FitsItsSurroundings) {
  Patched file("void f(int* a) {\n  for (int i = 0; i < 9; i++)\n    a[i] = sizeof \"a\\\n  b\";\n}\n");
  const Stmt& loop = file.loop();
  file.replace(loop, file.make.block(
                         {loop.init(), file.make.ifThen(loop.condition(), withoutInit(file, loop))}, "Why."));
  EXPECT_EQ(file.text(),
            "void f(int* a) {\n  /* Why. */\n  {\n      int i = 0;\n      if (i < 9) {\n"
            "          for (; i < 9; i++)\n            a[i] = sizeof \"a\\\n  b\";\n      }\n  }\n}\n");
}

TEST(Statement, DoesNotTakeAnElse) {
  Patched file("int main(void) { int n = 0; if (n) while (n) n--; else return 3; return 4; }");
  const Stmt& loop = file.loop(0, "main");
  file.replace(loop, file.make.ifThen(loop.condition(), &loop), "main");
  file.expectSameBehaviour();
}

TEST(Statement, GivesAPragmaItsOwnLine) {
  Patched file("void f(int n) { if (n) while (n > // why\n 0) n--; }");
  file.replace(file.loop(), file.make.pragma("omp task if({})", {file.loop().condition()}, &file.loop()));
  EXPECT_EQ(file.text(), "void f(int n) { if (n)\n#pragma omp task if(n > 0)\nwhile (n > // why\n 0) n--; }");
}

TEST(File, KeepsItsEncodingAndLineBreaks) {
  Patched file("\xEF\xBB\xBF/* caf\xE9 */\r\nvoid f(void) {\r\n  for (;;) {}\r\n}\r\n// end \\");
  file.patch.usesRuntime = true;
  file.replace(file.loop(), outline(file, "g", &file.loop()));
  file.patch.appended[file.unit] = {file.make.declare(file.make.variable("v", file.make.types.intType))};
  const std::string text = file.text(true);
  EXPECT_THAT(text,
              StartsWith("\xEF\xBB\xBF#include \"heddle.h\"\r\n#line 1 \"" + file.path.string() + "\"\r\n"));
  EXPECT_THAT(text, HasSubstr("/* caf\xE9 */\r\n"));
  EXPECT_THAT(text, testing::EndsWith("// end \\\r\n\r\nstatic int v;\r\n"));
  EXPECT_EQ(std::ranges::count(text, '\n'), std::ranges::count(text, '\r'));
}

TEST(Lines, FollowTheUsersText) {
  Patched file(R"(#include <stdio.h>
#define HERE printf("%s:%d\n", __FILE__, __LINE__)
static int i;
static void f(void) {
  for (i = 0; i < __LINE__ - 3; i++) HERE; HERE;
  i = (i
       + 1) + HERE;
}
int main(void) { f(); HERE; return i; }
)");
  const ir::Builder& make = file.make;
  const Stmt& loop = file.loop();
  const Stmt* moved = make.forLoop(loop.init(), loop.condition(), loop.step(), &loop.body());
  file.replace(loop, make.block({outline(file, "g", moved)}));
  file.change(file.function(), {.onExpr = [&](const Expr& expr) {
                if (expr.spelling && expr.spelling.text().ends_with("+ 1)"))
                  return make.binary(Op::Add, &expr.operand(0), &expr.operand(1));
                return &expr;
              }});
  file.expectSameBehaviour();
}

TEST(Lines, EscapeThePath) {
  Patched file("#include <stdio.h>\nint main(void) { do puts(__FILE__); while (0); }", "a\"b\\n?\?-.c");
  file.replace(file.loop(0, "main"), file.make.block({&file.loop(0, "main")}), "main");
  file.expectSameBehaviour();
}

TEST(Lines, AreNotRepeatedForTextWithoutMacros) {
  Patched file("int i, n;\nvoid f(void) {\n  while (i < n) i++;\n}\n");
  const Expr* condition = file.loop().condition();
  file.patch.appended[file.unit] = {file.make.ifThen(condition, file.make.evaluate(condition))};
  EXPECT_THAT(file.text(true).substr(1), Not(HasSubstr("#line")));
}

TEST(Macros, AreReplayedAroundMovedText) {
  Patched file(R"(#include <stdio.h>
#define A 1
static int i;
static void f(void) {
  printf("%d\n", A);
#undef A
#define A 2
  for (i = 0; i < A; i++) {
    printf("%d\n", A);
#undef A
#define A 3
    printf("%d\n", A);
  }
  for (i = 0; i < A; i++) printf("%d\n", A);
#undef A
#define A 4
}
int main(void) { f(); return A; }
)");
  const ir::Builder& make = file.make;
  const Stmt& first = file.loop(0);
  file.replace(file.loop(1), outline(file, "second", &file.loop(1)));
  const Stmt* call =
      outline(file, "first", make.forLoop(first.init(), first.condition(), first.step(), &first.body()));
  const Stmt* body =
      make.ifThen(make.integer(0), &first, make.block({call, make.ifThen(first.condition(), &first)}));
  EXPECT_EQ(ir::firstUnprintable(file.replace(first, body)), nullptr);
  file.expectSameBehaviour();
}

} // namespace
} // namespace heddle::test

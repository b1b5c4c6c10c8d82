// Changes that mean nothing, made everywhere in the traps: each program must still do what it did.
// HEDDLE_ROUND_TRIP=DIR takes the programs from another folder, such as one filled by Csmith.
#include "emit_fixture.h"

#include <cstdlib>

namespace heddle::test {
namespace {

using ir::Expr;
using ir::Stmt;

/// A copy that differs in more than its children, and so is written from the tree.
const Expr* forcedFromTree(ir::Program& program, const Expr& expr) {
  Expr& copy = program.make(expr);
  copy.origin = &expr.source();
  copy.type = &program.make(*expr.type);
  copy.otherType = &program.make(expr.otherType ? *expr.otherType : *expr.type);
  return &copy;
}

const Stmt* forcedFromTree(ir::Program& program, const Stmt& stmt) {
  std::vector<const Expr*> exprs = stmt.exprs;
  exprs.push_back(nullptr);
  return ir::withChildren(program, stmt, std::move(exprs), stmt.stmts);
}

/// Writes every variable as `*&variable`, and one node in `period` from the tree. Returns how many functions
/// changed.
int disguise(Patched& file, int period) {
  int count = 0;
  const auto isChosen = [&] { return period != 0 && ++count % period == 0; };
  const auto onExpr = [&](const Expr& expr) {
    const Expr* changed = isChosen() ? forcedFromTree(file.program, expr) : &expr;
    if (expr.kind == ir::ExprKind::Variable && !expr.variable->isRegister)
      changed = file.make.deref(file.make.addressOf(changed));
    const bool standsAlone = expr.spelling && !expr.isImplicit;
    return standsAlone && ir::firstUnprintable(*file.make.evaluate(changed)) ? &expr.source() : changed;
  };
  const auto onStmt = [&](const Stmt& stmt) {
    for (const Stmt* changed : {isChosen() ? forcedFromTree(file.program, stmt) : &stmt, &stmt})
      if (!ir::firstUnprintable(*changed)) return changed;
    return &stmt.source();
  };
  int changed = 0;
  for (const ir::Function* function : file.unit->functions)
    if (function->body && function->whyFixed.empty() && function->spelling.file == file.unit->file)
      changed += &file.change(*function, {onExpr, onStmt}) != function->body ? 1 : 0;
  return changed;
}

std::vector<fs::path> programs() {
  const char* folder = std::getenv("HEDDLE_ROUND_TRIP");
  std::vector<fs::path> paths;
  for (const auto& entry : fs::directory_iterator(folder ? folder : HEDDLE_SOURCE_DIR "/tests/traps"))
    if (entry.path().extension() == ".c") paths.push_back(entry.path());
  std::ranges::sort(paths);
  return paths;
}

void expectRoundTrip(const std::string& source) {
  Patched file(source);
  EXPECT_EQ(file.text(true), source);
  for (const int period : {0, 1, 3}) {
    file.patch.functions.clear();
    EXPECT_GT(disguise(file, period), 0);
    file.expectSameBehaviour({"-w"});
  }
}

TEST(Macros, KeepBehaviour) {
  expectRoundTrip(R"(#include <assert.h>
#include <math.h>
#include <stdio.h>
#define MAX(a, b) ((a) > (b) ? (a) : (b))
#define GNU_MAX(a, b) ({ __typeof__(a) l = (a), r = (b); l > r ? l : r; })
#define SHOW(x) printf("%s=%d at %d\n", #x, (int)(x), __LINE__)
#define FOR(i, n) for (int i = 0, *stop = 0; i < (n) && !stop; i++)
#define SQUARE(x) x * x
#define BOTH(v) ((v) + v##2)
#define PAIR(x) x, x
#define TWICE(s) { s; s; }
#define IF(c) if (c)
#define SET(a, b) a = 1; b = 2
int main(void) {
  int k = 3, k2 = 5, x = 2, a[4] = {k, [2] = x};
  SHOW(MAX(k, x));
  FOR(i, k) FOR(j, MAX(i, 1)) x += SQUARE(i + j);
  x += BOTH(k) + (int)pow(PAIR(k)) + GNU_MAX(k, x) + k[a - 2] + (k ?: x) + isnan(1.0 * x);
  TWICE(x += k)
  IF(k) IF(x < 0) x = 1; else x++;
  if (!k) SET(a[0], a[1]);
  assert(k > 0);
  typedef int row[k];
  k++;
  switch (k) { case 1 ... 3: x++; case 4: x += sizeof(row); break; default:; }
  SHOW(x + a[0] +
       a[1]);
}
)");
}

class RoundTrip : public testing::TestWithParam<fs::path> {};

TEST_P(RoundTrip, KeepsBehaviour) { expectRoundTrip(readFile(GetParam())); }

INSTANTIATE_TEST_SUITE_P(Programs, RoundTrip, testing::ValuesIn(programs()),
                         [](const auto& info) { return info.param.stem().string(); });

} // namespace
} // namespace heddle::test

// Tasks that a person chose are checked like any others.
#include "parse_text.h"
#include "strategy/tasks/tasks.h"

#include <gmock/gmock.h>

namespace heddle {
namespace {

using testing::ElementsAre;
using testing::HasSubstr;

constexpr const char* source = R"(static int a[99], b[99];
static void fill(int* p) { for (int i = 0; i < 99; i++) p[i] += i; }
int main(void) {
  fill(a);
  second: fill(b);
  fill(a);
  return a[1] + b[2];
})";

class Tasks : public testing::Test {
protected:
  strategy::tasks::Lowered lower(const std::vector<std::vector<const ir::Stmt*>>& tasks) {
    return strategy::tasks::lower(facts, build, edits, main, *main.body, tasks, false);
  }

  analysis::Refusal refusalOf(const std::vector<std::vector<const ir::Stmt*>>& tasks) {
    try {
      lower(tasks);
    } catch (const transform::Declined& declined) {
      return declined.refusal;
    }
    return {.message = "accepted"};
  }

  const ir::Stmt* at(std::size_t position) const { return main.body->stmts.at(position); }

  test::ParsedText code{source};
  const ir::Function& main = code.function("main");
  analysis::Facts facts{code.program, {}};
  ir::Builder build{code.program};
  transform::Edits edits;
};

TEST_F(Tasks, MayComeInAnyOrderAndUnderLabels) {
  const strategy::tasks::Lowered lowered = lower({{&at(1)->body()}, {at(2), at(0)}});
  EXPECT_EQ(lowered.location.line, 4U);
  EXPECT_THAT(lowered.statements, ElementsAre(at(0), at(1), at(2)));
  EXPECT_THAT(lowered.tasks, ElementsAre("lines 4, 6", "line 5"));
}

TEST_F(Tasks, ABrokenDependenceNamesTheVariableAndBothPlaces) {
  const analysis::Refusal refusal = refusalOf({{at(0), at(1)}, {at(2)}});
  EXPECT_EQ(refusal.culprit, "a");
  ASSERT_EQ(refusal.evidence.size(), 2U);
  EXPECT_EQ(refusal.evidence[0].location.line, 4U);
  EXPECT_EQ(refusal.evidence[1].location.line, 6U);
}

TEST_F(Tasks, MustShareOutConsecutiveStatements) {
  EXPECT_THAT(refusalOf({{at(0)}, {at(2)}}).message, HasSubstr("in none of them"));
  EXPECT_THAT(refusalOf({{at(0), at(1)}, {at(1)}}).message, HasSubstr("named twice"));
  EXPECT_THAT(refusalOf({{at(0), at(1)}}).message, HasSubstr("two tasks"));
  EXPECT_THAT(refusalOf({{at(0)}, {&code.loop("fill")}}).message, HasSubstr("not directly in its block"));
  EXPECT_EQ(refusalOf({{at(2)}, {at(3)}}).reason, analysis::Reason::EarlyExit);
}

TEST_F(Tasks, AStatementIsInOneRegionOnly) {
  lower({{at(0)}, {at(1)}});
  EXPECT_THAT(refusalOf({{at(1)}, {at(2)}}).message, HasSubstr("already in another region"));
}

} // namespace
} // namespace heddle

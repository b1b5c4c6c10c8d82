#include "random_scenario.h"

#include "model/objectives.h"

#include <gtest/gtest.h>
#include <numeric>

namespace heddle::model::fixture {
namespace {

constexpr int casesOfEachShape = 30;

class RandomScenarios : public testing::TestWithParam<Shape> {
protected:
  RandomCases cases{unsigned(GetParam())};
};

void expectSpansInOrder(const Simulation::Thread& thread, double end) {
  double covered = 0;
  for (const Simulation::Span& span : thread.spans) {
    ASSERT_GE(span.start, covered);
    ASSERT_GT(span.end, span.start);
    ASSERT_EQ(span.kernel >= 0, span.activity == Activity::Working);
    covered = span.end;
  }
  EXPECT_LE(covered, end * (1 + 1e-6));
}

TEST_P(RandomScenarios, AgreeWithTheAnalyticModelIfUniform) {
  for (int i = 0; i < casesOfEachShape; ++i) {
    SCOPED_TRACE(i);
    const Case program = cases.uniform(GetParam());
    const Cost replayed = program.run().cost;
    const Cost analytic = predict(program.graph, program.scenario, program.platform);
    EXPECT_NEAR(replayed.seconds / analytic.seconds, 1, 0.02);
    EXPECT_NEAR(replayed.joules / analytic.joules, 1, 0.03);
    EXPECT_NEAR(replayed.communication / analytic.communication, 1, 0.15);
    EXPECT_EQ(replayed.cores, analytic.cores);
  }
}

TEST_P(RandomScenarios, AccountForAllTheirTime) {
  constexpr std::size_t mostSpans = 2000;
  for (int i = 0; i < casesOfEachShape; ++i) {
    SCOPED_TRACE(i);
    const Case program = cases.wild(GetParam());
    const Simulation run = program.run(mostSpans);
    EXPECT_GE(run.cost.seconds * program.platform.cores(), run.sequential.seconds * 0.99);
    std::size_t spans = 0;
    for (const Simulation::Thread& thread : run.threads) {
      EXPECT_NEAR(std::accumulate(thread.seconds.begin(), thread.seconds.end(), 0.0) / run.cost.seconds, 1,
                  1e-6);
      expectSpansInOrder(thread, run.cost.seconds);
      spans += thread.spans.size();
    }
    EXPECT_LE(spans, mostSpans * 1.1);
    for (const Simulation::Fifo& fifo : run.fifos) EXPECT_LE(fifo.mostFill, fifo.capacity);
  }
}

INSTANTIATE_TEST_SUITE_P(Shapes, RandomScenarios,
                         testing::Values(Shape::Loop, Shape::Tasks, Shape::Dealt, Shape::Staged));

} // namespace
} // namespace heddle::model::fixture

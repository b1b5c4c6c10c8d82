#include "search/pick.h"

#include <gtest/gtest.h>

namespace heddle::search {
namespace {

model::Cost point(double speedup, double energy, int cores, double latency = 1) {
  return {.seconds = 2 / speedup, .joules = 5 * energy, .cores = cores, .latency = latency};
}

Picked picked(const Wish& wish) {
  const std::vector<model::Cost> front{point(1, 1, 1), point(0.5, 0.634, 1), point(1.9, 1.1, 2, 4),
                                       point(2.719, 2, 3, 8), point(3, 3.2, 4, 64)};
  return pick(front, front.front(), wish);
}

void expectMet(const Wish& wish, std::size_t index) {
  EXPECT_EQ(picked(wish).index, index);
  EXPECT_EQ(picked(wish).shortfall, "");
}

void expectMissed(const Wish& wish, std::size_t index, const std::string& shortfall) {
  EXPECT_EQ(picked(wish).index, index);
  EXPECT_EQ(picked(wish).shortfall, shortfall);
}

TEST(Pick, FollowsTheGoal) {
  expectMet({Goal::Fastest}, 4);
  expectMet({Goal::LeastEnergy}, 1);
  expectMet({Goal::Knee}, 2);
}

TEST(Pick, KeepsToLimitsAndMayTouchThem) {
  expectMet({.goal = Goal::LeastEnergy, .leastSpeedup = 1.9}, 2);
  expectMet({.goal = Goal::LeastEnergy, .leastSpeedup = 1.91}, 3);
  expectMet({.mostEnergy = 2}, 3);
  expectMet({.mostCores = 2}, 2);
  expectMet({.mostLatency = 8}, 3);
  expectMet({.mostEnergy = 2, .mostCores = 4, .mostLatency = 1}, 0);
}

TEST(Pick, FindsTheKneeAmongWhatIsAllowed) {
  expectMet({.goal = Goal::Knee, .leastSpeedup = 1.5}, 3);
  expectMet({.goal = Goal::Knee, .leastSpeedup = 2}, 4);
  expectMet({.goal = Goal::Knee, .leastSpeedup = 3}, 4);
}

TEST(Pick, SaysHowNearOneCanGet) {
  expectMissed({.leastSpeedup = 5}, 4, "no plan reaches a speedup of 5; the nearest reaches 3.00");
  expectMissed({.leastSpeedup = 5, .mostCores = 3}, 3,
               "no plan reaches a speedup of 5 within 3 cores; the nearest reaches 2.71");
  expectMissed({.leastSpeedup = 2, .mostEnergy = 1.5, .mostCores = 3, .mostLatency = 8}, 2,
               "no plan reaches a speedup of 2 within 3 cores, 8 iterations in flight and 150% of the "
               "sequential energy; the nearest reaches 1.90");
  expectMissed({.mostEnergy = 0.63, .mostCores = 1}, 1,
               "no plan stays within 1 core and 63% of the sequential energy; the nearest needs 64% of the "
               "sequential energy");
  expectMissed({.mostCores = 0}, 0, "no plan stays within 0 cores; the nearest needs 1 core");
}

TEST(Pick, TakesAProgramThatCostsNothing) {
  const model::Cost nothing;
  EXPECT_EQ(pick({&nothing, 1}, nothing, {.goal = Goal::Knee, .leastSpeedup = 1, .mostEnergy = 1}).shortfall,
            "");
}

} // namespace
} // namespace heddle::search

#include "strategy/tasks/shape.h"

#include "model/traffic.h"
#include "plan/place.h"
#include "strategy/tasks/cost.h"

#include <utility>

namespace heddle::strategy::tasks {

model::Shape shapeOf(const analysis::Facts& facts, const ir::Builder& build, const plan::Section& section,
                     const model::Measured& measured) {
  model::Shape shape{.region = {.strategy = plan::Strategy::Tasks}};
  for (const plan::Thread& thread : section.threads) {
    const std::size_t index = shape.region.parts.size();
    shape.region.parts.emplace_back();
    shape.pieces.push_back({index});
    double longest = -1;
    for (const plan::Place& place : thread.includes) {
      const plan::Found found = plan::find(facts.program, place);
      const ir::Stmt& stmt = *found.stmt;
      shape.assign(stmt, index);
      shape.region.codeSize += stmt.spelling.end - stmt.spelling.begin;
      addTraffic(shape.region, Cost(facts, build, *found.function, stmt).traced(), measured,
                 [&](int) { return index; });
      if (const double seconds = measured.seconds(stmt); seconds > longest) {
        longest = seconds;
        shape.region.parts[index].name = model::nameOfCode(stmt, stmt.location);
      }
    }
    // All that a task touches is its argument or its result.
    model::Part& part = shape.region.parts[index];
    part.sharedBytes += std::exchange(part.stateBytes, 0) + std::exchange(part.inputBytes, 0);
    part.writesInPlace = false;
  }
  return shape;
}

} // namespace heddle::strategy::tasks

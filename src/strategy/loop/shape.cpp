#include "strategy/loop/shape.h"

#include "model/traffic.h"

#include <utility>

namespace heddle::strategy::loop {

model::Shape shapeOf(const analysis::LoopFacts& loop, const model::Measured& measured) {
  const ir::Stmt& stmt = *loop.loop.stmt;
  model::Shape shape{.region = {.strategy = plan::Strategy::Loop,
                                .parts = {{.name = model::nameOfCode(stmt, stmt.location)}},
                                .codeSize = double(stmt.spelling.end - stmt.spelling.begin)},
                     .pieces = {{}},
                     .loop = &stmt};
  addTraffic(shape.region, loop, measured, [](int) { return 0; });
  // What it writes through an index array is no state: the iterations are independent.
  model::Part& body = shape.region.parts.front();
  body.sharedBytes += std::exchange(body.stateBytes, 0);
  return shape;
}

} // namespace heddle::strategy::loop

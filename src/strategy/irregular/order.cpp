#include "strategy/irregular/order.h"

#include "ir/rewrite.h"

#include <fmt/format.h>

namespace heddle::strategy::irregular {

Inspector::Execution executionByLevels(const analysis::Facts& facts, const ir::Builder& build,
                                       const Study& study, Inspector& inspector) {
  const ir::Stmt& body = study.loop->loop.stmt->body();
  transform::Outliner outliner(facts, build, study.loop->loop, *build.block({&body}),
                               inspector.name + "_shared");
  const ir::Variable& in = build.variable("heddle_in", build.voidPointer(), ir::Storage::Parameter);
  const ir::Variable& numbers = build.variable(
      "heddle_numbers", build.pointerTo(build.asConst(build.namedType("unsigned"))), ir::Storage::Parameter);
  const ir::Variable& count = build.variable("heddle_count", build.types.wideType, ir::Storage::Parameter);
  const ir::Expr* at = build.ref(build.variable("heddle_at", build.types.wideType));
  inspector.bindIteration(outliner, build.cast(build.types.wideType, build.index(build.ref(numbers), at)));

  const ir::Stmt* moved = ir::rewrite(
      build.program, body, {.onExpr = [&](const ir::Expr& expr) { return outliner.rebind(expr); }});
  const ir::Stmt* iteration =
      outliner.define(inspector.name, {inspector.iteration(*moved)},
                      fmt::format("One iteration of the loop at {}.", inspector.where));
  const ir::Function& listed =
      build.function(inspector.name + "_listed", build.types.voidType, {&in, &numbers, &count});
  const ir::Stmt* each =
      build.forLoop(nullptr, build.binary(ir::Op::Less, at, build.ref(count)), build.increment(at),
                    build.evaluate(outliner.call(*iteration->function)));
  const ir::Stmt* list =
      build.define(listed, build.block({build.declare(outliner.receiver, build.ref(in)),
                                        build.declare(*at->variable, build.integer(0)), each}));

  const ir::Expr* shared = build.ref(build.variable("heddle_shared", build.recordType(outliner.record)));
  ir::Builder::Stmts setUp = outliner.fill(shared);
  setUp.insert(setUp.begin(), build.declare(*shared->variable));
  return {{build.define(outliner.record), iteration, list},
          setUp,
          build.call("heddle_levels", {inspector.schedule(), build.ref(listed), build.addressOf(shared)})};
}

} // namespace heddle::strategy::irregular

#include "strategy/irregular/slice_code.h"

#include "ir/rewrite.h"
#include "transform/outline.h"

#include <algorithm>
#include <fmt/format.h>

namespace heddle::strategy::irregular {
namespace {

using ir::Op;

/// Scalars go by value, so that they are compared. Memory goes by its address, so that it can be watched.
void bindToSlice(const analysis::Facts& facts, const ir::Builder& build, const analysis::LoopFacts& loop,
                 transform::Outliner& outliner, const ir::Variable& variable) {
  if (facts.syntax(*loop.loop.stmt).declared.contains(&variable))
    transform::cannotMove(fmt::format("an address depends on the declaration of '{}'", variable.name),
                          variable.location);
  const auto found = std::ranges::find(loop.scalars, &variable, &analysis::Scalar::variable);
  const analysis::Scalar* scalar = found == loop.scalars.end() ? nullptr : &*found;
  if (scalar && scalar->role == analysis::Scalar::Role::Private)
    outliner.declareOwn(variable, variable.type, build.integer(0));
  else if (scalar)
    outliner.passValue(variable, false);
  else if (variable.function || variable.storage != ir::Storage::Static)
    outliner.passAddress(variable);
}

} // namespace

SliceCode codeOfSlice(const analysis::Facts& facts, const ir::Builder& build, const Study& study,
                      const std::string& name) {
  const analysis::LoopFacts& loop = *study.loop;
  const ir::Location& at = loop.loop.stmt->location;
  const Slice& slice = study.slice;
  transform::Outliner outliner(facts, build, loop.loop, *slice.loop, name + "_inputs");
  for (const ir::Variable* variable : outliner.outside())
    bindToSlice(facts, build, loop, outliner, *variable);
  const auto parameter = [&](const char* text, const ir::Type* type) {
    return &build.variable(text, type, ir::Storage::Parameter);
  };
  const ir::Variable* in = parameter("heddle_in", build.voidPointer());
  const ir::Variable* count = parameter("heddle_count", build.types.wideType);
  const ir::Variable* seen = parameter("heddle_seen", build.pointerTo(build.namedType("heddle_inspection")));
  for (const ir::Variable* passed : {count, seen})
    outliner.addParameter(passed->name, passed->type, [build, passed] { return build.ref(*passed); });

  const auto watch = [&](const ir::Expr& expr) {
    const ir::Expr* bound = outliner.rebind(expr);
    const bool isWatched = !study.isSettled && slice.loads.contains(&expr.source());
    return isWatched ? build.call("HEDDLE_WATCHED", {bound}, expr.type) : bound;
  };
  const ir::Stmt& code = *ir::rewrite(build.program, *slice.loop, {.onExpr = watch});
  const ir::Expr* goesOn = build.binary(
      Op::GreaterEqual, build.assign(build.ref(*count), build.integer(1), Op::Subtract), build.integer(0));
  const ir::Stmt* addresses = outliner.define(
      name + "_addresses", {build.forLoop(nullptr, goesOn, code.step(), &code.body())},
      fmt::format("Reports where the iterations of the loop at {}:{} may meet.", at.file->path, at.line));
  const ir::Function& entry = build.function(name + "_slice", build.types.voidType, {in, count, seen});

  const ir::Expr* inputs = build.ref(build.variable("heddle_inputs", build.recordType(outliner.record)));
  const ir::Expr* size = build.sizeOf(inputs);
  ir::Builder::Stmts setUp = outliner.fill(inputs);
  setUp.insert(setUp.begin(), build.evaluate(build.call("__builtin_memset",
                                                        {build.addressOf(inputs), build.integer(0), size})));
  return {{build.define(outliner.record), addresses,
           build.define(entry, build.block({build.declare(outliner.receiver, build.ref(*in)),
                                            build.evaluate(outliner.call(*addresses->function))}))},
          build.declare(*inputs->variable),
          setUp,
          {build.ref(entry), build.addressOf(inputs), size}};
}

} // namespace heddle::strategy::irregular

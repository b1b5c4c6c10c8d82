#include "strategy/loop/launch.h"

namespace heddle::strategy::loop {

const ir::Stmt* assemble(const ir::Builder& build, const Launch& launch) {
  const ir::Variable& done = build.variable("heddle_done", build.types.intType);
  ir::Builder::Stmts afterwards = launch.afterwards, parallel = launch.setup;
  afterwards.push_back(build.set(build.ref(done), build.integer(1)));
  parallel.push_back(build.ifThen(launch.ran, build.block(afterwards)));

  ir::Builder::Stmts all{build.declare(*launch.trips->variable), build.declare(*launch.work->variable),
                         build.declare(done, build.integer(0))};
  for (const ir::Builder::Stmts* more : {&launch.declarations, &launch.prologue})
    all.insert(all.end(), more->begin(), more->end());
  const ir::Expr* tests =
      launch.guarded ? build.binary(ir::Op::And, launch.worth, launch.guarded) : launch.worth;
  all.insert(all.end(),
             {build.ifThen(tests, build.block(parallel)),
              build.ifThen(build.unary(ir::Op::Not, build.ref(done)), launch.sequential), launch.epilogue});
  return build.block(all, "heddle: in parallel if that is safe and pays, and otherwise as written.");
}

} // namespace heddle::strategy::loop

// The code in a parallel loop's place, in pieces, so that a join can add its own:
//
//     { declarations; prologue;
//       if (worth && guarded) { setup; if (ran) { afterwards; heddle_done = 1; } }
//       if (!heddle_done) sequential
//       epilogue; }
#pragma once

#include "ir/builder.h"

namespace heddle::strategy::loop {

struct Launch {
  // Arguments of heddle_for. `shared` is the struct itself.
  const ir::Expr* site = nullptr;
  const ir::Expr* trips = nullptr;
  const ir::Expr* work = nullptr;
  const ir::Expr* body = nullptr;
  const ir::Expr* shared = nullptr;
  const ir::Expr* merge = nullptr;

  // Any statement but `sequential` may be null, and so may `guarded`.
  ir::Builder::Stmts declarations;
  ir::Builder::Stmts prologue;
  const ir::Expr* worth = nullptr;
  const ir::Expr* guarded = nullptr;
  ir::Builder::Stmts setup;
  const ir::Expr* ran = nullptr;
  ir::Builder::Stmts afterwards;
  const ir::Stmt* sequential = nullptr;
  const ir::Stmt* epilogue = nullptr;
};

const ir::Stmt* assemble(const ir::Builder& build, const Launch& launch);

} // namespace heddle::strategy::loop

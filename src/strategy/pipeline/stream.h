// A loop as a stream of iterations, each a flat list of steps between which a pipeline can be cut.
//
// The body's own statements are often too coarse, so three rewrites bring more steps to light:
//
//     encode_tile(…);                  a callee with one caller gives its statements
//     for (c…) { dct(c); emit(c); }    an inner loop is split where no later statement feeds an earlier one
//     sum += heavy(i);                 a call that changes nothing is made first, into a temporary
//
// Steps keep the program's order, so only dependences between iterations can go wrong.
#pragma once

#include "analysis/trace.h"
#include "ir/builder.h"

namespace heddle::strategy::pipeline {

struct Step {
  const ir::Function* function = nullptr; ///< Whose text it is.
  const ir::Stmt* stmt = nullptr;
  const ir::Stmt* splitLoop = nullptr; ///< If `stmt` is this loop with only some of its statements.
  /// The source nodes by which a plan can name it, with their functions, the nearest first.
  std::vector<std::pair<const ir::Function*, const ir::Node*>> names;
  const ir::Stmt* named = nullptr; ///< The first of those, if it is a statement;
  const ir::Expr* call = nullptr;  ///< or else this.
  bool isGlue = false;             ///< It only passes values on, so no plan need name it.
};

/// A call that was inlined or made early, and the steps from its first to the one that uses its value.
struct Opened {
  const ir::Function* function = nullptr;
  const ir::Expr* call = nullptr;
  int first = 0;
  int last = 0;
};

struct Stream {
  analysis::Loop loop;
  const ir::Stmt* outer =
      nullptr; ///< The loop around it, if that has nothing else in it and is part of the stream.
  /// The first is the loop's test. The number after the last stands for `ending`.
  std::vector<Step> steps;
  /// What ends an iteration: tests that only count, the `for` step, the test of a `do`. The first stage does
  /// it just before the next iteration. A `break` in it ends the loop.
  ir::Builder::Stmts ending;
  /// Branches that leave the loop. Steps set `exitCode` to an index from 1 and break instead, and the branch
  /// is taken once all earlier iterations are over.
  std::vector<const ir::Stmt*> exits;
  const ir::Variable* exitCode = nullptr;
  std::vector<Opened> opened;
  analysis::Parts parts;

  int endingNumber() const { return int(steps.size()); }
  const ir::Stmt& whole() const { return outer ? *outer : *loop.stmt; }
};

/// Throws transform::Declined. With `rewrites` false, the steps are the body's own statements.
Stream streamOf(const analysis::Facts& facts, const ir::Builder& build, const analysis::Loop& loop,
                const std::set<const ir::Node*>& kernels, bool rewrites);

} // namespace heddle::strategy::pipeline

// What all executors share: the site, the inspector's function, and the code in the loop's place.
//
//     { int i = 0;
//       heddle_held = heddle_schedule_begin(&site, &kept, heddle_trips, heddle_work);
//       if (heddle_held && heddle_schedule_due(heddle_held) && guards) {
//         heddle_schedule_slice(heddle_held, slice, &heddle_inputs, sizeof heddle_inputs);
//         if (executor(heddle_held, …)) heddle_done = 1; }
//       if (!heddle_done) for (; i < n; i++) body
//       heddle_schedule_end(heddle_held); }
#pragma once

#include "strategy/irregular/irregular.h"
#include "transform/bind.h"
#include "transform/evaluate.h"

namespace heddle::strategy::irregular {

/// Every function may throw transform::Declined.
class Inspector {
public:
  /// An executor's code.
  struct Execution {
    ir::Builder::Stmts definitions;     ///< They go above the function.
    ir::Builder::Stmts setUp;           ///< It runs before `executes`.
    const ir::Expr* executes = nullptr; ///< Yields whether it did all the iterations.
  };

  Inspector(const analysis::Facts& facts, const ir::Builder& build, const Study& study,
            const plan::Section& section, transform::Edits& edits);

  const std::string name;  ///< The stem of the region's generated names.
  const std::string where; ///< FILE:LINE.

  /// The `heddle_schedule *`, in the loop's place.
  const ir::Expr* schedule() const { return build_.ref(held_); }

  /// Binds all that the code of `outliner` names, for a function that does one iteration. `number` gives
  /// that iteration's number, from 0, in the function that makes the call.
  void bindIteration(transform::Outliner& outliner, const ir::Expr* number);
  /// `body`, which stands for the loop's own, as a statement that runs once.
  const ir::Stmt* iteration(const ir::Stmt& body) const;

  /// Replaces the loop.
  void finish(const Execution& execution);
  /// For a place that has passed the guards and set `heddle_trips` and `heddle_work`: code that tries
  /// `execution`, and runs `rival` if that did not set `heddle_done`. It needs what it adds to `definitions`.
  const ir::Stmt* beforeRival(const Execution& execution, const ir::Expr* site, const ir::Stmt* rival,
                              ir::Builder::Stmts& definitions);

private:
  const ir::Stmt* define(const Execution& execution, ir::Builder::Stmts& definitions);
  const ir::Stmt* begin(const ir::Expr* site, const ir::Expr* work) const;
  const ir::Expr* isDue() const;
  const ir::Stmt* end() const;
  const ir::Stmt* launch(ir::Builder::Stmts statements, const ir::Expr* executes) const;
  const ir::Stmt* replace(const ir::Expr* site, const ir::Stmt* parallel);

  const analysis::Facts& facts_;
  const ir::Builder& build_;
  const Study& study_;
  const analysis::LoopFacts& loop_;
  const plan::Section& section_;
  transform::Edits& edits_;
  transform::Reach reach_;
  transform::Evaluator evaluate_;
  const ir::Variable& held_ =
      build_.variable("heddle_held", build_.pointerTo(build_.namedType("heddle_schedule")));
  ir::Variable& kept_ = build_.variable(name + "_schedule", held_.type, ir::Storage::Static);
  const ir::Variable& trips_ = build_.variable("heddle_trips", build_.types.wideType);
  const ir::Variable& done_ = build_.variable("heddle_done", build_.types.intType);
};

} // namespace heddle::strategy::irregular

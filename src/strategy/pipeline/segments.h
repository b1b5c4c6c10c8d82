// The functions that do a pipeline's steps, and the token that carries an iteration between them.
//
// A segment is the steps of one stage that come from one function, so each moves to just above its own
// function and keeps its names. Variables reach it in four ways:
//
//     the loop's inputs                      parameters, from the shared struct
//     what lasts between iterations          the shared struct, in the one stage that changes it
//     what an iteration passes on            the token
//     a reduction that threads share         a partial result, which then goes into the thread's part
#pragma once

#include "strategy/pipeline/stages.h"
#include "transform/bind.h"

namespace heddle::strategy::pipeline {

class Segments {
public:
  /// A call that does some steps and yields HEDDLE_NEXT, HEDDLE_SKIP or HEDDLE_STOP.
  struct Call {
    const ir::Expr* expr = nullptr;
    bool mayJump = false;
  };

  /// `afterTest` goes at the end of the first step, and `routed` variables are put in the token. Throws
  /// Declined.
  Segments(const analysis::Facts& facts, const ir::Builder& build, transform::Edits& edits,
           const Stream& stream, const Order& order, const Cut& cut, const std::string& name,
           const ir::Stmt* afterTest, const analysis::VariableSet& routed);

  std::vector<std::vector<Call>> calls; ///< Of each stage.
  std::optional<Call> ending;
  /// Copies to the token the lasting variables that later stages read from this one.
  ir::Builder::Stmts handOn(int stage) const;

  transform::Outliner& shared() { return *outliners_.front(); }
  const ir::Variable& token() const { return tokenPointer_; }
  const ir::Expr* inToken(const ir::Variable& variable) const;
  /// The definitions that go above the loop's own function.
  ir::Builder::Stmts definitions;
  /// What passes from one stage to a later one, and what each stage is given, by name.
  std::set<std::tuple<int, int, std::string>> flows;
  std::set<std::pair<int, std::string>> inputs;

private:
  struct Segment {
    const ir::Function* function = nullptr;
    int stage = 0;
    ir::Builder::Stmts code;
    analysis::Syntax syntax;
    analysis::VariableSet needs; ///< Whose values on entry it may read.
  };

  void gather(const ir::Stmt* afterTest);
  void placeLocals();
  ir::Builder::Stmts withoutHoused(const ir::Stmt& stmt);
  bool isPlain(const ir::Variable& variable) const;
  bool keepsType(const ir::Variable& variable) const;
  bool isOwnedBy(const ir::Variable& variable, int stage) const;
  bool isPerIteration(const ir::Variable& variable) const;
  std::optional<Partial> partialFor(const ir::Variable& variable) const;
  const ir::Type* typeInToken(const ir::Variable& variable) const;
  bool isPadded(const ir::Variable& variable) const;
  const ir::Expr* slot(const ir::Variable& variable);
  const ir::Expr* home(const ir::Variable& variable);
  void addState();
  Call define(std::size_t index, const std::string& name);
  transform::Aliasing aliasingOf(const ir::Variable& variable) const;
  void bind(transform::Outliner& outliner, std::size_t index, const ir::Variable& variable,
            const analysis::VariableSet& loaded);
  analysis::VariableSet passedOn(std::size_t index) const;
  void noteFlow(const ir::Variable& variable, std::size_t to);

  const analysis::Facts& facts_;
  const ir::Builder& build_;
  transform::Edits& edits_;
  const Stream& stream_;
  const Order& order_;
  const Cut& cut_;
  const std::string name_;
  ir::Record& tokenRecord_;
  const ir::Variable& tokenPointer_;
  std::vector<Segment> segments_;
  std::vector<std::unique_ptr<transform::Outliner>> outliners_;
  std::map<const ir::Expr*, transform::ExprEdit> redirects_;
  analysis::VariableSet locals_; ///< Declared by the steps themselves, not deeper.
  analysis::VariableSet housed_; ///< Locals that live in the token.
  std::map<const ir::Variable*, std::string, analysis::InSourceOrder> slots_;
};

} // namespace heddle::strategy::pipeline

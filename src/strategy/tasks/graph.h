// The dependences between the statements of one block, worked out on demand.
//
// Each task has its own copy of every plain local scalar, taken when the group starts. So only a value that
// flows ties two statements: two loops can count with the same `i`. Memory ties them if either writes it.
#pragma once

#include "analysis/refusal.h"
#include "ir/builder.h"
#include "strategy/tasks/footprint.h"

namespace heddle::strategy::tasks {

/// A statement, by its index in the block.
using Position = std::size_t;

/// Consecutive statements, shared out. Each task is in source order, and so are the tasks' first statements.
struct Group {
  Position first = 0;
  Position last = 0;
  std::vector<std::vector<Position>> tasks;

  std::size_t taskOf(Position position) const;
};

/// Two statements that must be in one task.
struct Tie {
  Position earlier = 0;
  Position later = 0;
  std::string culprit; ///< Empty if it has no name.
  std::string what;    ///< The same as a phrase.
};

class Graph {
public:
  Graph(const analysis::Facts& facts, const ir::Builder& build, const ir::Function& function,
        const ir::Stmt& block)
      : facts(facts), build(build), function(function), block(block) {}

  const analysis::Facts& facts;
  const ir::Builder& build;
  const ir::Function& function;
  const ir::Stmt& block;

  const ir::Stmt& at(Position position) const { return *block.stmts.at(position); }
  const std::optional<analysis::Refusal>& barrier(Position position);

  // These are for statements with no barrier among them.
  const std::optional<Tie>& tie(Position earlier, Position later);
  /// The ties between statements that may each leave the value that a scalar has after `last`.
  std::vector<Tie> finalTies(Position first, Position last);
  /// The scalars that these statements set and later code may read, each with the last statement that sets
  /// it.
  std::map<const ir::Variable*, Position, analysis::InSourceOrder> results(Position first, Position last);

  /// Why the group's tasks cannot run side by side, if they cannot.
  std::optional<analysis::Refusal> check(const Group& group);

  /// Whether tasks work on copies of it.
  bool isCopied(const ir::Variable& variable) const { return variable.isLocal() && facts.isPlain(variable); }

private:
  struct Node {
    analysis::Syntax syntax;
    analysis::VariableSet exposed;  ///< It may read the value that they come with.
    analysis::VariableSet replaced; ///< Nothing is left of the value that they come with.
    std::optional<Footprint> footprint;
  };

  Node& node(Position position);
  const Footprint& footprint(Position position);
  const analysis::VariableSet& liveAfter(Position position);
  bool reaches(const ir::Variable& variable, Position from, Position to);
  std::optional<Tie> tieByName(Position earlier, Position later);
  std::optional<Tie> tieByMemory(Position earlier, Position later);
  std::optional<analysis::Refusal> checkErrno(const Group& group);
  analysis::Refusal refusalFor(const Tie& tie) const;

  std::map<Position, std::optional<analysis::Refusal>> barriers_;
  std::map<Position, Node> nodes_;
  std::map<std::pair<Position, Position>, std::optional<Tie>> ties_;
  std::vector<analysis::VariableSet> liveAfter_;
};

/// A loop around `stmt`, so that what is known of iterations can be asked of it.
const ir::Stmt& asIteration(const ir::Builder& build, const ir::Stmt& stmt);

} // namespace heddle::strategy::tasks

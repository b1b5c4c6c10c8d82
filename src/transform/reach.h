// Lets the code before a loop take the address of any variable that the loop uses, even one that is static in
// another file or inside a callee.
#pragma once

#include "analysis/facts.h"
#include "transform/edits.h"

namespace heddle::transform {

class Reach {
public:
  Reach(const analysis::Facts& facts, const analysis::Loop& loop, const ir::Builder& build, Edits& edits)
      : facts_(facts), loop_(loop), build_(build), edits_(edits) {}

  /// Whether its name means it just before the loop.
  bool isVisible(const ir::Variable& variable) const;
  /// Its address. Throws Declined.
  const ir::Expr* addressOf(const ir::Variable& variable);

  /// Moves a static out of its function, and returns what it has become. Throws Declined.
  const ir::Variable& hoist(const ir::Variable& variable);

private:
  const analysis::Facts& facts_;
  const analysis::Loop loop_;
  const ir::Builder& build_;
  Edits& edits_;
};

/// Whether it can be written outside the function in which it is used.
bool isFileScope(const ir::Type& type);
/// Whether it names no variable and nothing that a function declares.
bool isSelfContained(const ir::Expr& expr);

} // namespace heddle::transform

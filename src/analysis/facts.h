// What is known about the whole program. Each loop's analysis starts from here.
#pragma once

#include "analysis/effects.h"
#include "analysis/liveness.h"
#include "analysis/refusal.h"

namespace heddle::analysis {

/// A loop, with the function that holds it.
struct Loop {
  const ir::Function* function = nullptr;
  const ir::Stmt* stmt = nullptr;
};

class Facts {
public:
  Facts(const ir::Program& program, Library library);

  const ir::Program& program;
  const Library library;
  const PointsTo pointsTo;
  const EffectTable effects;

  /// Why the function is not studied, if it is past a limit: see limits.h.
  const std::optional<Refusal>& pastLimit(const ir::Function& function) const;
  const Syntax& syntax(const ir::Stmt& stmt) const;
  const LiveAround& liveAround(const Loop& loop) const;
  const VariableSet& liveAfter(const Loop& loop) const { return liveAround(loop).after; }

  /// Whether it is a scalar that nothing reaches except by its name.
  bool isPlain(const ir::Variable& variable) const;
  /// Whether it holds the same value from its declaration on.
  bool isSetOnce(const ir::Variable& variable) const;
  /// What its declaration sets it to, or null.
  const ir::Expr* initializer(const ir::Variable& variable) const;
  /// The one value that an integer variable holds wherever it is read, in every call of its function.
  std::optional<std::int64_t> constant(const ir::Variable& variable) const;
  std::optional<std::int64_t> constant(const ir::Expr& expr) const;

private:
  void collect(const ir::Function& function);
  std::optional<std::int64_t> commonArgument(const ir::Variable& parameter) const;

  std::set<const ir::Variable*> reassigned_;
  std::map<const ir::Variable*, const ir::Expr*> initializers_;
  mutable std::map<const ir::Variable*, std::optional<std::int64_t>> constants_;
  mutable std::map<const ir::Function*, std::optional<Refusal>> limits_;
  mutable std::map<const ir::Stmt*, Syntax> syntax_;
  mutable std::map<const ir::Function*, std::map<const ir::Stmt*, LiveAround>> liveness_;
};

} // namespace heddle::analysis

// The functions with which a rank runs its share of a loop's iterations.
#pragma once

#include "distribute/region.h"
#include "strategy/loop/results.h"
#include "transform/bind.h"

namespace heddle::distribute {

/// The constructor throws transform::Declined.
class ShareCode {
public:
  ShareCode(const analysis::Facts& facts, const ir::Builder& build, const Region& region,
            const std::string& name);

  const ir::Builder::Stmts& definitions() const { return definitions_; }
  const ir::Type* sharedType() const { return build_.recordType(outliner_.record); }
  /// Sets the struct `shared`, and tells the runtime of the results in it.
  ir::Builder::Stmts prepare(const ir::Expr* shared) const;
  const ir::Expr* run(const ir::Expr* shared) const;
  /// Leaves the loop's variables as `trips` iterations would.
  ir::Builder::Stmts conclude(const ir::Expr* shared, const ir::Expr* trips) const;

private:
  const ir::Expr* parameter(const char* name, const ir::Type* type) const;
  const ir::Expr* ofShare(const char* member) const { return build_.member(share_, member); }
  void bind(const ir::Variable& variable);
  const ir::Expr* moved(const ir::Expr& expr) const;
  const ir::Stmt* movedUpdate(const ir::Stmt& stmt) const;
  const ir::Stmt* defineIterations(const std::string& name);
  const ir::Stmt* defineRun(const ir::Function& iterations);
  const ir::Stmt* defineMerge(const std::string& name);

  const analysis::Facts& facts_;
  const ir::Builder& build_;
  const Region& region_;
  const analysis::LoopFacts& loop_ = region_.facts();
  const ir::Stmt& stmt_ = *loop_.loop.stmt;
  transform::Outliner outliner_;
  strategy::loop::Results results_;
  transform::Binder binder_{facts_, loop_, build_, outliner_};
  analysis::VariableSet sums_;
  analysis::VariableSet carried_;

  const ir::Expr* in_ = parameter("heddle_in", build_.voidPointer());
  const ir::Expr* share_;
  const ir::Expr* call_ = build_.ref(build_.variable("heddle_call", build_.types.wideType));
  const ir::Expr* number_ = parameter("heddle_number", build_.types.wideType);
  const ir::Expr* owners_ = nullptr;
  const ir::Expr* rank_ = nullptr;
  const ir::Function* run_ = nullptr;
  const ir::Function* merge_ = nullptr;
  ir::Builder::Stmts definitions_;
};

} // namespace heddle::distribute

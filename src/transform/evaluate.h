// Symbolic values as C expressions, to be evaluated just before their loop. The arithmetic is 64 bits wide.
#pragma once

#include "analysis/loop_facts.h"
#include "transform/reach.h"

namespace heddle::transform {

/// Every function throws Declined if an atom cannot be named there.
class Evaluator {
public:
  Evaluator(const analysis::Facts& facts, const analysis::LoopFacts& loop, const ir::Builder& build,
            Reach& reach, const ir::Type* wide)
      : facts_(facts), loop_(loop), build_(build), reach_(reach), wide_(wide) {}

  /// Gives the value of an atom, or null to have it computed from its definition.
  using Atoms = std::function<const ir::Expr*(analysis::AtomId)>;
  /// One for code inside the loop, which asks `atoms` first.
  Evaluator with(Atoms atoms) const;

  const ir::Expr* number(const analysis::Poly& poly);
  const ir::Expr* test(const analysis::Cond& cond);
  const ir::Expr* pointer(analysis::AtomId base);
  /// `base` and `bytes` further on.
  const ir::Expr* pointer(analysis::AtomId base, const analysis::Poly& bytes);
  const ir::Expr* widened(const ir::Expr* expr) const;

  /// Tests that the unsigned 64-bit values used so far also fit the signed arithmetic.
  std::vector<const ir::Expr*> signChecks();

private:
  const ir::Expr* atom(analysis::AtomId id);
  const ir::Expr* function(const analysis::Atom& atom);
  const ir::Expr* load(const analysis::Atom& atom);
  const ir::Expr* part(const ir::Expr* lvalue, std::int64_t offset, const ir::Type& wanted) const;
  const ir::Expr* length(const ir::Expr& length) const;
  const ir::Expr* product(const analysis::Monomial& atoms, std::int64_t coefficient, bool wide);

  const analysis::Facts& facts_;
  const analysis::LoopFacts& loop_;
  const ir::Builder& build_;
  Reach& reach_;
  const ir::Type* wide_;
  Atoms atoms_;
  std::set<analysis::AtomId> unsignedWide_;
};

/// The number of elements in dimension `length` of a variable whose type has it, or null.
const ir::Expr* lengthThrough(const ir::Builder& build, const ir::Variable& variable, const ir::Expr& length);

} // namespace heddle::transform

// One instance of a statement as C: the user's text, in a block that gives its names their values.
//
//     sum += a[i][k];      becomes      { const heddle_int i = heddle_i, k = heddle_k;
//                                         double sum = heddle_sum[heddle_i - heddle_i0];
//                                         sum += a[i][k];
//                                         heddle_sum[heddle_i - heddle_i0] = sum; }
#pragma once

#include "strategy/affine/storage_code.h"

namespace heddle::strategy::affine {

struct Widening;

struct Instance {
  std::size_t statement = 0;
  Exprs coordinates;
  std::map<std::size_t, const ir::Expr*> standIns; ///< Lvalues that take the place of some references.
};

class Instances {
public:
  Instances(Code& code, const Memory& memory);

  const ir::Stmt* run(const Instance& instance);
  /// Does something else with the element of an exact reference.
  const ir::Stmt* use(const Instance& instance, std::size_t reference,
                      const std::function<const ir::Expr*(const ir::Expr*)>& action);
  // These copy that element to `other`, and back.
  const ir::Stmt* load(const Instance& instance, std::size_t reference, const ir::Expr* other);
  const ir::Stmt* store(const Instance& instance, std::size_t reference, const ir::Expr* other);

  /// Whether some statement declares its own.
  bool isBinding(const ir::Variable& variable) const { return bindings_.contains(&variable); }
  /// Pointers that a function must take from its own parameters, so that `restrict` holds.
  const std::vector<Code::Input>& derived() const { return derived_; }

private:
  const Statement& statementOf(const Instance& instance) const {
    return nest_.statements[instance.statement];
  }
  const ir::Expr* lvalue(const Instance& instance, std::size_t reference);
  const ir::Expr* element(const Instance& instance, std::size_t reference, const Exprs& lastSubscripts = {});
  const ir::Stmt* bound(const Instance& instance, const Stmts& text, bool isWhole);
  const ir::Stmt* boundWith(const Instance& instance, const Stmts& text, bool isWhole,
                            const Widening& widening);
  Stmts rewritten(const Instance& instance, const Stmts& text, const Widening& widening);
  const ir::Expr* valueOf(const Instance& instance, const Binding& binding);
  const ir::Expr* baseOf(analysis::AtomId base);

  Code& code_;
  const Memory& memory_;
  const Nest& nest_;
  const ir::Builder& build_;
  std::set<const ir::Variable*> bindings_;
  std::map<analysis::AtomId, const ir::Expr*> bases_;
  std::vector<Code::Input> derived_;
  /// By reference and by how many there are.
  std::map<std::pair<const Reference*, int>, std::vector<isl::ast_expr>> subscripts_;
};

} // namespace heddle::strategy::affine

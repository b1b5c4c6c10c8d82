// The integers of a nest's generated code: their names, and isl's functions and sets as C expressions.
//
// All of them are heddle_int, and all names start with heddle_. So they neither hide nor are hidden by
// anything in the user's text.
#pragma once

#include "ir/builder.h"
#include "strategy/affine/step.h"
#include "transform/evaluate.h"

namespace heddle::strategy::affine {

using Exprs = ir::Builder::Exprs;
using Stmts = ir::Builder::Stmts;

inline void append(Stmts& to, const Stmts& more) { to.insert(to.end(), more.begin(), more.end()); }

[[noreturn]] void overBudget(std::string why);

/// Gives isl a new allowance of operations.
void renewAllowance(isl::ctx context);

/// Right wherever `context` holds, which must be inside the function's domain.
isl::ast_expr astOf(const isl::pw_aff& value, const isl::set& context);

class Code {
public:
  /// A value that is computed once, in the region's place, and travels to the code that uses it.
  struct Input {
    const ir::Variable* variable = nullptr;
    const ir::Expr* value = nullptr; ///< It may use earlier inputs.
    bool isRestrict = false;
    bool mayBeHuge = false; ///< Bounds that use it could overflow.
  };

  Code(const Nest& nest, const ir::Builder& build, transform::Evaluator& onEntry);

  const Nest& nest;
  const ir::Builder& build;
  transform::Evaluator& onEntry;

  /// A variable whose name nothing else has.
  const ir::Variable& fresh(const std::string& stem, const ir::Type* type);
  /// A variable for a loop, which later loops may have again once it is closed.
  const ir::Expr* openCounter(const std::string& stem);
  void closeCounter(const ir::Expr* counter);
  bool isGenerated(const ir::Variable& variable) const { return generated_.contains(&variable); }

  const ir::Expr* addInput(const std::string& stem, const ir::Type* type, const ir::Expr* value,
                           bool isRestrict = false);
  /// The product of atoms that do not change in the region.
  const ir::Expr* input(const analysis::Monomial& atoms);
  const std::vector<Input>& inputs() const { return inputs_; }

  /// Says what an isl name stands for from now on.
  void bind(const std::string& name, const ir::Expr* value) { bound_[name] = value; }
  const ir::Expr* startOf(const Cut& cut);

  const ir::Expr* expr(const isl::ast_expr& from);
  const ir::Expr* value(const isl::pw_aff& from, const isl::set& context) {
    return expr(astOf(from, context));
  }
  /// `body`, under a test for `holds` unless `context` implies it.
  const ir::Stmt* onlyIf(const isl::set& holds, const isl::set& context, const ir::Stmt* body);

  // These leave out what adds nothing.
  const ir::Expr* plus(const ir::Expr* a, const ir::Expr* b) const;
  const ir::Expr* minus(const ir::Expr* a, const ir::Expr* b) const;
  const ir::Expr* times(const ir::Expr* a, const ir::Expr* b) const;

  /// `for (counter = first; counter <= last; counter += step)`, or with another `test`. The bound is computed
  /// once. `hint` is a macro of heddle.h, or empty.
  const ir::Stmt* loop(const ir::Expr* counter, const ir::Expr* first, ir::Op test, const ir::Expr* bound,
                       std::int64_t step, const ir::Stmt* body, const std::string& hint = {});

  /// How generated declarations write a type of the user's. Throws Declined.
  const ir::Type* writable(const ir::Type* type, const std::string& name) const;

  /// Counts a copy of a statement. Throws Declined if there are too many.
  void countCopy();

private:
  const ir::Expr* named(const isl::id& id);
  const ir::Expr* operation(const isl::ast_expr_op& op);
  const ir::Variable& make(std::string name, const ir::Type* type);

  std::set<std::string> taken_;
  std::set<const ir::Variable*> generated_;
  std::map<std::string, const ir::Variable*> counters_;
  std::set<const ir::Variable*> open_;
  std::map<const ir::Variable*, const ir::Variable*> ends_;
  std::vector<Input> inputs_;
  std::map<analysis::Monomial, std::size_t> products_;
  std::map<std::string, const ir::Expr*> bound_;
  int copies_ = 0;
  int nodes_ = 0;
};

} // namespace heddle::strategy::affine

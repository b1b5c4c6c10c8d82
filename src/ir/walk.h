// Reading trees: traversal, and the small questions that every pass asks.
#pragma once

#include "ir/program.h"

#include <functional>

namespace heddle::ir {

using ExprVisitor = std::function<void(const Expr&)>;
using StmtVisitor = std::function<void(const Stmt&)>;

/// Visits every node, parents first. That includes statement expressions, the operand of `sizeof`, and the
/// lengths of variable-length arrays in declarations, casts and `sizeof`.
void forEachExpr(const Expr& root, const ExprVisitor& visit);
void forEachExpr(const Stmt& root, const ExprVisitor& visit);
void forEachStmt(const Stmt& root, const StmtVisitor& visit);

/// The lengths of the variable-length arrays in a type, outermost first.
std::vector<const Expr*> lengthsOf(const Type& type);
/// The lengths that are written, and so evaluated, in this node itself.
std::vector<const Expr*> lengthsWrittenIn(const Expr& expr);
std::vector<const Expr*> lengthsWrittenIn(const Stmt& stmt);

/// The function that a Call names, or null if it goes through a pointer.
const Function* directCallee(const Expr& call);
/// `expr` without the implicit conversions around it, Load and Decay aside.
const Expr& withoutImplicitCasts(const Expr& expr);
/// The variable whose value `expr` is, or null.
const Variable* loadedVariable(const Expr& expr);
/// The variable that an Assign or Increment sets as a whole, or null.
const Variable* assignedVariable(const Expr& expr);
/// Whether it assigns, calls or does anything else that the tree shows as more than computing a value.
bool hasSideEffects(const Expr& expr);
/// Whether two expressions are the same operations on the same variables.
bool sameExpr(const Expr& a, const Expr& b);

} // namespace heddle::ir

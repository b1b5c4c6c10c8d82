// Changing trees by making changed copies.
#pragma once

#include "ir/program.h"

#include <functional>

namespace heddle::ir {

/// Each callback gets a node whose children are already rewritten, and returns it or its replacement.
/// A replacement may contain the node that it replaces.
struct Rewriter {
  std::function<const Expr*(const Expr&)> onExpr;
  std::function<const Stmt*(const Stmt&)> onStmt;
};

/// Rewrites bottom-up, and shares every subtree that did not change. Lengths inside types are left alone.
const Expr* rewrite(Program& program, const Expr& root, const Rewriter& rewriter);
const Stmt* rewrite(Program& program, const Stmt& root, const Rewriter& rewriter);

/// A copy of `stmt` that will print as the original's text with other children. A child that was there may
/// become null, as when a loop loses its `init`.
const Stmt* withChildren(Program& program, const Stmt& stmt, std::vector<const Expr*> exprs,
                         std::vector<const Stmt*> stmts);

} // namespace heddle::ir

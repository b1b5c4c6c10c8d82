#include "ir/rewrite.h"

namespace heddle::ir {
namespace {

template <class T>
std::vector<const T*> rewriteAll(Program& program, std::vector<const T*> nodes, const Rewriter& rewriter) {
  for (const T*& node : nodes)
    if (node) node = rewrite(program, *node, rewriter);
  return nodes;
}

} // namespace

const Expr* rewrite(Program& program, const Expr& root, const Rewriter& rewriter) {
  std::vector<const Expr*> operands = rewriteAll(program, root.operands, rewriter);
  const Stmt* body = root.body ? rewrite(program, *root.body, rewriter) : nullptr;
  const Expr* result = &root;
  if (operands != root.operands || body != root.body) {
    Expr& copy = program.make(root);
    copy.operands = std::move(operands);
    copy.body = body;
    copy.origin = &root.source();
    result = &copy;
  }
  return rewriter.onExpr ? rewriter.onExpr(*result) : result;
}

const Stmt* rewrite(Program& program, const Stmt& root, const Rewriter& rewriter) {
  const Stmt* result = withChildren(program, root, rewriteAll(program, root.exprs, rewriter),
                                    rewriteAll(program, root.stmts, rewriter));
  return rewriter.onStmt ? rewriter.onStmt(*result) : result;
}

const Stmt* withChildren(Program& program, const Stmt& stmt, std::vector<const Expr*> exprs,
                         std::vector<const Stmt*> stmts) {
  if (exprs == stmt.exprs && stmts == stmt.stmts) return &stmt;
  Stmt& copy = program.make(stmt);
  copy.exprs = std::move(exprs);
  copy.stmts = std::move(stmts);
  copy.origin = &stmt.source();
  return &copy;
}

} // namespace heddle::ir

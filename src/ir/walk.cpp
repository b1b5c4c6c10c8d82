#include "ir/walk.h"

#include <algorithm>

namespace heddle::ir {
namespace {

/// A type also carries the lengths of the typedefs and `typeof`s that it is made from. Those lie outside it.
void addLengths(const Node& node, const Type& type, std::vector<const Expr*>& lengths) {
  for (const Expr* length : lengthsOf(type))
    if (!node.location || length->location.file != node.location.file ||
        length->location.offset >= node.location.offset)
      lengths.push_back(length);
}

bool writesType(const Expr& expr) {
  return (expr.kind == ExprKind::Cast && !expr.isImplicit) || expr.kind == ExprKind::CompoundLiteral ||
         (expr.kind == ExprKind::SizeOf && expr.operands.empty());
}

struct Traversal {
  const ExprVisitor* onExpr;
  const StmtVisitor* onStmt;

  void visit(const Expr& expr) const {
    if (onExpr) (*onExpr)(expr);
    if (writesType(expr))
      for (const Expr* length : lengthsWrittenIn(expr)) visit(*length);
    for (const Expr* operand : expr.operands) visit(*operand);
    if (expr.body) visit(*expr.body);
  }

  void visit(const Stmt& stmt) const {
    if (onStmt) (*onStmt)(stmt);
    if (stmt.init()) visit(*stmt.init());
    if (!stmt.variables.empty())
      for (const Expr* length : lengthsWrittenIn(stmt)) visit(*length);
    for (const Expr* expr : stmt.exprs)
      if (expr) visit(*expr);
    for (const Stmt* child : stmt.stmts)
      if (child && child != stmt.init()) visit(*child);
  }
};

} // namespace

void forEachExpr(const Expr& root, const ExprVisitor& visit) { Traversal{&visit, nullptr}.visit(root); }
void forEachExpr(const Stmt& root, const ExprVisitor& visit) { Traversal{&visit, nullptr}.visit(root); }
void forEachStmt(const Stmt& root, const StmtVisitor& visit) { Traversal{nullptr, &visit}.visit(root); }

std::vector<const Expr*> lengthsOf(const Type& type) {
  std::vector<const Expr*> lengths;
  for (const Type* part = &type; part->isArray() || part->isPointer(); part = part->element)
    if (part->length) lengths.push_back(part->length);
  return lengths;
}

std::vector<const Expr*> lengthsWrittenIn(const Expr& expr) {
  std::vector<const Expr*> lengths;
  if (writesType(expr))
    addLengths(expr, expr.kind == ExprKind::SizeOf ? *expr.otherType : *expr.type, lengths);
  return lengths;
}

std::vector<const Expr*> lengthsWrittenIn(const Stmt& stmt) {
  std::vector<const Expr*> lengths;
  for (const Variable* variable : stmt.variables) addLengths(stmt, *variable->type, lengths);
  return lengths;
}

const Function* directCallee(const Expr& call) {
  const Expr& target = call.operand(0);
  return target.kind == ExprKind::Decay ? target.operand(0).function : nullptr;
}

const Expr& withoutImplicitCasts(const Expr& expr) {
  return expr.kind == ExprKind::Cast && expr.isImplicit ? withoutImplicitCasts(expr.operand(0)) : expr;
}

const Variable* loadedVariable(const Expr& expr) {
  const bool loads = expr.kind == ExprKind::Load && expr.operand(0).kind == ExprKind::Variable;
  return loads ? expr.operand(0).variable : nullptr;
}

const Variable* assignedVariable(const Expr& expr) {
  const bool assigns = expr.kind == ExprKind::Assign || expr.kind == ExprKind::Increment;
  return assigns && expr.operand(0).kind == ExprKind::Variable ? expr.operand(0).variable : nullptr;
}

bool hasSideEffects(const Expr& expr) {
  bool found = false;
  forEachExpr(expr, [&](const Expr& part) {
    switch (part.kind) {
    case ExprKind::Assign:
    case ExprKind::Increment:
    case ExprKind::Call:
    case ExprKind::Statements:
    case ExprKind::Opaque: found = true; break;
    case ExprKind::Load: found |= part.operand(0).type->isVolatile || part.operand(0).type->isAtomic; break;
    default: break;
    }
  });
  return found;
}

bool sameExpr(const Expr& a, const Expr& b) {
  const auto key = [](const Expr& e) {
    return std::tie(e.kind, e.op, e.variable, e.function, e.field, e.body, e.text, e.constant, e.type->kind,
                    e.type->size, e.type->isSigned);
  };
  if (a.kind == ExprKind::SizeOf && !a.constant) return false;
  // Pointers step by their pointees, whose variable lengths a cast evaluates afresh.
  if (a.type->isPointer() && b.type->isPointer() &&
      (a.type->element->size != b.type->element->size ||
       (a.kind == ExprKind::Cast && !a.isImplicit && a.type->isVariablyModified())))
    return false;
  return key(a) == key(b) && std::ranges::equal(a.operands, b.operands, [](const Expr* x, const Expr* y) {
           return sameExpr(*x, *y);
         });
}

} // namespace heddle::ir

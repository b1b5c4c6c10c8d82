#include "analysis/syntax.h"

#include "ir/walk.h"

namespace heddle::analysis {
namespace {

using ir::ExprKind;
using ir::StmtKind;

struct Enclosure {
  bool inLoop = false;
  bool inSwitch = false;
};

void findJumps(const ir::Stmt& stmt, Enclosure inside, Syntax& syntax) {
  const auto note = [&](const ir::Stmt*& first) { first = first ? first : &stmt; };
  if (stmt.kind == StmtKind::Break && !inside.inLoop && !inside.inSwitch) note(syntax.breaks);
  if (stmt.kind == StmtKind::Continue && !inside.inLoop) note(syntax.continues);
  if (stmt.kind == StmtKind::Case && !inside.inSwitch) note(syntax.strayCase);
  if (stmt.kind == StmtKind::Return) note(syntax.leaves);
  if (stmt.kind == StmtKind::Goto && !syntax.labels.contains(stmt.text)) note(syntax.leaves);
  inside.inLoop |= stmt.isLoop();
  inside.inSwitch |= stmt.kind == StmtKind::Switch;
  for (const ir::Stmt* child : stmt.stmts)
    if (child) findJumps(*child, inside, syntax);
}

void noteExpr(const ir::Expr& expr, Syntax& syntax) {
  const auto noteWrite = [&](const ir::Expr& lvalue) {
    if (const ir::Variable* root = rootVariable(lvalue)) syntax.assigned.insert(root);
  };
  if (expr.kind == ExprKind::Variable) syntax.named.insert(expr.variable);
  if (expr.kind == ExprKind::CompoundLiteral) {
    syntax.declared.insert(expr.variable);
    syntax.assigned.insert(expr.variable);
  }
  if (expr.kind == ExprKind::Assign || expr.kind == ExprKind::Increment) noteWrite(expr.operand(0));
  if (expr.kind == ExprKind::Opaque && !expr.onlyReads)
    for (const ir::Expr* operand : expr.operands)
      if (operand->isLvalue) noteWrite(*operand);
}

} // namespace

bool InSourceOrder::operator()(const ir::Variable* a, const ir::Variable* b) const {
  return a != b && std::tie(a->location.offset, a->name, a) < std::tie(b->location.offset, b->name, b);
}

Syntax syntaxOf(const ir::Stmt& stmt) {
  Syntax syntax;
  bool hasGoto = false;
  const auto onExpr = [&](const ir::Expr& expr) { noteExpr(expr, syntax); };
  const auto onStmt = [&](const ir::Stmt& part) {
    hasGoto |= part.kind == StmtKind::Goto;
    if (part.kind == StmtKind::Label) syntax.labels.insert(part.text);
    for (const ir::Variable* variable : part.variables) {
      syntax.declared.insert(variable);
      if (variable->isLocal()) syntax.assigned.insert(variable);
    }
  };
  ir::Stmt repeated = stmt;
  if (stmt.kind == StmtKind::For) repeated.stmts.at(1) = nullptr;
  ir::forEachExpr(repeated, onExpr);
  ir::forEachStmt(repeated, [&](const ir::Stmt& part) { onStmt(&part == &repeated ? stmt : part); });
  findJumps(stmt, {}, syntax);
  syntax.isTangled = (hasGoto && !syntax.labels.empty()) || syntax.strayCase;
  return syntax;
}

const ir::Variable* rootVariable(const ir::Expr& lvalue) {
  switch (lvalue.kind) {
  case ExprKind::Variable:
  case ExprKind::CompoundLiteral: return lvalue.variable;
  case ExprKind::Member: return rootVariable(lvalue.operand(0));
  case ExprKind::Opaque:
    return lvalue.isLvalue && !lvalue.operands.empty() ? rootVariable(lvalue.operand(0)) : nullptr;
  case ExprKind::Index:
  case ExprKind::Deref:
    return lvalue.operand(0).kind == ExprKind::Decay ? rootVariable(lvalue.operand(0).operand(0)) : nullptr;
  default: return nullptr;
  }
}

std::vector<const ir::Stmt*> loopsIn(const ir::Stmt& stmt) {
  std::vector<const ir::Stmt*> loops;
  ir::forEachStmt(stmt, [&](const ir::Stmt& part) {
    if (part.isLoop()) loops.push_back(&part);
  });
  return loops;
}

std::string nameFor(const ir::Expr& expr) {
  switch (expr.kind) {
  case ExprKind::Variable: return expr.variable->name;
  case ExprKind::Function: return expr.function->name;
  case ExprKind::Member: {
    const ir::Expr& object = expr.operand(0);
    const char* joint = object.kind == ExprKind::Deref ? "->" : object.kind == ExprKind::Index ? "[]." : ".";
    return nameFor(object) + (expr.field->name.empty() ? "" : joint + expr.field->name);
  }
  case ExprKind::Binary: return nameFor(expr.operand(expr.operand(1).type->isPointer() ? 1 : 0));
  default: return expr.operands.empty() ? "memory" : nameFor(expr.operand(0));
  }
}

} // namespace heddle::analysis

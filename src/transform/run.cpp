#include "transform/run.h"

#include "ir/walk.h"
#include "transform/site.h"

#include <algorithm>

namespace heddle::transform {

void checkRun(const ir::Builder& build, const ir::Function& function, const ir::Builder::Stmts& statements,
              Edits& edits) {
  const ir::Stmt& whole = *build.block(statements);
  if (!analysis::syntaxOf(whole).labels.empty()) cannotMove("it has a label", statements.front()->location);
  std::map<const ir::Variable*, int> usesOutside;
  const auto count = [&](const ir::Stmt& code, int each) {
    const auto noteMentions = [&](const ir::Node& node) {
      for (const ir::Variable* variable : node.mentions.variables) usesOutside[variable] += each;
    };
    ir::forEachStmt(code, noteMentions);
    ir::forEachExpr(code, [&](const ir::Expr& expr) {
      noteMentions(expr);
      usesOutside[expr.variable] += each;
    });
  };
  count(*function.body, 1);
  count(whole, -1);
  const auto isUsedLater = [&](const ir::Variable* variable) {
    return usesOutside[variable] > 0 || !variable->isLocal() || variable->isUnusual ||
           !variable->type->isScalar();
  };
  for (const ir::Stmt* stmt : statements) {
    checkMovable(function, *stmt, edits);
    if (stmt->kind == ir::StmtKind::DeclareOther || std::ranges::any_of(stmt->variables, isUsedLater))
      cannotMove("a declaration between its loops may be needed after them", stmt->location,
                 "move it above the first loop");
    if (stmt != statements.front() && !stmt->spelling)
      cannotMove("a macro makes several of its statements", stmt->location);
  }
}

const ir::Stmt* detached(const ir::Builder& build, const ir::Stmt& stmt) {
  ir::Stmt& copy = build.program.make(stmt);
  if (copy.origin) copy.origin = &build.program.make(*copy.origin);
  return &copy;
}

void replaceRun(const ir::Builder& build, FunctionEdits& edits, const ir::Builder::Stmts& statements,
                const ir::Stmt* replacement) {
  const auto nothingAt = [&](const ir::Stmt& stmt) {
    ir::Stmt& nothing = build.program.make(*build.empty());
    nothing.location = stmt.location;
    nothing.spelling = stmt.spelling;
    nothing.spelling.end = nothing.spelling.begin;
    return &nothing;
  };
  for (const ir::Stmt* stmt : statements)
    edits.statements[stmt] = stmt == statements.front() ? replacement : nothingAt(*stmt);
}

} // namespace heddle::transform

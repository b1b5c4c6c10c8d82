#include "strategy/pipeline/fatal.h"

#include "ir/walk.h"

#include <algorithm>

namespace heddle::strategy::pipeline {
namespace {

using analysis::Hidden;
using ir::StmtKind;

/// Whether nothing leads out of it but a call that ends the program.
bool endsProgram(const analysis::Facts& facts, const ir::Stmt& stmt) {
  const analysis::Syntax& syntax = facts.syntax(stmt);
  const ir::Stmt& last = stmt.kind == StmtKind::Block && !stmt.stmts.empty() ? *stmt.stmts.back() : stmt;
  if (syntax.breaks || syntax.continues || syntax.leaves || syntax.strayCase || !syntax.labels.empty() ||
      last.kind != StmtKind::Expression || last.exprs[0]->kind != ir::ExprKind::Call)
    return false;
  const ir::Function* callee = ir::directCallee(*last.exprs[0]);
  if (!callee) return false;
  if (callee->body) return !facts.effects.isRecursive(*callee) && endsProgram(facts, *callee->body);
  const analysis::LibraryFunction* known = facts.library.find(*callee, *last.exprs[0]);
  return known && known->exits && callee->isNoReturn;
}

/// Later iterations may have gone on with input, or with `rand`.
bool usesOnlyOutput(const analysis::Effects& effects) {
  const auto isHarmless = [](const analysis::Object* object) {
    return object->kind != analysis::Object::Kind::Hidden || object->hidden == Hidden::Output ||
           object->hidden == Hidden::Errno;
  };
  const auto isSteady = [&](const analysis::Object* object) {
    return isHarmless(object) || object->hidden == Hidden::Environment;
  };
  return std::ranges::all_of(effects.reads, isSteady) && std::ranges::all_of(effects.writes, isHarmless);
}

void collect(const analysis::Facts& facts, const ir::Stmt& stmt, std::vector<const ir::Stmt*>& found) {
  for (const ir::Stmt* child : stmt.stmts) {
    if (!child) continue;
    const ir::Stmt& source = child->source();
    if (stmt.kind == StmtKind::If && source.spelling && endsProgram(facts, source) &&
        usesOnlyOutput(facts.effects.of(source)))
      found.push_back(child);
    else
      collect(facts, *child, found);
  }
}

} // namespace

std::vector<const ir::Stmt*> fatalBranchesIn(const analysis::Facts& facts, const ir::Stmt& code) {
  std::vector<const ir::Stmt*> found;
  collect(facts, code, found);
  return found;
}

} // namespace heddle::strategy::pipeline

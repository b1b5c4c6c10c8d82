#include "transform/encapsulate_tidy.h"

#include "ir/printable.h"
#include "ir/rewrite.h"
#include "ir/walk.h"

#include <algorithm>

namespace heddle::transform::encapsulation {
namespace {

using analysis::VariableSet;
using Stmts = ir::Builder::Stmts;

/// Whether writing a source block from the tree loses no comment and no directive.
bool holdsOnlyStatements(const ir::Stmt& block) {
  if (!block.spelling) return false;
  std::string rest(block.spelling.text());
  for (const ir::Stmt* child : block.stmts) {
    const ir::Spelling& text = child->spelling;
    if (text.file != block.spelling.file || text.begin < block.spelling.begin ||
        text.end > block.spelling.end)
      return false;
    std::fill_n(rest.begin() + (text.begin - block.spelling.begin), text.end - text.begin, ' ');
  }
  return rest.find_first_not_of("{} \t\r\n") == std::string::npos;
}

VariableSet usedIn(const ir::Stmt& body) {
  VariableSet used;
  const auto mention = [&](const ir::Node& node) {
    used.insert(node.mentions.variables.begin(), node.mentions.variables.end());
  };
  ir::forEachStmt(body, mention);
  ir::forEachExpr(body, [&](const ir::Expr& expr) {
    mention(expr);
    if (expr.variable) used.insert(expr.variable);
  });
  return used;
}

Stmts without(const ir::Builder& build, const ir::Stmt& stmt, const VariableSet& unused) {
  if (stmt.variables.empty() || stmt.needsSpelling || !stmt.spelling || stmt.spelling.argumentDepth > 0 ||
      stmt.spelling.text().find_first_of("{#") != std::string_view::npos)
    return {&stmt};
  ir::Stmt rest = stmt;
  rest.origin = &stmt.source();
  for (std::size_t i = stmt.variables.size(); i-- > 0;) {
    if (!unused.contains(stmt.variables[i]) || (stmt.exprs[i] && ir::hasSideEffects(*stmt.exprs[i])))
      continue;
    rest.variables.erase(rest.variables.begin() + std::ptrdiff_t(i));
    rest.exprs.erase(rest.exprs.begin() + std::ptrdiff_t(i));
  }
  if (rest.variables.empty()) return {};
  return {rest.variables == stmt.variables || ir::firstUnprintable(rest) ? &stmt : &build.program.make(rest)};
}

} // namespace

const ir::Stmt* refill(const ir::Builder& build, const ir::Function& function, const ir::Stmt& block,
                       const std::vector<Stmts>& places) {
  const bool keepsPlaces = &block.source() == function.body || !holdsOnlyStatements(block.source());
  Stmts children;
  for (const Stmts& place : places)
    if (!keepsPlaces || place.size() == 1)
      children.insert(children.end(), place.begin(), place.end());
    else
      children.push_back(place.empty() ? nullptr : build.block(place));
  return ir::withChildren(build.program, block, {}, std::move(children));
}

const ir::Stmt* withoutUnused(const analysis::Facts& facts, const ir::Builder& build,
                              const ir::Function& function, const ir::Stmt& body) {
  const VariableSet used = usedIn(body);
  VariableSet unused = usedIn(*function.body);
  std::erase_if(unused, [&](const ir::Variable* variable) {
    return used.contains(variable) || !variable->isLocal() || !facts.isPlain(*variable) ||
           variable->type->isVariablyModified();
  });
  const auto tidy = [&](const ir::Stmt& stmt) {
    if (stmt.kind != ir::StmtKind::Block || !stmt.location) return &stmt;
    std::vector<Stmts> places;
    places.reserve(stmt.stmts.size());
    for (const ir::Stmt* child : stmt.stmts)
      places.push_back(child ? without(build, *child, unused) : Stmts());
    return refill(build, function, stmt, places);
  };
  const ir::Stmt* tidied = ir::rewrite(build.program, body, {.onStmt = tidy});
  return ir::firstUnprintable(*tidied) ? &body : tidied;
}

} // namespace heddle::transform::encapsulation

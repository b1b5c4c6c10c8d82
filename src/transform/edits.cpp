#include "transform/edits.h"

#include "ir/printable.h"
#include "ir/rewrite.h"
#include "support/error.h"
#include "transform/nest.h"

#include <algorithm>
#include <fmt/format.h>

namespace heddle::transform {
namespace {

std::size_t sizeOf(const FunctionEdits& edits) {
  return edits.hoisted.size() + edits.before.size() + edits.statements.size() + edits.expressions.size();
}

void checkFunction(const ir::Builder& build, const ir::Function& function, const FunctionEdits& edits) {
  ir::FunctionPatch patch = apply(build, function, edits);
  patch.before.push_back(patch.body);
  for (const ir::Stmt* item : patch.before)
    if (const ir::Node* node = ir::firstUnprintable(*item))
      cannotMove("it needs a change to code that cannot be rewritten, such as part of a macro or a type "
                 "without a name",
                 node->location, "write that code without the macro, or give the type a name at file scope");
}

} // namespace

void cannotMove(std::string why, ir::Location where, std::string remedy) {
  analysis::Refusal refusal{
      .reason = analysis::Reason::CannotMove, .message = std::move(why), .remedy = std::move(remedy)};
  if (where) refusal.evidence.push_back({where, "here"});
  throw Declined{std::move(refusal)};
}

// A bare number could clash with the names of a region's parts, which add one to its own.
std::string Edits::freshName(const std::string& stem) {
  std::string name = stem;
  for (int copy = 2; !names.insert(name).second; ++copy) name = fmt::format("{}_no{}", stem, copy);
  if (undo_) undo_->names.push_back(name);
  return name;
}

FunctionEdits& Edits::of(const ir::Function& function) {
  if (!function.whyFixed.empty())
    cannotMove(fmt::format("the function '{}' {}", function.name, function.whyFixed), function.location);
  const auto [entry, isNew] = functions.try_emplace(&function);
  if (undo_ && !undo_->functions.contains(&function))
    undo_->functions.emplace(&function, isNew ? std::nullopt : std::optional(entry->second));
  return entry->second;
}

void Edits::attempt(const ir::Builder& build, const std::function<void()>& change) {
  ensure(!undo_, "an attempt inside another");
  Undo& undo = undo_.emplace();
  auto oldAddresses = addresses;
  try {
    change();
    for (const auto& [function, old] : undo.functions)
      if (const FunctionEdits& now = functions.at(function); !old || sizeOf(*old) != sizeOf(now))
        checkFunction(build, *function, now);
  } catch (...) {
    for (auto& [function, old] : undo.functions)
      if (old)
        functions.at(function) = std::move(*old);
      else
        functions.erase(function);
    for (const std::string& name : undo.names) names.erase(name);
    addresses = std::move(oldAddresses);
    undo_.reset();
    throw;
  }
  undo_.reset();
}

ir::FunctionPatch apply(const ir::Builder& build, const ir::Function& function, const FunctionEdits& edits) {
  ir::FunctionPatch patch;
  const auto replace = [&](const ir::Stmt& stmt) {
    if (stmt.variables.empty() || !edits.hoisted.contains(stmt.variables.front())) return &stmt;
    for (const ir::Variable* variable : stmt.variables)
      patch.before.push_back(build.declare(*edits.hoisted.at(variable)));
    return build.empty();
  };
  const ir::Rewriter expressions{.onExpr = [&](const ir::Expr& expr) {
    const auto moved = edits.hoisted.find(expr.variable);
    const ir::Expr* result = moved != edits.hoisted.end() ? build.ref(*moved->second) : &expr;
    const auto edit = edits.expressions.find(&expr.source());
    return edit != edits.expressions.end() ? edit->second(*result) : result;
  }};
  const ir::Stmt* body =
      ir::rewrite(build.program, *withRegions(build, edits, *function.body), {.onStmt = replace});
  patch.body = ir::rewrite(build.program, *body, expressions);
  for (const ir::Stmt* item : edits.before)
    patch.before.push_back(ir::rewrite(build.program, *item, expressions));
  return patch;
}

ir::Patch apply(const ir::Builder& build, const Edits& edits) {
  ir::Patch patch;
  for (const auto& [function, own] : edits.functions)
    patch.functions[function] = apply(build, *function, own);
  for (const auto& [key, constant] : edits.addresses)
    patch.appended[constant->unit].push_back(build.declare(*constant));
  for (auto& entry : patch.appended)
    std::ranges::sort(entry.second, {}, [](const ir::Stmt* stmt) { return stmt->variables.front()->name; });
  return patch;
}

void checkPrintable(const ir::Builder& build, const Edits& now, const Edits& before) {
  for (const auto& [function, edits] : now.functions) {
    const auto old = before.functions.find(function);
    if (old == before.functions.end() || sizeOf(old->second) != sizeOf(edits))
      checkFunction(build, *function, edits);
  }
}

} // namespace heddle::transform

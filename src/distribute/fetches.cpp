#include "distribute/fetches.h"

#include "ir/fortran.h"
#include "ir/walk.h"

#include <algorithm>

namespace heddle::distribute {
namespace {

using analysis::ObjectSet;
using ir::ExprKind;
using ir::Op;
using ir::StmtKind;
using Stmts = ir::Builder::Stmts;

bool isCalledBack(const analysis::Facts& facts, const ir::Function& function) {
  return function.body && !ir::isMain(function) && facts.pointsTo.hasUnknownCallers(function);
}

class Fetches {
public:
  Fetches(const analysis::Facts& facts, const ir::Builder& build, const std::vector<Region>& regions,
          Classes& classes, transform::Edits& edits)
      : facts_(facts), build_(build), regions_(regions), classes_(classes), edits_(edits),
        afterwards_(regions.size()) {
    for (const Region& region : regions) {
      loops_.insert(region.loop().stmt);
      closed_.merge(facts.effects.reachedFrom(*region.loop().stmt));
    }
  }

  std::vector<Use> run() {
    findOpen();
    for (const ir::Function* function : open_)
      ir::forEachStmt(*function->body, [&](const ir::Stmt& stmt) {
        if (const ir::Expr* call = bulkCall(stmt); call && libraryCalled(*call) != "free")
          classes_.add(facts_.pointsTo.ofValue(call->operand(1)).objects, true);
      });
    for (const ir::Function* function : facts_.program.functions)
      if (isCalledBack(facts_, *function)) keepAtHome(classes_.of(facts_.effects.of(*function)));
    for (const ir::Function* function : facts_.program.functions)
      if (open_.contains(function)) instrument(*function);
    for (Use& use : afterwards_) use |= everywhere_;
    for (const auto& [stmt, function] : fills_) replaceFill(*function, *stmt);
    return afterwards_;
  }

private:
  // ---- Open code ----

  static std::string_view libraryCalled(const ir::Expr& expr) {
    const ir::Function* callee = expr.kind == ExprKind::Call ? ir::directCallee(expr) : nullptr;
    return callee && callee->isSystem && !callee->body ? analysis::libraryName(*callee) : "";
  }

  std::uint64_t classesOf(const ir::Expr& pointer) const {
    return pointer.type->isPointer() ? classes_.of(facts_.pointsTo.ofValue(pointer).objects) : 0;
  }

  /// A whole statement that frees, copies or sets memory of the classes.
  const ir::Expr* bulkCall(const ir::Stmt& stmt) const {
    const ir::Expr* call = stmt.kind == StmtKind::Expression ? stmt.exprs[0] : nullptr;
    const std::string_view name = call ? libraryCalled(*call) : "";
    const bool isKnown = (name == "free" && call->operands.size() == 2) ||
                         ((name == "memcpy" || name == "memset") && call->operands.size() == 4);
    if (!isKnown || classesOf(call->operand(1)) == 0 || !stmt.spelling) return nullptr;
    const auto isTracked = [&](const analysis::Object* object) { return classes_.all().contains(object); };
    for (std::size_t i = 1; i <= (name == "memcpy" ? 2 : name == "memset" ? 1 : 0); ++i)
      if (!call->operand(i).type->isPointer() ||
          !std::ranges::all_of(facts_.pointsTo.ofValue(call->operand(i)).objects, isTracked))
        return nullptr;
    return std::ranges::none_of(call->operands,
                                [](const ir::Expr* each) { return ir::hasSideEffects(*each); })
               ? call
               : nullptr;
  }

  bool callsOpen(const ir::Expr& expr) const {
    return expr.kind == ExprKind::Call &&
           std::ranges::any_of(facts_.pointsTo.callees(expr),
                               [&](const ir::Function* callee) { return open_.contains(callee); });
  }

  template <class Node> int openCallsIn(const Node& node) const {
    int count = 0;
    ir::forEachExpr(node, [&](const ir::Expr& expr) { count += callsOpen(expr) ? 1 : 0; });
    return count;
  }

  bool isOpen(const ir::Stmt& stmt) const {
    bool found = false;
    ir::forEachStmt(stmt, [&](const ir::Stmt& part) { found |= loops_.contains(&part) || bulkCall(part); });
    return found || openCallsIn(stmt) > 0;
  }

  void findOpen() {
    closed_.merge(closedFunctions(facts_));
    for (const ir::Function* function : facts_.program.functions)
      if (function->body && ir::isMain(*function)) open_.insert(function);
    for (std::size_t before = 0; before != open_.size();) {
      before = open_.size();
      for (const ir::Function* function : facts_.program.functions)
        if (function->body && !closed_.contains(function) && !open_.contains(function) &&
            isOpen(*function->body))
          open_.insert(function);
    }
  }

  // ---- What a statement uses ----

  /// Of a statement's own expressions: before any open call in it, and after one.
  struct Split {
    Use early;
    Use late;
  };

  /// Without what its operands do. The library reaches the classes only through its arguments.
  Use useOfClosedCallees(const ir::Expr& call) const {
    Use use;
    for (const ir::Function* callee : facts_.pointsTo.callees(call)) {
      if (open_.contains(callee)) continue;
      if (callee && callee->body)
        use |= classes_.of(facts_.effects.of(*callee));
      else if (callee && facts_.library.declares(*callee))
        use |= classes_.of(facts_.effects.of(call));
      else
        for (const ir::Expr* operand : call.operands) use.written |= classesOf(*operand);
    }
    return use;
  }

  /// With a single open call, its arguments come first.
  void split(const ir::Expr& expr, bool isSingle, Split& found) const {
    if (openCallsIn(expr) == 0 || expr.body || expr.kind == ExprKind::Opaque ||
        !ir::lengthsWrittenIn(expr).empty()) {
      found.late |= classes_.of(facts_.effects.of(expr));
      return;
    }
    for (const ir::Expr* operand : expr.operands)
      if (isSingle && callsOpen(expr))
        found.early |= classes_.of(facts_.effects.of(*operand));
      else
        split(*operand, isSingle, found);
    if (expr.kind == ExprKind::Call) found.late |= useOfClosedCallees(expr);
    const ObjectSet own =
        expr.kind == ExprKind::Load || expr.kind == ExprKind::Assign || expr.kind == ExprKind::Increment
            ? facts_.pointsTo.ofLvalue(expr.operand(0))
            : ObjectSet();
    found.late |= classes_.of(own, expr.kind == ExprKind::Load ? ObjectSet() : own);
  }

  /// `use` may happen after any region that `stmt` reaches.
  void fetchAfterRegionsIn(const ir::Stmt& stmt, const Use& use) {
    if (!use) return;
    const std::set<const ir::Function*> reached = facts_.effects.reachedFrom(stmt);
    const std::vector<const ir::Stmt*> inside = analysis::loopsIn(stmt);
    for (std::size_t i = 0; i < regions_.size(); ++i)
      if (reached.contains(regions_[i].loop().function) ||
          std::ranges::count(inside, regions_[i].loop().stmt) > 0)
        afterwards_[i] |= use;
    ir::forEachStmt(stmt, [&](const ir::Stmt& part) { afterFills_[&part] |= use; });
    for (const ir::Function* function : reached)
      ir::forEachStmt(*function->body, [&](const ir::Stmt& part) { afterFills_[&part] |= use; });
  }

  /// A fetch for each element, inner ones first, if the statement surely evaluates them all before it changes
  /// anything.
  std::optional<Stmts> fetchElements(const ir::Stmt& stmt) const {
    if (stmt.kind != StmtKind::Expression) return std::nullopt;
    const ir::Expr& whole = *stmt.exprs[0];
    bool isPlain = true;
    Stmts fetches;
    ir::forEachExpr(whole, [&](const ir::Expr& expr) {
      const bool stores = expr.kind == ExprKind::Assign || expr.kind == ExprKind::Increment;
      const auto isUntracked = [&](const ir::Expr* operand) { return classesOf(*operand) == 0; };
      isPlain &=
          !expr.body && expr.kind != ExprKind::Opaque && expr.kind != ExprKind::Conditional &&
          expr.kind != ExprKind::SizeOf && expr.kind != ExprKind::CompoundLiteral && expr.op != Op::And &&
          expr.op != Op::Or && (&expr == &whole || !stores) &&
          (expr.kind != ExprKind::Call || (&expr == &whole && libraryCalled(expr).ends_with("printf") &&
                                           std::ranges::all_of(expr.operands, isUntracked)));
      if (!stores && expr.kind != ExprKind::Load) return;
      const ir::Expr& lvalue = expr.operand(0);
      const ObjectSet objects = facts_.pointsTo.ofLvalue(lvalue);
      if (!classes_.of(objects, stores ? objects : ObjectSet())) return;
      isPlain &= lvalue.kind != ExprKind::Variable && lvalue.type->size &&
                 !(lvalue.field && lvalue.field->isBitField) && !lvalue.type->isVolatile;
      fetches.insert(
          fetches.begin(),
          build_.evaluate(build_.call(
              "heddle_fetch_at", {build_.addressOf(&lvalue), build_.integer(lvalue.type->size.value_or(0)),
                                  build_.integer(stores ? 1 : 0), bitsOf(build_, classes_.of(objects))})));
    });
    return isPlain ? std::optional(fetches) : std::nullopt;
  }

  // ---- Placing ----

  void fetchWithin(const ir::Expr& expr, const Use& use) {
    transform::ExprEdit& edit = own_->expressions[&expr];
    edit = [build = build_, use, earlier = edit](const ir::Expr& now) {
      return build.binary(Op::Comma, fetchCall(build, use), earlier ? earlier(now) : &now);
    };
  }

  /// A block would end the lives of a declaration's variables, and of a compound literal.
  void fetchBefore(const ir::Stmt& stmt, const Use& use, const std::optional<Stmts>& finer = std::nullopt) {
    if (!use) return;
    bool hasLiteral = false;
    ir::forEachExpr(stmt,
                    [&](const ir::Expr& expr) { hasLiteral |= expr.kind == ExprKind::CompoundLiteral; });
    const bool declares = stmt.kind == StmtKind::Declare || stmt.kind == StmtKind::DeclareOther;
    if (!declares && (!hasLiteral || stmt.kind != StmtKind::Expression)) {
      Stmts statements = finer.value_or(Stmts{build_.evaluate(fetchCall(build_, use))});
      statements.push_back(&stmt);
      own_->statements[&stmt] = build_.block(statements);
      return;
    }
    const auto first = std::ranges::find_if(
        stmt.exprs, [&](const ir::Expr* each) { return each && classes_.of(facts_.effects.of(*each)); });
    if (first == stmt.exprs.end() || !ir::lengthsWrittenIn(stmt).empty() ||
        (*first)->kind == ExprKind::InitList || (*first)->type->isArray())
      keepAtHome(use);
    else
      fetchWithin(**first, use);
  }

  /// For a use that has no place of its own.
  void keepAtHome(const Use& use) { everywhere_ |= use; }

  void visit(const ir::Stmt& stmt) {
    if (loops_.contains(&stmt)) return;
    if (const ir::Expr* call = bulkCall(stmt)) {
      Use use;
      for (const ir::Expr* operand : call->operands) use |= classes_.of(facts_.effects.of(*operand));
      if (libraryCalled(*call) != "free") fills_[&stmt] = function_;
      return fetchBefore(stmt, use);
    }
    const analysis::Syntax& syntax = facts_.syntax(stmt);
    if (&stmt != function_->body && syntax.labels.empty() && !syntax.strayCase && !isOpen(stmt))
      return fetchBefore(stmt, classes_.of(facts_.effects.of(stmt)), fetchElements(stmt));
    for (const ir::Stmt* child : stmt.stmts)
      if (child && child != stmt.init()) visit(*child);
    visitHeader(stmt, !syntax.labels.empty() || syntax.strayCase);
  }

  /// A jump may enter the statement past a fetch that stands before it.
  void visitHeader(const ir::Stmt& stmt, bool mayBeEntered) {
    std::vector<const ir::Expr*> parts = stmt.exprs;
    if (stmt.init()) parts.insert(parts.end(), stmt.init()->exprs.begin(), stmt.init()->exprs.end());
    for (const ir::Stmt* own : {&stmt, stmt.init()})
      if (own) std::ranges::copy(ir::lengthsWrittenIn(*own), std::back_inserter(parts));
    std::erase(parts, nullptr);
    int calls = 0;
    for (const ir::Expr* part : parts) calls += openCallsIn(*part);
    Split found;
    for (const ir::Expr* part : parts) split(*part, calls == 1 && !stmt.isLoop(), found);
    if (stmt.isLoop() && mayBeEntered) return keepAtHome(found.late);
    if (calls > 0 || stmt.isLoop()) fetchAfterRegionsIn(stmt, found.late);
    fetchBefore(stmt, found.early |= found.late);
  }

  /// A function whose text cannot be changed finds all that it uses on rank 0 at any time.
  void instrument(const ir::Function& function) {
    const transform::Edits before = edits_;
    try {
      function_ = &function;
      own_ = &edits_.of(function);
      for (const ir::Variable* parameter : function.parameters)
        for (const ir::Expr* length : ir::lengthsOf(*parameter->type))
          keepAtHome(classes_.of(facts_.effects.of(*length)));
      visit(*function.body);
      transform::checkPrintable(build_, edits_, before);
    } catch (const transform::Declined&) {
      edits_ = before;
      std::erase_if(fills_, [&](const auto& entry) { return entry.second == &function; });
      keepAtHome(classes_.of(facts_.effects.of(*function.body)));
    }
  }

  void replaceFill(const ir::Function& function, const ir::Stmt& stmt) {
    const ir::Expr& call = *stmt.exprs[0];
    const bool copies = libraryCalled(call) == "memcpy";
    ir::Builder::Exprs classes{bitsOf(build_, classesOf(call.operand(1)))};
    if (copies) classes.push_back(bitsOf(build_, classesOf(call.operand(2))));
    const Use after = afterFills_[&stmt] |= everywhere_;
    edits_.of(function).expressions[&call] = [build = build_, copies, classes, after](const ir::Expr& now) {
      ir::Builder::Exprs arguments(now.operands.begin() + 1, now.operands.end());
      arguments.insert(arguments.end(), classes.begin(), classes.end());
      const ir::Expr* fill = build.call(copies ? "heddle_spread_memcpy" : "heddle_spread_memset", arguments);
      return after ? build.binary(Op::Comma, fill, fetchCall(build, after)) : fill;
    };
  }

  const analysis::Facts& facts_;
  const ir::Builder& build_;
  const std::vector<Region>& regions_;
  Classes& classes_;
  transform::Edits& edits_;
  std::set<const ir::Stmt*> loops_;
  std::set<const ir::Function*> closed_;
  std::set<const ir::Function*> open_;

  std::vector<Use> afterwards_;
  Use everywhere_; ///< It is fetched after every region.
  std::map<const ir::Stmt*, const ir::Function*> fills_;
  std::map<const ir::Stmt*, Use> afterFills_;
  const ir::Function* function_ = nullptr;
  transform::FunctionEdits* own_ = nullptr;
};

} // namespace

std::set<const ir::Function*> closedFunctions(const analysis::Facts& facts) {
  std::set<const ir::Function*> closed;
  for (const ir::Function* function : facts.program.functions)
    if (isCalledBack(facts, *function) ||
        (function->body && (function->isDeclaredPure || function->isDeclaredConst))) {
      closed.insert(function);
      closed.merge(facts.effects.reachedFrom(*function->body));
    }
  return closed;
}

std::vector<Use> placeFetches(const analysis::Facts& facts, const ir::Builder& build,
                              const std::vector<Region>& regions, Classes& classes, transform::Edits& edits) {
  return Fetches(facts, build, regions, classes, edits).run();
}

} // namespace heddle::distribute

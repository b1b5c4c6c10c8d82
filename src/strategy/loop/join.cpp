// Finds the joins, and where the calling thread must wait in each.
#include "strategy/loop/join.h"

#include "ir/walk.h"
#include "strategy/loop/ahead.h"
#include "transform/run.h"
#include "transform/site.h"

#include <algorithm>

namespace heddle::strategy::loop {
namespace {

using ir::StmtKind;
using Role = analysis::Scalar::Role;
using Stmts = ir::Builder::Stmts;

/// HEDDLE_MAX_JOINED.
constexpr std::size_t mostMembers = 31;
/// With their flags, these fit in HEDDLE_MAX_JOINED_PART bytes.
constexpr int mostResults = 12;
constexpr std::int64_t largestResult = 16;

bool isResult(const analysis::Scalar& scalar) {
  return scalar.role != Role::Input && scalar.role != Role::Induction && scalar.role != Role::Private;
}

class JoinFinder {
public:
  JoinFinder(const analysis::Facts& facts, const ir::Builder& build, std::vector<Sweep>& sweeps,
             const std::set<const ir::Stmt*>& taken, transform::Edits& edits)
      : facts_(facts), build_(build), taken_(taken), edits_(edits) {
    for (Sweep& sweep : sweeps) sweeps_[sweep.facts.loop.stmt] = &sweep;
    std::set<const ir::Function*> seen;
    for (const Sweep& sweep : sweeps) {
      function_ = sweep.facts.loop.function;
      if (seen.insert(function_).second) visit(*function_->body);
    }
  }

  std::vector<Join> joins;

private:
  void visit(const ir::Stmt& stmt) {
    if (taken_.contains(&stmt) || (stmt.isLoop() && tryTimeLoop(stmt))) return;
    if (stmt.kind == StmtKind::Block) findRuns(stmt.stmts, true);
    for (const ir::Stmt* child : stmt.stmts)
      if (child) visit(*child);
  }

  bool isSweep(const ir::Stmt* stmt) const { return sweeps_.contains(stmt); }
  std::size_t sweepsIn(const Stmts& statements) const {
    return std::ranges::count_if(statements, [&](const ir::Stmt* stmt) { return isSweep(stmt); });
  }

  bool mayLieBetween(const ir::Stmt& stmt) const {
    bool isFree = true;
    ir::forEachStmt(stmt, [&](const ir::Stmt& part) { isFree &= !taken_.contains(&part); });
    return isFree && isCheap(facts_, stmt);
  }

  template <class Check> static bool passes(const Check& check) {
    try {
      return check(), true;
    } catch (const transform::Declined&) {
      return false;
    }
  }

  bool tryTimeLoop(const ir::Stmt& loop) {
    const Stmts body = loop.body().kind == StmtKind::Block ? loop.body().stmts : Stmts{&loop.body()};
    const std::size_t count = sweepsIn(body);
    if (count == 0 || count > mostMembers || (loop.condition() && loop.condition()->constant == 0))
      return false;
    const auto fits = [&](const ir::Stmt* stmt) { return isSweep(stmt) || mayLieBetween(*stmt); };
    const auto isCheapPart = [&](const auto* part) { return !part || isCheap(facts_, *part); };
    if (!std::ranges::all_of(body, fits) || !std::ranges::all_of(loop.exprs, isCheapPart) ||
        !isCheapPart(loop.init()) || !passes([&] { transform::checkMovable(*function_, loop, edits_); }))
      return false;
    add({function_, &loop, body});
    return true;
  }

  /// A run gets braces of its own. If that would hide a declaration, it is tried again without them.
  void findRuns(const Stmts& statements, bool withDeclarations) {
    Stmts run;
    const auto finish = [&] {
      while (!run.empty() && !isSweep(run.back())) run.pop_back();
      if (sweepsIn(run) >= 2) {
        if (passes([&] { transform::checkRun(build_, *function_, run, edits_); }))
          add({function_, nullptr, run});
        else if (withDeclarations)
          findRuns(run, false);
      }
      run.clear();
    };
    for (const ir::Stmt* stmt : statements) {
      if (sweepsIn(run) == mostMembers) finish();
      if (isSweep(stmt) || (!run.empty() && (withDeclarations || stmt->variables.empty()) &&
                            mayLieBetween(*stmt) && !analysis::syntaxOf(*build_.block({stmt})).breaks))
        run.push_back(stmt);
      else
        finish();
    }
    finish();
  }

  void add(Join join) {
    for (const ir::Stmt* stmt : join.statements)
      if (isSweep(stmt)) join.members.push_back({sweeps_.at(stmt)});
    Uses pending;
    if (join.timeLoop) pending = usesOfMembers(join, nullptr);
    for (Join::Member& member : join.members) {
      analysis::LoopFacts& loop = sweeps_.at(member.sweep->facts.loop.stmt)->facts;
      const Uses others = usesOfMembers(join, join.timeLoop ? nullptr : &member);
      member.footprints = footprintsOf(loop, others.reads, others.writes);
      pending.add(usesOfIterations(loop));
      member.waiter = waiterAfter(join, *loop.loop.stmt, pending);
    }
    joins.push_back(std::move(join));
  }

  static Uses usesOfMembers(const Join& join, const Join::Member* except) {
    Uses uses;
    for (const Join::Member& member : join.members)
      if (&member != except) uses.add(usesOfIterations(member.sweep->facts));
    return uses;
  }

  /// Follows the calling thread from one sweep until it has handed over the next.
  const ir::Node* waiterAfter(const Join& join, const ir::Stmt& sweep, const Uses& pending) const {
    for (auto at = std::ranges::find(join.statements, &sweep) + 1;; ++at) {
      if (at == join.statements.end()) {
        if (!join.timeLoop) return nullptr;
        for (const ir::Expr* part : join.timeLoop->exprs)
          if (part && usesOf(facts_, *part).conflictsWith(pending)) return part;
        at = join.statements.begin();
      }
      const Sweep* next = isSweep(*at) ? sweeps_.at(*at) : nullptr;
      if ((next ? usesOfLaunch(facts_, next->facts, next->launch) : usesOf(facts_, **at))
              .conflictsWith(pending))
        return *at;
      if (next) return nullptr;
    }
  }

  const analysis::Facts& facts_;
  const ir::Builder& build_;
  const std::set<const ir::Stmt*>& taken_;
  transform::Edits& edits_;
  std::map<const ir::Stmt*, Sweep*> sweeps_;
  const ir::Function* function_ = nullptr;
};

} // namespace

bool hasResults(const analysis::LoopFacts& loop) { return std::ranges::any_of(loop.scalars, isResult); }

// A join has one even piece of each loop for each thread, and neither private memory nor an order for errno.
// A trace leaves out memory that an iteration allocates, though a later loop may read it.
bool mayBeJoined(const Region& region) {
  const analysis::LoopFacts& loop = region.loop;
  const ir::Stmt& stmt = *loop.loop.stmt;
  const auto isLarge = [](const analysis::Scalar& scalar) {
    return isResult(scalar) && scalar.variable->type->size > largestResult;
  };
  const auto isAliased = [&](const analysis::Access& access) {
    const analysis::Atom& base = loop.symbols[access.base];
    return base.kind == analysis::AtomKind::Address && base.variable->isUnusual;
  };
  return region.section.schedule == plan::Schedule::Block && !region.section.cores && loop.copies.empty() &&
         !loop.regroupsFloats && !loop.setsErrno && !ir::hasSideEffects(*stmt.condition()) &&
         std::ranges::count_if(loop.scalars, isResult) <= mostResults &&
         std::ranges::none_of(loop.scalars, isLarge) &&
         std::ranges::none_of(loop.trace.accesses, isAliased) &&
         (!stmt.init() || isCheap(region.facts, *stmt.init())) && !allocates(region.facts, stmt);
}

std::vector<Join> findJoins(const analysis::Facts& facts, const ir::Builder& build,
                            std::vector<Sweep>& sweeps, const std::set<const ir::Stmt*>& taken,
                            transform::Edits& edits) {
  return JoinFinder(facts, build, sweeps, taken, edits).joins;
}

} // namespace heddle::strategy::loop

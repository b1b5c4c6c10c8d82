#include "search/affine_choice.h"

#include "analysis/obstacles.h"
#include "ir/walk.h"
#include "model/platform.h"
#include "plan/place.h"
#include "search/selection.h"
#include "strategy/tasks/cost.h"

#include <algorithm>

namespace heddle::search {
namespace {

using Advice = AffineCandidate::Advice;

/// Operations below which a nest stays in the cache, and repays neither threads nor a longer build.
constexpr double leastWork = 100'000;

bool isNest(const ir::Stmt* stmt) { return analysis::loopsIn(*stmt).size() > 1; }

} // namespace

bool isMostlyParallel(const strategy::affine::Study& study) { return study.parallelShare >= 0.5; }

std::optional<int> cacheKiBFor(const Options& options) {
  return options.platform ? options.platform->cacheKiB : model::hostCacheKiB();
}

bool AffineChoice::isExcluded(const ir::Stmt& loop) const {
  const auto isSkipped = [&](const ir::Stmt* each) { return matches(options_.skip, each->location); };
  return loops_.exclusion(loop) || std::ranges::any_of(analysis::loopsIn(loop), isSkipped);
}

bool AffineChoice::callsLoops(const ir::Stmt& stmt) const {
  return facts_.effects.reaches(
      stmt, [](const ir::Function& callee) { return !analysis::loopsIn(*callee.body).empty(); });
}

/// Whether it may stand between the loops of a run.
bool AffineChoice::isPlainStep(const ir::Stmt& stmt) const {
  if (stmt.kind == ir::StmtKind::Empty) return true;
  if (stmt.kind != ir::StmtKind::Expression || !facts_.effects.of(stmt).hazards.empty()) return false;
  const analysis::Object* error = &facts_.pointsTo.object(analysis::Hidden::Errno);
  bool isPure = !callsLoops(stmt);
  ir::forEachExpr(stmt, [&](const ir::Expr& expr) {
    isPure &= expr.kind != ir::ExprKind::Statements;
    if (expr.kind != ir::ExprKind::Call) return;
    for (const analysis::Object* written : facts_.effects.of(expr).writes) isPure &= written == error;
  });
  return isPure;
}

Run AffineChoice::runFrom(const ir::Function& function,
                          const std::vector<const ir::Stmt*>& statements) const {
  // A loop whose callees have loops may make a pipeline, so a neighbour's gain must not decide for it.
  const auto joins = [&](const ir::Stmt* stmt) {
    return stmt->isLoop() ? !isExcluded(*stmt) && !callsLoops(*stmt) &&
                                findObstacles(facts_, analysis::Loop{&function, stmt}).empty()
                          : isPlainStep(*stmt);
  };
  Run run(statements.begin(), std::ranges::find_if_not(statements, joins));
  while (!run.empty() && !run.back()->isLoop()) run.pop_back();
  return run.empty() ? Run{statements.front()} : run;
}

bool AffineChoice::mayPay(const ir::Function& function, const Run& run) const {
  if (std::ranges::none_of(run, isNest)) return false;
  double work = 0;
  for (const ir::Stmt* stmt : run) {
    const strategy::tasks::Cost cost(facts_, build_, function, *stmt);
    if (!cost.isKnown()) return true;
    work += cost.typical();
  }
  return work >= leastWork;
}

/// Whether the other strategies may find threads in it.
bool AffineChoice::hasOtherThreads(const ir::Function& function, const Run& run, int depth) {
  return std::ranges::any_of(run, [&](const ir::Stmt* stmt) {
    return stmt->isLoop() &&
           (callsLoops(*stmt) || loops_.study({&function, stmt}, depth, true).refusals.empty());
  });
}

AffineCandidate AffineChoice::judge(const ir::Function& function, const Run& run, int depth) {
  if (isExcluded(*run.front())) return {};
  const std::vector<analysis::Refusal> obstacles =
      findObstacles(facts_, analysis::Loop{&function, run.front()});
  if (!obstacles.empty()) return {.refusal = obstacles.front()};
  if (!options_.force && !mayPay(function, run)) return {};
  plan::Section section{.block = plan::placeOf(function, *run.front()),
                        .strategy = plan::Strategy::Affine,
                        .forced = options_.force.has_value(),
                        .blocking = {.cacheKiB = cacheKiBFor(options_)}};
  if (run.size() > 1) section.through = plan::placeOf(function, *run.back());
  try {
    auto study = strategy::affine::study(facts_, build_, function, run, section);
    if (!options_.force && !study->gains) return {};
    if (!options_.force && !isMostlyParallel(*study) && hasOtherThreads(function, run, depth))
      return {Advice::Split};
    return {Advice::Take, std::move(section), std::move(study)};
  } catch (const transform::Declined& declined) {
    return {.advice = Advice::Split, .refusal = declined.refusal};
  }
}

const AffineCandidate& AffineChoice::study(const ir::Function& function, const Run& run, int depth) {
  const auto found = candidates_.find(run);
  return found != candidates_.end() ? found->second
                                    : candidates_.emplace(run, judge(function, run, depth)).first->second;
}

} // namespace heddle::search

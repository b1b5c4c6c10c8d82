#include "search/affine_planner.h"

#include <fmt/format.h>

namespace heddle::search {

using analysis::Refusal;
using Advice = AffineCandidate::Advice;

void AffinePlanner::planFrom(const ir::Function& function, const ir::Stmt& parent, std::size_t child,
                             int depth) {
  const ir::Stmt* first = parent.stmts[child];
  if (!first->isLoop() || realizer_.isTaken(*first) || tried_.contains(first)) return;
  const std::size_t end = parent.kind == ir::StmtKind::Block ? parent.stmts.size() : child + 1;
  std::vector<const ir::Stmt*> rest;
  for (; child < end && !realizer_.isTaken(*parent.stmts[child]); ++child)
    rest.push_back(parent.stmts[child]);
  const Run run = choice_.runFrom(function, rest);
  tried_.insert(run.begin(), run.end());
  planRun(function, run, depth);
}

void AffinePlanner::planRun(const ir::Function& function, const Run& run, int depth) {
  const AffineCandidate& candidate = choice_.study(function, run, depth);
  const std::optional<Refusal> refusal =
      candidate.advice == Advice::Take ? take(run, candidate) : candidate.refusal;
  if (refusal && refusal->reason == analysis::Reason::OverBudget)
    realizer_.noteFallback(
        *run.front(), run.size() > 1
                          ? fmt::format("each loop is taken alone: with the loops down to line {}, {}",
                                        run.back()->location.line, refusal->message)
                          : "it is left to the other strategies: as an affine nest, " + refusal->message);
  if (run.size() == 1) {
    if (refusal) refusals_.emplace(run.front(), *refusal);
  } else if (refusal || candidate.advice == Advice::Split) {
    for (const ir::Stmt* stmt : run)
      if (stmt->isLoop()) planRun(function, {stmt}, depth);
  }
}

/// Returns why not, if its code cannot be made.
std::optional<Refusal> AffinePlanner::take(const Run& run, const AffineCandidate& candidate) {
  try {
    if (!isSketch_) realizer_.addAffine(*candidate.study, candidate.section);
  } catch (const transform::Declined& declined) {
    return declined.refusal;
  }
  for (const ir::Stmt* stmt : run) {
    if (stmt->isLoop()) loops_.insert(stmt);
    if (isMostlyParallel(*candidate.study)) context_.markParallel(*stmt, *run.front());
  }
  return std::nullopt;
}

std::optional<Refusal> AffinePlanner::whyNot(const ir::Stmt& loop) const {
  const auto found = refusals_.find(&loop);
  return found == refusals_.end() ? std::nullopt : std::optional(found->second);
}

} // namespace heddle::search

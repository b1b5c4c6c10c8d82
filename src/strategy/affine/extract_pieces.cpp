// Gathers parts into statements. Those that hand each other values in scalars become one, so that the
// scalars need no memory:
//
//     int at = i * n + j;          vanishes: `at` is bound
//     double t = a[at] + b[at];    one statement,
//     c[at] = t * t;               with this
#include "ir/walk.h"
#include "strategy/affine/extraction.h"

#include <algorithm>

namespace heddle::strategy::affine {

using namespace analysis;

namespace {

class Grouper {
public:
  explicit Grouper(const Extraction& region) : region_(region) {}

  Grouping result;

  void gather(const Part& part) {
    if (part.kind == Part::Kind::Text) return add(std::span(&part, 1));
    if (part.kind == Part::Kind::Block) return gatherBlock(part.children);
    for (const ir::Expr* expr : part.text->exprs)
      if (expr)
        ir::forEachExpr(*expr, [&](const ir::Expr& each) {
          if (const ir::Variable* variable = ir::assignedVariable(each)) result.setByHeaders.insert(variable);
        });
    if (part.kind == Part::Kind::Loop) positions_.push_back(0);
    for (const Part& child : part.children) gather(child);
    if (part.kind != Part::Kind::Loop) return;
    positions_.pop_back();
    ++positions_.back();
  }

private:
  std::span<const Access> accessesOf(const Part& part) const {
    return std::span(region_.trace.accesses)
        .subspan(part.visit->firstAccess, part.visit->endAccess - part.visit->firstAccess);
  }

  bool isCarried(const ir::Variable* variable) const {
    return region_.changing.contains(variable) && !region_.bound.contains(variable);
  }

  /// Whether it does nothing but declare scalars and compute bound ones.
  bool isIdle(const Part& part) const {
    const ir::Stmt& stmt = *part.visit->stmt;
    const auto isChanging = [&](const ir::Variable* variable) {
      return region_.changing.contains(variable) || region_.walked.hoisted.contains(variable);
    };
    const auto isBound = [&](const ir::Variable* variable) { return region_.bound.contains(variable); };
    if (!std::ranges::all_of(part.syntax.declared, isChanging)) return false;
    if (stmt.kind == ir::StmtKind::Declare &&
        std::ranges::count(stmt.exprs, nullptr) == std::ssize(stmt.exprs))
      return true;
    return std::ranges::all_of(part.syntax.assigned, isBound) &&
           std::ranges::none_of(accessesOf(part), &Access::isWrite) &&
           region_.facts.effects.of(stmt).writes.empty();
  }

  void add(std::span<const Part> parts) {
    Piece piece{.positions = positions_, .instances = region_.nest.affine->universe()};
    const bool hasGlue = std::ranges::any_of(parts.subspan(1), &Part::isGlued);
    for (const Part& part : parts) {
      const auto isNamedSoFar = [&](const ir::Variable* variable) {
        return piece.syntax.named.contains(variable) || piece.syntax.declared.contains(variable);
      };
      if (!hasGlue && isIdle(part) && std::ranges::none_of(part.syntax.assigned, isNamedSoFar)) continue;
      piece.parts.push_back(&part);
      piece.syntax.named.insert(part.syntax.named.begin(), part.syntax.named.end());
      piece.syntax.assigned.insert(part.syntax.assigned.begin(), part.syntax.assigned.end());
      piece.syntax.declared.insert(part.syntax.declared.begin(), part.syntax.declared.end());
    }
    if (piece.parts.empty()) return;
    result.pieces.push_back(std::move(piece));
    ++positions_.back();
  }

  /// The one floating-point element that it writes, or null.
  const Access* soleWrite(const Part& part) const {
    const std::span<const Access> all = accessesOf(part);
    if (part.text->kind != ir::StmtKind::Expression || std::ranges::count_if(all, &Access::isWrite) != 1)
      return nullptr;
    const Access& write = *std::ranges::find_if(all, &Access::isWrite);
    return write.where->type->isFloat() ? &write : nullptr;
  }

  /// Whether two neighbours are best run together, though no scalar ties them.
  bool areAlike(const Part& a, const Part& b) const {
    const auto onlyResets = [&](const Part& part) {
      return part.kind == Part::Kind::Text && accessesOf(part).empty() && part.exposed.empty() &&
             !isIdle(part);
    };
    const Access *first = soleWrite(a), *second = soleWrite(b);
    return (onlyResets(a) && onlyResets(b)) ||
           (first && second && first->base == second->base && first->offset == second->offset);
  }

  /// The first of `run` that must be in one statement with its last.
  std::size_t firstTied(std::span<const Part> run) const {
    const std::size_t last = run.size() - 1;
    const Part& part = run[last];
    std::size_t first = last > 0 && (part.isGlued || areAlike(run[last - 1], part)) ? last - 1 : last;
    for (const ir::Variable* variable : part.syntax.named) {
      if (!isCarried(variable)) continue;
      // Where the value that it reads comes from.
      for (std::size_t i = last; part.exposed.contains(variable) && i-- > 0;) {
        if (run[i].syntax.assigned.contains(variable)) first = std::min(first, i);
        if (run[i].killed.contains(variable)) break;
      }
      // Where the value that it leaves is read, in the next iteration.
      for (std::size_t i = 0; part.syntax.assigned.contains(variable) && i < last; ++i) {
        if (run[i].exposed.contains(variable)) first = std::min(first, i);
        if (run[i].killed.contains(variable)) break;
      }
    }
    return first;
  }

  void gatherBlock(std::span<const Part> parts) {
    std::vector<std::size_t> starts;
    std::size_t run = 0; // Where the parts without loops begin.
    for (std::size_t i = 0; i < parts.size(); ++i) {
      const std::size_t first = parts[i].hasLoops ? i : run + firstTied(parts.subspan(run, i + 1 - run));
      if (parts[i].hasLoops) run = i + 1;
      starts.push_back(i);
      while (starts.back() > first) starts.pop_back();
    }
    starts.push_back(parts.size());
    for (std::size_t i = 0; i + 1 < starts.size(); ++i) {
      const std::span<const Part> tied = parts.subspan(starts[i], starts[i + 1] - starts[i]);
      if (tied.size() == 1)
        gather(tied[0]);
      else
        add(tied);
    }
  }

  const Extraction& region_;
  std::vector<int> positions_{0};
};

} // namespace

Stmts Piece::text() const {
  Stmts all;
  all.reserve(parts.size());
  for (const Part* part : parts) all.push_back(part->text);
  return all;
}

Grouping groupParts(const Extraction& region) {
  Grouper grouper(region);
  grouper.gather(region.root);
  return std::move(grouper.result);
}

} // namespace heddle::strategy::affine

// What a statement costs, and what its library calls mean for a nest.
#include "ir/walk.h"
#include "strategy/affine/extraction.h"

#include <algorithm>
#include <array>
#include <fmt/format.h>

namespace heddle::strategy::affine {

using namespace analysis;

namespace {

constexpr double typicalTrips = 100;
constexpr std::int64_t mostUnrolled = 8;
constexpr double costliestInstruction = 8;

/// Functions that fail in only one way, by the value that they then give errno.
constexpr std::array<std::string_view, 6> setDomainError{"sqrt", "sqrtf", "sin", "sinf", "cos", "cosf"};
constexpr std::array<std::string_view, 6> setRangeError{"exp", "expf", "exp2", "exp2f", "hypot", "hypotf"};

using LibraryVisitor =
    std::function<void(const ir::Expr& call, std::string_view name, const LibraryFunction&)>;

/// In `stmt`, and in the functions that it leads to.
void forEachLibraryCall(const Facts& facts, const ir::Stmt& stmt, const LibraryVisitor& visit) {
  const auto onExpr = [&](const ir::Expr& expr) {
    if (expr.kind != ir::ExprKind::Call) return;
    for (const ir::Function* callee : facts.pointsTo.callees(expr))
      if (const LibraryFunction* known =
              callee && !callee->body ? facts.library.find(*callee, expr) : nullptr)
        visit(expr, libraryName(*callee), *known);
  };
  ir::forEachExpr(stmt, onExpr);
  for (const ir::Function* callee : facts.effects.reachedFrom(stmt)) ir::forEachExpr(*callee->body, onExpr);
}

double operationsOf(const Work& work) {
  double sum = work.operations;
  for (const Work::Repeat& repeat : work.loops) {
    const std::optional<std::int64_t> trips = repeat.trips ? repeat.trips->constant() : std::nullopt;
    sum += repeat.chance * (trips ? double(*trips) : typicalTrips) * operationsOf(repeat.body);
  }
  return sum;
}

bool unrolls(const Work& work) {
  return !work.isGuess && std::ranges::all_of(work.loops, [](const Work::Repeat& repeat) {
    return repeat.trips && !repeat.mayStopEarly &&
           repeat.trips->constant().value_or(INT64_MAX) <= mostUnrolled && unrolls(repeat.body);
  });
}

} // namespace

void weigh(const Facts& facts, const Piece& piece, Statement& statement) {
  double operations = 0;
  for (const Part* part : piece.parts) {
    operations += operationsOf(part->visit->work);
    statement.isStraight &= unrolls(part->visit->work);
    forEachLibraryCall(facts, *part->visit->stmt,
                       [&](const ir::Expr&, std::string_view, const LibraryFunction& known) {
                         statement.isStraight &= known.cost <= costliestInstruction;
                       });
  }
  statement.operations = std::max(operations, 1.0);
}

void checkLibraryCalls(const Facts& facts, const LoopFacts& loop) {
  bool mayBeDomain = true, mayBeRange = true;
  forEachLibraryCall(
      facts, *loop.loop.stmt, [&](const ir::Expr& call, std::string_view name, const LibraryFunction& known) {
        // The trace leaves such memory out.
        if (known.allocates || known.allocatesInto || name == "free")
          notAffine("it allocates or frees memory", call.location, std::string(name));
        if (!loop.setsErrno || std::ranges::count(known.writesHidden, Hidden::Errno) == 0) return;
        mayBeDomain &= std::ranges::count(setDomainError, name) > 0;
        mayBeRange &= std::ranges::count(setRangeError, name) > 0;
        if (!mayBeDomain && !mayBeRange)
          notAffine(fmt::format("the program may read errno, and what '{}' leaves there depends on the order",
                                name),
                    call.location, std::string(name));
      });
}

} // namespace heddle::strategy::affine

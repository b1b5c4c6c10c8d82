#include "transform/borders.h"

#include "ir/lexing.h"
#include "ir/printable.h"
#include "ir/rewrite.h"
#include "ir/walk.h"
#include "transform/borders_interior.h"

#include <algorithm>

namespace heddle::transform {
namespace {

using ir::Op;
using ir::StmtKind;
using Extent = Interior::Extent;

constexpr std::int64_t longestShortLoop = 32;
constexpr std::int64_t fewestIterations = 8; ///< That pay for a test of the corners, or fill a vector.
constexpr int largestLoop = 600;             ///< In expression nodes, like the next.
constexpr int mostGrowth = 4000;

int sizeOf(const ir::Stmt& stmt) {
  int size = 0;
  ir::forEachExpr(stmt, [&](const ir::Expr&) { ++size; });
  return size;
}

/// Whether `interior` declares a variable that only the removed conditions and branches read.
bool leavesUnread(const ir::Stmt& interior) {
  analysis::VariableSet unread = analysis::syntaxOf(interior).declared;
  std::erase_if(unread, [](const ir::Variable* variable) { return !variable->location; });
  std::map<const ir::Variable*, int> reads;
  ir::forEachExpr(interior, [&](const ir::Expr& expr) {
    if (expr.kind == ir::ExprKind::Variable || expr.kind == ir::ExprKind::CompoundLiteral)
      ++reads[expr.variable];
    if (expr.kind == ir::ExprKind::Assign || expr.kind == ir::ExprKind::Increment)
      --reads[analysis::rootVariable(expr.operand(0))];
  });
  return std::ranges::any_of(unread, [&](const ir::Variable* variable) { return reads[variable] == 0; });
}

class Splitter {
public:
  Splitter(const analysis::Facts& facts, const ir::Builder& build, const ir::Function& function)
      : facts_(facts), build_(build), function_(function) {}

  const ir::Stmt* visit(const ir::Stmt& stmt) {
    if (!stmt.source().location) return &stmt;
    if (const ir::Stmt* split = stmt.kind == StmtKind::For && !stmt.origin ? trySplit(stmt) : nullptr)
      return split;
    std::vector<const ir::Stmt*> children = stmt.stmts;
    for (const ir::Stmt*& child : children)
      if (child) child = visit(*child);
    return ir::withChildren(build_.program, stmt, stmt.exprs, std::move(children));
  }

private:
  /// The number of iterations, if that is a small constant.
  std::optional<std::int64_t> shortTrips(const ir::Stmt& loop) const {
    const Meaning meaning = [&](const ir::Variable& variable) {
      const std::optional<std::int64_t> value = facts_.constant(variable);
      if (value) return combine(Linear{}, *value, Linear{{}, 1});
      const bool isFixed =
          variable.isLocal() && facts_.isPlain(variable) && !facts_.syntax(loop).assigned.contains(&variable);
      return isFixed ? itself(variable) : std::nullopt;
    };
    const std::optional<Counted> counted = asCounted(facts_, loop);
    const std::optional<Span> span = counted ? spanOf(*counted, meaning) : std::nullopt;
    const std::optional<Linear> width = span ? combine(span->greatest, -1, span->least) : std::nullopt;
    if (!width || !width->terms.empty() || width->constant < 0) return std::nullopt;
    const std::int64_t trips = width->constant / std::abs(counted->step) + 1;
    return trips <= longestShortLoop ? std::optional(trips) : std::nullopt;
  }

  /// How often the innermost body runs, if the loops are short and have only declarations between them.
  std::int64_t windowSize(const ir::Stmt& stmt) const {
    if (stmt.isLoop()) return shortTrips(stmt).value_or(0) * windowSize(stmt.body());
    if (analysis::loopsIn(stmt).empty()) return 1;
    const bool isPerfect =
        stmt.kind == StmtKind::Block &&
        std::ranges::count(stmt.stmts, StmtKind::Declare, &ir::Stmt::kind) + 1 == std::ssize(stmt.stmts);
    return isPerfect ? std::min(windowSize(*stmt.stmts.back()), fewestIterations) : 0;
  }

  bool canCopy(const ir::Stmt& loop) const {
    return loop.spelling && loop.spelling.argumentDepth == 0 && ir::directivesIn(loop.spelling).empty() &&
           !ir::namesLooseDeclaration(loop) && ir::whyTextCannotMove(function_, loop).empty() &&
           sizeOf(loop) <= std::min(largestLoop, room_) &&
           std::ranges::all_of(facts_.syntax(loop).declared, &ir::Variable::isLocal);
  }

  const ir::Stmt* trySplit(const ir::Stmt& loop) {
    const std::optional<Counted> counted = asCounted(facts_, loop);
    if (!counted || !canCopy(loop)) return nullptr;
    const bool isWindow = windowSize(loop) >= fewestIterations;
    const bool isRow = !shortTrips(loop) && counted->step == 1 && !facts_.syntax(loop.body()).breaks &&
                       std::ranges::all_of(analysis::loopsIn(loop.body()), [&](const ir::Stmt* inner) {
                         return shortTrips(*inner).has_value();
                       });
    if (!isWindow && !isRow) return nullptr;
    const Interior interior(facts_, build_, function_, loop, *counted, isRow ? Extent::Range : Extent::Whole);
    if (interior.margins.empty() || leavesUnread(*interior.body)) return nullptr;
    const ir::Stmt* split = isRow ? splitRange(loop, interior) : addVersion(loop, interior);
    if (!split || ir::firstUnprintable(*split)) return nullptr;
    room_ -= sizeOf(*split) - sizeOf(loop);
    return split;
  }

  /// In 64 bits.
  const ir::Expr* valueOf(const Linear& value, const Interior& interior) const {
    const ir::Expr* sum = nullptr;
    const auto add = [&](std::int64_t sign, const ir::Expr* term) {
      sum = sum        ? build_.binary(sign < 0 ? Op::Subtract : Op::Add, sum, term)
            : sign < 0 ? build_.unary(Op::Negate, term)
                       : term;
    };
    for (const auto& [variable, factor] : value.terms) {
      const ir::Expr* term = interior.references.at(variable);
      if (!sum || std::abs(factor) != 1) term = build_.cast(build_.types.wideType, term);
      add(factor,
          std::abs(factor) == 1 ? term : build_.binary(Op::Multiply, build_.integer(std::abs(factor)), term));
    }
    if (!sum || value.constant != 0) add(value.constant, build_.integer(std::abs(value.constant)));
    return sum;
  }

  /// `margin >= 0`, written as `x >= 1` or `x <= 7`.
  const ir::Expr* testOf(const Linear& margin, const Interior& interior) const {
    const std::int64_t sign = margin.terms.begin()->second > 0 ? 1 : -1;
    return build_.binary(sign > 0 ? Op::GreaterEqual : Op::LessEqual,
                         valueOf(*combine(Linear{}, sign, Linear{margin.terms}), interior),
                         build_.integer(-sign * margin.constant));
  }

  /// GCC unrolls a short loop before it would vectorize it. A floating-point sum gains nothing from waiting.
  const ir::Stmt* keepRolled(const ir::Stmt& loop, std::int64_t trips) const {
    bool sumsFloats = false;
    ir::forEachExpr(loop, [&](const ir::Expr& expr) {
      sumsFloats |= expr.kind == ir::ExprKind::Assign && expr.op != Op::None && expr.type->isFloat();
    });
    const bool fillsVector = trips >= fewestIterations && analysis::loopsIn(loop.body()).empty();
    return fillsVector && !sumsFloats ? build_.pragma("GCC unroll 1", {}, &loop) : &loop;
  }

  /// GCC does not see that `for (x = 8 * b; x < 8 * b + 8; x++)` has 8 trips, so they are counted apart.
  const ir::Stmt* withPlainTrips(const ir::Stmt& stmt) const {
    const std::optional<std::int64_t> trips = stmt.isLoop() ? shortTrips(stmt.source()) : std::nullopt;
    if (!trips) return &stmt;
    const Counted counted = *asCounted(facts_, stmt.source());
    if (counted.bound->constant) return keepRolled(stmt, *trips);
    const ir::Variable& done = build_.variable("heddle_trips_" + counted.counter->name, build_.types.intType);
    const ir::Stmt* loop = build_.forLoop(
        stmt.init(), build_.binary(Op::Less, build_.ref(done), build_.integer(*trips)),
        build_.binary(Op::Comma, stmt.step(), build_.increment(build_.ref(done))), &stmt.body());
    return build_.block({build_.declare(done, build_.integer(0)), keepRolled(*loop, *trips)});
  }

  const ir::Stmt* addVersion(const ir::Stmt& loop, const Interior& interior) const {
    ir::Builder::Exprs tests;
    for (const Linear& margin : interior.margins) tests.push_back(testOf(margin, interior));
    const ir::Stmt* inside = ir::rewrite(
        build_.program, *ir::withChildren(build_.program, loop, loop.exprs, {interior.body, loop.init()}),
        {.onStmt = [&](const ir::Stmt& stmt) { return withPlainTrips(stmt); }});
    if (leavesUnread(*inside)) return nullptr;
    return build_.ifThen(
        build_.chain(Op::And, tests),
        build_.block(inside->kind == StmtKind::Block ? inside->stmts : ir::Builder::Stmts{inside},
                     "heddle: no iteration meets a border."),
        &loop);
  }

  const ir::Stmt* splitRange(const ir::Stmt& loop, const Interior& interior) const {
    const ir::Variable* counter = interior.span->counter;
    const auto limits = [&](const Linear& margin) { return margin.coefficient(counter) != 0; };
    if (std::ranges::none_of(interior.margins, limits)) return nullptr;
    const ir::Expr* at = build_.ref(*counter);
    const ir::Expr* from = build_.ref(build_.variable("heddle_from", build_.types.wideType));
    const ir::Expr* to = build_.ref(build_.variable("heddle_to", build_.types.wideType));
    const auto clip = [&](const ir::Expr* end, Op beyond, const ir::Expr* limit) {
      return build_.ifThen(build_.binary(beyond, end, limit), build_.set(end, limit));
    };
    Linear end = interior.span->greatest;
    ++end.constant;
    ir::Builder::Stmts ends{build_.declare(*from->variable, at),
                            build_.declare(*to->variable, valueOf(end, interior))};
    for (Linear margin : interior.margins) {
      const std::int64_t factor = margin.coefficient(counter);
      margin.terms.erase(counter);
      if (factor > 0)
        ends.push_back(clip(from, Op::Less, valueOf(*combine(Linear{}, -1, margin), interior)));
      else if (factor < 0)
        ends.push_back(clip(to, Op::Greater, valueOf(Linear{margin.terms, margin.constant + 1}, interior)));
      else
        ends.push_back(build_.ifThen(build_.unary(Op::Not, testOf(margin, interior)), build_.set(to, at)));
    }
    // A loop that runs up to INT_MAX may yet return in time.
    const ir::Expr* fits = build_.binary(Op::LessEqual, to, build_.integer(INT32_MAX));
    const auto upTo = [&](const ir::Expr* limit, const ir::Stmt* body) {
      const ir::Expr* test = build_.binary(Op::Less, at, build_.cast(build_.types.intType, limit));
      return build_.forLoop(nullptr, test, loop.step(), body);
    };
    ends.push_back(build_.ifThen(build_.binary(Op::And, build_.binary(Op::Less, from, to), fits),
                                 build_.block({upTo(from, &loop.body()), upTo(to, interior.body)})));
    return build_.block({loop.init(), build_.block(ends),
                         ir::withChildren(build_.program, loop, loop.exprs, {&loop.body(), nullptr})},
                        "heddle: no iteration in [heddle_from, heddle_to) meets a border.");
  }

  const analysis::Facts& facts_;
  const ir::Builder& build_;
  const ir::Function& function_;
  int room_ = mostGrowth;
};

} // namespace

const ir::Stmt* splitBorders(const analysis::Facts& facts, const ir::Builder& build,
                             const ir::Function& function, const ir::Stmt& code) {
  if (function.unit->wrapsSigned) return &code;
  const ir::Stmt* split = Splitter(facts, build, function).visit(code);
  return ir::firstUnprintable(*split) ? &code : split;
}

} // namespace heddle::transform

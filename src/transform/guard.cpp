#include "transform/guard.h"

#include <algorithm>
#include <fmt/format.h>
#include <fmt/ranges.h>

namespace heddle::transform {
namespace {

using analysis::Guards;
using analysis::Span;
using ir::Op;

class GuardBuilder {
public:
  GuardBuilder(const ir::Builder& build, Evaluator& evaluate, Reach& reach, bool inPlainC)
      : build_(build), evaluate_(evaluate), reach_(reach), inPlainC_(inPlainC) {}

  const ir::Expr* apart(const Guards::Apart& guard) {
    const Span &a = guard.a, &b = guard.b;
    const auto endsBefore = [&](const Span& x, const Span& y) {
      return evaluate_.test(atLeast(y.extent.begin + y.base, x.extent.end + x.base));
    };
    const ir::Expr* ranges =
        inPlainC_ ? build_.binary(Op::Or, endsBefore(a, b), endsBefore(b, a))
                  : build_.call("heddle_apart", {pointer(a), number(a.extent.begin), number(a.extent.end),
                                                 pointer(b), number(b.extent.begin), number(b.extent.end)});
    if (guard.orIfEqual.isFalse()) return ranges;
    const ir::Type* address = build_.pointerTo(build_.asConst(build_.types.voidType));
    const ir::Expr* same =
        build_.binary(Op::Equal, build_.cast(address, pointer(a)), build_.cast(address, pointer(b)));
    return build_.binary(
        Op::Or, ranges,
        guard.orIfEqual.isTrue() ? same : build_.binary(Op::And, same, evaluate_.test(guard.orIfEqual)));
  }

  void distinct(const Guards::Distinct& guard, ir::Builder::Exprs& tests) {
    if (guard.onHeap) tests.push_back(build_.call("heddle_distinct", {pointer(guard.a), pointer(guard.b)}));
    for (const ir::Variable* variable : guard.variables) {
      const auto outside = [&](const Span& span) {
        return build_.call("heddle_apart", {pointer(span), number(0), number(1), reach_.addressOf(*variable),
                                            number(0), number(*variable->type->size + 1)});
      };
      tests.push_back(build_.binary(Op::Or, outside(guard.a), outside(guard.b)));
    }
  }

  /// Whether the slots lie in the allocation that the table points into, which is looked up into `found`.
  const ir::Expr* slotsAreAllocated(const ir::Variable& found, const Span& span) {
    const auto bound = [&](const char* name) { return build_.named(found.name + "." + name); };
    const ir::Expr* find =
        build_.call("heddle_private_allocation", {build_.addressOf(build_.ref(found)), pointer(span),
                                                  build_.named("HEDDLE_SCRATCH"), number(0)});
    return build_.binary(
        Op::Comma, find,
        build_.binary(Op::And, build_.binary(Op::LessEqual, bound("heddle_begin"), number(span.slots->begin)),
                      build_.binary(Op::GreaterEqual, bound("heddle_end"), number(span.slots->end))));
  }

  const ir::Expr* describeRows(const ir::Expr* slot, const Span& span) {
    const analysis::Extent slots = span.slots.value_or(analysis::Extent{});
    const ir::Expr* count = number(1);
    if (span.slots)
      count =
          build_.binary(Op::Divide, evaluate_.widened(number(slots.end - slots.begin + span.slotStride - 1)),
                        number(span.slotStride));
    return build_.call("heddle_rows_at",
                       {slot, evaluate_.pointer(span.base, slots.begin), count, number(span.slotStride),
                        number(span.extent.begin), number(span.extent.end), number(span.isWritten ? 1 : 0)});
  }

private:
  const ir::Expr* pointer(const Span& span) { return evaluate_.pointer(span.base); }
  const ir::Expr* number(const analysis::Poly& poly) { return evaluate_.number(poly); }

  const ir::Builder& build_;
  Evaluator& evaluate_;
  Reach& reach_;
  const bool inPlainC_;
};

} // namespace

Guard buildGuard(const analysis::LoopFacts& loop, const ir::Builder& build, Evaluator& evaluate, Reach& reach,
                 bool inPlainC) {
  const Guards& guards = loop.guards;
  GuardBuilder builder(build, evaluate, reach, inPlainC);
  Guard guard{.needsRuntime = !guards.rows.empty() || !guards.objects.empty()};
  ir::Builder::Exprs first, tests;
  for (const analysis::Cond& part : loop.symbols.simplify(guards.loadable).conjuncts())
    first.push_back(evaluate.test(part));
  for (const analysis::Cond& part : loop.symbols.simplify(guards.inputs).conjuncts())
    tests.push_back(evaluate.test(part));
  for (const Guards::Apart& range : guards.ranges) tests.push_back(builder.apart(range));
  for (const Guards::Distinct& objects : guards.objects) builder.distinct(objects, tests);
  if (std::ranges::any_of(guards.rows, &Span::needsRecord)) {
    const ir::Variable& found = build.variable("heddle_allocation", build.namedType("heddle_private"));
    guard.allocation = build.declare(found);
    for (const Span& span : guards.rows)
      if (span.needsRecord) tests.push_back(builder.slotsAreAllocated(found, span));
  }
  if (!guards.rows.empty()) {
    const auto count = std::int64_t(guards.rows.size());
    const ir::Variable& tables =
        build.variable("heddle_tables", build.arrayOf(build.namedType("heddle_rows"), count));
    guard.tables = build.declare(tables);
    for (std::int64_t i = 0; i < count; ++i)
      tests.push_back(builder.describeRows(build.addressOf(build.index(build.ref(tables), build.integer(i))),
                                           guards.rows[i]));
    tests.push_back(build.call("heddle_rows_apart", {build.ref(tables), build.integer(count)}));
  }
  for (const ir::Builder::Exprs& more : {evaluate.signChecks(), tests})
    first.insert(first.end(), more.begin(), more.end());
  guard.holds = build.chain(Op::And, first);
  return guard;
}

std::vector<std::string> describeGuards(const analysis::LoopFacts& loop) {
  const Guards& guards = loop.guards;
  std::vector<std::string> phrases;
  std::set<std::string> guarded, tables;
  for (const analysis::Dependence& edge : loop.dependences)
    if (edge.cure == analysis::Dependence::Cure::Guard && edge.from.name == edge.to.name)
      guarded.insert(edge.from.name);
  phrases.reserve(phrases.size() + guarded.size());
  for (const std::string& name : guarded)
    phrases.push_back(fmt::format("iterations touch different parts of '{}'", name));
  if (!loop.symbols.simplify(loop.trace.assumptions).isTrue()) phrases.emplace_back("no counter wraps");
  for (const Guards::Apart& range : guards.ranges)
    phrases.push_back(fmt::format("'{}' and '{}' do not overlap{}", range.a.name, range.b.name,
                                  range.orIfEqual.isFalse() ? "" : ", or are the same"));
  for (const Guards::Distinct& objects : guards.objects)
    phrases.push_back(
        fmt::format("'{}' and '{}' lead into different objects", objects.a.name, objects.b.name));
  for (const Span& span : guards.rows) tables.insert("'" + span.name + "'");
  if (!tables.empty())
    phrases.push_back(fmt::format("the rows of {} do not overlap", fmt::join(tables, ", ")));
  std::set<std::string> seen;
  std::erase_if(phrases, [&](const std::string& phrase) { return !seen.insert(phrase).second; });
  return phrases;
}

} // namespace heddle::transform

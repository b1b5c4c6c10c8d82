// Lowers a loop to one `#pragma omp parallel for` above the user's own text, where OpenMP can say it exactly.
#include "ir/lexing.h"
#include "ir/printable.h"
#include "ir/walk.h"
#include "strategy/loop/header.h"
#include "transform/guard.h"

#include <algorithm>
#include <fmt/format.h>
#include <fmt/ranges.h>

namespace heddle::strategy::loop {
namespace {

using analysis::AtomId;
using analysis::AtomKind;
using analysis::Scalar;
using ir::Op;
using Role = Scalar::Role;

/// OpenMP keeps private copies on the threads' stacks.
constexpr std::int64_t largestPrivate = 1 << 16;
constexpr double leastWork = 100'000;

[[noreturn]] void decline(std::string why) {
  throw transform::Declined{
      {.reason = analysis::Reason::NotOpenMp, .message = std::move(why), .remedy = "use 'emit=threads'"}};
}

std::string reduction(Op op) {
  static const std::map<Op, std::string_view> names{
      {Op::Add, "+"},         {Op::Multiply, "*"},  {Op::BitAnd, "&"},
      {Op::BitOr, "|"},       {Op::BitXor, "^"},    {Op::Less, "min"},
      {Op::LessEqual, "min"}, {Op::Greater, "max"}, {Op::GreaterEqual, "max"},
      {Op::And, "&&"},        {Op::Or, "||"}};
  return fmt::format("reduction({}: ", names.at(op));
}

class OpenMpLowering {
public:
  OpenMpLowering(const Region& region, const ir::Builder& build, transform::Edits& edits)
      : region_(region), loop_(region.loop), stmt_(*loop_.loop.stmt), build_(build), edits_(edits),
        reach_(region.facts, loop_.loop, build, edits),
        evaluate_(region.facts, loop_, build, reach_, build.portable(build.types.wideType)) {}

  void run() {
    checkProgram();
    const Scalar& counter = canonicalCounter();
    for (const Scalar& scalar : loop_.scalars)
      if (&scalar != &counter) addScalar(scalar);
    for (const analysis::Copy& copy : loop_.copies) addCopy(copy);
    checkSpelling(*counter.variable);
    checkFirstValue();

    std::string text = "omp parallel for";
    if (region_.section.schedule != plan::Schedule::Block)
      text += region_.section.schedule == plan::Schedule::Cyclic ? " schedule(static, 1)"
                                                                 : " schedule(monotonic: dynamic, {})";
    if (region_.section.cores) text += fmt::format(" num_threads({})", *region_.section.cores);
    ir::Builder::Exprs operands;
    if (region_.section.schedule == plan::Schedule::Dynamic)
      operands.push_back(build_.integer(
          std::clamp<std::int64_t>(std::int64_t(4000 / region_.estimate.typicalIteration()), 1, 256)));
    for (const auto& [head, names] : clauses_) text += fmt::format(" {}{})", head, fmt::join(names, ", "));
    if (const ir::Expr* test = condition(*counter.variable)) {
      text += " if({})";
      operands.push_back(test);
    }
    edits_.of(*loop_.loop.function).statements[&stmt_] = build_.pragma(text, operands, &stmt_);
  }

private:
  void checkProgram() const {
    if (const std::string why = ir::whyTextCannotMove(*loop_.loop.function, stmt_); !why.empty())
      decline("it " + why);
    if (loop_.loop.function->unit->hasOpenMpPragmas)
      decline("its file has OpenMP pragmas of its own, which would come to life");
    if (loop_.regroupsFloats)
      decline("OpenMP would make its floating-point sum depend on the number of threads");
    if (loop_.setsErrno && region_.facts.effects.readsErrno())
      decline("it may set errno, which the program may read");
    for (const char* name :
         {"fork", "fesetround", "fesetenv", "feupdateenv", "fetestexcept", "fegetexceptflag"})
      if (region_.facts.effects.findLibraryCall(name))
        decline(fmt::format("the program calls '{}', which OpenMP's threads do not follow", name));
  }

  const Scalar& canonicalCounter() const {
    const Scalar* counter = stmt_.init() && stmt_.step() ? simpleCounter(loop_) : nullptr;
    const ir::Stmt* init = stmt_.init();
    const bool isSet =
        counter && init->exprs.size() == 1 && init->exprs[0] &&
        !ir::hasSideEffects(init->variables.empty() ? *init->exprs[0]->operands.back() : *init->exprs[0]) &&
        (init->variables.empty()
             ? ir::assignedVariable(*init->exprs[0]) == counter->variable && init->exprs[0]->op == Op::None
             : init->variables[0] == counter->variable);
    const bool isStepped = isSet && ir::assignedVariable(*stmt_.step()) == counter->variable &&
                           stmt_.step()->op != Op::None &&
                           !region_.facts.syntax(stmt_.body()).assigned.contains(counter->variable);
    // OpenMP converts the bound to the counter's type.
    if (!isStepped || stmt_.condition()->operand(0).type->size != counter->variable->type->size ||
        stmt_.condition()->operand(0).type->isSigned != counter->variable->type->isSigned)
      decline("its header is not of the form 'for (i = first; i < bound; i += step)' in one type");
    if (!counter->variable->isLocal() || region_.facts.liveAfter(loop_.loop).contains(counter->variable))
      decline(fmt::format("its counter '{}' may be read afterwards", counter->variable->name));
    return *counter;
  }

  /// GCC allows no parentheses around the test, the first assignment or its target. A macro may hide some.
  void checkSpelling(const ir::Variable& counter) const {
    const auto textOf = [](const ir::Expr& expr) { return expr.spelling ? expr.spelling.text() : ""; };
    const std::string_view test = textOf(*stmt_.condition());
    const ir::Stmt& init = *stmt_.init();
    if (ir::isParenthesized(test) || test.find_first_of("<>") == std::string_view::npos ||
        (init.variables.empty() && ir::firstWord(textOf(*init.exprs[0])) != counter.name))
      decline("a part of its header is in parentheses or comes from a macro");
  }

  /// Each thread may evaluate it, with its own copies and while others have begun.
  void checkFirstValue() const {
    const ir::Stmt& init = *stmt_.init();
    const ir::Expr& first = init.variables.empty() ? init.exprs[0]->operand(1) : *init.exprs[0];
    const analysis::Facts& facts = region_.facts;
    ir::forEachExpr(first, [&](const ir::Expr& part) {
      if (part.variable && facts.syntax(stmt_).assigned.contains(part.variable))
        decline(fmt::format("its first value depends on '{}', which the loop changes", part.variable->name));
    });
    if (facts.effects.of(first).reads.mayOverlap(facts.effects.of(stmt_.body()).writes))
      decline("its first value depends on memory that the loop may change");
  }

  void addScalar(const Scalar& scalar) {
    const ir::Variable& variable = *scalar.variable;
    if (variable.storage == ir::Storage::ThreadLocal)
      decline(fmt::format("'{}' is thread-local", variable.name));
    if (scalar.role == Role::Input) return;
    // OpenMP turns the original value into 0 or 1 even if no iteration does.
    const bool isLogical = scalar.op == Op::And || scalar.op == Op::Or;
    const bool isExtreme =
        scalar.role == Role::Selected && variable.type->isInteger() && scalar.selection.payload.empty();
    if (scalar.role == Role::Private)
      add("private(", variable);
    else if (scalar.role == Role::Last)
      addKept(variable);
    else if (scalar.role == Role::Accumulated && (!isLogical || variable.type->kind == ir::TypeKind::Bool))
      add(reduction(scalar.op), variable);
    else if (isExtreme)
      add(reduction(scalar.selection.replacesIf), variable);
    else
      decline(fmt::format("no OpenMP clause gives '{}' exactly the values that it has in the original",
                          variable.name));
  }

  void addCopy(const analysis::Copy& copy) {
    const analysis::Atom& base = loop_.symbols[copy.base];
    const bool isNamedOnlyHere =
        base.kind == AtomKind::Address &&
        std::ranges::all_of(loop_.trace.sources.at(copy.base),
                            [&](const auto& source) { return source.second == loop_.loop.function; });
    if (!isNamedOnlyHere || base.variable->type->size.value_or(INT64_MAX) > largestPrivate ||
        (copy.reduction != Op::None &&
         (base.variable->type->innermost().size != copy.accesses.front()->size.constant() ||
          base.variable->type->innermost().kind != copy.accesses.front()->where->type->kind)))
      decline(fmt::format(
          "each thread needs its own '{}', which is not a small variable that only the loop names",
          copy.name));
    if (copy.reduction != Op::None)
      add(reduction(copy.reduction), *base.variable);
    else if (copy.keepsLast)
      addKept(*base.variable);
    else
      add("private(", *base.variable);
  }

  void add(const std::string& clause, const ir::Variable& variable) {
    if (region_.facts.syntax(stmt_).declared.contains(&variable))
      decline(
          fmt::format("each thread needs its own '{}', which is declared below the pragma", variable.name));
    clauses_[clause].push_back(variable.name);
  }

  /// With no iterations, `lastprivate` alone would leave it undefined.
  void addKept(const ir::Variable& variable) {
    add("firstprivate(", variable);
    add("lastprivate(", variable);
  }

  /// A false `if` clause still privatizes and still counts the trips first, so no guard may be about those.
  const ir::Expr* condition(const ir::Variable& counter) {
    const analysis::Symbols& symbols = loop_.symbols;
    for (const ir::Variable* variable : region_.facts.syntax(stmt_).named)
      if (variable->storage == ir::Storage::ThreadLocal)
        decline(fmt::format("'{}' is thread-local", variable->name));
    const ir::Expr* trips = evaluate_.number(loop_.trips);
    const transform::Guard guard = transform::buildGuard(loop_, build_, evaluate_, reach_, true);
    const bool loadsBound =
        symbols.any(loop_.trips, [&](AtomId id) { return symbols[id].kind == AtomKind::Load; });
    const bool guardsMemory = !loop_.guards.ranges.empty();
    if (guard.needsRuntime || !symbols.simplify(loop_.trace.assumptions).isTrue() ||
        (guardsMemory && (loadsBound || !loop_.copies.empty())) ||
        (!loop_.copies.empty() && !symbols.simplify(loop_.guards.inputs).isTrue()))
      decline("it needs a test on entry that an 'if' clause cannot stand for");

    ir::Builder::Exprs tests;
    const bool isSurelyLarge = loop_.trips.constant() && region_.estimate.most() >= leastWork;
    if (!region_.section.forced && !isSurelyLarge)
      tests.push_back(
          build_.binary(Op::Greater, workOf(region_, build_, evaluate_, trips), build_.real(leastWork)));
    if (guard.holds && !loop_.trips.constant())
      tests.push_back(build_.binary(Op::Greater, trips, build_.integer(1)));
    if (guard.holds) tests.push_back(guard.holds);
    const ir::Expr* test = build_.chain(Op::And, tests);
    if (test)
      ir::forEachExpr(*test, [&](const ir::Expr& part) {
        if (part.variable == &counter)
          decline("its first value is not simple enough to test before the loop");
      });
    return test;
  }

  const Region& region_;
  const analysis::LoopFacts& loop_;
  const ir::Stmt& stmt_;
  const ir::Builder& build_;
  transform::Edits& edits_;
  transform::Reach reach_;
  transform::Evaluator evaluate_;
  std::map<std::string, std::vector<std::string>> clauses_;
};

} // namespace

void lowerToOpenMp(const Region& region, const ir::Builder& build, transform::Edits& edits) {
  OpenMpLowering(region, build, edits).run();
}

} // namespace heddle::strategy::loop

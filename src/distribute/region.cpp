#include "distribute/region.h"

#include "distribute/areas.h"
#include "ir/walk.h"
#include "strategy/irregular/keys.h"
#include "strategy/irregular/reuse.h"
#include "strategy/irregular/scatter.h"
#include "strategy/irregular/slice.h"

#include <algorithm>
#include <fmt/ranges.h>

namespace heddle::distribute {
namespace {

namespace irregular = strategy::irregular;
using analysis::Reason;
using analysis::Refusal;
using Role = analysis::Scalar::Role;
using transform::cannotMove;

/// HEDDLE_MAX_SUMS.
constexpr std::size_t mostSums = 64;
constexpr double typicalSize = 200;

double typical(const analysis::Poly& poly) {
  double sum = 0;
  for (const analysis::Poly::Term& term : poly.terms())
    sum += double(term.coefficient) * std::pow(typicalSize, double(term.atoms.size()));
  return std::abs(sum);
}

/// Another rank has an allocator and a C library of its own.
void checkLibraryUse(const analysis::Facts& facts, const ir::Stmt& loop) {
  const auto check = [&](const ir::Expr& expr) {
    if (expr.kind != ir::ExprKind::Call) return;
    for (const ir::Function* callee : facts.pointsTo.callees(expr)) {
      const analysis::LibraryFunction* known =
          callee && !callee->body ? facts.library.find(*callee, expr) : nullptr;
      if (!known) continue;
      if (!ir::directCallee(expr))
        cannotMove(
            fmt::format("it may call '{}' through a pointer, which differs between ranks", callee->name),
            expr.location);
      const std::string_view name = analysis::libraryName(*callee);
      if (((known->allocates || known->allocatesInto) && !name.starts_with("alloca")) ||
          name.ends_with("free"))
        cannotMove(fmt::format("it calls '{}', and each rank has a heap of its own", name), expr.location);
      if (facts.library.declares(*callee))
        cannotMove(fmt::format("it calls '{}', whose own state other ranks lack", name), expr.location);
      for (const analysis::Hidden hidden : known->readsHidden)
        if (hidden != analysis::Hidden::Environment || name.ends_with("getenv"))
          cannotMove(fmt::format("it reads {}, which only rank 0 has", describe(hidden)), expr.location);
    }
  };
  ir::forEachExpr(loop, check);
  for (const ir::Function* callee : facts.effects.reachedFrom(loop)) ir::forEachExpr(*callee->body, check);
}

void checkIterations(const analysis::Facts& facts, const analysis::LoopFacts& loop) {
  const ir::Stmt& stmt = *loop.loop.stmt;
  if (stmt.kind == ir::StmtKind::DoWhile || ir::hasSideEffects(*stmt.condition()))
    cannotMove("its test does more than compare", stmt.location);
  if (loop.setsErrno) cannotMove("it may set errno, which the program may read", stmt.location);
  for (const analysis::Scalar& scalar : loop.scalars)
    if (scalar.role == Role::Induction && !scalar.step.constant())
      cannotMove(fmt::format("the step of '{}' is not a constant", scalar.variable->name), stmt.location);
  for (const analysis::Copy& copy : loop.copies)
    if (copy.keepsLast || copy.reduction != ir::Op::None)
      cannotMove(fmt::format("each rank would need its own '{}', which is read afterwards", copy.name),
                 stmt.location);
  checkLibraryUse(facts, stmt);
}

void checkSums(const irregular::Scatter& scatter) {
  for (const auto& [stmt, update] : scatter.updates)
    if (const ir::Variable* sum = update.target->variable;
        sum && scatter.sums.contains(sum) && (!sum->type->isFloat() || scatter.sums.size() > mostSums))
      cannotMove(fmt::format("it leaves a result in '{}'", sum->name), stmt->location);
}

/// With the refusals for these reasons left out.
std::unique_ptr<irregular::Study> startStudy(const analysis::Facts& facts, const analysis::Loop& loop,
                                             const std::set<Reason>& waived) {
  auto study = std::make_unique<irregular::Study>();
  study->loop = analysis::studyLoop(facts, loop, false);
  std::vector<Refusal>& refusals = study->loop->refusals;
  std::erase_if(refusals, [&](const Refusal& refusal) { return waived.contains(refusal.reason); });
  if (!refusals.empty()) throw transform::Declined{refusals.front()};
  study->estimate = model::estimate(*study->loop);
  return study;
}

/// Areas are computed from values that the trace took to be constant. A parallel loop's guards see to that.
void checkTrusted(const analysis::LoopFacts& loop) {
  for (const analysis::Access& access : loop.trace.accesses)
    for (const analysis::AtomId trusted : loop.trace.trusted)
      if (access.isWrite && access.base != trusted &&
          loop.symbols[access.base].targets.objects.mayOverlap(loop.symbols[trusted].targets.objects))
        cannotMove(fmt::format("writing '{}' may change its bounds", access.name), access.where->location);
}

std::string namesOf(const Region& region, const std::function<bool(const Area&)>& test) {
  std::set<std::string> names;
  for (const Area& area : region.areas)
    if (test(area)) names.insert(area.name);
  return fmt::format("{}", fmt::join(names, ", "));
}

std::string describeKind(const Region& region) {
  switch (region.kind) {
  case Kind::Scatter:
    return fmt::format("an inspector gives each row of {} a rank, and lists the ghosts",
                       namesOf(region, [](const Area& area) { return area.isWritten; }));
  case Kind::Wavefront: return "ranks take blocks in turn, each one execution ahead of the next";
  case Kind::Relay: return "ranks take blocks in turn, if they hold the data";
  default:
    return region.schedule == plan::Schedule::Cyclic
               ? "ranks take rows in rotation, or the rows of a mesh that they own"
               : "ranks take blocks, or the rows of a mesh that they own";
  }
}

} // namespace

double Area::typicalWidth() const {
  const double rows = slots ? typical(slots->end - slots->begin) / sizeof(void*) : 1;
  return isWhole ? typicalSize * typicalSize * typicalSize : rows * typical(end - begin);
}

double Area::typicalStride() const {
  return typical(stride) + (slots ? typical(slots->stride) / sizeof(void*) * typical(end - begin) : 0);
}

Region studyIndependent(const analysis::Facts& facts, const analysis::Loop& loop) {
  Region region{Kind::Independent, startStudy(facts, loop, {Reason::FloatReduction})};
  analysis::LoopFacts& found = *region.study->loop;
  analysis::studyMemory(facts, found, false);
  if (!found.refusals.empty()) throw transform::Declined{found.refusals.front()};
  irregular::findUpdates(facts, *region.study);
  checkSums(*region.study->scatter);
  checkIterations(facts, found);
  region.areas = areasOf(facts, found, nullptr);
  return region;
}

Region studyScatter(const analysis::Facts& facts, const ir::Builder& build, const analysis::Loop& loop) {
  Region region{Kind::Scatter, irregular::studyScatter(facts, loop)};
  irregular::Study& study = *region.study;
  if (study.mayAlias) cannotMove("its updates may meet through different pointers", loop.stmt->location);
  checkSums(*study.scatter);
  checkIterations(facts, *study.loop);
  irregular::Keys keys = irregular::keysOf(facts, study);
  study.slice = irregular::sliceOf(facts, build, study, &keys);
  study.isSettled = irregular::isSettled(facts, loop, study.slice);
  keepForeseen(keys, study.slice);
  study.keys = std::make_shared<irregular::Keys>(std::move(keys));
  region.areas = areasOf(facts, *study.loop, study.keys.get());
  return region;
}

Region studyInTurn(const analysis::Facts& facts, const analysis::Loop& loop, bool repeats) {
  Region region{Kind::Relay, startStudy(facts, loop, {Reason::FloatReduction, Reason::Dependence})};
  analysis::LoopFacts& found = *region.study->loop;
  checkIterations(facts, found);
  checkTrusted(found);
  region.areas = areasOf(facts, found, nullptr);
  const auto isWide = [&](const Area& area) {
    return area.isWhole ||
           (area.isWritten && !area.moves() && (area.slots || !(area.end - area.begin).constant()));
  };
  if (std::ranges::none_of(region.areas, &Area::moves) || std::ranges::any_of(region.areas, isWide))
    cannotMove("its iterations do not work on separate parts of its arrays", loop.stmt->location);
  const auto isCarried = [&](const analysis::Scalar& scalar) {
    return scalar.role != Role::Induction && scalar.role != Role::Private &&
           facts.syntax(*loop.stmt).assigned.contains(scalar.variable);
  };
  const auto isWritten = [](const Area& area) { return area.isWritten; };
  const auto ties = [&](const Area& area) { return area.isWritten && !area.moves(); };
  if (repeats && std::ranges::any_of(region.areas, isWritten) && std::ranges::none_of(region.areas, ties) &&
      std::ranges::none_of(found.scalars, isCarried))
    region.kind = Kind::Wavefront;
  return region;
}

std::vector<std::string> describe(const Region& region) {
  std::vector<std::string> phrases{describeKind(region)};
  if (const std::string whole =
          namesOf(region, [](const Area& area) { return area.isWhole && !area.isScratch; });
      !whole.empty())
    phrases.push_back("every rank gets all of " + whole);
  if (region.study->scatter)
    for (const ir::Variable* sum : region.study->scatter->sums)
      phrases.push_back(fmt::format("rank 0 adds up {} in the loop's order", sum->name));
  return phrases;
}

} // namespace heddle::distribute

#include "search/realize.h"

#include "analysis/blame.h"
#include "ir/walk.h"
#include "plan/blocking.h"
#include "plan/place.h"
#include "strategy/tasks/tasks.h"
#include "transform/guard.h"
#include "transform/nest.h"

#include <algorithm>
#include <fmt/format.h>

namespace heddle::search {
namespace {

using analysis::Loop;
using analysis::Reason;
using analysis::Refusal;

[[noreturn]] void failWith(const plan::Section& section, const Refusal& refusal) {
  std::string message = "this section cannot be built: " + refusal.message;
  for (const analysis::Evidence& evidence : refusal.evidence)
    if (evidence.location)
      message +=
          fmt::format("; {}:{}: {}", evidence.location.file->path, evidence.location.line, evidence.message);
  plan::fail(section.written, message);
}

void rejectPipelineLines(const plan::Section& section) {
  for (const auto* assertions : {&section.privates, &section.shared})
    if (!assertions->empty())
      plan::fail(assertions->front().written, "'private' and 'shared' need 'strategy pipeline'");
  for (const plan::Thread& thread : section.threads)
    if (thread.core)
      plan::fail(thread.written, "only the threads of a staged pipeline can be placed on cores");
}

[[noreturn]] void cannotHold(const Territory& inner) {
  transform::cannotMove("it would move the text of an affine section or an irregular one",
                        inner.anchor->location);
}

void checkInStage(const strategy::pipeline::Study& study, const Territory& inner) {
  const ir::Location& at = inner.moved.front()->location;
  if (!keepsWhole(study.stream, inner))
    transform::cannotMove("it would take apart a section inside it, which must be one statement of a stage",
                          at);
  for (const strategy::pipeline::Reduction& reduction : study.order.reductions)
    for (const ir::Stmt* stmt : inner.moved)
      ir::forEachExpr(*stmt, [&](const ir::Expr& expr) {
        if (expr.variable == reduction.variable)
          transform::cannotMove(
              fmt::format("the section inside it uses '{}', which its threads add up", expr.variable->name),
              at);
      });
}

} // namespace

Refusal insideRegion(const ir::Stmt& region) {
  return {Reason::InsideParallel,
          fmt::format("it runs inside the parallel {} at {}:{}", region.isLoop() ? "loop" : "region",
                      region.location.file->path, region.location.line)};
}

template <class Lower> auto Realizer::attempt(const Lower& lower) {
  std::optional<decltype(lower(edits_))> result;
  try {
    edits_.attempt(build_, [&] { result.emplace(lower(edits_)); });
  } catch (const analysis::TooComplex& cause) {
    throw transform::Declined{analysis::overBudget(cause)};
  }
  return std::move(*result);
}

void Realizer::dismiss(const ir::Function& function, const ir::Stmt& within, const Refusal& refusal) {
  for (const ir::Stmt* loop : analysis::loopsIn(within)) refuse({&function, loop}, {refusal});
}

void Realizer::refuse(const Loop& loop, std::vector<Refusal> refusals) {
  // `do … while (0)` only groups statements.
  const bool isLoop = loop.stmt->kind != ir::StmtKind::DoWhile || loop.stmt->condition()->constant != 0;
  if (isLoop && !verdicts_[loop.stmt].section)
    verdicts_[loop.stmt] = {loop.stmt->location, loop.function->name, {}, std::move(refusals)};
}

void Realizer::checkOverlaps(const Territory& territory) const {
  for (const Region& earlier : regions_) {
    const ir::Location& at = earlier.territory.moved.front()->location;
    if (!territory.overlaps(earlier.territory)) continue;
    if (earlier.staysPut) cannotHold(earlier.territory);
    if (!territory.encloses(earlier.territory))
      transform::cannotMove(
          "it overlaps an earlier section, which is not wholly inside its loop or one of its tasks", at);
    if (backend_ == Backend::OpenMp)
      transform::cannotMove("with OpenMP, it cannot have a section inside it", at);
  }
}

/// `moves` says that the text of `inner` moves with that of the loop.
void Realizer::checkInner(const Region& inner, const Territory& territory, const analysis::LoopFacts& loop,
                          bool moves) const {
  if (moves)
    for (const ir::Stmt* stmt : inner.territory.moved) transform::checkEnclosable(facts_, loop, *stmt);
  // Such a loop cannot fall back on its original code, whose sums would differ.
  if (inner.regroupsFloats && !loop.copies.empty() && territory.leadsTo(facts_, inner.territory))
    transform::cannotMove("it has private memory, and a section inside it regroups floating-point sums",
                          inner.territory.anchor->location);
}

Realizer::Region Realizer::regionOf(const Territory& territory, const analysis::LoopFacts& loop) const {
  return {territory, !loop.copies.empty(), transform::nestsUnderCopies(facts_, loop), loop.regroupsFloats};
}

Verdict& Realizer::adopt(Region added, plan::Section section) {
  added.isByHand = section.written && !section.fingerprint;
  regions_.push_back(added);
  const Loop region{added.territory.function, added.territory.moved.front()};
  for (const ir::Stmt* stmt : added.territory.moved) {
    ir::forEachStmt(*stmt, [&](const ir::Stmt& part) { taken_.insert(&part); });
    dismiss(*region.function, *stmt, insideRegion(*region.stmt));
    if (added.hasCopies) underCopies_.merge(facts_.effects.reachedFrom(*stmt));
    ir::forEachExpr(*stmt, [&](const ir::Expr& expr) {
      outcome_.movedFloatingPoint |=
          (expr.op == ir::Op::Multiply || expr.kind == ir::ExprKind::Call) && expr.type->isFloat();
    });
  }
  section.fingerprint = plan::fingerprintOf(facts_.program, section);
  outcome_.plan.sections.push_back(section);
  Verdict verdict{region.stmt->location, region.function->name, std::move(section)};
  // Tasks can start at a loop, which then has a verdict of its own.
  return verdict.section->strategy == plan::Strategy::Tasks
             ? outcome_.verdicts.emplace_back(std::move(verdict))
             : verdicts_[region.stmt] = std::move(verdict);
}

void Realizer::addLoop(const analysis::LoopFacts& loop, const model::Estimate& estimate,
                       const plan::Section& section) {
  const Territory territory{loop.loop.function, loop.loop.stmt, {loop.loop.stmt}};
  checkOverlaps(territory);
  for (const Region& inner : regions_)
    checkInner(inner, territory, loop, territory.encloses(inner.territory));
  const strategy::loop::Region region{facts_, loop, estimate, section};
  if (backend_ == Backend::OpenMp) {
    attempt([&](transform::Edits& edits) { return lowerToOpenMp(region, build_, edits), 0; });
  } else {
    auto launch = attempt([&](transform::Edits& edits) { return lowerToThreads(region, build_, edits); });
    if (mayBeJoined(region)) sweeps_.push_back({loop, std::move(launch), section.forced});
  }
  Verdict& verdict = adopt(regionOf(territory, loop), section);
  verdict.privates = strategy::loop::describePrivates(loop);
  verdict.reductions = strategy::loop::describeReductions(loop);
  verdict.guards = transform::describeGuards(loop);
}

void Realizer::addPipeline(strategy::pipeline::Study& study, const plan::Section& section) {
  const analysis::LoopFacts& loop = *study.order.loop;
  const Territory territory{loop.loop.function, &study.stream.whole(), {&study.stream.whole()}};
  checkOverlaps(territory);
  for (const Region& inner : regions_) {
    if (!movesWith(study.stream, inner.territory)) continue;
    if (inner.staysPut) cannotHold(inner.territory);
    checkInStage(study, inner.territory);
  }
  auto lowered = attempt([&](transform::Edits& edits) {
    auto result = strategy::pipeline::lower(facts_, build_, study, section, edits);
    // Only now is it known which copies it needs.
    for (const Region& inner : regions_)
      checkInner(inner, territory, loop, movesWith(study.stream, inner.territory));
    return result;
  });
  Region region = regionOf(territory, loop);
  region.mayExit = study.order.mayExit;
  Verdict& verdict = adopt(region, section);
  for (const analysis::Copy& copy : loop.copies)
    if (copy.reduction == ir::Op::None)
      verdict.privates.push_back(copy.name + (copy.snapshotAfter ? " (a snapshot)"
                                              : copy.isReplica   ? " (the part that is only read)"
                                                                 : ""));
  verdict.guards = transform::describeGuards(loop);
  verdict.reductions = std::move(lowered.reductions);
  verdict.stages = std::move(lowered.stages);
  verdict.picture = std::move(lowered.picture);
}

void Realizer::lowerAffine(const strategy::affine::Study& study, const Territory& territory,
                           plan::Section section) {
  const analysis::LoopFacts& loop = study.loop();
  for (const Region& inner : regions_) {
    if (territory.overlaps(inner.territory))
      transform::cannotMove("an affine section cannot overlap another",
                            inner.territory.moved.front()->location);
    checkInner(inner, territory, loop, false);
  }
  const std::optional<int> simplicity = section.blocking.simplicity;
  section.blocking = study.blocking;
  if (!section.blocking.simplicity) section.blocking.simplicity = simplicity;
  section.reassociate = false;
  attempt([&](transform::Edits& edits) {
    return strategy::affine::lower(facts_, build_, study, section, edits), 0;
  });
  Region region = regionOf(territory, loop);
  region.staysPut = true;
  Verdict& verdict = adopt(region, section);
  verdict.mappings = study.mappings;
  verdict.privates = study.privates;
  verdict.guards = transform::describeGuards(loop);
  verdict.fallbacks = study.fallbacks;
  const ir::Location& at = territory.anchor->location;
  for (const ir::Stmt* stmt : territory.moved)
    dismiss(*territory.function, *stmt,
            {Reason::InsideParallel,
             fmt::format("it is part of the affine region at {}:{}", at.file->path, at.line)});
}

void Realizer::addAffine(const strategy::affine::Study& study, plan::Section section) {
  const Territory territory = territoryOf(facts_.program, section);
  std::unique_ptr<strategy::affine::Study> simpler;
  for (;;) try {
      return lowerAffine(simpler ? *simpler : study, territory, section);
    } catch (const transform::Declined& declined) {
      const int tried =
          std::max(section.blocking.simplicity, (simpler ? *simpler : study).blocking.simplicity).value_or(0);
      if (declined.refusal.reason != Reason::OverBudget || tried >= plan::simplest) throw;
      section.blocking.simplicity = tried + 1;
      noteFallback(*territory.anchor,
                   fmt::format("{} tried next: {}",
                               tried == 0 ? "threads and plain tiles are" : "threads alone are",
                               declined.refusal.message));
      simpler = strategy::affine::study(facts_, build_, *territory.function, territory.moved, section);
      if (!simpler->gains && !section.forced && !section.written) throw;
    }
}

void Realizer::addIrregular(const strategy::irregular::Study& study, plan::Section section) {
  const analysis::LoopFacts& loop = *study.loop;
  const Territory territory{loop.loop.function, loop.loop.stmt, {loop.loop.stmt}};
  for (const Region& inner : regions_) {
    if (territory.overlaps(inner.territory))
      transform::cannotMove("an irregular section cannot overlap another",
                            inner.territory.moved.front()->location);
    checkInner(inner, territory, loop, false);
  }
  section.executor = study.executor;
  section.reassociate = false;
  attempt([&](transform::Edits& edits) {
    return strategy::irregular::lower(facts_, build_, study, section, edits), 0;
  });
  Region region = regionOf(territory, loop);
  region.nestsUnderCopies = false;
  region.staysPut = true;
  Verdict& verdict = adopt(region, section);
  verdict.mappings = strategy::irregular::describe(study);
  verdict.privates = strategy::loop::describePrivates(loop);
  verdict.guards = transform::describeGuards(loop);
}

std::vector<const ir::Stmt*> Realizer::addTasks(const plan::Section& section) {
  Territory territory = territoryOf(facts_.program, section);
  checkOverlaps(territory);
  auto lowered = attempt([&](transform::Edits& edits) {
    return strategy::tasks::lower(facts_, build_, edits, *territory.function, *territory.anchor,
                                  tasksOf(facts_.program, section), section.forced, section.cores);
  });
  territory.moved = lowered.statements;
  Verdict& verdict = adopt({territory}, section);
  verdict.location = lowered.location;
  verdict.stages = std::move(lowered.tasks);
  return lowered.statements;
}

void Realizer::addWrittenLoop(const Loop& loop, const plan::Section& section) {
  const bool mayReassociate = section.reassociate && !isUnderCopies(*loop.function);
  const std::unique_ptr<analysis::LoopFacts> studied = analysis::studyLoop(facts_, loop, mayReassociate);
  if (!studied->refusals.empty()) failWith(section, studied->refusals.front());
  const model::Estimate estimate = model::estimate(*studied);
  analysis::studyMemory(facts_, *studied, mayReassociate);
  if (!studied->refusals.empty()) failWith(section, studied->refusals.front());
  addLoop(*studied, estimate, section);
}

void Realizer::addWrittenPipeline(const Loop& loop, const plan::Section& section) {
  const auto add = [&](bool rewrites) {
    plan::Section whole = section;
    strategy::pipeline::Study study = strategy::pipeline::study(facts_, build_, loop, whole, rewrites);
    for (const Region& inner : regions_) {
      if (!movesWith(study.stream, inner.territory) || keepsWhole(study.stream, inner.territory)) continue;
      whole.kernels.push_back(kernelFor(study.stream, inner.territory));
      study = strategy::pipeline::study(facts_, build_, loop, whole, rewrites);
    }
    addPipeline(study, whole);
  };
  try {
    add(true);
  } catch (const transform::Declined&) {
    add(false);
  }
}

void Realizer::addWritten(const plan::Section& section) {
  const Territory territory = territoryOf(facts_.program, section);
  try {
    if (section.strategy != plan::Strategy::Pipeline) rejectPipelineLines(section);
    if (section.strategy == plan::Strategy::Tasks)
      addTasks(section);
    else if (section.strategy == plan::Strategy::Loop)
      addWrittenLoop({territory.function, territory.anchor}, section);
    else if (section.strategy == plan::Strategy::Affine)
      addAffine(*strategy::affine::study(facts_, build_, *territory.function, territory.moved, section),
                section);
    else if (section.strategy == plan::Strategy::Irregular)
      addIrregular(
          *strategy::irregular::study(facts_, build_, {territory.function, territory.anchor}, section),
          section);
    else
      addWrittenPipeline({territory.function, territory.anchor}, section);
  } catch (const transform::Declined& declined) {
    failWith(section, declined.refusal);
  }
}

void Realizer::addAllWritten(const std::vector<plan::Section>& sections) {
  for (const plan::Section* section : innerFirst(facts_, sections)) addWritten(*section);
}

void Realizer::warnOfInlineRegions() {
  for (const Region& inner : regions_)
    for (const Region& outer : regions_) {
      const bool blocks = outer.mayExit || (outer.hasCopies && !inner.nestsUnderCopies);
      if (!inner.isByHand || !blocks || &inner == &outer || !outer.territory.leadsTo(facts_, inner.territory))
        continue;
      const ir::Location& at = outer.territory.anchor->location;
      outcome_.warnings.push_back(
          {inner.territory.moved.front()->location,
           fmt::format("this section gets no threads inside the one at {}:{}, which {}", at.file->path,
                       at.line,
                       outer.mayExit ? "may end the program"
                                     : "has private memory that could mislead its tests on entry")});
    }
}

std::set<const ir::Stmt*> Realizer::parallelLoops() const {
  std::set<const ir::Stmt*> loops;
  for (const auto& [loop, verdict] : verdicts_)
    if (verdict.section) loops.insert(loop);
  return loops;
}

/// Joins follow from the sections, so a plan does not name them. One that cannot be built is no error.
void Realizer::joinLoops() {
  std::erase_if(sweeps_, [&](const strategy::loop::Sweep& sweep) {
    const Territory own{sweep.facts.loop.function, sweep.facts.loop.stmt, {sweep.facts.loop.stmt}};
    return std::ranges::count_if(regions_,
                                 [&](const Region& other) { return own.overlaps(other.territory); }) > 1;
  });
  for (const strategy::loop::Join& join : findJoins(facts_, build_, sweeps_, taken_, edits_)) try {
      attempt([&](transform::Edits& edits) { return lowerJoin(facts_, build_, join, edits), 0; });
      for (std::size_t i = 0; i < join.members.size(); ++i)
        verdicts_[join.members[i].sweep->facts.loop.stmt].mappings = describeJoin(facts_, join, i);
    } catch (const transform::Declined&) {
      continue;
    }
}

Outcome Realizer::finish() {
  joinLoops();
  warnOfInlineRegions();
  for (auto& [loop, verdict] : verdicts_) {
    verdict.fallbacks.insert(verdict.fallbacks.begin(), fallbacks_[loop].begin(), fallbacks_[loop].end());
    outcome_.verdicts.push_back(std::move(verdict));
  }
  std::map<std::string, std::size_t> order;
  for (const ir::Unit* unit : facts_.program.units) order.emplace(unit->file->path, order.size() + 1);
  std::ranges::sort(outcome_.verdicts, {}, [&](const Verdict& verdict) {
    const ir::Location& at = verdict.location;
    return std::tuple(order[at.file->path], at.file->path, at.offset, verdict.stages.empty(),
                      !verdict.section, verdict.function);
  });

  outcome_.patch = transform::apply(build_, edits_);
  outcome_.patch.usesRuntime = backend_ == Backend::Threads;
  return std::move(outcome_);
}

} // namespace heddle::search

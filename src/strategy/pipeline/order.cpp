#include "strategy/pipeline/order.h"

#include "analysis/blame.h"
#include "analysis/memory_groups.h"
#include "analysis/obstacles.h"
#include "ir/walk.h"
#include "plan/place.h"
#include "strategy/pipeline/fatal.h"
#include "strategy/pipeline/handed_on.h"
#include "strategy/pipeline/stages.h"
#include "transform/edits.h"

#include <algorithm>
#include <fmt/format.h>

namespace heddle::strategy::pipeline {
namespace {

using analysis::Access;
using analysis::Accesses;
using analysis::Group;
using analysis::Hidden;
using analysis::Object;
using analysis::Reason;

constexpr std::int64_t largestSnapshot = 1 << 18;
/// Each execution fills and folds this many bytes for each thread.
constexpr std::int64_t largestReduction = 1 << 14;

[[noreturn]] void decline(Reason reason, std::string message, ir::Location where = {}) {
  analysis::Refusal refusal{reason, std::move(message)};
  if (where) refusal.evidence.push_back({where, "here"});
  throw transform::Declined{refusal};
}

std::map<int, Accesses> byStep(const Accesses& accesses) {
  std::map<int, Accesses> steps;
  for (const Access* access : accesses) steps[access->part].push_back(access);
  return steps;
}

class OrderFinder {
public:
  OrderFinder(const analysis::Facts& facts, const ir::Builder& build, const Stream& stream,
              const plan::Section& section, bool needsCut)
      : facts_(facts), build_(build), stream_(stream), section_(section), ending_(stream.endingNumber()) {
    for (int step = 1; needsCut && step < ending_; ++step)
      if (holdsWork(*stream.steps[step].stmt)) working_.push_back(step);
    for (const Step& step : stream.steps) code_.push_back({step.stmt});
    code_.push_back(stream.ending);
    for (const ir::Builder::Stmts& statements : code_) syntax_.push_back(syntaxOf(build, statements));
  }

  Order run() {
    order_.trustsPlan = !section_.privates.empty() || !section_.shared.empty();
    checkObstacles();
    tie(0, 0, "the loop's test");
    tieExits();
    tieHiddenState();
    order_.loop = std::make_unique<analysis::LoopFacts>();
    tieScalars();
    checkCut();
    try {
      trace();
      const std::vector<Tie> certain = order_.ties;
      while (!tieMemory()) order_.ties = certain;
      tieBlocksHandedOn();
    } catch (const analysis::TooComplex& cause) {
      throw transform::Declined{analysis::overBudget(cause)};
    }
    return std::move(order_);
  }

private:
  analysis::LoopFacts& loop() const { return *order_.loop; }

  /// The ending is done by the first stage, after all else that the stage does for that iteration.
  void tie(int first, int last, const std::string& name) {
    if (first == ending_) first = 0;
    order_.ties.push_back({first, last == ending_ ? first : last, name});
  }

  void checkCut() const {
    if (!working_.empty() && order_.areTied(working_.front(), working_.back()))
      throw transform::Declined{tiedIntoOne(order_)};
  }

  void checkObstacles() const {
    for (const analysis::Refusal& refusal : analysis::findObstacles(facts_, stream_.loop))
      if (refusal.reason != Reason::EarlyExit && refusal.reason != Reason::OrderedEffect)
        throw transform::Declined{refusal};
    if (!facts_.syntax(stream_.whole()).labels.empty() && stream_.outer)
      for (const analysis::Refusal& refusal :
           analysis::findObstacles(facts_, {stream_.loop.function, stream_.outer}))
        if (refusal.reason == Reason::NotCounted || refusal.reason == Reason::OverBudget)
          throw transform::Declined{refusal};
  }

  void tieExits() {
    for (int step = 0; step < ending_; ++step) {
      if (const ir::Stmt* jump = syntax_[step].leaves)
        decline(Reason::EarlyExit, "it leaves with values that exist only inside an iteration",
                jump->location);
      if (step > 0 && syntax_[step].breaks) tie(0, step, "a way out of the loop");
    }
  }

  /// The effects of a step's source code. What it takes from temporaries is another step's.
  analysis::Effects effectsOf(int step, const std::vector<const ir::Stmt*>& except = {}) const {
    analysis::Effects all;
    std::set<const ir::Expr*> left;
    for (const ir::Stmt* stmt : except)
      ir::forEachExpr(*stmt, [&](const ir::Expr& expr) { left.insert(&expr); });
    ir::forEachExpr(*build_.block(code_[step]), [&](const ir::Expr& expr) {
      if (expr.kind != ir::ExprKind::Call || left.contains(&expr)) return;
      const analysis::Effects more = facts_.effects.of(expr.source());
      all.reads.insert(more.reads);
      all.writes.insert(more.writes);
      all.hazards.insert(all.hazards.end(), more.hazards.begin(), more.hazards.end());
    });
    return all;
  }

  static bool mayExit(const analysis::Effects& effects) {
    return std::ranges::count(effects.hazards, analysis::Hazard::Kind::Exit, &analysis::Hazard::kind) > 0;
  }

  /// A step's effects without its fatal branches, if nothing else up to its end is visible. Otherwise a later
  /// iteration might show something first.
  analysis::Effects orderedEffectsOf(int step, bool followsOutput) {
    if (step == 0 || step == ending_ || followsOutput) return effectsOf(step);
    const std::vector<const ir::Stmt*> fatal = fatalBranchesIn(facts_, *build_.block(code_[step]));
    analysis::Effects rest = effectsOf(step, fatal);
    if (mayExit(rest) || usesOutput(rest)) return effectsOf(step);
    for (const ir::Stmt* branch : fatal) order_.fatal.insert(&branch->source());
    order_.mayExit |= !fatal.empty();
    return rest;
  }

  bool usesOutput(const analysis::Effects& effects) const {
    const Object& output = facts_.pointsTo.object(Hidden::Output);
    return effects.reads.contains(output) || effects.writes.contains(output);
  }

  void tieHiddenState() {
    std::map<Hidden, std::set<int>> users;
    std::set<Hidden> written;
    const bool endsVisibly = usesOutput(effectsOf(ending_)) || mayExit(effectsOf(ending_));
    for (int step = 0; step <= ending_; ++step) {
      const analysis::Effects effects = orderedEffectsOf(step, endsVisibly || users.contains(Hidden::Output));
      for (const auto* objects : {&effects.reads, &effects.writes})
        for (const Object* object : *objects) {
          if (object->kind != Object::Kind::Hidden) continue;
          users[object->hidden].insert(step == ending_ ? 0 : step);
          if (objects == &effects.writes) written.insert(object->hidden);
        }
      // A step that may end the program waits, as output does, for all earlier output.
      if (mayExit(effects)) {
        order_.mayExit = true;
        users[Hidden::Output].insert(step == ending_ ? 0 : step);
        written.insert(Hidden::Output);
      }
    }
    checkThreadState(written);
    order_.readsInput = written.contains(Hidden::Input);
    // Input that is read after the first stage could hold back output, or be read for an iteration that an
    // exit cancels.
    if (order_.readsInput) users[Hidden::Input].insert(0);
    for (const Hidden hidden : written)
      if (hidden != Hidden::Errno)
        tie(*users[hidden].begin(), *users[hidden].rbegin(), std::string(describe(hidden)));
  }

  void checkThreadState(const std::set<Hidden>& written) const {
    if (written.contains(Hidden::Environment))
      decline(Reason::OrderedEffect, "it changes the environment that its threads run in");
    for (const char* name : {"atexit", "on_exit", "at_quick_exit"})
      if (order_.mayExit && facts_.effects.findLibraryCall(name))
        decline(Reason::EarlyExit,
                "it may end the program, and an exit handler would see the work of later iterations");
    const auto isUnseen = [](const ir::Function* function) { return function->hasUnseenCallers; };
    if (order_.mayExit &&
        (facts_.program.isPartial || std::ranges::any_of(facts_.program.functions, isUnseen)))
      decline(Reason::EarlyExit,
              "it may end the program, and unseen code may then look at the work of later iterations");
    const Object& errorNumber = facts_.pointsTo.object(Hidden::Errno);
    for (int step = 0; step <= ending_; ++step) {
      bool usesErrno = effectsOf(step).reads.contains(errorNumber);
      ir::forEachExpr(*build_.block(code_[step]), [&](const ir::Expr& expr) {
        usesErrno |= expr.kind == ir::ExprKind::Deref && expr.location &&
                     facts_.pointsTo.ofLvalue(expr.source()).contains(errorNumber);
      });
      if (usesErrno) decline(Reason::OrderedEffect, "it uses errno, which each thread has its own of");
    }
  }

  void trace() {
    const ir::Stmt& stmt = *stream_.loop.stmt;
    loop().loop = stream_.loop;
    loop().makesATrip =
        stmt.kind == ir::StmtKind::DoWhile || !stmt.condition() || !ir::hasSideEffects(*stmt.condition());
    loop().trace = analysis::traceIteration(facts_, stream_.loop, loop().symbols, stream_.parts);
    std::optional<analysis::Poly>& trips = loop().trace.trips;
    if (trips && (stream_.outer || !analysis::whenLoadable(loop(), *trips, false).isTrue())) trips.reset();
    loop().trips = trips.value_or(24);
  }

  /// Whether a way out of the loop, or the code that it jumps to, may read it by its name.
  bool isReadOnExit(const ir::Variable* variable) const {
    return facts_.liveAround(stream_.loop).afterGoto.contains(variable) ||
           std::ranges::any_of(stream_.exits, [&](const ir::Stmt* exit) {
             return facts_.syntax(*exit).named.contains(variable);
           });
  }

  void tieScalars() {
    const analysis::VariableSet carried = analysis::liveIntoIteration(*stream_.loop.stmt);
    analysis::VariableSet all = analysis::plainIn(facts_, stream_.loop, stream_.parts);
    for (const ir::Variable* variable : syntax_[0].named)
      if (facts_.isPlain(*variable) && !syntax_[0].declared.contains(variable) && variable->isLocal())
        all.insert(variable);
    for (const ir::Variable* variable : all) {
      std::set<int> users, writers;
      for (int step = 0; step <= ending_; ++step) {
        if (syntax_[step].named.contains(variable)) users.insert(step == ending_ ? 0 : step);
        if (syntax_[step].assigned.contains(variable)) writers.insert(step == ending_ ? 0 : step);
      }
      const bool lasts = carried.contains(variable) || !variable->isLocal() ||
                         facts_.liveAfter(stream_.loop).contains(variable) || isReadOnExit(variable) ||
                         syntax_[ending_].named.contains(variable) || syntax_[0].named.contains(variable);
      if (writers.empty()) loop().scalars.push_back({variable});
      if (isPromisedPrivate(*variable) || writers.empty() || !lasts) continue;
      order_.state[variable] = *writers.rbegin();
      if (const std::optional<Fold> fold = foldIn(users, *variable))
        order_.reductions.push_back({variable, *fold, users});
      else
        tie(*users.begin(), *writers.rbegin(), variable->name);
    }
  }

  /// Fails at the plan's line if the plan asks for something that a plain variable cannot be.
  bool isPromisedPrivate(const ir::Variable& variable) {
    for (const plan::Assertion& shared : section_.shared)
      if (shared.variable == variable.name)
        plan::fail(shared.written,
                   fmt::format("'{}' cannot be shared: its address is never taken, so each thread is "
                               "handed its value",
                               variable.name));
    const auto promise = std::ranges::find(section_.privates, variable.name, &plan::Assertion::variable);
    if (promise == section_.privates.end()) return false;
    if (syntax_[0].named.contains(&variable) || syntax_[ending_].named.contains(&variable) ||
        isReadOnExit(&variable))
      plan::fail(promise->written,
                 fmt::format("'{}' cannot be private: the loop's header, or a way out of it, uses it",
                             variable.name));
    privateScalars_.insert(variable.name);
    return true;
  }

  /// Only the loop's own text is searched for updates, and the first step also starts a nest's inner loop.
  std::optional<Fold> foldIn(const std::set<int>& users, const ir::Variable& variable) const {
    const auto isInBody = [&](int step) {
      return step > 0 && stream_.steps[step].function == stream_.loop.function;
    };
    return std::ranges::all_of(users, isInBody) ? foldOf(facts_, stream_.loop, variable) : std::nullopt;
  }

  // ---- Memory ----

  static const plan::Assertion* asserted(const std::vector<plan::Assertion>& assertions, const Group& group) {
    const auto found = std::ranges::find_if(assertions, [&](const plan::Assertion& each) {
      return std::ranges::count(group.all, each.variable, &Access::name) > 0;
    });
    return found == assertions.end() ? nullptr : &*found;
  }

  /// False if it found memory that cannot be copied after all, and must start again.
  bool tieMemory() {
    loop().copies.clear();
    loop().recorded.clear();
    loop().guards = {.inputs = loop().trace.assumptions};
    order_.skews.clear();
    order_.leavesLast = false;
    analysis::MemoryGroups memory(facts_, loop());
    checkAssertions(memory);
    for (Group& group : memory.groups) {
      if (group.writes.empty()) continue;
      tieWithin(memory, group);
      checkCut();
    }
    for (Group& a : memory.groups)
      for (Group& b : memory.groups) {
        const bool isItsTurn = &a != &b && !a.writes.empty() && (b.writes.empty() || &a < &b);
        if (isItsTurn && a.targets.objects.mayOverlap(b.targets.objects) && !tieBetween(memory, a, b))
          return false;
      }
    return true;
  }

  /// Whether a step may touch one of these, even where the trace leaves that out.
  bool touches(int step, const analysis::ObjectSet& objects) const {
    const analysis::Effects calls = effectsOf(step);
    bool found = calls.reads.mayOverlap(objects) || calls.writes.mayOverlap(objects);
    ir::forEachExpr(*build_.block(code_[step]), [&](const ir::Expr& expr) {
      found |= (expr.kind == ir::ExprKind::Deref || expr.kind == ir::ExprKind::Index) && expr.location &&
               facts_.pointsTo.ofLvalue(expr.source()).mayOverlap(objects);
    });
    return found;
  }

  void tieBlocksHandedOn() {
    analysis::VariableSet state;
    for (const auto& entry : order_.state) state.insert(entry.first);
    for (const Object* block : blocksHandedOn(facts_, loop(), state)) {
      std::set<int> users;
      for (int step = 0; step <= ending_; ++step)
        if (touches(step, analysis::ObjectSet(*block))) users.insert(step == ending_ ? 0 : step);
      if (!users.empty()) tie(*users.begin(), *users.rbegin(), "memory that an earlier iteration allocated");
    }
  }

  void checkAssertions(const analysis::MemoryGroups& memory) const {
    for (const auto* assertions : {&section_.privates, &section_.shared})
      for (const plan::Assertion& each : *assertions)
        if (!privateScalars_.contains(each.variable) &&
            std::ranges::none_of(memory.groups,
                                 [&](const Group& group) { return asserted({each}, group) != nullptr; }))
          plan::fail(each.written,
                     fmt::format("the loop uses nothing from outside it by the name '{}'", each.variable));
  }

  bool isUsedByEnding(const Group& group) const {
    return std::ranges::count(group.all, ending_, &Access::part) > 0;
  }

  void tieAll(const Accesses& accesses, const std::string& name) {
    std::set<int> steps;
    for (const Access* access : accesses) steps.insert(access->part == ending_ ? 0 : access->part);
    tie(*steps.begin(), *steps.rbegin(), name);
  }

  /// Whether a pointer into it may outlast an iteration, and so a copy.
  bool isKeptByState(const Group& group) const {
    return std::ranges::any_of(order_.state, [&](const auto& entry) {
      return entry.first->type->isPointer() &&
             facts_.pointsTo.ofVariable(*entry.first).objects.mayOverlap(group.targets.objects);
    });
  }

  void tieWithin(analysis::MemoryGroups& memory, Group& group) {
    if (const plan::Assertion* promise = asserted(section_.privates, group)) {
      if (!group.isFixed || !memory.addCopy(group, {.copiesIn = true}))
        plan::fail(promise->written,
                   fmt::format("the extent of '{}' is not known, so it cannot be copied", promise->variable));
      return;
    }
    if (const plan::Assertion* shared = asserted(section_.shared, group))
      return noteSkews(memory, group, *shared);
    if (isUsedByEnding(group) || (!group.isFixed && (group.slotStride == 0 || !memory.addRows(group))))
      return tieAll(group.all, group.name());
    const std::map<int, Accesses> steps = byStep(group.all);
    if (order_.areTied(steps.begin()->first, steps.rbegin()->first)) return;
    const analysis::Cond independent = memory.regions.whenIndependent(group.writes, group.all);
    // A guard that an uncounted loop stays short would not hold.
    if ((independent.isTrue() || loop().trace.trips) && memory.require(independent)) return;
    const bool mayCopy = !uncopyable_.contains(group.base) && memory.mayCopy(group) && !isKeptByState(group);
    if (mayCopy && (makeReduction(memory, group) || makePrivate(memory, group))) return;
    tieSteps(memory, group, mayCopy);
    if (mayCopy && !group.isCopied) replicate(memory, group);
  }

  static bool isAliased(const analysis::MemoryGroups& memory, const Group& group) {
    return std::ranges::any_of(memory.groups, [&](const Group& other) {
      return &other != &group && other.targets.objects.mayOverlap(group.targets.objects);
    });
  }

  std::optional<std::int64_t> sizeOf(analysis::MemoryGroups& memory, const Group& group) const {
    const analysis::Atom& base = loop().symbols[group.base];
    if (base.kind == analysis::AtomKind::Address) return base.variable->type->size;
    const std::optional<analysis::Extent> extent = memory.regions.extent(group.all, false);
    return extent ? (extent->end - extent->begin).constant() : std::nullopt;
  }

  /// A histogram, or a total that callees add to.
  bool makeReduction(analysis::MemoryGroups& memory, Group& group) {
    return isOnlyFoldedInto(group) && !isAliased(memory, group) &&
           !isPointedTo(facts_, build_, stream_, group.targets.objects) &&
           sizeOf(memory, group).value_or(INT64_MAX) <= largestReduction &&
           memory.addCopy(group, {.reduction = group.all.front()->update});
  }

  /// A table that every iteration reads, and whose neighbouring bytes a later stage writes, would move
  /// between the cores' caches all the time. Each thread reads its own copy instead.
  void replicate(analysis::MemoryGroups& memory, const Group& group) {
    const analysis::Atom& base = loop().symbols[group.base];
    const int firstWriter = std::ranges::min(group.writes, {}, &Access::part)->part;
    Group reads = group;
    reads.writes.clear();
    std::erase_if(reads.all, [&](const Access* access) { return access->part >= firstWriter; });
    const auto isFixedAndFree = [&](const Access* access) {
      return !loop().symbols.any(access->offset, [&](analysis::AtomId id) {
        return id == loop().trace.counter;
      }) && !order_.areTied(access->part, access->part);
    };
    if (base.kind != analysis::AtomKind::Entry || reads.all.empty() ||
        !std::ranges::all_of(reads.all, isFixedAndFree) || isAliased(memory, group) ||
        isPointedTo(facts_, build_, stream_, group.targets.objects) ||
        memory.regions.nearest(group.writes, reads.all) || !memory.regions.extent(reads.all, true))
      return;
    memory.addCopy(reads, {.copiesIn = true, .isReplica = true});
  }

  bool makePrivate(analysis::MemoryGroups& memory, Group& group) {
    analysis::Copy copy;
    if (!memory.regions.carriedReads(group.all, copy.copiesIn, true).empty()) return false;
    const auto readsIt = [&](const ir::Stmt* exit) {
      const analysis::Atom& base = loop().symbols[group.base];
      return facts_.effects.of(*exit).reads.mayOverlap(group.targets.objects) ||
             (base.variable && isReadOnExit(base.variable));
    };
    const bool isLive = copy.copiesIn || memory.isLive(group) || std::ranges::any_of(stream_.exits, readsIt);
    if ((isLive && !memory.regions.lastOverwritesAll(group.writes)) || !memory.addCopy(group, copy))
      return false;
    order_.leavesLast |= isLive;
    return true;
  }

  void tieSteps(analysis::MemoryGroups& memory, Group& group, bool mayCopy) {
    const std::map<int, Accesses> all = byStep(group.all), writes = byStep(group.writes);
    const int lastWriter = writes.rbegin()->first;
    const auto follows = [&](int earlier, int later) {
      const auto writesIn = [&](int step) { return writes.contains(step) ? writes.at(step) : Accesses(); };
      return memory.regions.nearest(writesIn(earlier), all.at(later)) ||
             memory.regions.nearest(all.at(earlier), writesIn(later));
    };
    std::vector<Tie> readersBehind;
    for (const auto& [earlier, accesses] : all)
      for (const auto& [later, others] : all) {
        // A later step of a later iteration comes after an ordered step anyway.
        const Tie needed{std::min(earlier, later), earlier, group.name()};
        if (order_.areTied(needed.first, needed.last) || !follows(earlier, later)) continue;
        (earlier > lastWriter ? readersBehind : order_.ties).push_back(needed);
      }
    if (readersBehind.empty()) return;
    const analysis::Atom& base = loop().symbols[group.base];
    const bool isSmall =
        base.kind != analysis::AtomKind::Address || base.variable->type->size <= largestSnapshot;
    if (mayCopy && isSmall && !isPointedTo(facts_, build_, stream_, group.targets.objects) &&
        memory.addCopy(group, {.copiesIn = true, .snapshotAfter = lastWriter}))
      tie(all.begin()->first, lastWriter, group.name());
    else
      order_.ties.insert(order_.ties.end(), readersBehind.begin(), readersBehind.end());
  }

  /// The user orders a shared variable. Where its subscripts are affine, that order can be checked.
  void noteSkews(analysis::MemoryGroups& memory, const Group& group, const plan::Assertion& shared) {
    const auto isAffine = [&](const Access* access) {
      return !loop().symbols.hasUnknown(access->offset + access->size);
    };
    if (!group.isFixed || !std::ranges::all_of(group.all, isAffine)) return;
    const std::map<int, Accesses> all = byStep(group.all), writes = byStep(group.writes);
    for (const auto& [writer, written] : writes)
      for (const auto& [user, used] : all) {
        if (const auto distance = memory.regions.nearest(written, used))
          order_.skews.push_back({writer, user, *distance, &shared});
        if (const auto distance = memory.regions.nearest(used, written))
          order_.skews.push_back({user, writer, *distance, &shared});
      }
  }

  bool tieBetween(analysis::MemoryGroups& memory, Group& a, Group& b) {
    for (const auto* assertions : {&section_.privates, &section_.shared})
      if (asserted(*assertions, a) || asserted(*assertions, b)) return true;
    Accesses both = b.writes.empty() ? a.writes : a.all;
    both.insert(both.end(), b.all.begin(), b.all.end());
    const auto [first, last] = std::ranges::minmax(both, {}, &Access::part);
    const std::set<analysis::AtomId>& trusted = loop().trace.trusted;
    const bool isTrusted = trusted.contains(b.base) || (trusted.contains(a.base) && !b.writes.empty());
    const bool hasCopy = a.isCopied || b.isCopied;
    if (!isTrusted && !hasCopy && last->part != ending_ && order_.areTied(first->part, last->part))
      return true;
    if (memory.keepApart(a, b)) return true;
    if (isTrusted)
      throw transform::Declined{analysis::blame(
          Reason::MayAlias, analysis::edgeOf(*a.writes.front(), *b.all.front(), {}), stream_.loop)};
    if (hasCopy) uncopyable_.insert({a.base, b.base});
    tieAll(both, a.name() == b.name() ? a.name() : fmt::format("{}' and '{}", a.name(), b.name()));
    return !hasCopy;
  }

  const analysis::Facts& facts_;
  const ir::Builder& build_;
  const Stream& stream_;
  const plan::Section& section_;
  const int ending_;
  std::vector<ir::Builder::Stmts> code_; ///< Of each step, and of the ending.
  std::vector<analysis::Syntax> syntax_;
  std::vector<int> working_; ///< If a cut is needed, the steps with a call or a loop.
  std::set<analysis::AtomId> uncopyable_;
  std::set<std::string> privateScalars_;
  Order order_;
};

} // namespace

bool Order::areTied(int first, int last) const {
  const auto covers = [&](int from, int to) {
    return std::ranges::any_of(ties, [&](const Tie& tie) { return tie.first <= from && to <= tie.last; });
  };
  for (int step = first; step < last; ++step)
    if (!covers(step, step + 1)) return false;
  return covers(first, first);
}

analysis::Syntax syntaxOf(const ir::Builder& build, ir::Builder::Stmts statements) {
  return analysis::syntaxOf(*build.block(std::move(statements)));
}

bool isPointedTo(const analysis::Facts& facts, const ir::Builder& build, const Stream& stream,
                 const analysis::ObjectSet& objects) {
  for (const Step& step : stream.steps) {
    const analysis::Syntax syntax = syntaxOf(build, {step.stmt});
    for (const ir::Variable* variable : syntax.assigned) {
      const bool outlivesStep =
          !syntax.declared.contains(variable) || std::ranges::count(step.stmt->variables, variable) > 0;
      if (!outlivesStep || !variable->type->isPointer()) continue;
      // A temporary has no facts of its own.
      const analysis::Targets& targets = variable->location
                                             ? facts.pointsTo.ofVariable(*variable)
                                             : facts.pointsTo.ofValue(step.stmt->exprs[0]->source());
      if (targets.objects.mayOverlap(objects)) return true;
    }
  }
  return false;
}

Order orderOf(const analysis::Facts& facts, const ir::Builder& build, const Stream& stream,
              const plan::Section& section, bool needsCut) {
  return OrderFinder(facts, build, stream, section, needsCut).run();
}

analysis::Refusal tiedIntoOne(const Order& order) {
  const auto span = [](const Tie& tie) { return tie.last - tie.first; };
  return {Reason::Dependence, fmt::format("its work is tied into one stage, mainly by {}",
                                          std::ranges::max(order.ties, {}, span).name)};
}

} // namespace heddle::strategy::pipeline

#include "distribute/distribute.h"

#include "analysis/points_to_world.h"
#include "distribute/fetches.h"
#include "distribute/layouts.h"
#include "distribute/lower.h"
#include "ir/fortran.h"
#include "ir/walk.h"
#include "strategy/irregular/scatter.h"

#include <algorithm>
#include <fmt/format.h>

namespace heddle::distribute {
namespace {

using analysis::Loop;
using analysis::Object;
using analysis::Reason;
using analysis::Refusal;
using transform::Declined;

/// The runtime's LEAST_SPREAD_WORK.
constexpr double leastWork = 30'000;
/// A loop with fewer trips leaves ranks idle, and an iteration with fewer operations is not worth a logged
/// term.
constexpr double fewTrips = 8;
constexpr double lightIteration = 60;

/// Why a call of this function keeps the whole program on one rank; empty if it does not.
std::string_view troubleWith(const ir::Function& function) {
  static const std::map<std::string_view, std::vector<std::string_view>> troubles{
      {"starts threads or processes of its own",
       {"pthread_create", "thrd_create", "timer_create", "fork", "vfork", "clone", "daemon"}},
      {"jumps past the places where data are gathered",
       {"longjmp", "_longjmp", "siglongjmp", "swapcontext", "setcontext", "signal", "sigaction", "sigset",
        "pthread_exit"}},
      {"uses state that only rank 0 would have",
       {"fesetround", "fesetenv", "feupdateenv", "fetestexcept", "fegetexceptflag", "feenableexcept",
        "feholdexcept", "fegetenv", "ia32_ldmxcsr", "_mm_setcsr", "setlocale", "uselocale",
        "malloc_usable_size", "dlopen"}}};
  const std::string_view name = analysis::libraryName(function);
  if (function.body) return "";
  for (const auto& [trouble, names] : troubles)
    if (std::ranges::count(names, name) > 0) return trouble;
  return "";
}

std::optional<Refusal> findObstacle(const analysis::Facts& facts) {
  const auto hasThreads = [](const ir::Unit* unit) { return unit->usesOpenMp && unit->hasOpenMpPragmas; };
  const auto isMain = [](const ir::Function* function) { return function->body && ir::isMain(*function); };
  if (facts.program.isPartial || std::ranges::none_of(facts.program.functions, isMain))
    return Refusal{.reason = Reason::UnknownCall,
                   .message = "heddle does not see all of the program",
                   .remedy = "give all sources to one command that links them"};
  if (std::ranges::any_of(facts.program.units, hasThreads))
    return Refusal{Reason::Opaque, "the program uses OpenMP"};
  for (const ir::Function* function : facts.program.functions)
    if (const std::string_view trouble = troubleWith(*function); !trouble.empty())
      return Refusal{Reason::UnknownCall, fmt::format("with '{}', the program {}", function->name, trouble),
                     function->name};
  return std::nullopt;
}

/// Its blocks must have the same address on all ranks.
void redirectAllocation(const Object& object, const ir::Builder& build, transform::Edits& edits) {
  constexpr std::array<std::string_view, 5> known{"malloc", "calloc", "realloc", "aligned_alloc",
                                                  "posix_memalign"};
  const ir::Function* allocator = ir::directCallee(*object.allocation);
  const std::string_view name = allocator ? analysis::libraryName(*allocator) : "";
  if (std::ranges::count(known, name) == 0)
    transform::cannotMove("it uses a block that is not from malloc, calloc, realloc or an aligned allocator",
                          object.allocation->location);
  const ir::Function& ours =
      build.function(fmt::format("heddle_spread_{}", name), object.allocation->type, {});
  edits.of(*object.function).expressions[object.allocation->operand(0).operands[0]] =
      [build, &ours](const ir::Expr&) { return build.ref(ours); };
}

void addClasses(const Region& region, Classes& classes) {
  for (const Area& area : region.areas) classes.add(region.objectsOf(area), area.isWritten);
}

void redirectAllocations(const Classes& classes, const ir::Builder& build, transform::Edits& edits) {
  for (const auto& [object, bit] : classes.all())
    if (object->kind == Object::Kind::Heap) redirectAllocation(*object, build, edits);
}

class Distributor {
public:
  Distributor(const analysis::Facts& facts, const ir::Builder& build, const Wishes& wishes)
      : facts_(facts), build_(build), wishes_(wishes) {}

  Distribution run() {
    result_.obstacle = findObstacle(facts_);
    if (result_.obstacle) return std::move(result_);
    listLoops();
    for (const Loop& loop : loops_) attempt(loop, [&] { return sideBySide(loop); });
    for (const Region& region : result_.regions) addClasses(region, classes_);
    relayLightSums();
    for (const Loop& loop : loops_)
      if (!holdsRegion(loop)) attempt(loop, [&] { return inTurn(loop); });
    std::ranges::sort(result_.regions, {}, [&](const Region& region) {
      return std::ranges::find(loops_, region.loop().stmt, &Loop::stmt) - loops_.begin();
    });
    chooseLayouts(result_.regions);
    lowerAll();
    return std::move(result_);
  }

private:
  // ---- The loops, outer ones first ----

  void listLoops() {
    for (const ir::Function* function : facts_.program.functions)
      if (function->body && ir::isMain(*function)) enter(*function, 0);
    for (const ir::Function* function : closedFunctions(facts_))
      dismiss(*function->body,
              {Reason::UnknownCall,
               "its function may be called back by the library, or from one that is declared pure"});
  }

  void enter(const ir::Function& function, int depth) {
    constexpr int deepest = 8;
    const auto [known, isNew] = depths_.emplace(function.body, depth);
    if (!isNew && (known->second >= depth || depth > deepest)) return;
    known->second = depth;
    walk(function, *function.body, depth);
  }

  void walk(const ir::Function& function, const ir::Stmt& stmt, int depth) {
    if (stmt.isLoop()) {
      if (!depths_.contains(&stmt)) loops_.push_back({&function, &stmt});
      depths_[&stmt] = std::max(depths_[&stmt], depth);
      ++depth;
    }
    for (const ir::Expr* part : stmt.exprs)
      if (part)
        ir::forEachExpr(*part, [&](const ir::Expr& expr) {
          if (expr.kind != ir::ExprKind::Call) return;
          for (const ir::Function* callee : facts_.pointsTo.callees(expr))
            if (callee && callee->body) enter(*callee, depth);
        });
    for (const ir::Stmt* child : stmt.stmts)
      if (child) walk(function, *child, depth);
  }

  void dismiss(const ir::Stmt& within, const Refusal& refusal) {
    for (const ir::Stmt* loop : analysis::loopsIn(within)) {
      taken_.insert(loop);
      result_.refusals[loop] = refusal;
    }
  }

  bool holdsRegion(const Loop& loop) const {
    const std::set<const ir::Function*> reached = facts_.effects.reachedFrom(*loop.stmt);
    const std::vector<const ir::Stmt*> inside = analysis::loopsIn(*loop.stmt);
    return std::ranges::any_of(result_.regions, [&](const Region& region) {
      return reached.contains(region.loop().function) || std::ranges::count(inside, region.loop().stmt) > 0;
    });
  }

  // ---- Choosing ----

  bool isForced(const Loop& loop) const { return wishes_.forcesAll || wishes_.forced.contains(loop.stmt); }
  bool isNamed(const Loop& loop) const { return isForced(loop) || wishes_.schedules.contains(loop.stmt); }

  void checkSize(const Region& region) const {
    const model::Estimate& estimate = region.study->estimate;
    if (isNamed(region.loop())) return;
    if (estimate.most().value_or(leastWork) < leastWork || estimate.mostTrips.value_or(fewTrips) < fewTrips)
      throw Declined{{Reason::TooSmall, "it is too small to repay messages"}};
  }

  Region sideBySide(const Loop& loop) {
    try {
      return studyIndependent(facts_, loop);
    } catch (const Declined& first) {
      if (depths_.at(loop.stmt) == 0 && !isNamed(loop)) throw;
      try {
        return studyScatter(facts_, build_, loop);
      } catch (const Declined& second) {
        Refusal both = first.refusal;
        if (both.reason != Reason::CannotMove && second.refusal.reason == Reason::CannotMove)
          both.message += "; as a scatter, " + second.refusal.message;
        throw Declined{both};
      }
    }
  }

  Region inTurn(const Loop& loop) {
    Region region = studyInTurn(facts_, loop, depths_.at(loop.stmt) > 0);
    const auto isAway = [&](const Area& area) {
      return area.moves() && classes_.mayBeAway(region.objectsOf(area));
    };
    if (region.kind == Kind::Relay && !isNamed(loop) && std::ranges::none_of(region.areas, isAway))
      throw Declined{{Reason::Dependence, "its iterations depend on each other"}};
    return region;
  }

  /// Logging a term costs more than a light iteration. But a relay goes by blocks, which would undo a mesh's
  /// partition.
  void relayLightSums() {
    const bool hasMesh = std::ranges::count(result_.regions, Kind::Scatter, &Region::kind) > 0;
    const auto isLight = [](const model::Estimate::Term& term) { return term.operations < lightIteration; };
    std::vector<Loop> light;
    for (const Region& region : result_.regions)
      if (region.kind == Kind::Independent && !region.study->scatter->sums.empty() &&
          !isNamed(region.loop()) && std::ranges::all_of(region.study->estimate.perIteration, isLight) &&
          (!hasMesh || std::ranges::none_of(region.areas, &Area::isWritten)))
        light.push_back(region.loop());
    for (const Loop& loop : light) {
      std::erase_if(result_.regions, [&](const Region& region) { return region.loop().stmt == loop.stmt; });
      taken_.erase(loop.stmt);
      result_.refusals[loop.stmt] = {Reason::FloatReduction,
                                     "it does little but add up floating-point values, in order"};
    }
  }

  /// A loop keeps its first refusal.
  void attempt(const Loop& loop, const std::function<Region()>& study) {
    if (taken_.contains(loop.stmt)) return;
    try {
      if (const std::optional<Refusal> excluded = wishes_.exclusion(*loop.stmt)) throw Declined{*excluded};
      Region region = study();
      checkSize(region);
      if (facts_.effects.reachedFrom(*loop.stmt).contains(loop.function))
        transform::cannotMove("it may run inside itself", loop.stmt->location);
      Classes classes;
      transform::Edits trial;
      addClasses(region, classes);
      lower(facts_, build_, region, classes, {}, false, trial);
      redirectAllocations(classes, build_, trial);
      transform::checkPrintable(build_, trial, {});
      adopt(std::move(region));
    } catch (const Declined& declined) {
      result_.refusals.emplace(loop.stmt, declined.refusal);
    }
  }

  /// Its callees lose their own regions.
  void adopt(Region region) {
    const ir::Stmt& stmt = *region.loop().stmt;
    const Refusal inside{Reason::InsideParallel, fmt::format("it runs inside the distributed loop at {}:{}",
                                                             stmt.location.file->path, stmt.location.line)};
    const std::set<const ir::Function*> reached = facts_.effects.reachedFrom(stmt);
    std::erase_if(result_.regions,
                  [&](const Region& other) { return reached.contains(other.loop().function); });
    for (const ir::Function* callee : reached) dismiss(*callee->body, inside);
    dismiss(stmt, inside);
    result_.refusals.erase(&stmt);
    region.depth = depths_.at(&stmt);
    if (region.kind == Kind::Wavefront) addClasses(region, classes_);
    result_.regions.push_back(std::move(region));
  }

  void lowerAll() {
    Classes classes;
    transform::Edits edits;
    for (const Region& region : result_.regions) addClasses(region, classes);
    try {
      const std::vector<Use> afterwards = placeFetches(facts_, build_, result_.regions, classes, edits);
      for (std::size_t i = 0; i < result_.regions.size(); ++i) {
        Region& region = result_.regions[i];
        if (const auto given = wishes_.schedules.find(region.loop().stmt); given != wishes_.schedules.end())
          region.schedule = given->second == plan::Schedule::Cyclic ? given->second : plan::Schedule::Block;
        lower(facts_, build_, region, classes, afterwards[i], isForced(region.loop()), edits);
      }
      redirectAllocations(classes, build_, edits);
      transform::checkPrintable(build_, edits, {});
      if (!result_.regions.empty()) result_.patch = transform::apply(build_, edits);
    } catch (const Declined& declined) {
      result_.regions.clear();
      result_.obstacle = declined.refusal;
    }
  }

  const analysis::Facts& facts_;
  const ir::Builder& build_;
  const Wishes& wishes_;
  std::vector<Loop> loops_;
  std::map<const ir::Stmt*, int> depths_; ///< Of loops, and of functions' bodies.
  std::set<const ir::Stmt*> taken_;
  Classes classes_; ///< Of the regions that move data to other ranks.
  Distribution result_;
};

} // namespace

Distribution distribute(const analysis::Facts& facts, const ir::Builder& build, const Wishes& wishes) {
  return Distributor(facts, build, wishes).run();
}

} // namespace heddle::distribute

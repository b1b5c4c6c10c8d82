#include "strategy/affine/affine.h"

#include "analysis/blame.h"
#include "strategy/affine/check.h"
#include "strategy/affine/scheduler.h"
#include "strategy/affine/sets.h"
#include "strategy/affine/storage.h"

#include <algorithm>

namespace heddle::strategy::affine {
namespace {

using analysis::Reason;
using Kind = Step::Kind;

constexpr int defaultCacheKiB = 512;
constexpr int defaultTimeSteps = 8;
constexpr int defaultInterleave = 8;
constexpr int simplest = 2;
/// isl's operations for finding one schedule and proving it.
constexpr unsigned long operationsPerSchedule = 6'000'000;
/// The share of the work that must gain for the strategy to be worth more than parallel loops.
constexpr double leastGainingShare = 0.25;

Aims aimsOf(const ir::Unit& unit, const plan::Section& section, int simplicity) {
  const plan::Blocking& given = section.blocking;
  return {.cacheBytes = std::int64_t{1024} * given.cacheKiB.value_or(defaultCacheKiB),
          .timeSteps = given.timeSteps.value_or(defaultTimeSteps),
          .interleave = given.interleave.value_or(defaultInterleave),
          .registerRows = given.registerRows,
          .registerColumns = given.registerColumns,
          .vectorBytes = unit.vectorBytes,
          .vectorRegisters = unit.vectorRegisters,
          .simplicity = simplicity,
          .isForced = section.forced};
}

/// Gives isl one allowance for a scope.
class Budget {
public:
  explicit Budget(isl::ctx context) : context_(context.get()), before_(isl_ctx_get_max_operations(context_)) {
    renew(operationsPerSchedule);
  }
  Budget(const Budget&) = delete;
  Budget& operator=(const Budget&) = delete;
  ~Budget() { renew(before_); }

private:
  void renew(unsigned long operations) {
    isl_ctx_reset_error(context_);
    isl_ctx_reset_operations(context_);
    isl_ctx_set_max_operations(context_, operations);
  }

  isl_ctx* context_;
  unsigned long before_;
};

/// The share of a step's work that lies in steps for which `test` holds.
double shareOf(const Step& step, const std::function<bool(const Step&)>& test) {
  if (test(step)) return 1;
  double passed = 0, all = 0;
  for (const Step& child : step.children) {
    passed += child.work * shareOf(child, test);
    all += child.work;
  }
  return all > 0 ? passed / all : 0;
}

void summarize(const Step& step, double runs, int depth, Study& study) {
  for (std::size_t begin = 0, end = 0; begin < step.note.size(); begin = end + 1) {
    end = std::min(step.note.find('\n', begin), step.note.size());
    study.mappings.push_back(std::string(2 * std::size_t(depth), ' ') + step.note.substr(begin, end - begin));
  }
  if (step.kind == Kind::Parallel || step.kind == Kind::Wave) study.forks += runs;
  if (step.kind == Kind::Wave) study.handOvers += runs * step.tiles;
  for (const Step& child : step.children)
    summarize(child, runs * step.tiles, depth + (step.note.empty() ? 0 : 1), study);
}

/// Whether some part has statements from two of the region's own, one of which feeds a temporary to the
/// other.
bool fusesLoops(const std::vector<Subnest>& parts) {
  return std::ranges::any_of(parts, [](const Subnest& part) {
    std::map<std::size_t, int> firstUse;
    for (const isl::set& set : statementsIn(part.instances))
      for (const Reference& reference : part.statement(set).references) {
        const int position = part.statement(set).positions.front();
        if (part.nest().arrays[reference.array].isTemporary &&
            firstUse.emplace(reference.array, position).first->second != position)
          return true;
      }
    return false;
  });
}

/// Returns false if isl ran out of its budget.
bool trySchedule(const plan::Section& section, int simplicity, Study& study) {
  const Nest& nest = *study.nest;
  try {
    const Budget budget(nest.known.ctx());
    const Dependences dependences(nest);
    Problem problem{nest, dependences, aimsOf(*nest.region.function->unit, section, simplicity)};
    const Subnest whole(problem);
    if (whole.instances.is_empty()) throw transform::Declined{{Reason::TooSmall, "it has no work to share"}};
    const std::vector<Subnest> parts = partition(whole);
    if (nest.region.statements.size() > 1 && !section.forced && !section.written && !fusesLoops(parts))
      throw transform::Declined{
          {Reason::InnerIsBetter, "its loops gain nothing from being scheduled together"}};
    auto root = std::make_unique<Step>(schedule(whole, parts));
    if (!isSound(nest, dependences, *root)) {
      study.fallbacks.emplace_back("a schedule could not be proved right, so a simpler one is used");
      return false;
    }
    study.schedule = std::move(root);
    study.blocking = problem.used;
    if (simplicity > 0) study.blocking.simplicity = simplicity;
    return true;
  } catch (const isl::exception&) {
    study.fallbacks.emplace_back("a schedule exhausted isl's budget, so a simpler one is used");
    return false;
  }
}

bool hasStorage(Study& study) {
  try {
    study.privates = describeStorage(*study.nest, *study.schedule);
    return true;
  } catch (const transform::Declined& declined) {
    study.fallbacks.push_back(declined.refusal.message + ", so a simpler schedule is used");
    study.schedule.reset();
    return false;
  }
}

} // namespace

Study::~Study() = default;

const analysis::LoopFacts& Study::loop() const { return *nest->facts; }

std::unique_ptr<Study> study(const analysis::Facts& facts, const ir::Builder& build,
                             const ir::Function& function, const std::vector<const ir::Stmt*>& statements,
                             const plan::Section& section) {
  auto result = std::make_unique<Study>();
  for (int simplicity = section.blocking.simplicity.value_or(0); !result->schedule; ++simplicity) {
    if (simplicity > simplest) throw transform::Declined{analysis::overBudget()};
    if (!result->nest || simplicity == simplest)
      result->nest = extractNest(facts, build, {&function, statements},
                                 simplicity < simplest ? Expansion::Full : Expansion::None);
    if (trySchedule(section, simplicity, *result)) hasStorage(*result);
  }
  const Step& root = *result->schedule;
  summarize(root, 1, 0, *result);
  if (result->mappings.empty()) result->mappings.emplace_back("in its original order, on one thread");
  result->operations = root.work;
  result->parallelShare =
      shareOf(root, [](const Step& step) { return step.kind == Kind::Parallel || step.kind == Kind::Wave; });
  // What is sequential here for the sake of a reduction, the loop strategy can share out.
  const bool reduces = function.unit->fastMath || section.reassociate ||
                       std::ranges::any_of(result->nest->statements,
                                           [](const Statement& each) { return each.fold != ir::Op::None; });
  result->gains =
      shareOf(root, &Step::gains) >= leastGainingShare && (result->parallelShare > 0.5 || !reduces);
  return result;
}

} // namespace heddle::strategy::affine

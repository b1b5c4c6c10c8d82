// The Plan: what runs in parallel, and how. It holds choices only; what makes them legal is derived again.
#pragma once

#include "ir/program.h"

namespace heddle::plan {

enum class Strategy : std::uint8_t { Loop, Pipeline, Tasks, Affine, Irregular };
enum class Schedule : std::uint8_t { Block, Cyclic, Dynamic };
enum class Mapping : std::uint8_t { Dealt, Staged };
enum class Executor : std::uint8_t { Auto, Levels, Owners, Gather };

std::string_view nameOf(Strategy strategy);
std::string_view nameOf(Schedule schedule);
std::string_view nameOf(Mapping mapping);
std::string_view nameOf(Executor executor);

/// A statement or a call, named so that edits to other functions do not change the name.
struct Place {
  enum class Kind : std::uint8_t {
    Label,     ///< The statement under `label`.
    Loop,      ///< By `position` among the function's loops, from 1, in the order of ir::forEachStmt.
    Statement, ///< Likewise among all its statements. The body itself is the first.
    Call,      ///< Likewise among its calls, in the order of ir::forEachExpr.
  };
  Kind kind = Kind::Loop;
  std::string file; ///< Empty if any file will do.
  std::string function;
  std::string label;
  int position = 0;
  ir::Location written; ///< Here and below: where a ParSpec says it, for errors.
};

std::string_view nameOf(Place::Kind kind);

/// The values `from`, `from + step`, … below `to` of a loop's counter.
struct Range {
  std::string iterator;
  std::int64_t from = 0;
  std::int64_t to = 0;
  std::int64_t step = 1;
  ir::Location written;
};

/// A stage of a pipeline, or a task.
struct Thread {
  std::string name;
  std::vector<Place> includes;
  std::vector<Range> ranges;       ///< It does its statements only for these iterations.
  std::optional<int> replicas = 1; ///< Absent for `auto`.
  std::optional<int> core;
  std::string coreClass; ///< As in Plan. This and `level` override the section's.
  std::optional<int> level;
  ir::Location written;
};

/// The user's word about a variable or about what it points to.
struct Assertion {
  std::string variable;
  ir::Location written;
};

/// While `behind` is in iteration i, `ahead` has finished iteration i + least - 1 and has not started any
/// past i + most.
struct LoopSync {
  std::string ahead;
  std::string behind;
  std::int64_t least = 0;
  std::int64_t most = 0;
  ir::Location written;
};

/// How an affine region is blocked. A size that is absent is derived from the nest and the target.
struct Blocking {
  std::optional<int> cacheKiB;        ///< What the data of one tile may fill.
  std::optional<int> timeSteps;       ///< Iterations of a wavefront's outermost loop in one tile.
  std::optional<int> registerRows;    ///< Of a register tile.
  std::optional<int> registerColumns; ///< In elements.
  std::optional<int> interleave;      ///< Independent recurrences that run at once.
  /// 0 allows every transformation, 1 only threads and plain tiles, and 2 only threads.
  std::optional<int> simplicity;

  bool operator==(const Blocking&) const = default;
};

/// One parallel region.
struct Section {
  std::string name;
  Place block; ///< A loop; for tasks, the block whose statements they are.
  Strategy strategy = Strategy::Loop;
  /// Of the code that it was made for. Absent in a plan that a person wrote.
  std::optional<std::uint32_t> fingerprint;
  bool forced = false; ///< It runs in parallel whether or not that pays.

  std::optional<int> cores; ///< The most threads that it uses. A staged pipeline has no such limit.
  std::string coreClass;    ///< As in Plan. This and `level` override the plan's.
  std::optional<int> level;

  Schedule schedule = Schedule::Block;
  bool reassociate = false; ///< Floating-point sums may be regrouped.

  std::optional<Place> through; ///< Affine: the last loop of the region, if that is not `block`.
  Blocking blocking;
  Executor executor = Executor::Auto; ///< Of an irregular loop.

  std::vector<Thread> threads;
  Mapping mapping = Mapping::Dealt;
  std::optional<int> batch; ///< Absent for `auto`.
  std::optional<int> depth;
  std::vector<Assertion> privates;
  std::vector<Assertion> shared;
  std::vector<LoopSync> syncs;
  std::vector<Place> kernels; ///< Statements that are never split or inlined.
  ir::Location written;
};

struct Plan {
  std::vector<Section> sections;
  /// The class of a platform's cores that the code is meant to run on, or empty. Generated code ignores it.
  std::string coreClass;
  std::optional<int> level; ///< Likewise their voltage and frequency level. 0 is the fastest.
};

inline constexpr int parSpecVersion = 1;
inline constexpr std::size_t mostThreads = 32; ///< In one section.

/// Whether the strategy's sections list their threads.
inline bool hasThreads(Strategy strategy) {
  return strategy == Strategy::Pipeline || strategy == Strategy::Tasks;
}

inline bool isStaged(const Section& section) {
  return section.strategy == Strategy::Pipeline && section.mapping == Mapping::Staged;
}

/// With the names that a ParSpec gives to threads, or to sections and threads, that have none or share one.
Section withThreadNames(Section section);
Plan withNames(Plan plan);

/// As in a ParSpec: `loop f::3 in "f.c"`, and `v from 0 to 9 step 2`.
std::string toText(const Place& place);
std::string toText(const Range& range);

/// The plan as a ParSpec. What does not suit a section's strategy is left out.
std::string toParSpec(const Plan& plan);

/// Reads a ParSpec, and checks all that can be checked without the program. The plan points into `file`.
/// Throws PlanError.
Plan readParSpec(const ir::File& file);

} // namespace heddle::plan

// The dependences that one loop carries, and what removes each of them.
#pragma once

#include "analysis/reductions.h"
#include "analysis/refusal.h"
#include "analysis/regions.h"

namespace heddle::analysis {

/// An edge of the loop's dependence graph: `to`, in a later iteration, may touch what `from` did.
struct Dependence {
  enum class Kind : std::uint8_t { Flow, Anti, Output };
  enum class Cure : std::uint8_t { None, Guard, Private, Reduction, Induction };
  /// One end. `call` is where the loop's own text leads to it, if it is in a callee.
  struct End {
    std::string name;
    ir::Location location;
    ir::Location call;
  };
  Kind kind = Kind::Flow;
  Cure cure = Cure::None;
  End from;
  End to;
  std::optional<std::int64_t> distance; ///< In iterations.
};

/// What the loop does with one plain variable from outside it.
struct Scalar {
  enum class Role : std::uint8_t {
    Input,       ///< Only read.
    Induction,   ///< Grows by `step`.
    Private,     ///< Set before it is read, and dead afterwards.
    Last,        ///< Set before it is read, in every iteration, and read afterwards.
    LastIfSet,   ///< Likewise, but only in some iterations.
    Accumulated, ///< By `op`.
    Selected,    ///< By `selection`.
    Payload,     ///< Of a Selected variable.
  };
  const ir::Variable* variable = nullptr;
  Role role = Role::Input;
  Poly step;
  ir::Op op = ir::Op::None;
  Selection selection;
};

/// Memory of which each thread needs its own copy.
struct Copy {
  AtomId base = AtomId::None;
  std::string name;
  std::optional<Extent> extent; ///< Else the whole variable, or the whole allocation.
  bool copiesIn = false;
  bool keepsLast = false; ///< It is read afterwards, and the last iteration overwrites all that changed.
  std::optional<int> snapshotAfter; ///< In a pipeline: parts up to this one use the original.
  bool isReplica = false; ///< In a pipeline: only the stage with `accesses`, all reads, uses the copy.
  ir::Op reduction = ir::Op::None;
  Accesses accesses;
};

/// The bytes reached through one pointer, or through each row of a table.
struct Span {
  AtomId base = AtomId::None;
  std::string name;
  Extent extent;
  std::optional<Extent> slots; ///< For rows, the part of the table at `base` that holds them.
  std::int64_t slotStride = 0;
  bool isWritten = false;
  bool needsRecord = false; ///< The slots may be read only if they lie in the table's recorded allocation.
};

/// Tests on entry. The iterations are independent if all hold.
struct Guards {
  struct Apart {
    Span a;
    Span b;
    Cond orIfEqual = Cond::of(false); ///< When it is also enough that the bases are the same pointer.
  };
  struct Distinct {
    Span a; ///< Without extents.
    Span b;
    bool onHeap = false;                        ///< Both may lead into one recorded allocation.
    std::vector<const ir::Variable*> variables; ///< Or into one of these.
  };
  Cond loadable; ///< The loop itself would load all that the other tests do. Evaluate it first, in order.
  Cond inputs;
  std::vector<Apart> ranges;
  std::vector<Span> rows; ///< No written one overlaps another.
  std::vector<Distinct> objects;
};

struct LoopFacts {
  Loop loop;
  Symbols symbols;
  Trace trace;
  Poly trips; ///< Safe to evaluate on entry. Never more than the loop makes, and as many unless it is 0.

  bool makesATrip = true; ///< Whenever its guards are tested.

  std::vector<Dependence> dependences;
  std::vector<Refusal>
      refusals; ///< Why its iterations cannot simply run side by side. If none, they can, with:
  std::vector<Scalar> scalars;
  std::vector<Copy> copies;
  Guards guards;
  std::set<const Object*> recorded; ///< Heap objects whose extents the runtime must know.
  std::set<AtomId> aliased;         ///< Bases that may reach what another writes, even so.
  bool regroupsFloats = false;
  bool setsErrno = false;
};

/// The cheap half of the analysis: control flow, effects, trip count and plain scalars.
std::unique_ptr<LoopFacts> studyLoop(const Facts& facts, const Loop& loop, bool mayReassociate);
/// The other half, for a loop that has a trace: memory. Only after this do empty refusals mean anything.
void studyMemory(const Facts& facts, LoopFacts& loop, bool mayReassociate);

/// When code before the loop may evaluate `poly`, given that the loop makes a trip; false if never.
Cond whenLoadable(const LoopFacts& loop, const Poly& poly, bool makesATrip = true);

} // namespace heddle::analysis

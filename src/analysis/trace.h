// One iteration of a loop, run symbolically: what it touches, where, and under which conditions.
//
// Callees are run in the loop's own context, so `dst[j]` in `scale(&a[i * n], n)` becomes the bytes of
// `a[i*n + j]` for 0 <= j < n. Recursive callees, and any past the budget, count with their whole objects.
#pragma once

#include "analysis/facts.h"
#include "analysis/symbols.h"

namespace heddle::analysis {

/// Bytes [offset, offset + size) from `base`, each time that `domain` holds for the counters.
struct Access {
  const ir::Expr* where = nullptr; ///< An lvalue, or a call.
  const ir::Expr* via = nullptr; ///< The call in the loop's own text that leads there, if it is in a callee.
  const ir::Function* function = nullptr; ///< Which holds `where`.
  std::string name;

  AtomId base = AtomId::None;
  Poly offset;
  Poly size;
  Cond domain;
  std::vector<AtomId> counters;                ///< Of the loops around it, outermost first.
  std::optional<std::pair<Poly, Poly>> member; ///< The bytes of the array member in which it lies.
  std::optional<std::pair<Poly, Poly>> row;    ///< Likewise of the innermost row of an array of arrays.

  int part = 0; ///< See Parts.
  bool isWrite = false;
  bool isSure = false; ///< It touches every one of the bytes whenever the domain holds.
  /// It is the read or the write of `x op= e` whose value is not used. Subtraction counts as Add.
  ir::Op update = ir::Op::None;
  /// Ranges of later accesses that C may run before this one, as they are in another operand.
  std::vector<std::pair<std::size_t, std::size_t>> unsequenced;
};

/// A variable that grows by the same `step` in every iteration; in bytes, for a pointer.
struct Induction {
  const ir::Variable* variable = nullptr;
  Poly step;
};

/// How much some code computes.
struct Work {
  struct Repeat;
  double operations = 0;
  std::vector<Repeat> loops;
  bool isGuess = false;
};

struct Work::Repeat {
  AtomId counter = AtomId::None;
  std::optional<Poly> trips; ///< Exactly, or at most if it `mayStopEarly`.
  bool mayStopEarly = false;
  double chance = 1; ///< Of being reached.
  Work body;
  const ir::Stmt* loop = nullptr;
  std::optional<int> part; ///< Set if it is no loop, but one of the Parts.
};

/// Numbered pieces of an iteration, which a pipeline tells apart. What is in none of them counts as part 0.
struct Parts {
  std::map<const ir::Node*, int> numbers; ///< Of statements and expressions. The innermost one counts.
  std::set<const ir::Stmt*> exits;        ///< Ways out that are taken only once all iterations are over.
  std::set<const ir::Function*> entered;  ///< Callees that hold parts.
  VariableSet restarted;                  ///< Counters that an enclosing loop sets afresh between iterations.
};

struct Trace {
  AtomId counter = AtomId::None;
  std::optional<Poly> trips; ///< If it is known on entry.
  Cond continues;            ///< Holds in each iteration that runs.
  Cond assumptions;          ///< That counters do not wrap. All else holds only if these do.
  std::vector<Induction> inductions;
  VariableSet
      plain; ///< Scalars from outside that it names and nothing else reaches. They are not in `accesses`.

  std::vector<Access> accesses; ///< In order. Memory that lives for one iteration is left out.
  /// The bases from which a Load atom was read. It holds only if no other base writes there, even within one
  /// iteration.
  std::set<AtomId> trusted;
  /// The expressions that yield each invariant pointer, with their functions.
  std::map<AtomId, std::map<const ir::Expr*, const ir::Function*>> sources;
  std::set<AtomId> leaked; ///< Pointers that it stores, compares with others or turns into numbers.
  bool leaksAny = false;

  std::vector<Poly> innerTrips;
  Work work;
};

/// What a trace of the loop has as `plain`.
VariableSet plainIn(const Facts& facts, const Loop& loop, const Parts& parts);

/// The loop must be free of hazards (see Effects) and of `goto`s out of it. Throws TooComplex past the
/// budget.
Trace traceIteration(const Facts& facts, const Loop& loop, Symbols& symbols, const Parts& parts = {});

/// Whether `base` is an entry of a table of pointers, as `a[i]` is in `a[i][j]`.
inline bool isRow(const Atom& base) { return base.kind == AtomKind::Load && base.depth > 0; }

} // namespace heddle::analysis

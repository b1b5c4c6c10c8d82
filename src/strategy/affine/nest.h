// Loop nests as integer sets: what runs, in which order, and what it touches.
//
//     for (i = 0; i < n; i++) {             S0[i] : 0 <= i < n              writes sum[i]
//       double sum = 0;                     S1[i, k] : 0 <= i, k < n        updates sum[i], reads a[i, k]
//       for (k = 0; k < n; k++)             S2[i] : 0 <= i < n              reads sum[i], writes y[i]
//         sum += a[i * n + k];
//       y[i] = sum;
//     }
//
// A statement is a piece of the user's text whose inside is of no interest: its arithmetic, its conditions on
// data, its calls and its small or irregular loops. Any order of the instances that keeps the dependences
// computes the same values, provided that the guards hold.
#pragma once

#include "analysis/affine.h"
#include "analysis/loop_facts.h"
#include "ir/builder.h"

namespace heddle::strategy::affine {

/// Consecutive statements of one block. The first and the last are loops.
struct Region {
  const ir::Function* function = nullptr;
  std::vector<const ir::Stmt*> statements;
};

struct Array {
  std::string name; ///< For messages and generated names. Its isl tuple is `A` and its index.
  /// It is not the user's memory but stands in for a scalar or a scratch array, and the lowering finds room
  /// for it. Its first subscripts are those of the loops that it was expanded over. No element is read before
  /// the region writes it, unless it is the `scalar` of rank 0. A reference to it is exact, or else a read,
  /// each of whose `where` is a chain `a[i][j]` with just the element's last subscripts.
  bool isTemporary = false;
  const ir::Type* element = nullptr; ///< Without qualifiers. Null unless all references are of one type.
  const ir::Variable* scalar = nullptr;
  bool copiesIn = false;  ///< Of a `scalar` of rank 0: it starts as the variable's value.
  bool copiesOut = false; ///< Likewise: the variable gets its last value.
};

struct Reference {
  std::size_t array = 0;
  /// From the statement's instances to the elements that each may touch, outermost subscript first. Distinct
  /// elements do not overlap if the region writes the array.
  isl::map elements;
  /// The lvalues in the statement's own text that make it. Empty for a `scalar`, and in callees.
  std::vector<const ir::Expr*> where;
  bool reads = false; ///< What was there before the instance.
  bool writes = false;
  /// An instance touches just one element, which is an affine function of it, and only through `where` or as
  /// the `scalar`. Any of `where` can then be evaluated with the statement's bindings alone, without effects.
  bool isExact = false;
  bool isSure = false; ///< Every instance touches it; and writes it, if it `writes`.
};

/// A scalar that a statement names and the region assigns. Each instance declares one of its own.
struct Binding {
  const ir::Variable* variable = nullptr;
  /// What it starts as, in terms of the coordinates and of inputs; for a pointer, in bytes from `base`.
  /// Absent if it is set before it is read, or if it is kept in a temporary (see Array::scalar).
  std::optional<analysis::Poly> value;
  analysis::AtomId base = analysis::AtomId::None; ///< An input.
  bool isAssigned = false;                        ///< By the statement.
};

/// A loop of the region, in whose place the instances have a coordinate. That is the value of the loop's own
/// counter if it steps by 1, and its negative if it steps by -1. Otherwise it counts trips, or rounds of
/// trips if the loop swaps pointers. It always grows from one iteration to the next.
struct Loop {
  const ir::Stmt* stmt = nullptr;
  std::string name; ///< Of its counter, for messages and generated names.
  analysis::AtomId coordinate = analysis::AtomId::None;
};

struct Statement {
  /// Its instances. The tuple is `S` and its index, with a dimension for each of `loops`.
  isl::set domain;
  std::vector<std::size_t> loops; ///< Outermost first.
  /// Its place in the text at each depth: one more than it has loops. With the coordinates between them, they
  /// give the original order.
  std::vector<int> positions;

  /// Source statements of one block, in order; any between them only compute bindings. A scalar kept in a
  /// temporary is loaded before them if its reference reads, and stored after them if it writes; the text may
  /// declare that scalar itself. If there are none, the statement keeps a last value: it copies its reference
  /// 0, a temporary, to reference 1.
  std::vector<const ir::Stmt*> text;
  std::vector<Binding> bindings;
  std::vector<Reference> references;

  /// Not None if all that it writes is reference 0, an integer, into which it folds a value that does not
  /// depend on that reference: by Add, BitAnd, BitOr, BitXor, Less (a minimum) or Greater (a maximum). Folds
  /// of one kind into an element give the same result, without overflow, in any order.
  ir::Op fold = ir::Op::None;
  double operations = 1;  ///< Of an instance, typically.
  bool isStraight = true; ///< It has no loops left when unrolled and calls nothing that SIMD code cannot do.
};

struct Nest {
  Region region;
  /// Stands for the region as a loop of one trip: its symbols, trace and guards, and the roles of the plain
  /// scalars that it only reads. With the guards, different arrays do not overlap where either is written.
  std::unique_ptr<analysis::LoopFacts> facts;
  /// Owns the isl context, and knows which input each isl parameter stands for. All can be evaluated on entry
  /// once `facts->guards.loadable` holds.
  std::unique_ptr<analysis::Affine> affine;
  isl::set known; ///< Holds for the parameters whenever the guards do.

  std::vector<Loop> loops;
  std::vector<Array> arrays;
  std::vector<Statement> statements;
  /// The region without its work: it gives the counters and pointers that are read afterwards their last
  /// values.
  std::vector<const ir::Stmt*> replay;
};

/// Whether scalars and scratch arrays get a copy for each iteration of the loops that they are private to,
/// and arrays that are dead afterwards and fully defined in the region become temporaries.
enum class Expansion : std::uint8_t { None, Full };

/// Throws transform::Declined if the region is not affine, or exhausts isl's budget.
std::unique_ptr<Nest> extractNest(const analysis::Facts& facts, const ir::Builder& build,
                                  const Region& region, Expansion expansion);

/// The statement or array that a tuple's name stands for.
inline std::size_t indexOf(const std::string& tuple) { return std::stoul(tuple.substr(1)); }

} // namespace heddle::strategy::affine

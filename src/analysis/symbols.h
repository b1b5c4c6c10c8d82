// The atoms of one loop's symbolic values, and C's integer arithmetic on them.
//
// A Poly is a mathematical integer. Signed arithmetic cannot overflow in a valid program, so it maps straight
// to polynomials. Unsigned and narrowing operations become Wrap atoms, unless intervals show that they fit:
//
//     unsigned char slot = i;      slot is Wrap8(i0 + k), in iteration k
//
// Regions later trade a Wrap for a guard that it does not wrap.
#pragma once

#include "analysis/points_to.h"
#include "analysis/poly.h"

#include <deque>
#include <map>

namespace heddle::analysis {

/// An absent end is unbounded.
struct Interval {
  std::optional<std::int64_t> low;
  std::optional<std::int64_t> high;

  static Interval of(const ir::Type& integer);
  bool isNonNegative() const { return low && *low >= 0; }
};

enum class AtomKind : std::uint8_t {
  // Inputs, which generated code can evaluate before the loop if their depth is 0.
  Entry,   ///< What `variable` holds on entry to the loop.
  Address, ///< `&variable`.
  Load,    ///< The `type` at `base + a`, which the loop does not write.
  Length,  ///< The `length` of a variable-length array declared before the loop.
  // Values that change.
  Counter, ///< How many iterations of a loop have gone before.
  Unknown, ///< Any value, fixed during one iteration of the loop at `depth`.
  // Functions of other atoms.
  Factor,    ///< `a`, kept whole in a product, so that `i * (n + 2)` has one stride.
  Wrap,      ///< `a` converted to `type`.
  Quotient,  ///< `a / b`, towards zero.
  Remainder, ///< `a % b`.
  Floor,     ///< `a / b` rounded down, for a positive constant b.
  Select,    ///< `condition ? a : b`.
  Operation, ///< `a op b` for a shift or a bitwise operator.
};

struct Atom {
  AtomKind kind = AtomKind::Unknown;
  const ir::Variable* variable = nullptr;
  const ir::Expr* length = nullptr;
  AtomId base = AtomId::None;
  Poly a;
  Poly b;
  Cond condition;
  ir::Op op = ir::Op::None;
  const ir::Type* type = nullptr;

  /// The innermost loop in whose iterations it may change. The loop under study is 1, so 0 is invariant.
  int depth = 0;
  Interval range;
  Targets targets; ///< Of a pointer.
  std::vector<AtomId>
      choices;          ///< If any, a changing pointer is into the object of one of these invariant ones.
  bool isLocal = false; ///< It points to memory that one iteration makes and uses.
  int height = 0;       ///< How deeply other atoms nest in it.
};

class Symbols {
public:
  Symbols() : atoms_(1) {}

  const Atom& operator[](AtomId id) const { return atoms_[static_cast<std::size_t>(id)]; }
  /// Adds an atom that equals no other.
  AtomId fresh(Atom atom);
  /// Adds an input or a function, or finds the equal one. Sets its depth.
  AtomId intern(Atom atom);

  int depth(const Poly& poly) const;
  int depth(const Cond& cond) const;
  Interval range(const Poly& poly) const;
  /// Whether `test` holds for an atom in it, or in the definition of one.
  bool any(const Poly& poly, const std::function<bool(AtomId)>& test) const;
  bool any(const Cond& cond, const std::function<bool(AtomId)>& test) const;
  bool hasUnknown(const Poly& poly) const;
  bool hasUnknown(const Cond& cond) const;

  /// `cond` without the literals that intervals decide.
  Cond simplify(const Cond& cond) const;
  /// Replaces the atoms of `poly` itself, not those nested in them.
  Poly substitute(const Poly& poly, const std::function<Poly(AtomId)>& replace);

  Poly multiply(const Poly& a, const Poly& b);
  Poly quotient(const Poly& a, const Poly& b);
  Poly remainder(const Poly& a, const Poly& b);
  Poly floor(const Poly& a, std::int64_t divisor);
  Poly select(const Cond& condition, const Poly& a, const Poly& b);
  Poly min(const Poly& a, const Poly& b) { return select(atLeast(b, a), a, b); }
  Poly max(const Poly& a, const Poly& b) { return select(atLeast(a, b), a, b); }
  /// A shift or bitwise operation on values of `type`, before any wrapping of the result.
  Poly bitwise(ir::Op op, const Poly& a, const Poly& b, const ir::Type& type);
  /// `value` brought into the range of the integer `type`.
  Poly wrap(const Poly& value, const ir::Type& type);
  /// A value congruent to `value` modulo 2 to the `bits`, without the Wraps that make no difference there.
  Poly modulo(const Poly& value, int bits);

private:
  using Key = std::tuple<AtomKind, const void*, AtomId, Poly, Poly, Cond, ir::Op, int>;
  Poly factor(const Poly& poly);

  std::deque<Atom> atoms_;
  std::map<Key, AtomId> interned_;
};

} // namespace heddle::analysis

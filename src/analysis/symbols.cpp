#include "analysis/symbols.h"

#include <algorithm>
#include <bit>

namespace heddle::analysis {
namespace {

constexpr int maxHeight = 8;
using Bound = std::optional<std::int64_t>;

Bound narrow(__int128 value) {
  return value > INT64_MAX || value < -INT64_MAX ? Bound() : Bound(static_cast<std::int64_t>(value));
}
Bound sum(Bound a, Bound b) { return a && b ? narrow(static_cast<__int128>(*a) + *b) : Bound(); }
Bound product(Bound a, Bound b) { return a && b ? narrow(static_cast<__int128>(*a) * *b) : Bound(); }
Bound least(Bound a, Bound b) { return a && b ? Bound(std::min(*a, *b)) : Bound(); }
Bound most(Bound a, Bound b) { return a && b ? Bound(std::max(*a, *b)) : Bound(); }

Interval times(const Interval& a, const Interval& b) {
  if (a.isNonNegative() && b.isNonNegative())
    return {product(a.low, b.low).value_or(0), product(a.high, b.high)};
  const Bound corners[] = {product(a.low, b.low), product(a.low, b.high), product(a.high, b.low),
                           product(a.high, b.high)};
  Interval result{corners[0], corners[0]};
  for (const Bound& corner : corners) result = {least(result.low, corner), most(result.high, corner)};
  return result;
}

Interval scaled(const Interval& a, std::int64_t factor) {
  const Bound low = product(a.low, factor), high = product(a.high, factor);
  return factor >= 0 ? Interval{low, high} : Interval{high, low};
}

std::int64_t floorDivide(std::int64_t a, std::int64_t b) { return a / b - (a % b < 0 ? 1 : 0); }

/// The value in [-2^(bits-1), 2^(bits-1)) that is congruent to `value`.
std::int64_t centred(std::int64_t value, int bits) {
  if (bits >= 64) return value;
  return static_cast<std::int64_t>(static_cast<std::uint64_t>(value) << (64 - bits)) >> (64 - bits);
}

bool fits(const Interval& value, const ir::Type& type) {
  const Interval limits = Interval::of(type);
  return value.low && value.high && *value.low >= limits.low.value_or(INT64_MIN) &&
         *value.high <= limits.high.value_or(INT64_MAX);
}

} // namespace

Interval Interval::of(const ir::Type& integer) {
  const int magnitude = integer.bits - (integer.isSigned ? 1 : 0);
  if (magnitude >= 63) return {integer.isSigned ? Bound() : Bound(0), Bound()};
  const std::int64_t limit = std::int64_t{1} << magnitude;
  return {integer.isSigned ? -limit : 0, limit - 1};
}

AtomId Symbols::fresh(Atom atom) {
  atoms_.push_back(std::move(atom));
  return static_cast<AtomId>(atoms_.size() - 1);
}

AtomId Symbols::intern(Atom atom) {
  const void* subject = atom.variable ? static_cast<const void*>(atom.variable) : atom.length;
  const int shape = !atom.type               ? 0
                    : atom.type->isPointer() ? 1
                                             : atom.type->bits * (atom.type->isSigned ? -2 : 2);
  Key key{atom.kind, subject, atom.base, atom.a, atom.b, atom.condition, atom.op, shape};
  if (const auto found = interned_.find(key); found != interned_.end()) return found->second;

  const auto absorb = [&](const Poly& poly) {
    for (const Poly::Term& term : poly.terms())
      for (const AtomId id : term.atoms) {
        atom.depth = std::max(atom.depth, (*this)[id].depth);
        atom.height = std::max(atom.height, (*this)[id].height + 1);
      }
  };
  absorb(atom.a);
  absorb(atom.b);
  atom.condition.forEachPoly(absorb);
  if (atom.height > maxHeight) throw TooComplex();
  return interned_[std::move(key)] = fresh(std::move(atom));
}

int Symbols::depth(const Poly& poly) const {
  int deepest = 0;
  for (const Poly::Term& term : poly.terms())
    for (const AtomId id : term.atoms) deepest = std::max(deepest, (*this)[id].depth);
  return deepest;
}

int Symbols::depth(const Cond& cond) const {
  int deepest = 0;
  cond.forEachPoly([&](const Poly& poly) { deepest = std::max(deepest, depth(poly)); });
  return deepest;
}

Interval Symbols::range(const Poly& poly) const {
  Interval total{0, 0};
  for (const Poly::Term& term : poly.terms()) {
    std::optional<Interval> part;
    for (const AtomId id : term.atoms) part = part ? times(*part, (*this)[id].range) : (*this)[id].range;
    const Interval value = scaled(part.value_or(Interval{1, 1}), term.coefficient);
    total = {sum(total.low, value.low), sum(total.high, value.high)};
  }
  return total;
}

bool Symbols::any(const Poly& poly, const std::function<bool(AtomId)>& test) const {
  for (const Poly::Term& term : poly.terms())
    for (const AtomId id : term.atoms) {
      const Atom& atom = (*this)[id];
      if (test(id) || any(atom.a, test) || any(atom.b, test) || any(atom.condition, test)) return true;
      if (atom.base != AtomId::None && any(Poly(atom.base), test)) return true;
    }
  return false;
}

bool Symbols::any(const Cond& cond, const std::function<bool(AtomId)>& test) const {
  if (cond.isLiteral()) return any(cond.poly, test);
  return std::ranges::any_of(cond.parts, [&](const Cond& part) { return any(part, test); });
}

bool Symbols::hasUnknown(const Poly& poly) const {
  return any(poly, [&](AtomId id) { return (*this)[id].kind == AtomKind::Unknown; });
}

bool Symbols::hasUnknown(const Cond& cond) const {
  return any(cond, [&](AtomId id) { return (*this)[id].kind == AtomKind::Unknown; });
}

Cond Symbols::simplify(const Cond& cond) const {
  return cond.map([&](const Cond& literal) {
    const Interval value = range(literal.poly);
    const bool negative = value.high && *value.high < 0;
    if (literal.kind == Cond::Kind::NonNegative)
      return value.isNonNegative() || negative ? Cond::of(!negative) : literal;
    return negative || (value.low && *value.low > 0) ? Cond::of(literal.kind == Cond::Kind::NonZero)
                                                     : literal;
  });
}

Poly Symbols::substitute(const Poly& poly, const std::function<Poly(AtomId)>& replace) {
  Poly total;
  for (const Poly::Term& term : poly.terms()) {
    Poly part = 1;
    for (const AtomId id : term.atoms) part = multiply(part, replace(id));
    total = total + part * term.coefficient;
  }
  return total;
}

Poly Symbols::factor(const Poly& poly) {
  if (poly.terms().size() < 2 || depth(poly) > 0) return poly;
  const std::int64_t content = poly.content();
  const Poly primitive = poly.over(content);
  return Poly(intern({.kind = AtomKind::Factor, .a = primitive, .range = range(primitive)})) * content;
}

Poly Symbols::multiply(const Poly& a, const Poly& b) {
  return a.constant() || b.constant() ? a * b : factor(a) * factor(b);
}

Poly Symbols::quotient(const Poly& a, const Poly& b) {
  const std::int64_t divisor = b.constant().value_or(0);
  if (divisor != 0 && a.constant()) return *a.constant() / divisor;
  if (divisor != 0 && a.content() % divisor == 0) return a.over(divisor);
  const Interval dividend = range(a);
  if (divisor > 0 && dividend.isNonNegative()) return floor(a, divisor);
  Interval result;
  if (divisor > 0 && dividend.low && dividend.high)
    result = {*dividend.low / divisor, *dividend.high / divisor};
  if (dividend.isNonNegative() && range(b).isNonNegative()) result = {0, dividend.high};
  return intern({.kind = AtomKind::Quotient, .a = a, .b = b, .range = result});
}

Poly Symbols::remainder(const Poly& a, const Poly& b) {
  const std::int64_t divisor = b.constant().value_or(0);
  if (divisor != 0 && a.constant()) return *a.constant() % divisor;
  const Interval modulus = range(b);
  const Bound limit = sum(most(modulus.high, product(modulus.low, -1)), -1);
  const Interval result{range(a).isNonNegative() ? Bound(0) : product(limit, -1), limit};
  return intern({.kind = AtomKind::Remainder, .a = a, .b = b, .range = result});
}

Poly Symbols::floor(const Poly& a, std::int64_t divisor) {
  const std::int64_t rest = a.constantTerm();
  if ((a - rest).content() % divisor == 0) return (a - rest).over(divisor) + floorDivide(rest, divisor);
  const Interval dividend = range(a);
  const auto divided = [&](Bound end) { return end ? Bound(floorDivide(*end, divisor)) : end; };
  return intern({.kind = AtomKind::Floor,
                 .a = a,
                 .b = divisor,
                 .range = {divided(dividend.low), divided(dividend.high)}});
}

Poly Symbols::select(const Cond& condition, const Poly& a, const Poly& b) {
  const Cond test = simplify(condition);
  if (test.isTrue() || a == b) return a;
  if (test.isFalse()) return b;
  const Interval x = range(a), y = range(b);
  Interval result{least(x.low, y.low), most(x.high, y.high)};
  if (test == atLeast(a, b)) result.low = x.low && y.low ? most(x.low, y.low) : x.low ? x.low : y.low;
  if (test == atLeast(b, a))
    result.high = x.high && y.high ? least(x.high, y.high) : x.high ? x.high : y.high;
  return intern({.kind = AtomKind::Select, .a = a, .b = b, .condition = test, .range = result});
}

Poly Symbols::bitwise(ir::Op op, const Poly& a, const Poly& b, const ir::Type& type) {
  const bool isShift = op == ir::Op::ShiftLeft || op == ir::Op::ShiftRight;
  if (!isShift && a.constant() && !b.constant()) return bitwise(op, b, a, type);
  const std::int64_t right = b.constant().value_or(-1);
  if (isShift && right >= 0 && right < 62)
    return op == ir::Op::ShiftLeft ? a * (std::int64_t{1} << right) : floor(a, std::int64_t{1} << right);
  if (!isShift && a.constant() && b.constant()) {
    const std::int64_t x = *a.constant(), y = *b.constant();
    return op == ir::Op::BitAnd ? x & y : op == ir::Op::BitOr ? x | y : x ^ y;
  }
  if (op == ir::Op::BitAnd && right >= 0 && right < INT32_MAX &&
      std::has_single_bit(std::uint64_t(right + 1)) && !hasUnknown(a)) {
    const Poly rest = a - floor(a, right + 1) * (right + 1);
    return rest.constant() ? rest : Poly(intern({.kind = AtomKind::Factor, .a = rest, .range = {0, right}}));
  }
  const Interval x = range(a), y = range(b);
  Interval result = Interval::of(type);
  if (op == ir::Op::BitAnd && y.isNonNegative())
    result = {0, y.high};
  else if ((op == ir::Op::BitAnd || op == ir::Op::ShiftRight) && x.isNonNegative())
    result = {0, x.high};
  return intern({.kind = AtomKind::Operation, .a = a, .b = b, .op = op, .type = &type, .range = result});
}

Poly Symbols::modulo(const Poly& value, int bits) {
  const Poly bare = substitute(value, [&](AtomId id) {
    const Atom& atom = (*this)[id];
    return atom.kind == AtomKind::Wrap && atom.type->bits >= bits ? atom.a : Poly(id);
  });
  Poly reduced;
  for (const Poly::Term& term : bare.terms())
    reduced = reduced + Poly(term.atoms, centred(term.coefficient, bits));
  return reduced;
}

Poly Symbols::wrap(const Poly& value, const ir::Type& type) {
  if (fits(range(value), type)) return value;
  Poly bare = modulo(value, type.bits);
  if (bare.constant() && *bare.constant() < 0 && !type.isSigned && type.bits < 63)
    bare = bare + (std::int64_t{1} << type.bits);
  if (fits(range(bare), type)) return bare;
  const Atom& sole = (*this)[bare.asAtom()];
  if (sole.type && sole.type->bits == type.bits && sole.type->isSigned == type.isSigned) return bare;
  return intern({.kind = AtomKind::Wrap, .a = bare, .type = &type, .range = Interval::of(type)});
}

} // namespace heddle::analysis

// Polynomials over the integers, and conditions on them. Their variables are atoms: see symbols.h.
#pragma once

#include "analysis/shared_list.h"

#include <cstdint>
#include <functional>
#include <optional>
#include <stdexcept>
#include <string_view>

namespace heddle::analysis {

enum class AtomId : std::uint32_t { None = 0 };

/// A product of atoms, sorted. The empty one is 1.
using Monomial = std::vector<AtomId>;

/// A coefficient left 64 bits, a value grew past any use, or a budget ran out. The value is then simply not
/// known. The text is the message of the refusal, if nothing can stand in for the value.
struct TooComplex : std::runtime_error {
  TooComplex() : std::runtime_error("its analysis ran past the budget for one loop") {}
  TooComplex(std::size_t limit, std::string_view units);
};

class Poly {
public:
  struct Term {
    Monomial atoms;
    std::int64_t coefficient = 0;
    bool operator==(const Term&) const = default;
    std::strong_ordering operator<=>(const Term&) const = default;
  };

  Poly() = default;
  Poly(std::int64_t constant) : Poly(Monomial{}, constant) {}
  Poly(AtomId atom) : Poly(Monomial{atom}, 1) {}
  Poly(Monomial atoms, std::int64_t coefficient);

  const std::vector<Term>& terms() const { return terms_.items(); }
  bool isZero() const { return terms_.empty(); }
  std::optional<std::int64_t> constant() const;
  std::int64_t constantTerm() const;
  /// The atom that it is, or None.
  AtomId asAtom() const;
  bool has(AtomId atom) const;
  /// The greatest common divisor of the coefficients; 0 for zero.
  std::int64_t content() const;
  /// Each coefficient over `divisor`, which must divide the content.
  Poly over(std::int64_t divisor) const;
  /// Splits it into `rest + atom * slope`.
  Poly slope(AtomId atom) const;
  Poly without(AtomId atom) const;

  friend Poly operator+(const Poly& a, const Poly& b);
  friend Poly operator*(const Poly& a, const Poly& b);
  friend Poly operator-(const Poly& a) { return a.scaled(-1); }
  friend Poly operator-(const Poly& a, const Poly& b) { return a + -b; }
  bool operator==(const Poly&) const = default;
  std::strong_ordering operator<=>(const Poly&) const = default;

private:
  static Poly of(std::vector<Term> terms);
  Poly scaled(std::int64_t factor) const;

  SharedList<Term> terms_; ///< Sorted by monomial, with no zero coefficient.
};

/// A condition in negation normal form. The empty All is true and the empty Any is false.
struct Cond {
  enum class Kind : std::uint8_t { All, Any, NonNegative, Zero, NonZero };
  Kind kind = Kind::All;
  Poly poly;
  SharedList<Cond> parts;
  std::size_t literals = 0; ///< At any depth.

  static Cond of(bool value) { return {value ? Kind::All : Kind::Any, {}, {}}; }
  static Cond literal(Kind kind, Poly poly);

  bool isTrue() const { return kind == Kind::All && parts.empty(); }
  bool isFalse() const { return kind == Kind::Any && parts.empty(); }
  bool isLiteral() const { return kind != Kind::All && kind != Kind::Any; }
  /// The conditions whose conjunction this is.
  std::vector<Cond> conjuncts() const { return kind == Kind::All ? parts.items() : std::vector{*this}; }
  /// This with each literal replaced.
  Cond map(const std::function<Cond(const Cond&)>& replace) const;
  void forEachPoly(const std::function<void(const Poly&)>& visit) const;

  friend Cond operator&(const Cond& a, const Cond& b);
  friend Cond operator|(const Cond& a, const Cond& b);
  friend Cond operator!(const Cond& a);
  bool operator==(const Cond& other) const {
    return kind == other.kind && literals == other.literals && poly == other.poly && parts == other.parts;
  }
  std::strong_ordering operator<=>(const Cond& other) const;
};

inline Cond atLeast(const Poly& a, const Poly& b) { return Cond::literal(Cond::Kind::NonNegative, a - b); }
inline Cond below(const Poly& a, const Poly& b) { return atLeast(b, a + 1); }
inline Cond equal(const Poly& a, const Poly& b) { return Cond::literal(Cond::Kind::Zero, a - b); }

} // namespace heddle::analysis

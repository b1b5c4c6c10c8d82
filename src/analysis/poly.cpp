#include "analysis/poly.h"

#include <algorithm>
#include <fmt/format.h>
#include <numeric>

namespace heddle::analysis {
namespace {

constexpr std::size_t maxTerms = 40;
constexpr std::size_t maxDegree = 8;
constexpr std::size_t maxLiterals = 1000;

std::int64_t checked(__int128 value) {
  if (value > INT64_MAX || value < -INT64_MAX) throw TooComplex();
  return static_cast<std::int64_t>(value);
}

/// Builds an All or an Any that is flat and has no part twice.
class Junction {
public:
  explicit Junction(Cond::Kind kind) : kind_(kind) {}

  void add(const Cond& side) {
    if (side.kind != kind_)
      addPart(side);
    else if (parts_.empty())
      parts_ = side.parts.items();
    else
      for (const Cond& part : side.parts) addPart(part);
  }

  Cond finish() && {
    if (isDecided_) return Cond::of(kind_ == Cond::Kind::Any);
    if (parts_.size() == 1) return parts_.front();
    std::size_t literals = 0;
    for (const Cond& part : parts_) literals += part.literals;
    if (literals > maxLiterals) throw TooComplex(maxLiterals, "comparisons in one condition");
    return {kind_, {}, std::move(parts_), literals};
  }

private:
  void addPart(const Cond& part) {
    isDecided_ |= part.literals == 0;
    if (std::ranges::find(parts_, part) == parts_.end()) parts_.push_back(part);
  }

  Cond::Kind kind_;
  std::vector<Cond> parts_;
  bool isDecided_ = false;
};

Cond join(Cond::Kind kind, const Cond& a, const Cond& b) {
  if (a.literals == 0) return a.kind == kind ? b : a;
  if (b.literals == 0) return b.kind == kind ? a : b;
  Junction both(kind);
  both.add(a);
  both.add(b);
  return std::move(both).finish();
}

} // namespace

TooComplex::TooComplex(std::size_t limit, std::string_view units)
    : std::runtime_error(fmt::format("its analysis ran past the limit of {} {}", limit, units)) {}

Poly::Poly(Monomial atoms, std::int64_t coefficient) {
  if (atoms.size() > maxDegree) throw TooComplex(maxDegree, "factors in one product");
  if (coefficient == 0) return;
  std::ranges::sort(atoms);
  std::vector<Term> terms;
  terms.push_back({std::move(atoms), checked(coefficient)});
  terms_ = std::move(terms);
}

Poly Poly::of(std::vector<Term> terms) {
  if (terms.size() > maxTerms) throw TooComplex(maxTerms, "terms in one value");
  Poly result;
  result.terms_ = std::move(terms);
  return result;
}

Poly Poly::scaled(std::int64_t factor) const {
  if (factor == 0 || factor == 1) return factor == 0 ? Poly() : *this;
  std::vector<Term> result = terms();
  for (Term& term : result) term.coefficient = checked(static_cast<__int128>(term.coefficient) * factor);
  return of(std::move(result));
}

std::int64_t Poly::constantTerm() const {
  return !terms_.empty() && terms().front().atoms.empty() ? terms().front().coefficient : 0;
}

std::optional<std::int64_t> Poly::constant() const {
  if (terms_.empty() || terms().back().atoms.empty()) return constantTerm();
  return std::nullopt;
}

AtomId Poly::asAtom() const {
  const bool single = terms_.size() == 1 && terms()[0].atoms.size() == 1 && terms()[0].coefficient == 1;
  return single ? terms()[0].atoms[0] : AtomId::None;
}

bool Poly::has(AtomId atom) const {
  return std::ranges::any_of(terms_,
                             [&](const Term& term) { return std::ranges::count(term.atoms, atom) > 0; });
}

std::int64_t Poly::content() const {
  std::int64_t divisor = 0;
  for (const Term& term : terms_) divisor = std::gcd(divisor, term.coefficient);
  return divisor;
}

Poly Poly::over(std::int64_t divisor) const {
  std::vector<Term> result = terms();
  for (Term& term : result) term.coefficient /= divisor;
  return of(std::move(result));
}

Poly Poly::slope(AtomId atom) const {
  Poly result;
  for (Term term : terms_) {
    const auto found = std::ranges::find(term.atoms, atom);
    if (found == term.atoms.end()) continue;
    term.atoms.erase(found);
    result = result + Poly(term.atoms, term.coefficient);
  }
  return result;
}

Poly Poly::without(AtomId atom) const {
  std::vector<Term> result = terms();
  std::erase_if(result, [&](const Term& term) { return std::ranges::count(term.atoms, atom) > 0; });
  return of(std::move(result));
}

Poly operator+(const Poly& a, const Poly& b) {
  if (a.isZero() || b.isZero()) return a.isZero() ? b : a;
  std::vector<Poly::Term> sum;
  sum.reserve(a.terms_.size() + b.terms_.size());
  auto x = a.terms_.begin();
  for (const Poly::Term& y : b.terms_) {
    while (x != a.terms_.end() && x->atoms < y.atoms) sum.push_back(*x++);
    const bool isShared = x != a.terms_.end() && x->atoms == y.atoms;
    const std::int64_t coefficient =
        checked(static_cast<__int128>(isShared ? x++->coefficient : 0) + y.coefficient);
    if (coefficient != 0) sum.push_back({y.atoms, coefficient});
  }
  sum.insert(sum.end(), x, a.terms_.end());
  return Poly::of(std::move(sum));
}

Poly operator*(const Poly& a, const Poly& b) {
  if (const std::optional<std::int64_t> factor = b.constant()) return a.scaled(*factor);
  if (const std::optional<std::int64_t> factor = a.constant()) return b.scaled(*factor);
  Poly product;
  for (const Poly::Term& x : a.terms_)
    for (const Poly::Term& y : b.terms_) {
      Monomial atoms = x.atoms;
      atoms.insert(atoms.end(), y.atoms.begin(), y.atoms.end());
      product =
          product + Poly(std::move(atoms), checked(static_cast<__int128>(x.coefficient) * y.coefficient));
    }
  return product;
}

Cond Cond::literal(Kind kind, Poly poly) {
  const std::optional<std::int64_t> value = poly.constant();
  if (!value) return {kind, std::move(poly), {}, 1};
  return of(kind == Kind::NonNegative ? *value >= 0 : (*value == 0) == (kind == Kind::Zero));
}

Cond Cond::map(const std::function<Cond(const Cond&)>& replace) const {
  if (isLiteral()) return replace(*this);
  Junction result(kind);
  for (const Cond& part : parts) result.add(part.map(replace));
  return std::move(result).finish();
}

void Cond::forEachPoly(const std::function<void(const Poly&)>& visit) const {
  if (isLiteral()) visit(poly);
  for (const Cond& part : parts) part.forEachPoly(visit);
}

Cond operator&(const Cond& a, const Cond& b) { return join(Cond::Kind::All, a, b); }
Cond operator|(const Cond& a, const Cond& b) { return join(Cond::Kind::Any, a, b); }

Cond operator!(const Cond& a) {
  using Kind = Cond::Kind;
  if (a.kind == Kind::NonNegative) return Cond::literal(a.kind, -a.poly - 1);
  if (a.isLiteral()) return Cond::literal(a.kind == Kind::Zero ? Kind::NonZero : Kind::Zero, a.poly);
  std::vector<Cond> parts;
  parts.reserve(a.parts.size());
  for (const Cond& part : a.parts) parts.push_back(!part);
  return {a.kind == Kind::All ? Kind::Any : Kind::All, {}, std::move(parts), a.literals};
}

std::strong_ordering Cond::operator<=>(const Cond& other) const {
  return std::tie(kind, poly, parts) <=> std::tie(other.kind, other.poly, other.parts);
}

} // namespace heddle::analysis

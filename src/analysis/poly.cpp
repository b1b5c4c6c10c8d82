#include "analysis/poly.h"

#include <algorithm>
#include <numeric>

namespace heddle::analysis {
namespace {

constexpr std::size_t maxTerms = 40;
constexpr std::size_t maxDegree = 8;

std::int64_t checked(__int128 value) {
  if (value > INT64_MAX || value < -INT64_MAX) throw TooComplex();
  return static_cast<std::int64_t>(value);
}

Cond join(Cond::Kind kind, const Cond& a, const Cond& b) {
  Cond result{kind, {}, {}};
  for (const Cond* side : {&a, &b}) {
    if (side->kind != kind && !side->isLiteral() && side->parts.empty()) return *side;
    for (const Cond& part : side->kind == kind ? side->parts : std::vector{*side})
      if (std::ranges::find(result.parts, part) == result.parts.end()) result.parts.push_back(part);
  }
  return result.parts.size() == 1 ? Cond(result.parts.front()) : result;
}

} // namespace

Poly::Poly(Monomial atoms, std::int64_t coefficient) {
  if (atoms.size() > maxDegree) throw TooComplex();
  std::ranges::sort(atoms);
  if (coefficient != 0) terms_.push_back({std::move(atoms), checked(coefficient)});
}

std::int64_t Poly::constantTerm() const {
  return !terms_.empty() && terms_.front().atoms.empty() ? terms_.front().coefficient : 0;
}

std::optional<std::int64_t> Poly::constant() const {
  if (terms_.empty() || terms_.back().atoms.empty()) return constantTerm();
  return std::nullopt;
}

AtomId Poly::asAtom() const {
  const bool single = terms_.size() == 1 && terms_[0].atoms.size() == 1 && terms_[0].coefficient == 1;
  return single ? terms_[0].atoms[0] : AtomId::None;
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
  Poly result = *this;
  for (Term& term : result.terms_) term.coefficient /= divisor;
  return result;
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
  Poly result = *this;
  std::erase_if(result.terms_, [&](const Term& term) { return std::ranges::count(term.atoms, atom) > 0; });
  return result;
}

Poly operator+(const Poly& a, const Poly& b) {
  Poly sum = a;
  for (const Poly::Term& term : b.terms_) {
    const auto at = std::ranges::lower_bound(sum.terms_, term.atoms, {}, &Poly::Term::atoms);
    if (at == sum.terms_.end() || at->atoms != term.atoms) {
      sum.terms_.insert(at, term);
      continue;
    }
    at->coefficient = checked(static_cast<__int128>(at->coefficient) + term.coefficient);
    if (at->coefficient == 0) sum.terms_.erase(at);
  }
  if (sum.terms_.size() > maxTerms) throw TooComplex();
  return sum;
}

Poly operator*(const Poly& a, const Poly& b) {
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
  if (!value) return {kind, std::move(poly), {}};
  return of(kind == Kind::NonNegative ? *value >= 0 : (*value == 0) == (kind == Kind::Zero));
}

Cond Cond::map(const std::function<Cond(const Cond&)>& replace) const {
  if (isLiteral()) return replace(*this);
  Cond result{kind, {}, {}};
  for (const Cond& part : parts) result = join(kind, result, part.map(replace));
  return result;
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
  Cond result{a.kind == Kind::All ? Kind::Any : Kind::All, {}, {}};
  for (const Cond& part : a.parts) result.parts.push_back(!part);
  return result;
}

std::strong_ordering Cond::operator<=>(const Cond& other) const {
  if (const auto order = std::tie(kind, poly) <=> std::tie(other.kind, other.poly); std::is_neq(order))
    return order;
  return std::lexicographical_compare_three_way(parts.begin(), parts.end(), other.parts.begin(),
                                                other.parts.end());
}

} // namespace heddle::analysis

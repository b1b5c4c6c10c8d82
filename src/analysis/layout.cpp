#include "analysis/layout.h"

#include <algorithm>
#include <numeric>

namespace heddle::analysis {
namespace {

bool divides(const Monomial& a, const Monomial& b) { return std::ranges::includes(b, a); }

/// `term` over the one-term `stride`, if that is exact.
std::optional<Poly> divide(const Poly::Term& term, const Poly& stride) {
  const Poly::Term& by = stride.terms().front();
  if (!divides(by.atoms, term.atoms) || term.coefficient % by.coefficient != 0) return std::nullopt;
  Monomial rest;
  std::ranges::set_difference(term.atoms, by.atoms, std::back_inserter(rest));
  return Poly(rest, term.coefficient / by.coefficient);
}

/// The invariant factors of the terms that vary: those with `counter` first, then the longer ones.
std::vector<Monomial> candidateStrides(const Symbols& symbols, const std::vector<Poly>& offsets,
                                       AtomId counter) {
  std::vector<std::pair<bool, Monomial>> found;
  for (const Poly& offset : offsets)
    for (const Poly::Term& term : offset.terms()) {
      Monomial fixed = term.atoms;
      std::erase_if(fixed, [&](AtomId id) { return symbols[id].depth > 0; });
      if (!fixed.empty() && fixed.size() < term.atoms.size())
        found.emplace_back(symbols.any(Poly(term.atoms, 1), [&](AtomId id) { return id == counter; }), fixed);
    }
  std::ranges::stable_sort(found, std::greater{},
                           [](const auto& c) { return std::pair(c.first, c.second.size()); });
  std::vector<Monomial> strides;
  strides.reserve(found.size());
  for (auto& candidate : found) strides.push_back(std::move(candidate.second));
  return strides;
}

} // namespace

Layout Layout::of(const Symbols& symbols, const std::vector<Poly>& offsets, const std::vector<Poly>& sizes,
                  AtomId counter) {
  Layout layout{0, {1}};
  for (const auto* polys : {&offsets, &sizes})
    for (const Poly& poly : *polys) layout.unit = std::gcd(layout.unit, poly.content());
  layout.unit = std::max<std::int64_t>(layout.unit, 1);

  std::vector<Monomial> chain;
  for (const Monomial& stride : candidateStrides(symbols, offsets, counter)) {
    const auto nests = [&](const Monomial& other) {
      return divides(other, stride) != divides(stride, other);
    };
    if (std::ranges::all_of(chain, nests)) chain.push_back(stride);
  }
  std::ranges::sort(chain, {}, &Monomial::size);
  // A stride takes in the constant factor that all its terms share, as in `3 * width * y + 3 * x + c`.
  for (const Monomial& stride : chain) {
    std::int64_t scale = 0;
    for (const Poly& offset : offsets)
      for (const Poly::Term& term : offset.terms())
        if (divides(stride, term.atoms)) scale = std::gcd(scale, term.coefficient / layout.unit);
    layout.strides.emplace_back(stride, scale);
  }
  return layout;
}

std::vector<Poly> Layout::subscripts(const Poly& offset) const {
  std::vector<Poly> result(strides.size());
  const Poly inUnits = offset.over(unit);
  for (const Poly::Term& term : inUnits.terms())
    for (std::size_t d = strides.size(); d-- > 0;)
      if (const std::optional<Poly> part = divide(term, strides[d])) {
        result[d] = result[d] + *part;
        break;
      }
  return result;
}

Poly Layout::length(std::size_t dimension) const {
  return divide(strides.at(dimension + 1).terms().front(), strides[dimension]).value();
}

} // namespace heddle::analysis

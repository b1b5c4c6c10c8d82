// What a nest takes for granted of its inputs.
//
// Many facts hold for all sensible sizes but not for all values: `j` stays below `n` in `a[i * n + j]`, and
// `n - 1` does not wrap in a `size_t`. Each becomes a guard, unless that would fail once the loops make a few
// trips.
#pragma once

#include "analysis/memory_groups.h"
#include "strategy/affine/nest.h"

namespace heddle::strategy::affine {

class Inputs {
public:
  Inputs(analysis::LoopFacts& loop, analysis::Affine& affine, analysis::MemoryGroups& memory);

  /// Whether it is a number that can be computed on entry.
  bool isInput(const analysis::Poly& poly);
  /// Whether all its parameters are inputs or among `counters`.
  bool isAffine(const isl::set& set, const std::vector<analysis::AtomId>& counters);
  /// Projects out the other parameters.
  isl::set keepAffine(isl::set set, const std::vector<analysis::AtomId>& counters);

  /// A guard under which `unwanted` is empty, whatever values its other parameters have.
  std::optional<analysis::Cond> excluding(const isl::set& unwanted);
  void require(const analysis::Cond& guard);
  /// Guards that the inputs in `poly` can be loaded, and are small enough for 64-bit arithmetic.
  void use(const analysis::Poly& poly);
  void use(const isl::set& set);

  /// An equal value wherever `path` holds, without the Wraps and clamps that change nothing there.
  analysis::Poly straighten(const analysis::Poly& poly, const analysis::Cond& path, bool mayGuard = true);
  analysis::Cond straighten(const analysis::Cond& cond, const analysis::Cond& path = {},
                            bool mayGuard = true);
  /// Whether `claim` holds wherever `path` does, if need be by a new guard.
  bool ensure(const analysis::Cond& claim, const analysis::Cond& path, bool mayGuard = true);

  /// What the guards say, apart from the widths of types.
  const isl::set& known() const { return known_; }
  /// The inputs for which the guards hold and the loops make a few trips.
  isl::set typical() const { return busy_.intersect(known_); }

private:
  bool isKept(const isl::id& id, const std::vector<analysis::AtomId>& counters);
  isl::set withWidths(isl::set set);
  bool neverWraps(const analysis::Poly& value, const ir::Type& type, const analysis::Cond& path,
                  bool mayGuard);
  analysis::Poly straighten(analysis::AtomId id, const analysis::Cond& path, bool mayGuard);

  analysis::LoopFacts& loop_;
  analysis::Symbols& symbols_;
  analysis::Affine& affine_;
  analysis::MemoryGroups& memory_;
  isl::set known_;
  isl::set busy_;
  std::map<analysis::AtomId, bool> inputs_;
  std::set<analysis::Monomial> used_;
  std::map<std::tuple<analysis::AtomId, analysis::Cond, bool>, analysis::Poly> straightened_;
};

/// The function that `atom` is, of other arguments.
analysis::Poly applyTo(analysis::Symbols& symbols, const analysis::Atom& atom, const analysis::Poly& a,
                       const analysis::Poly& b, const analysis::Cond& condition);
inline bool isFunction(const analysis::Atom& atom) { return atom.kind >= analysis::AtomKind::Factor; }

} // namespace heddle::strategy::affine

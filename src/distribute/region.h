// A loop whose iterations go to the ranks of an MPI job, and the memory that each iteration needs.
#pragma once

#include "strategy/irregular/irregular.h"

namespace heddle::distribute {

/// The slots of a table of pointers from which rows are loaded, in bytes from the table.
struct Slots {
  analysis::AtomId table = analysis::AtomId::None;
  analysis::Poly begin; ///< With the next two, as in Area.
  analysis::Poly end;
  analysis::Poly stride;
  analysis::Extent all; ///< In the whole loop.
};

/// Iteration i stays within bytes [begin + i * stride, end + i * stride) from `base`.
struct Area {
  analysis::AtomId base = analysis::AtomId::None;
  std::string name;
  const ir::Type* element = nullptr;
  bool isWritten = false;
  bool isWhole =
      false; ///< Its subscripts have no bounds, so it is all of the object that the base leads into.
  analysis::Poly begin;
  analysis::Poly end;
  analysis::Poly stride;
  /// If set, it stands in for the base, and the stride counts a scatter's keys.
  const ir::Expr* keyedRows = nullptr;

  std::optional<Slots> slots; ///< If set, the base is each of these rows.
  bool isScratch = false;     ///< Each rank uses its own memory there, and nothing in it is read afterwards.

  bool moves() const { return !stride.isZero() || (slots && !slots->stride.isZero()); }
  /// With a typical value for whatever is not constant.
  double typicalWidth() const;
  double typicalStride() const;
};

enum class Kind : std::uint8_t {
  Independent, ///< Its iterations run side by side. Floating-point sums are logged, and added up in order.
  Scatter,     ///< Each rank runs the iterations that update the keys which it owns.
  Wavefront,   ///< Blocks of iterations run in turn, and successive executions overlap.
  Relay,       ///< Blocks of iterations run in turn, where their data are, and pass its variables on.
};

struct Region {
  Kind kind = Kind::Independent;
  std::unique_ptr<strategy::irregular::Study> study;
  std::vector<Area> areas;
  plan::Schedule schedule = plan::Schedule::Block; ///< Or Cyclic, for an independent loop.
  int depth = 0;                                   ///< How many loops may be running around it.

  const analysis::LoopFacts& facts() const { return *study->loop; }
  const analysis::Loop& loop() const { return study->loop->loop; }
  const analysis::ObjectSet& objectsOf(const Area& area) const {
    return facts().symbols[area.base].targets.objects;
  }
  bool isInTurn() const { return kind == Kind::Wavefront || kind == Kind::Relay; }
};

// Each throws transform::Declined.
Region studyIndependent(const analysis::Facts& facts, const analysis::Loop& loop);
Region studyScatter(const analysis::Facts& facts, const ir::Builder& build, const analysis::Loop& loop);
/// A wavefront only if the loop `repeats`.
Region studyInTurn(const analysis::Facts& facts, const analysis::Loop& loop, bool repeats);

/// Phrases for `explain`.
std::vector<std::string> describe(const Region& region);

} // namespace heddle::distribute

// How the regions of one plan lie inside one another.
#pragma once

#include "plan/plan.h"
#include "strategy/pipeline/stream.h"

namespace heddle::search {

/// The code that a section takes.
struct Territory {
  const ir::Function* function = nullptr;
  const ir::Stmt* anchor = nullptr;   ///< Its first loop, or the block of its tasks.
  std::vector<const ir::Stmt*> moved; ///< The loop, or the statements of the tasks or the affine region.

  /// Whether `inner` is in the text of its loop's body or of its tasks.
  bool encloses(const Territory& inner) const;
  bool overlaps(const Territory& other) const;
  /// Whether its threads may come to `inner`, in its text or through calls.
  bool leadsTo(const analysis::Facts& facts, const Territory& inner) const;
};

/// The statements of each of a section's threads.
std::vector<std::vector<const ir::Stmt*>> tasksOf(const ir::Program& program, const plan::Section& section);

/// Fails at the plan's line if the section does not name such code, or was made for other code.
Territory territoryOf(const ir::Program& program, const plan::Section& section);

/// The sections in an order in which they can be lowered: each after those that move with its text, and
/// otherwise as they are.
std::vector<const plan::Section*> innerFirst(const analysis::Facts& facts,
                                             const std::vector<plan::Section>& sections);

/// Whether the stream's steps hold text from `inner`, and whether one of them holds all of it unchanged.
bool movesWith(const strategy::pipeline::Stream& stream, const Territory& inner);
bool keepsWhole(const strategy::pipeline::Stream& stream, const Territory& inner);
/// The kernel that would make the stream keep it whole.
plan::Place kernelFor(const strategy::pipeline::Stream& stream, const Territory& inner);

} // namespace heddle::search

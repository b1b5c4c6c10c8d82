// How the variables that a loop does not itself change reach its outlined code.
#pragma once

#include "analysis/loop_facts.h"
#include "transform/outline.h"

namespace heddle::transform {

/// A struct up to this size that the loop only reads is passed by value.
inline constexpr std::int64_t smallStruct = 128;

/// What the caller knows of the ways to a variable's memory, or to what it points to.
enum class Aliasing : std::uint8_t {
  Unknown,
  Traced,  ///< The moved code has no pointer but those that the loop's trace shows it making.
  Guarded, ///< And the loop's pointers are guarded apart, but for its `aliased` ones.
};

/// For a loop all of whose pointers are guarded apart: whether nothing else reaches what is written through
/// this one.
bool isRestrict(const analysis::LoopFacts& loop, const ir::Variable& variable);

class Binder {
public:
  Binder(const analysis::Facts& facts, const analysis::LoopFacts& loop, const ir::Builder& build,
         Outliner& outliner)
      : facts_(facts), loop_(loop), build_(build), outliner_(outliner) {}

  /// Binds a plain variable that the loop only reads, or any other variable. Constants stay constant, and
  /// what has a private copy is bound to that.
  void bindInput(const ir::Variable& variable, Aliasing aliasing);
  bool isRestrict(const ir::Variable& variable) const { return transform::isRestrict(loop_, variable); }

private:
  bool isAmong(const std::set<analysis::AtomId>& bases, const ir::Variable& variable,
               analysis::AtomKind kind) const;
  Outliner::Convert toCopy(const ir::Variable& variable, analysis::AtomKind kind) const;
  bool mayRedeclare(const ir::Variable& variable) const;
  bool isOnlyWay(const ir::Variable& variable, analysis::AtomKind kind) const;
  void bindMemory(const ir::Variable& variable, Aliasing aliasing);

  const analysis::Facts& facts_;
  const analysis::LoopFacts& loop_;
  const ir::Builder& build_;
  Outliner& outliner_;
};

} // namespace heddle::transform

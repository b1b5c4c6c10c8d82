// A loop's accesses, grouped by the pointer that they start from, and the cures for their dependences.
//
// Within a group, regions decide whether iterations meet, and if they do, whether a copy would do. Between
// groups, points-to decides, and where it cannot, a guard does. Cures are added to the loop's facts.
#pragma once

#include "analysis/loop_facts.h"

namespace heddle::analysis {

struct Group {
  AtomId base = AtomId::None;  ///< For rows, the table's.
  std::int64_t slotStride = 0; ///< Not 0 for rows.
  bool isFixed = false;        ///< The base is known on entry.
  Targets targets;
  Accesses all;
  Accesses writes;
  std::set<AtomId> choices; ///< If `isListed`, it stays in the object of one of these.
  bool isListed = false;
  bool isCopied = false;
  std::optional<std::optional<Span>> span;

  const std::string& name() const { return (writes.empty() ? all : writes).front()->name; }
};

Dependence edgeOf(const Access& first, const Access& second, Dependence::Cure cure);

/// Functions that return bool say whether they could do it. Any may throw TooComplex.
class MemoryGroups {
public:
  MemoryGroups(const Facts& facts, LoopFacts& result);

  std::vector<Group> groups;
  Regions regions;

  bool require(const Cond& condition, const Cond& alsoLoadable = {});
  /// Guards that the rows of a group do not overlap.
  bool addRows(Group& group);
  /// Guards that two groups, of which `a` is written, touch different memory.
  bool keepApart(Group& a, Group& b);

  bool mayCopy(const Group& group) const;
  /// Whether what the loop leaves there may be read.
  bool isLive(const Group& group) const;
  bool addCopy(Group& group, Copy copy);

  Dependence culprit(const Group& group, const Access* read);

private:
  std::map<AtomId, std::int64_t> slotStrides() const;
  void formGroups();
  template <class... Values> Cond loadable(const Values&... parts) const;
  bool admit(AtomId base, const std::optional<Extent>& extent);
  bool record(const Targets& targets);
  bool admitSlots(const Group& group, Span& span);
  const std::optional<Span>& spanOf(Group& group);
  bool areRestricted(Group& a, Group& b);
  bool addRange(Group& a, Group& b);
  bool addDistinct(const Group& a, const Group& b);

  const Facts& facts_;
  LoopFacts& result_;
  Symbols& symbols_;
  const Trace& trace_;
  std::set<const Group*> inRowGuard_;
  std::set<std::pair<AtomId, AtomId>> distinct_;
};

} // namespace heddle::analysis

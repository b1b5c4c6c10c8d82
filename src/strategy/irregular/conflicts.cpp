// Accesses are grouped by their pointer, as for a parallel loop. A group is then cut into the members of a
// struct that it reaches, so that in
//
//     m->x[m->to[e]] = m->x[m->from[e]];
//
// only `x` is contested. Two groups that no guard can keep apart are both contested as a whole: the inspector
// sees real addresses, and so finds out whether they meet.
#include "strategy/irregular/conflicts.h"

#include "analysis/blame.h"
#include "analysis/memory_groups.h"

#include <algorithm>
#include <fmt/format.h>

namespace heddle::strategy::irregular {
namespace {

using analysis::Access;
using analysis::Accesses;
using analysis::Group;
using analysis::Reason;

constexpr std::size_t mostContested = 1000;

/// Accesses that may touch bytes [begin, end) from their base.
struct Cluster {
  std::int64_t begin = INT64_MIN;
  std::int64_t end = INT64_MAX;
  Accesses all;
};

Accesses writesIn(Accesses accesses) {
  std::erase_if(accesses, [](const Access* access) { return !access->isWrite; });
  return accesses;
}

class Conflicts : analysis::MemoryGroups {
public:
  Conflicts(const analysis::Facts& facts, Study& study)
      : MemoryGroups(facts, *study.loop), study_(study), loop_(*study.loop) {}

  std::set<const ir::Expr*> run() {
    for (Group& group : groups)
      for (const Cluster& cluster : clustersOf(group)) studyWithin(group, cluster.all);
    if (contested_.empty()) throw transform::Declined{{Reason::Excluded, "no subscript ties its iterations"}};
    for (std::size_t i = 0; i < groups.size(); ++i)
      for (std::size_t j = 0; j < i; ++j) {
        const bool firstWrites = !groups[j].writes.empty();
        studyBetween(groups[firstWrites ? j : i], groups[firstWrites ? i : j]);
      }
    for (const Access& access : loop_.trace.accesses)
      if (contested_.contains(&access)) list(access);
    return unwritten();
  }

private:
  bool dependsOnData(const Access& access) const {
    return loop_.symbols[access.base].depth > 0 || loop_.symbols.hasUnknown(access.offset);
  }

  /// Only a subscript that depends on data is trusted to stay in its member. A loop's counter may run on.
  Cluster boundsOf(const Access& access) {
    const auto within = [&](const analysis::Poly& begin, const analysis::Poly& size) {
      return Cluster{begin.constantTerm(), begin.constantTerm() + size.constantTerm(), {&access}};
    };
    if (access.offset.constant() && access.size.constant()) return within(access.offset, access.size);
    if (!access.member || !access.member->first.constant() || !access.member->second.constant())
      return {.all = {&access}};
    const auto& [begin, size] = *access.member;
    if (dependsOnData(access)) return within(begin, size);
    const std::optional<analysis::Extent> extent = regions.extent({&access});
    const bool stays = extent && require(extent->valid & analysis::atLeast(extent->begin, begin) &
                                         analysis::atLeast(begin + size, extent->end));
    return stays ? within(begin, size) : Cluster{.all = {&access}};
  }

  std::vector<Cluster> clustersOf(const Group& group) {
    const auto isIndirect = [&](const Access* access) { return dependsOnData(*access); };
    if (!group.isFixed || group.writes.empty() || std::ranges::none_of(group.all, isIndirect))
      return {{.all = group.all}};
    std::vector<Cluster> single, joined;
    single.reserve(group.all.size());
    for (const Access* access : group.all) single.push_back(boundsOf(*access));
    std::ranges::stable_sort(single, {}, &Cluster::begin);
    for (const Cluster& next : single) {
      if (joined.empty() || joined.back().end <= next.begin) joined.push_back({next.begin, next.end});
      joined.back().end = std::max(joined.back().end, next.end);
      joined.back().all.push_back(next.all.front());
    }
    return joined;
  }

  void studyWithin(Group& group, const Accesses& all) {
    const Accesses writes = writesIn(all);
    if (writes.empty()) return;
    written_.insert(all.begin(), all.end());
    const bool hasRows = group.slotStride != 0;
    if ((group.isFixed || hasRows) && require(regions.whenIndependent(writes, all)) &&
        (!hasRows || addRows(group)))
      return;
    if (std::ranges::none_of(all, [&](const Access* access) { return dependsOnData(*access); }))
      throw transform::Declined{blame(Reason::Dependence, culprit(group, nullptr), loop_.loop)};
    contested_.insert(all.begin(), all.end());
    study_.mayAlias |= !group.isFixed;
  }

  void studyBetween(Group& a, Group& b) {
    if (a.writes.empty() || !a.targets.objects.mayOverlap(b.targets.objects) || keepApart(a, b)) return;
    if (loop_.trace.trusted.contains(a.base) || loop_.trace.trusted.contains(b.base))
      throw transform::Declined{
          blame(Reason::MayAlias, edgeOf(*a.writes.front(), *b.all.front(), analysis::Dependence::Cure::None),
                loop_.loop)};
    for (const Group* group : {&a, &b}) contested_.insert(group->all.begin(), group->all.end());
    study_.mayAlias = true;
  }

  void list(const Access& access) {
    const ir::Expr& where = *access.where;
    if (access.via || !where.isLvalue || !where.type->size || (where.field && where.field->isBitField) ||
        study_.contested.size() == mostContested)
      transform::cannotMove(fmt::format("it reaches '{}' in a call or a bit-field", access.name),
                            where.location);
    auto found = std::ranges::find(study_.contested, &where, &Contested::where);
    if (found == study_.contested.end())
      found = study_.contested.insert(found, {.where = &where, .name = access.name, .isUpdate = true});
    found->isWritten |= access.isWrite;
    found->isUpdate &= access.update != ir::Op::None;
  }

  std::set<const ir::Expr*> unwritten() const {
    std::set<const ir::Expr*> found;
    for (const Access& access : loop_.trace.accesses) found.insert(access.where);
    for (const Access& access : loop_.trace.accesses)
      if (written_.contains(&access) || contested_.contains(&access) || loop_.aliased.contains(access.base))
        found.erase(access.where);
    return found;
  }

  Study& study_;
  analysis::LoopFacts& loop_;
  std::set<const Access*> contested_;
  std::set<const Access*> written_; ///< Or in the same cluster as a write.
};

} // namespace

void findConflicts(const analysis::Facts& facts, Study& study) {
  try {
    study.unwritten = Conflicts(facts, study).run();
  } catch (const analysis::TooComplex& cause) {
    throw transform::Declined{analysis::overBudget(cause)};
  }
}

} // namespace heddle::strategy::irregular

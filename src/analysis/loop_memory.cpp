// The dependences that a loop carries through memory, for a loop whose iterations are to run in any order.
#include "analysis/blame.h"
#include "analysis/memory_groups.h"

#include <algorithm>

namespace heddle::analysis {
namespace {

using Cure = Dependence::Cure;

class MemoryStudy : MemoryGroups {
public:
  MemoryStudy(const Facts& facts, LoopFacts& result, bool mayReassociate)
      : MemoryGroups(facts, result), result_(result), mayReassociate_(mayReassociate) {}

  void run() {
    for (Group& group : groups)
      if (!group.writes.empty()) studyWithin(group);
    for (std::size_t i = 0; i < groups.size() && result_.refusals.empty(); ++i)
      for (std::size_t j = 0; j < i && result_.refusals.empty(); ++j) {
        const bool firstWrites = !groups[j].writes.empty();
        studyBetween(groups[firstWrites ? j : i], groups[firstWrites ? i : j]);
      }
  }

private:
  void refuse(Reason reason, const Dependence& edge) {
    result_.dependences.push_back(edge);
    result_.refusals.push_back(blame(reason, edge, result_.loop));
  }

  void studyWithin(Group& group) {
    const Access& write = *group.writes.front();
    if (!group.isFixed && group.slotStride == 0)
      return refuse(Reason::Dependence, edgeOf(write, write, Cure::None));
    const Cond independent = regions.whenIndependent(group.writes, group.all);
    if (require(independent)) {
      if (!independent.isTrue())
        result_.dependences.push_back(edgeOf(write, *group.all.front(), Cure::Guard));
      if (group.slotStride != 0 && !addRows(group))
        refuse(Reason::MayAlias, edgeOf(write, write, Cure::None));
      return;
    }
    const auto isSameUpdate = [&](const Access* access) {
      return access->update == write.update && access->size == write.size &&
             access->where->type->kind == write.where->type->kind;
    };
    const bool accumulates = write.update != ir::Op::None && std::ranges::all_of(group.all, isSameUpdate);
    if (accumulates && write.where->type->isFloat() && !mayReassociate_)
      return refuse(Reason::FloatReduction, culprit(group, nullptr));
    if (!mayCopy(group)) return refuse(Reason::Dependence, culprit(group, nullptr));
    if (accumulates)
      studyReduction(group);
    else
      studyPrivate(group);
  }

  void studyReduction(Group& group) {
    const Access& write = *group.writes.front();
    const std::int64_t size = write.size.constantTerm();
    const auto isAligned = [&](const Access* access) { return access->offset.content() % size == 0; };
    const bool isFloat = write.where->type->isFloat();
    Copy copy{.reduction = write.update};
    if (size > 8 || (isFloat && size < 4) || !std::ranges::all_of(group.all, isAligned) ||
        !addCopy(group, copy))
      return refuse(Reason::Dependence, culprit(group, nullptr));
    result_.regroupsFloats |= isFloat;
    result_.dependences.push_back(edgeOf(write, *group.all.front(), Cure::Reduction));
  }

  void studyPrivate(Group& group) {
    Copy copy;
    const Accesses carried = regions.carriedReads(group.all, copy.copiesIn);
    if (!carried.empty()) return refuse(Reason::Dependence, culprit(group, carried.front()));
    copy.keepsLast = copy.copiesIn || isLive(group);
    if (copy.keepsLast && !regions.lastOverwritesAll(group.writes)) {
      const Dependence edge = culprit(group, nullptr);
      const bool isScratch = !copy.copiesIn && group.all.size() > group.writes.size();
      return refuse(isScratch ? Reason::LiveScratch : Reason::Dependence, edge);
    }
    if (!addCopy(group, copy)) return refuse(Reason::Dependence, culprit(group, nullptr));
    result_.dependences.push_back(edgeOf(*group.writes.front(), *group.writes.front(), Cure::Private));
  }

  void studyBetween(Group& a, Group& b) {
    if (a.writes.empty() || !a.targets.objects.mayOverlap(b.targets.objects)) return;
    const bool isGuarded = keepApart(a, b);
    const Dependence edge = edgeOf(*a.writes.front(), *b.all.front(), isGuarded ? Cure::Guard : Cure::None);
    if (isGuarded) return result_.dependences.push_back(edge);
    const bool isOneObject = a.targets.objects.size() == 1 && b.targets.objects.size() == 1 &&
                             (*a.targets.objects.begin())->variable;
    refuse(isOneObject || a.name() == b.name() ? Reason::Dependence : Reason::MayAlias, edge);
  }

  LoopFacts& result_;
  const bool mayReassociate_;
};

} // namespace

void studyMemory(const Facts& facts, LoopFacts& loop, bool mayReassociate) {
  try {
    MemoryStudy(facts, loop, mayReassociate).run();
  } catch (const TooComplex& cause) {
    loop.refusals.push_back(overBudget(cause));
  }
}

} // namespace heddle::analysis

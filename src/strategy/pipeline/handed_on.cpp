#include "strategy/pipeline/handed_on.h"

#include <algorithm>

namespace heddle::strategy::pipeline {
namespace {

using analysis::Access;
using analysis::Object;
using analysis::ObjectSet;

ObjectSet allocatedBy(analysis::LoopFacts& loop) {
  ObjectSet blocks;
  const auto end = std::size_t(loop.symbols.fresh({})); // Atoms are numbered in order.
  for (std::size_t id = 0; id < end; ++id)
    if (const analysis::Atom& base = loop.symbols[analysis::AtomId(id)]; base.isLocal)
      for (const Object* object : base.targets.objects)
        if (object->kind == Object::Kind::Heap) blocks.insert(*object);
  return blocks;
}

/// Whether it may leave a pointer in memory that a later iteration sees.
bool mayKeepPointer(const analysis::LoopFacts& loop, const Access& access) {
  const auto isPrivate = [&](const analysis::Copy& copy) {
    return copy.base == access.base && !copy.snapshotAfter && !copy.isReplica;
  };
  return access.isWrite && !(access.where->isLvalue && access.where->type->isArithmetic()) &&
         std::ranges::none_of(loop.copies, isPrivate);
}

} // namespace

ObjectSet blocksHandedOn(const analysis::Facts& facts, analysis::LoopFacts& loop,
                         const analysis::VariableSet& state) {
  const ObjectSet blocks = allocatedBy(loop);
  const std::vector<Access>& accesses = loop.trace.accesses;
  const auto leadsThere = [&](const ir::Variable* variable) {
    return variable->type->isPointer() ? facts.pointsTo.ofVariable(*variable).objects.mayOverlap(blocks)
                                       : !variable->type->isArithmetic();
  };
  // One block may lead to another, so a way to any of them counts for all.
  const bool mayBeKept =
      std::ranges::any_of(blocks, &Object::escapes) || std::ranges::any_of(state, leadsThere) ||
      std::ranges::any_of(accesses, [&](const Access& access) { return mayKeepPointer(loop, access); });
  ObjectSet reached;
  if (!mayBeKept) return reached;
  for (const Object* block : blocks)
    if (std::ranges::any_of(accesses, [&, only = ObjectSet(*block)](const Access& access) {
          return loop.symbols[access.base].targets.objects.mayOverlap(only);
        }))
      reached.insert(*block);
  return reached;
}

} // namespace heddle::strategy::pipeline

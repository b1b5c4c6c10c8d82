#include "strategy/loop/loop.h"

#include <fmt/format.h>

namespace heddle::strategy::loop {
namespace {

using Role = analysis::Scalar::Role;

std::string_view nameOf(ir::Op op) {
  switch (op) {
  case ir::Op::Add: return "sum";
  case ir::Op::Multiply: return "product";
  case ir::Op::BitAnd: return "and";
  case ir::Op::BitOr: return "or";
  case ir::Op::And: return "all";
  case ir::Op::Or: return "any";
  case ir::Op::BitXor: return "xor";
  case ir::Op::Less:
  case ir::Op::LessEqual: return "min";
  default: return "max";
  }
}

} // namespace

plan::Schedule proposeSchedule(const model::Estimate& estimate) {
  return estimate.isGuess    ? plan::Schedule::Dynamic
         : estimate.isSloped ? plan::Schedule::Cyclic
                             : plan::Schedule::Block;
}

std::vector<std::string> describePrivates(const analysis::LoopFacts& loop) {
  std::vector<std::string> phrases;
  for (const analysis::Scalar& scalar : loop.scalars) {
    if (scalar.role == Role::Private) phrases.push_back(scalar.variable->name);
    if (scalar.role == Role::Last || scalar.role == Role::LastIfSet)
      phrases.push_back(scalar.variable->name + " (last value kept)");
  }
  for (const analysis::Copy& copy : loop.copies)
    if (copy.reduction == ir::Op::None)
      phrases.push_back(copy.name + (copy.keepsLast ? " (last value kept)" : ""));
  return phrases;
}

std::vector<std::string> describeReductions(const analysis::LoopFacts& loop) {
  std::vector<std::string> phrases;
  for (const analysis::Scalar& scalar : loop.scalars) {
    if (scalar.role != Role::Accumulated && scalar.role != Role::Selected) continue;
    std::string phrase =
        fmt::format("{} ({}", scalar.variable->name,
                    nameOf(scalar.role == Role::Selected ? scalar.selection.replacesIf : scalar.op));
    for (const ir::Variable* other : scalar.selection.payload) phrase += ", with " + other->name;
    phrases.push_back(phrase + ")");
  }
  for (const analysis::Copy& copy : loop.copies)
    if (copy.reduction != ir::Op::None)
      phrases.push_back(fmt::format("{} ({} in memory)", copy.name, nameOf(copy.reduction)));
  return phrases;
}

} // namespace heddle::strategy::loop

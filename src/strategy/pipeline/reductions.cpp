#include "strategy/pipeline/reductions.h"

#include <algorithm>
#include <array>
#include <fmt/format.h>

namespace heddle::strategy::pipeline {
namespace {

using ir::Op;

struct Spelling {
  std::string_view name;
  std::string_view mode;
  Op op = Op::None;
};

const Spelling& spellingOf(Fold fold) {
  static constexpr std::array<Spelling, 7> all{{{"sum", "SUM", Op::Add},
                                                {"product", "PRODUCT", Op::Multiply},
                                                {"and", "AND", Op::BitAnd},
                                                {"or", "OR", Op::BitOr},
                                                {"xor", "XOR", Op::BitXor},
                                                {"min", "MIN"},
                                                {"max", "MAX"}}};
  return all.at(static_cast<std::size_t>(fold));
}

bool selects(Fold fold) { return fold == Fold::Min || fold == Fold::Max; }

/// The runtime folds whole bytes, up to eight of them.
bool isMachineInteger(const ir::Type& type) {
  return type.kind == ir::TypeKind::Integer && type.size <= 8 && type.bits == 8 * type.size.value_or(0);
}

} // namespace

std::optional<Fold> foldOf(const analysis::Facts& facts, const analysis::Loop& loop,
                           const ir::Variable& variable) {
  const bool isBool = variable.type->kind == ir::TypeKind::Bool;
  if (!isBool && !isMachineInteger(*variable.type)) return std::nullopt;
  if (const std::optional<analysis::Accumulation> sum = analysis::asAccumulation(loop, variable)) {
    // `&&` and `||` also turn a wider value into 0 or 1, but only if they ever run.
    const bool isLogical = sum->op == Op::And || sum->op == Op::Or;
    return isLogical && !isBool ? std::nullopt : std::optional(foldOf(sum->op));
  }
  const std::optional<analysis::Selection> selection = analysis::asSelection(facts, loop, variable);
  if (isBool || !selection || !selection->payload.empty() || selection->function) return std::nullopt;
  return selection->replacesIf == Op::Less || selection->replacesIf == Op::LessEqual ? Fold::Min : Fold::Max;
}

bool isOnlyFoldedInto(const analysis::Group& group) {
  const analysis::Access& first = *group.all.front();
  return first.update != Op::None && std::ranges::all_of(group.all, [&](const analysis::Access* access) {
           return access->update == first.update && access->size == first.size &&
                  isMachineInteger(*access->where->type) &&
                  access->offset.content() % first.size.constantTerm() == 0;
         });
}

Fold foldOf(Op op) {
  switch (op) {
  case Op::Add: return Fold::Sum;
  case Op::Multiply: return Fold::Product;
  case Op::And:
  case Op::BitAnd: return Fold::And;
  case Op::Or:
  case Op::BitOr: return Fold::Or;
  default: return Fold::Xor;
  }
}

std::string_view nameOf(Fold fold) { return spellingOf(fold).name; }

std::string modeOf(Fold fold, const ir::Type& type) {
  return fmt::format("HEDDLE_{}{}", selects(fold) && !type.isSigned ? "UNSIGNED_" : "",
                     spellingOf(fold).mode);
}

Partial partialOf(const ir::Builder& build, const Reduction& reduction, const ir::Expr* whole) {
  const ir::Type& type = *reduction.variable->type;
  const ir::Expr *own = build.ref(*reduction.variable), *address = build.addressOf(whole),
                 *part = build.deref(build.call("HEDDLE_MINE", {address}, address->type));
  if (selects(reduction.fold)) return {&type, part, build.set(part, own)};
  // A partial sum may overflow where the whole does not, so it is unsigned.
  const bool isBool = type.kind == ir::TypeKind::Bool;
  const ir::Type* kept =
      isBool ? &type : build.unsignedOfSize(std::max(*type.size, *build.types.intType->size));
  const bool isAnd = reduction.fold == Fold::And;
  const ir::Expr* start = isAnd && !isBool ? build.unary(Op::Complement, build.cast(kept, build.integer(0)))
                                           : build.integer(isAnd || reduction.fold == Fold::Product ? 1 : 0);
  return {kept, start, build.evaluate(build.assign(part, own, spellingOf(reduction.fold).op))};
}

} // namespace heddle::strategy::pipeline

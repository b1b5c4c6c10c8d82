#include "strategy/pipeline/alignment.h"

#include "ir/walk.h"
#include "transform/edits.h"

#include <algorithm>
#include <fmt/format.h>

namespace heddle::strategy::pipeline {
namespace {

/// An alignment that is not a constant counts as a page's.
std::int64_t askedOf(const ir::Expr& allocation) {
  const ir::Function* allocator = ir::directCallee(allocation);
  const std::string_view name = allocator ? analysis::libraryName(*allocator) : "";
  if (!allocator || name == "valloc" || name == "pvalloc" || name.starts_with("mmap")) return pageAlignment;
  const std::size_t argument = name == "aligned_alloc" || name == "memalign"      ? 1
                               : name == "posix_memalign" || name == "_mm_malloc" ? 2
                                                                                  : 0;
  if (argument == 0 || argument >= allocation.operands.size()) return 1;
  return allocation.operand(argument).constant.value_or(pageAlignment);
}

std::int64_t alignmentOfObject(const analysis::Object& object) {
  if (object.variable) return alignmentOf(*object.variable);
  return object.allocation ? askedOf(*object.allocation) : 1;
}

/// What the pointers and structs on the way to an lvalue promise.
std::int64_t promisedBy(const ir::Expr& lvalue) {
  std::int64_t most = 1;
  ir::forEachExpr(lvalue, [&](const ir::Expr& part) {
    if (part.type->isPointer()) most = std::max(most, part.type->element->alignment);
  });
  return most;
}

} // namespace

std::int64_t alignmentOf(const ir::Variable& variable) {
  return std::max(variable.type->alignment, variable.alignment);
}

void checkAlignment(const analysis::LoopFacts& loop, const analysis::Copy& copy, std::int64_t kept) {
  std::int64_t needed = 1;
  for (const analysis::Object* object : loop.symbols[copy.base].targets.objects) {
    needed = std::max(needed, alignmentOfObject(*object));
    if (object->variable) continue;
    for (const analysis::Access* access : copy.accesses)
      needed = std::max(needed, promisedBy(*access->where));
  }
  if (needed > kept)
    transform::cannotMove(
        fmt::format("'{}' may be aligned to more than the {} bytes that its copies keep", copy.name, kept),
        copy.accesses.front()->where->location, "declare it inside the loop, or align it less");
}

} // namespace heddle::strategy::pipeline

#include "transform/redirect.h"

#include "ir/walk.h"

#include <algorithm>
#include <array>
#include <fmt/format.h>

namespace heddle::transform {
namespace {

constexpr std::array<std::string_view, 5> recordable{"malloc", "calloc", "realloc", "aligned_alloc",
                                                     "posix_memalign"};

/// `pointer` as the runtime translates it, with its own type.
const ir::Expr* mine(const ir::Builder& build, const ir::Expr* pointer) {
  return build.call("HEDDLE_MINE", {pointer}, pointer->type);
}

/// A partial sum may overflow where the whole does not, so it is made in the unsigned type.
const ir::Type* unsignedTwin(const ir::Builder& build, const analysis::Copy& copy, const ir::Type& type) {
  if (copy.reduction != ir::Op::Add || !type.isInteger() || !type.isSigned ||
      type.bits < build.types.intType->bits)
    return nullptr;
  const auto& all = build.types.unsignedTypes;
  const auto twin = std::ranges::find(all, "unsigned " + type.builtinName, &ir::Type::builtinName);
  return twin == all.end() ? build.unsignedOfSize(*type.size) : *twin;
}

} // namespace

std::map<const ir::Expr*, ExprEdit> redirectToCopies(const analysis::LoopFacts& loop,
                                                     const ir::Builder& build, Edits& edits) {
  std::set<const ir::Expr*> inLoop, counted;
  ir::forEachExpr(*loop.loop.stmt, [&](const ir::Expr& expr) {
    inLoop.insert(&expr);
    if (expr.kind == ir::ExprKind::Increment) counted.insert(expr.operands[0]);
  });
  std::map<const ir::Expr*, ExprEdit> own;
  const auto editsFor = [&](const ir::Expr* expr, const ir::Function& function) -> auto& {
    if (inLoop.contains(expr)) return own;
    if (&function == loop.loop.function)
      cannotMove("the length of an array depends on private memory", expr->location);
    FunctionEdits& callee = edits.of(function);
    if (!callee.statements.empty())
      cannotMove(fmt::format("'{}' would have to use a thread's own copy, but has a parallel loop of its own",
                             function.name),
                 expr->location);
    callee.findsCopies = true;
    return callee.expressions;
  };
  for (const analysis::Copy& copy : loop.copies) {
    std::map<const ir::Expr*, const ir::Function*> sources;
    if (loop.trace.sources.contains(copy.base)) sources = loop.trace.sources.at(copy.base);
    std::map<const ir::Expr*, const ir::Function*> touched = sources;
    for (const analysis::Access* access : copy.accesses)
      if (unsignedTwin(build, copy, *access->where->type) && !counted.contains(access->where))
        touched[access->where] = access->function;
    for (const auto& [expr, function] : touched) {
      const bool isVariable = expr->kind == ir::ExprKind::Variable;
      const bool translates = sources.contains(expr) && !(isVariable && inLoop.contains(expr));
      const bool isUpdated =
          std::ranges::count(copy.accesses, expr, &analysis::Access::where) > 0 && !counted.contains(expr);
      const ir::Type* twin = isUpdated ? unsignedTwin(build, copy, *expr->type) : nullptr;
      if (!translates && !twin) continue;
      ExprEdit& edit = editsFor(expr, *function)[expr];
      edit = [build, translates, twin, isVariable, earlier = edit](const ir::Expr& old) {
        const ir::Expr* now = earlier ? earlier(old) : &old;
        if (translates) now = isVariable ? build.deref(mine(build, build.addressOf(now))) : mine(build, now);
        return twin ? build.deref(build.cast(build.pointerTo(twin), build.addressOf(now))) : now;
      };
    }
  }
  return own;
}

void recordAllocations(const std::set<const analysis::Object*>& objects, const ir::Builder& build,
                       Edits& edits) {
  for (const analysis::Object* object : objects) {
    const ir::Function* allocator = ir::directCallee(*object->allocation);
    const std::string_view name = allocator ? analysis::libraryName(*allocator) : "";
    if (std::ranges::count(recordable, name) == 0)
      cannotMove(
          "it needs the extent of a block that is not from malloc, calloc, realloc or an aligned allocator",
          object->allocation->location);
    const ir::Function& recorder =
        build.function(fmt::format("heddle_{}", name), object->allocation->type, {});
    edits.of(*object->function).expressions[object->allocation->operand(0).operands[0]] =
        [build, &recorder](const ir::Expr&) { return build.ref(recorder); };
  }
}

} // namespace heddle::transform

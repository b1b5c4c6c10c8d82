#include "analysis/points_to_world.h"

#include "ir/fortran.h"
#include "ir/walk.h"

#include <algorithm>
#include <set>

namespace heddle::analysis {

using ir::ExprKind;

bool isClosed(const ir::Program& program, const Library& library) {
  const auto isMain = [](const ir::Function* function) { return ir::isMain(*function) && function->body; };
  const auto isElsewhere = [&](const ir::Function* function) {
    return !function->body && !function->isSystem && !function->isDeclaredConst &&
           !library.declares(*function);
  };
  return !program.isPartial && std::ranges::any_of(program.functions, isMain) &&
         std::ranges::none_of(program.functions, isElsewhere);
}

const ir::Variable* namedVariable(const ir::Expr& lvalue) {
  switch (lvalue.kind) {
  case ExprKind::Variable:
  case ExprKind::CompoundLiteral: return lvalue.variable;
  case ExprKind::Member: return namedVariable(lvalue.operand(0));
  case ExprKind::Opaque:
    return lvalue.isLvalue && !lvalue.operands.empty() ? namedVariable(lvalue.operand(0)) : nullptr;
  case ExprKind::Deref:
  case ExprKind::Index:
    return lvalue.operand(0).kind == ExprKind::Decay ? namedVariable(lvalue.operand(0).operand(0)) : nullptr;
  default: return nullptr;
  }
}

namespace pointers {
namespace {

/// The C library calls these itself, and a program may replace them.
bool replacesAllocator(const ir::Function& function) {
  static const std::set<std::string_view> names{"malloc",       "calloc",        "realloc",
                                                "reallocarray", "free",          "memalign",
                                                "valloc",       "aligned_alloc", "posix_memalign"};
  return function.isExported && names.contains(function.name);
}

using Callers = std::unordered_map<const ir::Function*, std::vector<const ir::Function*>>;

void addWithCallers(const ir::Function& start, Callers& callers,
                    std::unordered_set<const ir::Function*>& all) {
  for (std::vector pending{&start}; !pending.empty();) {
    const ir::Function* function = pending.back();
    pending.pop_back();
    if (all.insert(function).second) std::ranges::copy(callers[function], std::back_inserter(pending));
  }
}

} // namespace

Survey::Survey(const ir::Program& program, const Library& library) {
  const bool closed = isClosed(program, library);
  Callers callers;
  std::vector<const ir::Function*> allocators;

  const auto noteAddress = [&](const ir::Expr& expr) {
    if (expr.kind != ExprKind::AddressOf && expr.kind != ExprKind::Decay) return;
    if (const ir::Variable* variable = namedVariable(expr.operand(0))) addressTaken.insert(variable);
  };
  const auto noteCall = [&](const ir::Function& caller, const ir::Expr& call) {
    const ir::Function* callee = ir::directCallee(call);
    if (callee && callee->body) callers[callee].push_back(&caller);
    const LibraryFunction* known = callee ? library.find(*callee, call) : nullptr;
    if (known && (known->allocates || known->allocatesInto)) allocators.push_back(&caller);
  };

  for (const ir::Function* function : program.functions) {
    if (!function->body) continue;
    if (ir::isMain(*function) || function->hasUnseenCallers || replacesAllocator(*function) ||
        (function->isExported && !closed))
      calledFromOutside.insert(function);
    std::size_t& size = sizes[function];
    ir::forEachExpr(*function->body, [&](const ir::Expr& expr) {
      ++size;
      noteAddress(expr);
      if (expr.kind == ExprKind::Call) noteCall(*function, expr);
    });
    for (const ir::Variable* parameter : function->parameters)
      for (const ir::Expr* length : ir::lengthsOf(*parameter->type)) ir::forEachExpr(*length, noteAddress);
    totalSize += size;
  }
  for (const ir::Function* function : allocators) addWithCallers(*function, callers, allocating);

  for (const ir::Variable* variable : program.statics) {
    if (variable->initializer) ir::forEachExpr(*variable->initializer, noteAddress);
    if (!variable->unit || variable->isUnusual || (variable->isExported && !closed))
      reachedFromOutside.push_back(variable);
  }
}

} // namespace pointers
} // namespace heddle::analysis

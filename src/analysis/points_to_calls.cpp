// The constraints of calls: to bodies, to the library and to unknown code.
#include "analysis/points_to_builder.h"

#include "ir/walk.h"

#include <algorithm>

namespace heddle::analysis::pointers {
namespace {

constexpr std::size_t largestClone = 400; // Expressions.
constexpr int deepestClone = 4;

/// The type that the caller had in mind, before the argument became a `void *` or a `char *`.
const ir::Type& pointeeAsWritten(const ir::Expr& argument) {
  const ir::Type* before = argument.kind == ir::ExprKind::Cast ? argument.operand(0).type : nullptr;
  const bool isConverted = before && before->isPointer() && before->element->kind != ir::TypeKind::Void;
  return isConverted ? pointeeAsWritten(argument.operand(0)) : *argument.type->element;
}

std::optional<std::int64_t> bytesUsed(const ir::Expr& call, const ArgumentUse& use) {
  if (use.oneElement) return call.operand(use.argument + 1).type->element->size;
  if (!use.sizeArgument) return std::nullopt;
  const auto size = call.operand(*use.sizeArgument + 1).constant;
  const auto count = use.countArgument ? call.operand(*use.countArgument + 1).constant : 1;
  std::int64_t bytes = 0;
  if (!size || !count || __builtin_mul_overflow(*size, *count, &bytes) || bytes < 0) return std::nullopt;
  return bytes;
}

} // namespace

Node Builder::call(const ir::Expr& expr) {
  Call call{&expr, current_, {}, carriesPointers(*expr.type) ? graph_.newNode() : Node::None};
  for (std::size_t index = 1; index < expr.operands.size(); ++index)
    call.arguments.push_back(value(expr.operand(index)));
  if (const ir::Function* callee = ir::directCallee(expr)) {
    bind(call, callee, true);
  } else {
    const Node target = value(expr.operand(0));
    graph_.watchCall(target, indirectCalls_.size());
    indirectCalls_.push_back(call);
  }
  return call.result;
}

void Builder::bind(const Call& call, const ir::Function* callee, bool mayClone) {
  if (callee && callee->body) {
    const bool clones = mayClone && isWorthCloning(*callee) && payForClone(*callee, *call.caller);
    return bindInstance(call, clones ? newInstance(*callee, call.caller) : sharedInstance(*callee));
  }
  if (const LibraryFunction* known = callee ? library_.find(*callee, *call.expr) : nullptr)
    return bindLibrary(call, *callee, *known);
  escapeArguments(call, 0);
  graph_.flow(Node::Unknown, call.result);
}

bool Builder::isWorthCloning(const ir::Function& function) const {
  return survey_.sizes.at(&function) <= largestClone &&
         (function.type->element->isPointer() || survey_.allocating.contains(&function));
}

bool Builder::payForClone(const ir::Function& function, const Instance& caller) {
  int depth = 0;
  for (const Instance* outer = &caller; outer; outer = outer->caller)
    if (outer->function == &function || ++depth > deepestClone) return false;
  std::size_t& budget = cloneBudgets_.at(survey_.allocating.count(&function));
  const std::size_t price = survey_.sizes.at(&function) + 1;
  if (budget < price) return false;
  budget -= price;
  return true;
}

void Builder::bindInstance(const Call& call, Instance& callee) {
  const auto& parameters = callee.function->parameters;
  for (std::size_t index = 0; index < parameters.size(); ++index) {
    const ir::Variable& parameter = *parameters[index];
    if (index >= call.arguments.size())
      assign(parameter, callee, Node::Unknown);
    else if (!isNullPointer(call.argument(index)))
      assign(parameter, callee, convert(call.arguments[index], *call.argument(index).type, *parameter.type));
  }
  escapeArguments(call, parameters.size());
  graph_.flow(convert(callee.result, *callee.function->type->element, *call.expr->type), call.result);
}

void Builder::bindLibrary(const Call& call, const ir::Function& callee, const LibraryFunction& known) {
  if (known.escapesFrom) escapeArguments(call, *known.escapesFrom);
  for (const auto* globals : {&known.readsGlobals, &known.writesGlobals})
    for (const ir::Variable* global : *globals) graph_.escape(addressOf(*global, *call.caller));
  if (known.allocatesInto) graph_.store(call.arguments.at(*known.allocatesInto), allocate(call));
  if (known.storesEndInto) graph_.store(call.arguments.at(*known.storesEndInto), call.arguments.at(0));
  if (!known.ignoresContents && !copiesAlike(call, known)) useArguments(call, known);

  const Node result = libraryResult(call, callee, known);
  if (call.expr->type->isPointer())
    graph_.flow(result, call.result);
  else if (call.expr->type->kind != ir::TypeKind::Void)
    graph_.escape(result);
  if (call.expr->type->isRecord()) graph_.flow(Node::Unknown, call.result);
}

void Builder::useArguments(const Call& call, const LibraryFunction& known) {
  int rest = 0;
  for (const ArgumentUse& use : known.uses) {
    if (use.argument != known.storesEndInto) useMemory(call, use);
    rest = std::max(rest, use.argument + 1);
  }
  if (!known.readsRest && !known.writesRest) return;
  for (; rest < std::ssize(call.arguments); ++rest) {
    const ir::Type& type = *call.argument(rest).type;
    const bool isString = type.isPointer() && type.element->size.value_or(1) == 1;
    useMemory(
        call,
        {.argument = rest, .reads = known.readsRest, .writes = known.writesRest, .oneElement = !isString});
  }
}

void Builder::useMemory(const Call& call, const ArgumentUse& use) {
  const ir::Expr& argument = call.argument(use.argument);
  if (!argument.type->isPointer()) return;
  const Node where = call.arguments[use.argument];
  const ir::Type& type = pointeeAsWritten(argument);
  graph_.span(where, graph_.layouts.of(type), bytesUsed(*call.expr, use));
  if (use.reads) expose(where, type);
  if (use.writes) overwrite(where, type);
}

/// Treats a `memcpy` between memory of one layout as an assignment, and returns whether this is one.
bool Builder::copiesAlike(const Call& call, const LibraryFunction& known) {
  if (!known.copiesPointers || !call.argument(0).type->isPointer() || !call.argument(1).type->isPointer())
    return false;
  const Layout& layout = graph_.layouts.of(pointeeAsWritten(call.argument(0)));
  if (&layout != &graph_.layouts.of(pointeeAsWritten(call.argument(1)))) return false;
  for (const ArgumentUse& use : known.uses)
    graph_.span(call.arguments[use.argument], layout, bytesUsed(*call.expr, use));
  graph_.accessData(call.arguments[0], layout, Mode::Write);
  copy(call.arguments[0], layout, nullptr, call.arguments[1], layout);
  return true;
}

// The result of `realloc` leads to the old block as well as the new one, and so reaches the old contents.
Node Builder::libraryResult(const Call& call, const ir::Function& callee, const LibraryFunction& known) {
  const std::string_view name = callee.name;
  if (callee.isSystem && (name == "__errno_location" || name == "__errno" || name == "__error"))
    return addressOf(object(Hidden::Errno));
  Node result = known.returnsArgument ? call.arguments.at(*known.returnsArgument) : Node::None;
  if (known.allocates) {
    const Node block = allocate(call);
    if (!known.ignoresContents) graph_.accessData(block, graph_.layouts.data(), Mode::Write);
    return merge(result, block);
  }
  if (known.returnsArgument) return result;
  if (!known.returnsAnyArgument) return Node::Unknown;
  for (std::size_t index = 0; index < call.arguments.size(); ++index) {
    const ir::Type& type = *call.argument(index).type;
    if (!type.isPointer())
      escapeValue(call.arguments[index], type);
    else if (carriesPointers(*call.expr->type))
      result = merge(result, call.arguments[index]);
  }
  graph_.collapse(result);
  return merge(result, Node::Unknown);
}

Node Builder::allocate(const Call& call) {
  Object& heap =
      newObject({.kind = Object::Kind::Heap, .allocation = call.expr, .function = call.caller->function});
  return graph_.addressOf(graph_.newBlock(heap, nullptr));
}

void Builder::escapeArguments(const Call& call, std::size_t first) {
  for (std::size_t index = first; index < call.arguments.size(); ++index)
    escapeValue(call.arguments[index], *call.argument(index).type);
}

} // namespace heddle::analysis::pointers

#include "transform/weight.h"

#include "analysis/syntax.h"
#include "ir/walk.h"

#include <algorithm>

namespace heddle::transform {
namespace {

using ir::ExprKind;
using ir::Op;
using ir::StmtKind;

/// A few times what a probe costs.
constexpr double notableOperations = 256;
constexpr double shortNest = 16384;
constexpr double inlinedOperations = 64;
constexpr double costlyLibraryCall = 20;
constexpr std::int64_t smallCopy = 256;
constexpr int mostConstantTrips = 1024;
constexpr int typicalShifts = 8;
constexpr double characterCall = 32;

/// Of a recursive call, or one through a pointer.
constexpr Weight unknownCode{.isNotable = true, .isOpenEnded = true, .holdsLoop = true, .holdsCall = true};

std::optional<std::int64_t> smallConstant(const ir::Expr* expr) {
  const std::optional<std::int64_t> value = expr ? ir::withoutImplicitCasts(*expr).constant : std::nullopt;
  return value && *value > INT32_MIN && *value < INT32_MAX ? value : std::nullopt;
}

std::optional<std::int64_t> startOf(const ir::Stmt& init, const ir::Variable& counter) {
  if (const auto declared = std::ranges::find(init.variables, &counter); declared != init.variables.end())
    return smallConstant(init.exprs[declared - init.variables.begin()]);
  const ir::Expr* set = init.kind == StmtKind::Expression ? init.exprs[0] : nullptr;
  const bool setsCounter =
      set && set->kind == ExprKind::Assign && set->op == Op::None && ir::assignedVariable(*set) == &counter;
  return setsCounter ? smallConstant(set->operands[1]) : std::nullopt;
}

std::optional<std::int64_t> compute(Op op, std::int64_t left, std::int64_t right) {
  const bool isShift = right >= 0 && right < 31;
  if (std::abs(left) > INT32_MAX) return std::nullopt;
  switch (op) {
  case Op::Add: return left + right;
  case Op::Subtract: return left - right;
  case Op::Multiply: return left * right;
  case Op::Divide: return right != 0 ? std::optional(left / right) : std::nullopt;
  case Op::ShiftLeft: return isShift ? std::optional(left << right) : std::nullopt;
  case Op::ShiftRight: return isShift ? std::optional(left >> right) : std::nullopt;
  case Op::Less: return left < right;
  case Op::LessEqual: return left <= right;
  case Op::Greater: return left > right;
  case Op::GreaterEqual: return left >= right;
  case Op::NotEqual: return left != right;
  default: return std::nullopt;
  }
}

/// Such a loop soon runs out of bits.
bool shiftsItsCounter(const ir::Stmt& loop) {
  return loop.step() && (loop.step()->op == Op::ShiftLeft || loop.step()->op == Op::ShiftRight);
}

/// These mostly touch only the stream's buffer.
bool movesOneCharacter(const ir::Function& callee) {
  constexpr std::array<std::string_view, 6> names{"getc", "fgetc", "getchar", "putc", "fputc", "putchar"};
  const std::string_view name = callee.name;
  return std::ranges::count(names, name.substr(0, name.rfind("_unlocked"))) > 0;
}

bool isOperation(const ir::Expr& expr) {
  using enum ExprKind;
  return !expr.constant &&
         std::ranges::count(std::array{Deref, Index, Unary, Binary, Assign, Increment, Conditional, Opaque},
                            expr.kind) > 0;
}

bool touchesManyBytes(const analysis::ArgumentUse& use, const ir::Expr& call) {
  return use.sizeArgument &&
         smallConstant(call.operands[*use.sizeArgument + 1]).value_or(INT32_MAX) > smallCopy;
}

/// Whether no two of its loops stand side by side.
bool isOneNest(const ir::Stmt& loop) {
  const std::vector<const ir::Stmt*> inner = analysis::loopsIn(loop.body());
  return inner.empty() ||
         (analysis::loopsIn(*inner.front()).size() == inner.size() && isOneNest(*inner.front()));
}

Weight settled(Weight weight) {
  weight.isNotable |= weight.operations >= notableOperations && (weight.holdsLoop || weight.holdsCall);
  return weight;
}

} // namespace

Weight& Weight::operator+=(const Weight& other) {
  operations += other.operations;
  isNotable |= other.isNotable;
  isOpenEnded |= other.isOpenEnded;
  holdsLoop |= other.holdsLoop;
  holdsCall |= other.holdsCall;
  return *this;
}

std::optional<int> constantTrips(const ir::Stmt& loop) {
  if (loop.kind == StmtKind::DoWhile && smallConstant(loop.condition()) == 0) return 1;
  const ir::Variable* counter = loop.step() ? ir::assignedVariable(*loop.step()) : nullptr;
  if (!counter || !loop.init() || !loop.condition()) return std::nullopt;
  const ir::Expr& test = ir::withoutImplicitCasts(*loop.condition());
  const bool compares = test.kind == ExprKind::Binary;
  const ir::Expr& step = *loop.step();
  const auto bound = compares ? smallConstant(test.operands[1]) : 0;
  const auto stride = step.kind == ExprKind::Increment ? 1 : smallConstant(step.operands[1]);
  const analysis::Syntax body = analysis::syntaxOf(loop.body());
  if (ir::loadedVariable(compares ? ir::withoutImplicitCasts(test.operand(0)) : test) != counter || !bound ||
      !stride || body.breaks || body.leaves || body.assigned.contains(counter))
    return std::nullopt;
  std::optional<std::int64_t> value = startOf(*loop.init(), *counter);
  for (int trips = 0; value && trips <= mostConstantTrips; ++trips) {
    const auto goesOn = compute(compares ? test.op : Op::NotEqual, *value, *bound);
    if (goesOn == 0) return trips;
    value = goesOn ? compute(step.op, *value, *stride) : std::nullopt;
  }
  return std::nullopt;
}

Weight Scales::of(const ir::Expr& expr) {
  if (expr.kind == ExprKind::SizeOf) return {};
  Weight weight{.operations = isOperation(expr) ? 1.0 : 0.0};
  if (expr.kind == ExprKind::Call) weight += ofCallee(expr);
  if (expr.body) weight += of(*expr.body);
  for (const ir::Expr* operand : expr.operands) weight += of(*operand);
  return weight;
}

Weight Scales::of(const ir::Stmt& stmt) {
  if (const auto known = statements_.find(&stmt); known != statements_.end()) return known->second;
  const Weight weight = settled(measure(stmt));
  return statements_[&stmt] = weight;
}

Weight Scales::ofIteration(const ir::Stmt& loop) {
  Weight weight = of(loop.body());
  for (const ir::Expr* expr : loop.exprs)
    if (expr) weight += of(*expr);
  return settled(weight);
}

Weight Scales::measure(const ir::Stmt& stmt) {
  Weight weight;
  if (stmt.isLoop()) {
    const std::optional<int> trips = constantTrips(stmt);
    weight = ofIteration(stmt);
    const bool isShort = trips || shiftsItsCounter(stmt);
    weight.operations *= trips.value_or(isShort ? typicalShifts : 1);
    weight += {.isNotable = !isShort, .isOpenEnded = !isShort, .holdsLoop = trips != 1};
    return stmt.init() ? weight += of(*stmt.init()) : weight;
  }
  for (const ir::Expr* expr : stmt.exprs)
    if (expr) weight += of(*expr);
  for (const ir::Stmt* child : stmt.stmts)
    if (child && (stmt.kind != StmtKind::If || !isFatal(*child))) weight += of(*child);
  return weight;
}

bool Scales::isKernel(const ir::Stmt& loop) {
  const Weight whole = of(loop);
  return !ofIteration(loop).isNotable ||
         (!whole.isOpenEnded && !whole.holdsCall && whole.operations <= shortNest && isOneNest(loop));
}

const ir::Stmt* Scales::soleKernelOf(const ir::Function& function) {
  const std::vector<const ir::Stmt*>& parts = function.body->stmts;
  const auto loop = std::ranges::find_if(parts, &ir::Stmt::isLoop);
  if (loop == parts.end() || !of(**loop).isNotable || !isKernel(**loop)) return nullptr;
  Weight rest;
  for (const ir::Stmt* part : parts)
    if (part != *loop) rest += of(*part);
  int written = 0;
  ir::forEachExpr(*function.body, [&](const ir::Expr& expr) { written += isOperation(expr) ? 1 : 0; });
  return rest.isNotable || rest.operations > inlinedOperations || written > inlinedOperations ? nullptr
                                                                                              : *loop;
}

bool Scales::isFatal(const ir::Stmt& branch) {
  const ir::Stmt& last =
      branch.kind == StmtKind::Block && !branch.stmts.empty() ? *branch.stmts.back() : branch;
  if (last.kind != StmtKind::Expression || last.exprs[0]->kind != ExprKind::Call) return false;
  const ir::Function* callee = ir::directCallee(*last.exprs[0]);
  return callee && callee->isNoReturn && !of(branch).holdsLoop;
}

Weight Scales::ofCallee(const ir::Expr& call) {
  const ir::Function* callee = ir::directCallee(call);
  if (!callee) return unknownCode;
  return callee->body ? ofFunction(*callee) : ofLibraryCall(*callee, call);
}

Weight Scales::ofFunction(const ir::Function& function) {
  const auto [entry, isNew] = functions_.try_emplace(&function, unknownCode);
  if (isNew) {
    Weight weight = of(*function.body);
    weight.holdsCall = true;
    entry->second = weight;
  }
  return entry->second;
}

/// Unknown names that are reserved belong to the compiler or to the macros of the system's headers.
Weight Scales::ofLibraryCall(const ir::Function& callee, const ir::Expr& call) const {
  constexpr Weight costly{
      .operations = costlyLibraryCall, .isNotable = true, .isOpenEnded = true, .holdsCall = true};
  const analysis::LibraryFunction* known = library_.find(callee, call);
  const bool isInternal = callee.name.starts_with('_') && (!known || callee.isDeclaredConst);
  if (callee.isNoReturn || isInternal) return {.operations = 1};
  if (known && movesOneCharacter(callee)) return {.operations = characterCall};
  const auto isLarge = [&](const analysis::ArgumentUse& use) { return touchesManyBytes(use, call); };
  if (!known || known->cost >= costlyLibraryCall || std::ranges::any_of(known->uses, isLarge)) return costly;
  return {.operations = known->cost};
}

} // namespace heddle::transform

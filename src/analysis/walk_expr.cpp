// The walker's expressions.
#include "analysis/walker.h"
#include "ir/walk.h"

#include <algorithm>
#include <charconv>
#include <cmath>

namespace heddle::analysis {
namespace {

using ir::ExprKind;
using ir::Op;

constexpr std::size_t maxSteps = 400'000;
constexpr double divisionCost = 6;

bool isComparison(Op op) { return op >= Op::Less && op <= Op::NotEqual; }

bool isLogical(const ir::Expr& expr) {
  return (expr.kind == ExprKind::Unary || expr.kind == ExprKind::Binary) && expr.type->isInteger() &&
         (expr.op == Op::Not || expr.op == Op::And || expr.op == Op::Or || isComparison(expr.op));
}

Cond relate(Op op, const Poly& a, const Poly& b) {
  switch (op) {
  case Op::Less: return below(a, b);
  case Op::LessEqual: return atLeast(b, a);
  case Op::Greater: return below(b, a);
  case Op::GreaterEqual: return atLeast(a, b);
  case Op::Equal: return equal(a, b);
  default: return !equal(a, b);
  }
}

/// The value of a `double` literal, if that is a whole number.
std::optional<std::int64_t> wholeNumber(const ir::Expr& expr) {
  if (expr.kind != ExprKind::Constant || !expr.type->isFloat() || expr.type->size != 8) return std::nullopt;
  double value = 0;
  const char* end = expr.text.data() + expr.text.size();
  const bool isWhole =
      std::from_chars(expr.text.data(), end, value).ptr == end && value < 1e15 && value == std::floor(value);
  return isWhole ? std::optional(std::int64_t(value)) : std::nullopt;
}

/// A struct hack's last member, or a union's, may be used past its stated length.
bool keepsItsBounds(const ir::Field& field) {
  return !field.parent->isUnion &&
         (&field != &field.parent->fields.back() || field.type->count.value_or(0) > 1);
}

struct Update {
  Op op = Op::None;
  const ir::Expr* reread = nullptr; ///< The second `x` of `x = x op e`.
};

Update asUpdate(const ir::Expr& expr) {
  if (expr.kind != ExprKind::Assign && expr.kind != ExprKind::Increment) return {};
  const ir::Expr& target = expr.operand(0);
  Update update{expr.op};
  const ir::Type* computed = expr.otherType ? expr.otherType : target.type;
  if (expr.op == Op::None) {
    const ir::Expr& sum = ir::withoutImplicitCasts(expr.operand(1));
    if (sum.kind != ExprKind::Binary || ir::hasSideEffects(target)) return {};
    const ir::Expr& left = ir::withoutImplicitCasts(sum.operand(0));
    if (left.kind != ExprKind::Load || !ir::sameExpr(left.operand(0), target)) return {};
    update = {sum.op, &left.operand(0)};
    computed = sum.type;
  }
  if (update.op == Op::Subtract) update.op = Op::Add;
  const bool isBitwise = update.op == Op::BitAnd || update.op == Op::BitOr || update.op == Op::BitXor;
  const bool isNumber = target.type->kind == ir::TypeKind::Integer || target.type->isFloat();
  return (update.op == Op::Add || isBitwise) && isNumber && computed->kind == target.type->kind ? update
                                                                                                : Update();
}

} // namespace

Value Walker::value(const ir::Expr& expr) {
  if (++steps_ > maxSteps) throw TooComplex(maxSteps, "expressions");
  const bool isHuge =
      expr.constant && (*expr.constant == INT64_MIN || (*expr.constant < 0 && !expr.type->isSigned));
  if (expr.constant && isFollowed(*expr.type) && expr.type->isInteger() && *expr.constant != INT64_MIN)
    return {isHuge ? symbols_.wrap(*expr.constant, *expr.type) : Poly(*expr.constant)};
  bindLengths(ir::lengthsWrittenIn(expr));
  Value result;
  if (parts_.numbers.empty() || !asPart(expr, [&] { result = compute(expr); })) result = compute(expr);
  const bool isNull = expr.kind == ExprKind::Cast && expr.operand(0).constant == 0;
  if (expr.type->isPointer() && result.base == AtomId::None && !isNull) return unknownFor(expr);
  return result;
}

Value Walker::compute(const ir::Expr& expr) {
  if (isLogical(expr)) {
    const Cond holds = condition(expr);
    return isOpaque(holds) ? Value{symbols_.fresh({.type = expr.type, .depth = depth(), .range = {0, 1}})}
                           : choose(holds, {1}, {0}, *expr.type);
  }
  switch (expr.kind) {
  case ExprKind::Load: {
    const Place source = place(expr.operand(0));
    const Value loaded = load(source, &expr);
    return source.partOf ? unknownFor(expr) : loaded;
  }
  case ExprKind::Decay: return decay(expr);
  case ExprKind::AddressOf: {
    Value address = place(expr.operand(0)).address;
    // `&image[y][x]` is often used to reach other rows.
    std::erase_if(address.windows, [](const Value::Window& window) { return window.isRow; });
    return address;
  }
  case ExprKind::Cast: return convert(value(expr.operand(0)), *expr.operand(0).type, *expr.type);
  case ExprKind::Unary: {
    Value operand = value(expr.operand(0));
    if (expr.op == Op::Plus) return operand;
    return arithmetic(Op::Subtract, {expr.op == Op::Complement ? -1 : 0}, operand, *expr.type);
  }
  case ExprKind::Binary: return binary(expr);
  case ExprKind::Assign:
  case ExprKind::Increment: return assign(expr);
  case ExprKind::Conditional: {
    const Cond test = condition(expr.operand(0));
    Value then, otherwise;
    branch(test, [&] { then = value(expr.operand(1)); }, [&] { otherwise = value(expr.operand(2)); });
    return choose(test, then, otherwise, *expr.type);
  }
  case ExprKind::Call: return call(expr);
  case ExprKind::SizeOf:
    if (!expr.operands.empty() && expr.operand(0).isLvalue) place(expr.operand(0));
    return {sizeOf(*expr.otherType)};
  case ExprKind::InitList: {
    const std::vector<Value> parts = operands(expr);
    Value list = unknownFor(expr);
    for (std::size_t i = 0; i < parts.size(); ++i) {
      leak(parts[i]);
      if (expr.type->isRecord() && !expr.type->record->isUnion && expr.offsets[i] >= 0 &&
          isFollowed(*expr.operand(i).type) && std::ranges::count(expr.offsets, expr.offsets[i]) == 1)
        list.members.push_back({expr.offsets[i], expr.operand(i).type, parts[i]});
    }
    return list;
  }
  case ExprKind::Statements: {
    const ir::Stmt* last = expr.body->stmts.empty() ? nullptr : expr.body->stmts.back();
    const bool yields = last && last->kind == ir::StmtKind::Expression;
    for (const ir::Stmt* stmt : expr.body->stmts)
      if (stmt != last || !yields) walk(*stmt);
    const Value result = yields ? value(*last->exprs[0]) : Value();
    return yields && last->exprs[0]->type->kind == expr.type->kind ? result : unknownFor(expr);
  }
  case ExprKind::Member:
    if (!expr.isLvalue)
      leak(value(expr.operand(0)));
    else
      load(place(expr));
    return unknownFor(expr);
  case ExprKind::Constant: return unknownFor(expr);
  case ExprKind::Opaque: return opaque(expr);
  default: // An lvalue whose value is not used, or an array that initializes another.
    if (const Place unused = place(expr); !expr.type->isArray() && expr.type->size) load(unused);
    return unknown(*expr.type);
  }
}

/// Evaluates an expression whose value is not used, so that an update in it can be part of a reduction.
void Walker::discard(const ir::Expr& expr) {
  if ((expr.kind == ExprKind::Binary && expr.op == Op::Comma) ||
      (expr.kind == ExprKind::Cast && expr.type->kind == ir::TypeKind::Void)) {
    for (const ir::Expr* operand : expr.operands) discard(*operand);
    return;
  }
  const std::size_t first = trace.accesses.size();
  value(expr);
  const Update update = asUpdate(expr);
  if (update.op == Op::None || (expr.operand(0).field && expr.operand(0).field->isBitField)) return;
  for (std::size_t i = first; i < trace.accesses.size(); ++i) {
    Access& access = trace.accesses[i];
    if (access.where == &expr.operand(0) || access.where == update.reread) access.update = update.op;
  }
}

Cond Walker::condition(const ir::Expr& expr) {
  if (expr.constant) return Cond::of(*expr.constant != 0);
  if (!isLogical(expr)) return isSet(value(expr), *expr.type);
  if (expr.op == Op::Not) return !condition(expr.operand(0));
  if (isComparison(expr.op)) return compare(expr);
  const Cond left = condition(expr.operand(0));
  const Cond goesOn = expr.op == Op::And ? left : !left;
  Cond right;
  branch(goesOn, [&] { right = condition(expr.operand(1)); }, [] {});
  return expr.op == Op::And ? left & right : left | right;
}

Cond Walker::compare(const ir::Expr& expr) {
  // `i < 1e6`: a double holds every such integer exactly.
  const ir::Expr& left = expr.operand(0);
  if (const auto whole = wholeNumber(expr.operand(1));
      whole && left.kind == ExprKind::Cast && left.type->size == 8 && left.operand(0).type->isInteger() &&
      left.operand(0).type->bits <= 32)
    return relate(expr.op, value(left.operand(0)).number, *whole);
  const std::vector<Value> sides = operands(expr);
  const ir::Type& type = *expr.operand(0).type;
  work_->operations += chance_;
  if (!isFollowed(type) || type.isPointer() != expr.operand(1).type->isPointer()) return unknownCondition();
  if (sides[0].base == sides[1].base)
    return symbols_.simplify(relate(expr.op, sides[0].number, sides[1].number));
  if (sides[0].base != AtomId::None && sides[1].base != AtomId::None)
    for (const Value& side : sides) leak(side);
  const std::optional<Poly> a = asNumber(sides[0]), b = asNumber(sides[1]);
  return a && b ? relate(expr.op, *a, *b) : unknownCondition();
}

Cond Walker::isSet(const Value& value, const ir::Type& type) {
  const std::optional<Poly> number = isFollowed(type) ? asNumber(value) : std::nullopt;
  if (!number) return unknownCondition();
  const Atom& atom = symbols_[number->asAtom()];
  if (atom.kind != AtomKind::Select) return symbols_.simplify(!equal(*number, 0));
  const Cond then = isSet({atom.a}, type), otherwise = isSet({atom.b}, type);
  return (atom.condition & then) | ((!atom.condition) & otherwise);
}

/// An invariant pointer is also a number that a guard can compute.
std::optional<Poly> Walker::asNumber(const Value& pointer) {
  if (pointer.base == AtomId::None) return pointer.number;
  if (symbols_[pointer.base].depth > 0) return std::nullopt;
  return pointer.number + pointer.base;
}

/// C leaves the order of operands open, so none of them may count on what another has written.
void Walker::inAnyOrder(const ir::Expr& expr, const std::function<void(std::size_t)>& evaluate) {
  const auto isTrivial = [&](const ir::Expr* operand) {
    const ir::Expr& bare = ir::withoutImplicitCasts(*operand);
    const ir::Variable* variable = ir::loadedVariable(bare);
    return bare.constant || bare.kind == ExprKind::Variable || (variable && isPlain(*variable)) ||
           (bare.kind == ExprKind::Decay && bare.operand(0).operands.empty());
  };
  const std::size_t count = expr.operands.size();
  const bool mayInterleave = count - std::ranges::count_if(expr.operands, isTrivial) > 1;
  std::vector<std::size_t> ends{trace.accesses.size()};
  for (std::size_t i = 0; i < count; ++i) {
    if (mayInterleave) spend(state_.cells.size());
    const auto before = mayInterleave ? state_.cells : decltype(state_.cells)();
    evaluate(i);
    ends.push_back(trace.accesses.size());
    if (!mayInterleave) continue;
    std::erase_if(state_.cells, [&](const auto& cell) {
      const auto old = before.find(cell.first);
      return old == before.end() || !old->second.value.sameAs(cell.second.value);
    });
  }
  for (std::size_t i = 0; i + 1 < count && mayInterleave; ++i)
    for (std::size_t at = ends[i]; at < ends[i + 1]; ++at)
      if (trace.accesses[at].isWrite) trace.accesses[at].unsequenced.emplace_back(ends[i + 1], ends.back());
}

std::vector<Value> Walker::operands(const ir::Expr& expr) {
  std::vector<Value> values;
  inAnyOrder(expr, [&](std::size_t i) { values.push_back(value(expr.operand(i))); });
  return values;
}

Value Walker::decay(const ir::Expr& expr) {
  const ir::Expr& array = expr.operand(0);
  if (!array.type->isArray()) {
    if (array.kind == ExprKind::Deref) value(array.operand(0));
    return {};
  }
  Value pointer = place(array).address;
  const bool isMember = array.kind == ExprKind::Member;
  const bool hasLength = array.type->size || array.type->length;
  if (hasLength && (isMember ? keepsItsBounds(*array.field) : symbols_.depth(pointer.number) > 0))
    pointer.windows.push_back({pointer.number, sizeOf(*array.type), !isMember});
  return pointer;
}

Value Walker::convert(const Value& value, const ir::Type& from, const ir::Type& to) {
  if (to.kind == ir::TypeKind::Bool) return choose(isSet(value, from), {1}, {0}, to);
  if (from.isPointer() && to.isPointer()) {
    // After a cast the pointer may be meant for the whole object.
    const bool sameElements =
        from.element->size == to.element->size || to.element->kind == ir::TypeKind::Void;
    return sameElements ? value : Value{value.number, value.base};
  }
  if (to.isRecord() && from.record == to.record) return value;
  if (to.kind != ir::TypeKind::Void) leak(value);
  if (to.isPointer()) return {};
  if (!isFollowed(to) || !isFollowed(from) || from.isPointer()) return unknown(to);
  const bool staysPositive = !from.isSigned || symbols_.range(value.number).isNonNegative();
  const int needed = from.bits - (from.isSigned ? 1 : 0) + (to.isSigned ? 1 : 0);
  if (to.bits >= needed && (to.isSigned || staysPositive)) return value;
  try {
    return {symbols_.wrap(value.number, to)};
  } catch (const TooComplex&) {
    return unknown(to);
  }
}

// Offsets and guards have 64 bits on every target, so a narrower size_t keeps its Wraps.
Value Walker::advance(Value pointer, const ir::Type& type, const Poly& count) {
  const int bits = count.constant() ? static_cast<int>(8 * facts_.program.builtins.pointerSize) : 64;
  try {
    pointer.number = pointer.number + symbols_.multiply(symbols_.modulo(count, bits),
                                                        symbols_.modulo(sizeOf(*type.element), 64));
  } catch (const TooComplex&) {
    pointer.number = symbols_.fresh({.depth = depth()});
  }
  return pointer;
}

bool Walker::wraps(const ir::Type& type) const {
  return !type.isSigned || type.bits < facts_.program.builtins.intType->bits ||
         frames_.back().function->unit->wrapsSigned;
}

Value Walker::arithmetic(Op op, const Value& a, const Value& b, const ir::Type& type) {
  const bool divides = op == Op::Divide || op == Op::Remainder;
  work_->operations += chance_ * (divides && (!b.number.constant() || !isFollowed(type)) ? divisionCost : 1);
  if (!isFollowed(type)) return {};
  const auto fit = [&](const Poly& exact, bool mayWrap) -> Value {
    return {mayWrap ? symbols_.wrap(exact, type) : exact};
  };
  try {
    switch (op) {
    case Op::Add: return fit(a.number + b.number, wraps(type));
    case Op::Subtract: return fit(a.number - b.number, wraps(type));
    case Op::Multiply: return fit(symbols_.multiply(a.number, b.number), wraps(type));
    case Op::Divide: return {symbols_.quotient(a.number, b.number)};
    case Op::Remainder: return {symbols_.remainder(a.number, b.number)};
    // Compilers let a signed shift wrap, and programs count on that for large shifts.
    case Op::ShiftLeft:
      return fit(symbols_.bitwise(op, a.number, b.number, type),
                 wraps(type) || b.number.constant().value_or(0) > 15);
    default: {
      // Nothing can be said of data's bits but their range.
      const Poly bits = symbols_.bitwise(op, a.number, b.number, type);
      if (symbols_[bits.asAtom()].kind != AtomKind::Operation || !symbols_.hasUnknown(bits)) return {bits};
      return {symbols_.fresh({.type = &type, .depth = depth(), .range = symbols_.range(bits)})};
    }
    }
  } catch (const TooComplex&) {
    return unknown(type);
  }
}

Value Walker::binary(const ir::Expr& expr) {
  if (expr.op == Op::Comma) {
    discard(expr.operand(0));
    return value(expr.operand(1));
  }
  const std::vector<Value> sides = operands(expr);
  const ir::Type &left = *expr.operand(0).type, &right = *expr.operand(1).type;
  if (left.isPointer() && right.isPointer()) {
    if (sides[0].base == sides[1].base)
      return {symbols_.quotient(sides[0].number - sides[1].number, sizeOf(*left.element))};
    for (const Value& side : sides) leak(side);
    const std::optional<Poly> a = asNumber(sides[0]), b = asNumber(sides[1]);
    return a && b ? Value{symbols_.quotient(*a - *b, sizeOf(*left.element))} : unknownFor(expr);
  }
  if (right.isPointer()) return advance(sides[1], right, sides[0].number);
  if (left.isPointer())
    return advance(sides[0], left, expr.op == Op::Add ? sides[1].number : -sides[1].number);
  if (expr.type->isInteger() && (!isFollowed(left) || !isFollowed(right))) return unknownFor(expr);
  return arithmetic(expr.op, sides[0], sides[1], *expr.type);
}

Value Walker::assign(const ir::Expr& expr) {
  Place target;
  Value right{1};
  inAnyOrder(expr, [&](std::size_t i) {
    if (i == 0)
      target = place(expr.operand(0));
    else
      right = value(expr.operand(1));
  });
  const ir::Type& type = *expr.operand(0).type;
  const bool isOdd = target.partOf || (expr.operands.size() > 1 && !isFollowed(*expr.operand(1).type));
  Value old, result = right;
  if (expr.op != Op::None) {
    old = load(target);
    const ir::Type& promoted =
        type.bits < facts_.program.builtins.intType->bits ? *facts_.program.builtins.intType : type;
    const ir::Type& computed = expr.kind == ExprKind::Increment ? promoted : *expr.otherType;
    if (type.isPointer() && !isOdd)
      result = advance(old, type, expr.op == Op::Add ? right.number : -right.number);
    else
      result = convert(arithmetic(expr.op, convert(old, type, computed), right, computed), computed, type);
    if (isOdd || (type.isPointer() && result.base == AtomId::None)) result = unknownFor(expr);
  }
  store(target, result);
  return target.partOf ? unknownFor(expr) : expr.isPostfix ? old : result;
}

Value Walker::opaque(const ir::Expr& expr) {
  const auto touch = [&](const ir::Expr& operand) {
    if (!operand.isLvalue) return leak(value(operand));
    Place used = place(operand);
    leak(load(used));
    if (expr.onlyReads) return;
    if (!used.variable) used.partOf = used.partOf.value_or(operand.type->size.value_or(1));
    store(used, used.variable ? unknownFor(*used.variable) : Value());
  };
  for (const ir::Expr* operand : expr.operands) branch(unknownCondition(), [&] { touch(*operand); }, [] {});
  return unknownFor(expr);
}

void Walker::bindLengths(const std::vector<const ir::Expr*>& lengths) {
  for (const ir::Expr* length : lengths) lengths_[length] = value(*length).number;
}

} // namespace heddle::analysis
